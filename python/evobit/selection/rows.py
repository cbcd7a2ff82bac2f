"""A few thousand rows that stand for a large table."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import issparse

from evobit import sampling
from evobit._types import Indices
from evobit.selection.dataset import Dataset

METHODS = ("random", "pca-rank", "pca-kmeans")
# No class shrinks below this in a sample, so that every fold has some of it.
_RAREST = 20


def sample_rows(
    data: Dataset, rows: Indices, count: int, *, by_class: bool, method: str, rng: Generator
) -> Indices:
    """About `count` of `rows`, ascending, with each class in its own proportion."""
    if len(rows) <= count:
        return rows
    classes = np.unique(data.y[rows], return_inverse=True)[1] if by_class else np.zeros(len(rows), int)
    picked = []
    for members in np.split(rows[classes.argsort(kind="stable")], np.bincount(classes).cumsum()[:-1]):
        share = min(len(members), max(_RAREST, round(count * len(members) / len(rows))))
        picked.append(_pick(data, members, share, method, rng))
    return np.unique(np.concatenate(picked))


def _pick(data: Dataset, rows: Indices, count: int, method: str, rng: Generator) -> Indices:
    pool = rng.choice(rows, min(len(rows), count * (1 if method == "random" else 20)), replace=False)
    if len(pool) < max(2 * count, sampling.POOL):
        return pool[:count]
    table, numeric = data.numbers(pool)
    if issparse(table) or not numeric.any():
        raise ValueError(f"rows={method!r} needs dense numeric columns; use rows='random'")
    table = (table - table.mean(axis=0)) / table.std(axis=0).clip(1e-300)
    if method == "pca-kmeans":
        return pool[sampling.pick_by_cluster(table, count, random_state=rng).picks]
    pools = np.array([rng.choice(len(pool), sampling.POOL, replace=False) for _ in range(-(-count // 5))])
    return pool[np.take_along_axis(pools, sampling.pick_by_rank(table[pools]), axis=1)].ravel()
