"""Which rows the default strategy scores on: bags, samples of a large table, fresh folds."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import issparse

from evobit import sampling
from evobit._random import seed_from, stream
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
        classes = np.unique(data.y, return_inverse=True)[1] if by_class else 0 * self.all_rows
        self._classes = classes.astype(np.min_scalar_type(classes.max()))  # sorts faster
        self._rarest = int(np.bincount(classes).min())

    def first(self, count: int) -> Draw:
        """Folds of about `count` rows. scikit-learn draws them, and so checks the labels."""
        rows = self._sample(self.all_rows, count, "random", stream(self._seed, "rows"))
        return self._by_splitter(rows, self._n_folds, self._seed, 0)

    def deal(
        self, bags: list[Indices], number: int, count: int | None = None, method: str = "random"
    ) -> list[Draw]:
        """The `number`th new folds for each of `bags`, on about `count` of its rows."""
        rng = stream(self._seed, "folds", number)
        samples = [self._sample(bag, count or len(bag), method, rng) for bag in bags]
        return [self._deal(rows, self._n_folds, rng) for rows in samples]

    def _sample(self, rows: Indices, count: int, method: str, rng: Generator) -> Indices:
        """About `count` of `rows`, ascending, with each class in its own proportion."""
        if len(rows) <= count:
            return rows
        classes, picked = self._classes[rows], []
        by_class = rows[classes.argsort(kind="stable")]
        for members in np.split(by_class, np.bincount(classes).cumsum()[:-1]):
            share = min(len(members), max(_RAREST, round(count * len(members) / len(rows))))
            picked.append(_pick(self._data, members, share, method, rng))
        return np.unique(np.concatenate(picked)).astype(np.intp)

    def _deal(self, rows: Indices, n_folds: int, rng: Generator) -> Draw:
        if self._data.groups is not None:
            return self._by_splitter(rows, n_folds, seed_from(rng), 1)
        # Like cards, class by class: scikit-learn's splitters take 30 times as long.
        order, hands = rng.permutation(len(rows)), np.empty(len(rows), np.intp)
        order = order[self._classes[rows[order]].argsort(kind="stable")]
        hands[order] = np.arange(len(rows)) % n_folds
        tests = hands == np.arange(n_folds)[:, None]
        return list(zip(map(rows.compress, ~tests), map(rows.compress, tests), strict=True))

    def _by_splitter(self, rows: Indices, n_folds: int, seed: int, draw: int) -> Draw:
        labels = self._data.labels(rows)
        drawn = make_splits(n_folds, labels, classify=self._classify, seed=seed, draw=draw)
        return [(rows[train], rows[test]) for train, test in drawn]

    def lack_a_class(self, splits: Draw) -> bool:
        if self._data.groups is None and min(self._rarest // 2, _RAREST) >= max(5, self._n_folds):
            return False  # every sample of every bag has enough of each class to go round
        count = int(self._classes.max()) + 1
        parts = (self._classes[rows] for split in splits for rows in split)
        return not all(np.bincount(part, minlength=count).all() for part in parts)

    def bags(self, count: int) -> list[Indices]:
        """Four fifths of the rows for each island, if they can spare a fifth."""
        groups = self._data.groups
        counts = [len(self.all_rows) // 4, self._rarest]
        counts += [] if groups is None else [len(np.unique(groups))]
        if count == 1 or min(counts) < 2 * max(5, self._n_folds):
            return [self.all_rows] * count
        rng = stream(self._seed, "bags")
        drawn = [self._deal(self.all_rows, 5, rng) for _ in range(-(-count // 5))]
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
