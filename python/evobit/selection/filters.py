"""What each feature says of the target on its own."""

import warnings
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from sklearn.base import is_classifier
from sklearn.feature_selection import f_oneway, f_regression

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
        # Constant columns warn; a target that cannot be used is for the estimator to refuse.
        with warnings.catch_warnings(), suppress(ValueError, TypeError):
            warnings.simplefilter("ignore")
            if isinstance(table, np.ndarray):
                table -= table[0]  # an offset would cost digits
            if is_classifier(evaluator.estimator):
                statistic, p = f_oneway(*(table[np.flatnonzero(y == k)] for k in np.unique(y)))
            else:
                statistic, p = f_regression(table, y)
            merit[numeric], related[numeric] = (
                np.nan_to_num(statistic, posinf=1e300),
                p < _SIGNIFICANT,
            )
            if not numeric.all():
                merit[~numeric] = np.median(merit[numeric])
    by_unit = np.zeros(space.n_units)
    np.maximum.at(by_unit, space.unit_of, merit)
    places = np.empty(space.n_units)
    shuffled = rng.permutation(space.n_units)  # equal merits fall at random
    places[shuffled[np.argsort(-by_unit[shuffled], kind="stable")]] = np.arange(space.n_units)
    return FTest(places, space.genome("X", related))
