"""What each feature says of the target on its own."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import issparse
from scipy.special import fdtri
from sklearn.base import is_classifier

from evobit._types import Array, Floats, Indices, Mask, Table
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
        # Some columns divide by 0; a target that cannot be used is for the estimator to refuse.
        with np.errstate(all="ignore"), suppress(ValueError, TypeError):
            statistic, bar = _statistics(table, y, is_classifier(evaluator.estimator))
            merit[numeric], related[numeric] = (
                np.fmax(statistic, 0).clip(max=1e300),
                statistic > bar,
            )
            if not numeric.all():
                merit[~numeric] = np.median(merit[numeric])
    by_unit = np.zeros(space.n_units)
    np.maximum.at(by_unit, space.unit_of, merit)
    places = np.empty(space.n_units)
    shuffled = rng.permutation(space.n_units)  # equal merits fall at random
    places[shuffled[np.argsort(-by_unit[shuffled], kind="stable")]] = np.arange(space.n_units)
    return FTest(places, space.genome("X", related))


def _statistics(table: Table, y: Array, classify: bool) -> tuple[Floats, float]:
    """Each column's F, and the F that is significant. This overwrites `table`.

    scikit-learn's rounding can make the F of a perfect column negative, and so rank it last.
    """
    # An offset would cost digits. In a sparse table only a full column can have one.
    if issparse(table):
        table.sum_duplicates()
        is_full = np.bincount(table.indices, minlength=table.shape[1]) == len(y)
        table.data -= (table[:1].toarray()[0] * is_full)[table.indices]
        squares = _sums(table.multiply(table))
    else:
        table -= table[0]
        squares = np.einsum("ij,ij->j", table, table)
    baseline = _sums(table) ** 2 / len(y)
    if classify:
        classes = [np.flatnonzero(y == label) for label in np.unique(y)]
        explained = sum(_sums(table[rows]) ** 2 / len(rows) for rows in classes) - baseline
        used = len(classes) - 1
    else:
        centred = y.astype(float)
        centred -= centred.mean()
        explained, used = (centred / np.linalg.norm(centred) @ table) ** 2, 1
    left, spare = np.maximum(squares - baseline - explained, 0), len(y) - 1 - used
    return explained / used / (left / spare), fdtri(used, spare, 1 - _SIGNIFICANT)


def _sums(table: Table) -> Floats:
    return np.ravel(table.sum(axis=0))
