"""What each feature says of the target on its own."""

import warnings
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from sklearn.base import is_classifier
from sklearn.feature_selection import f_classif, f_regression

from evobit._types import Floats, Indices, Mask
from evobit.selection.evaluator import SubsetEvaluator
from evobit.selection.space import Space

_SIGNIFICANT = 0.01


class FTest(NamedTuple):
    places: Floats
    """Each unit's rank, from 0."""
    related: Mask
    """Whether it is significant."""


def f_test(evaluator: SubsetEvaluator, space: Space, rows: Indices, rng: Generator) -> FTest:
    """A column that the test cannot judge, such as text, is middling and counts as related."""
    y = evaluator.data.y[rows]
    table, numeric = evaluator.data.numbers(rows)
    merit, related = np.zeros(len(numeric)), np.ones(len(numeric), bool)
    if numeric.any() and y.ndim == 1:
        test = f_classif if is_classifier(evaluator.estimator) else f_regression
        # Constant columns warn; a target that cannot be used is for the estimator to refuse.
        with warnings.catch_warnings(), suppress(ValueError, TypeError):
            warnings.simplefilter("ignore")
            statistic, p = test(table - table[0] if isinstance(table, np.ndarray) else table, y)
            merit[numeric], related[numeric] = (
                np.nan_to_num(statistic, posinf=1e300),
                p < _SIGNIFICANT,
            )
            merit[~numeric] = np.median(merit[numeric])
    by_unit = np.zeros(space.n_units)
    np.maximum.at(by_unit, space.unit_of, merit)
    places = np.lexsort((rng.random(space.n_units), -by_unit)).argsort()
    return FTest(places.astype(float), space.genome("X", related))
