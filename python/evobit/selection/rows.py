"""Which rows the default strategy scores on: bags, samples of a large table, fresh folds."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import issparse

from evobit import sampling
from evobit._random import stream
from evobit._types import Indices
from evobit.selection.dataset import Dataset
from evobit.selection.splits import Draw, make_splits

METHODS = ("random", "pca-rank", "pca-kmeans")
# No class shrinks below this in a sample, so that every fold has some of it.
_RAREST = 20


class Draws:
    """Fresh folds, on samples of a table's rows."""

    def __init__(self, data: Dataset, n_folds: int, classify: bool, seed: int) -> None:
        self._data, self._n_folds, self._classify, self._seed = data, n_folds, classify, seed
        self.all_rows = np.arange(len(data.y))
        by_class = classify and data.y.ndim == 1
        self._classes = np.unique(data.y, return_inverse=True)[1] if by_class else 0 * self.all_rows

    def sample(self, rows: Indices, count: int, method: str, draw: int) -> Indices:
        """About `count` of `rows`, ascending, with each class in its own proportion."""
        if len(rows) <= count:
            return rows
        rng, classes, picked = stream(self._seed, "rows", draw), self._classes[rows], []
        for members in np.split(
            rows[classes.argsort(kind="stable")], np.bincount(classes).cumsum()[:-1]
        ):
            share = min(len(members), max(_RAREST, round(count * len(members) / len(rows))))
            picked.append(_pick(self._data, members, share, method, rng))
        return np.unique(np.concatenate(picked)).astype(np.intp)

    def splits(self, rows: Indices, draw: int, n_folds: int | None = None) -> Draw:
        n_folds = n_folds or self._n_folds
        if draw and self._data.groups is None:
            # Dealt like cards, class by class: scikit-learn's splitters take 30 times as long.
            order = stream(self._seed, "folds", draw).permutation(len(rows))
            hands = order[self._classes[rows[order]].argsort(kind="stable")].argsort() % n_folds
            return [(rows[hands != hand], rows[hands == hand]) for hand in range(n_folds)]
        labels = self._data.labels(rows)
        drawn = make_splits(n_folds, labels, classify=self._classify, seed=self._seed, draw=draw)
        return [(rows[train], rows[test]) for train, test in drawn]

    def lack_a_class(self, splits: Draw) -> bool:
        count = self._classes.max() + 1
        return any(
            not np.bincount(self._classes[rows], minlength=count).all()
            for split in splits
            for rows in split
        )

    def bags(self, count: int) -> list[Indices]:
        """Four fifths of the rows for each island, if they can spare a fifth."""
        groups = self._data.groups
        counts = [len(self.all_rows) // 4, np.bincount(self._classes).min()]
        counts += [] if groups is None else [len(np.unique(groups))]
        if count == 1 or min(counts) < 2 * max(5, self._n_folds):
            return [self.all_rows] * count
        drawn = [self.splits(self.all_rows, 1000 + i, 5) for i in range(-(-count // 5))]
        return [drawn[i // 5][i % len(drawn[i // 5])][0] for i in range(count)]


def _pick(data: Dataset, rows: Indices, count: int, method: str, rng: Generator) -> Indices:
    pool = rng.choice(
        rows, min(len(rows), count * (1 if method == "random" else 20)), replace=False
    )
    if len(pool) < max(2 * count, sampling.POOL):
        return pool[:count]
    table, numeric = data.numbers(pool)
    if issparse(table) or not numeric.any():
        raise ValueError(f"rows={method!r} needs dense numeric columns; use rows='random'")
    table = (table - table.mean(axis=0)) / table.std(axis=0).clip(1e-300)
    if method == "pca-kmeans":
        return pool[sampling.pick_by_cluster(table, count, random_state=rng).picks]
    pools = np.array(
        [rng.choice(len(pool), sampling.POOL, replace=False) for _ in range(-(-count // 5))]
    )
    picks = np.take_along_axis(pools, sampling.pick_by_rank(table[pools]), axis=1)
    return np.take(pool, picks.ravel())
