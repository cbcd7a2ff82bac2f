"""Which rows the default strategy scores on: bags, samples of a large table, fresh folds."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import issparse

from evobit import sampling
from evobit._random import stream
from evobit._types import Array, Indices
from evobit.selection.dataset import Dataset
from evobit.selection.splits import Draw, make_splits

METHODS = ("random", "pca-rank", "pca-kmeans")
# No class shrinks below this in a sample, so that every fold has some of it.
_RAREST = 20
# scikit-learn takes 0.2 ms to place a group. With this many a fold, a class evens out by itself.
_MANY_GROUPS = 50


class Draws:
    """Fresh folds, on samples of a table's rows."""

    def __init__(self, data: Dataset, n_folds: int, classify: bool, seed: int) -> None:
        self._data, self._n_folds, self._classify, self._seed = data, n_folds, classify, seed
        self.all_rows = np.arange(len(data.y))
        by_class = classify and data.y.ndim == 1
        classes = np.unique(data.y, return_inverse=True)[1] if by_class else 0 * self.all_rows
        self._classes = classes.astype(np.min_scalar_type(classes.max()))  # sorts faster
        self._class_sizes = np.bincount(classes)
        self._rarest, self._groups = int(self._class_sizes.min()), None
        if data.groups is not None:
            self._groups = np.unique(data.groups, return_inverse=True)[1]

    def first(self, count: int) -> Draw:
        """Folds of about `count` rows. As a rule scikit-learn draws them, and warns if it must."""
        rng = stream(self._seed, "rows")
        rows = self._sample(self.all_rows, count, "random", rng)
        if self._groups is not None:
            n_classes = len(self._class_sizes)
            pairs = np.unique(self._groups[rows] * n_classes + self._classes[rows])
            if np.bincount(pairs % n_classes).min() >= _MANY_GROUPS * self._n_folds:
                return self._deal(rows, self._n_folds, rng)
        labels = self._data.labels(rows)
        drawn = make_splits(self._n_folds, labels, classify=self._classify, seed=self._seed)
        return [(rows[train], rows[test]) for train, test in drawn]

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
        """Like cards, suit by suit: scikit-learn's splitters take 30 to 1,000 times as long."""
        card_of, suits = self._cards(rows)
        order, hands = rng.permutation(len(suits)), np.empty(len(suits), np.intp)
        hands[order[suits[order].argsort(kind="stable")]] = np.arange(len(suits)) % n_folds
        tests = hands[card_of] == np.arange(min(n_folds, len(suits)))[:, None]
        splits = zip(map(rows.compress, ~tests), map(rows.compress, tests), strict=True)
        return list(splits) if len(suits) > 1 else []

    def _cards(self, rows: Indices) -> tuple[Indices | slice, Array]:
        """Each row's card, and each card's suit.

        A card is a row, and its suit its class; or a group, by its rarest class and rough size.
        """
        if self._groups is None:
            return slice(None), self._classes[rows]
        _, card_of, sizes = np.unique(self._groups[rows], return_inverse=True, return_counts=True)
        rarity = self._class_sizes.argsort(kind="stable").argsort()
        rarest = np.full(len(sizes), len(rarity))
        np.minimum.at(rarest, card_of, rarity[self._classes[rows]])
        return card_of, 64 * rarest - np.log2(sizes).astype(np.intp)

    def lack_a_class(self, splits: Draw) -> bool:
        if self._groups is None and min(self._rarest // 2, _RAREST) >= max(5, self._n_folds):
            return False  # every sample of every bag has enough of each class to go round
        count = len(self._class_sizes)
        parts = (self._classes[rows] for split in splits for rows in split)
        return not all(np.bincount(part, minlength=count).all() for part in parts)

    def bags(self, count: int) -> list[Indices]:
        """Four fifths of the rows for each island, if they can spare a fifth."""
        counts = [len(self.all_rows) // 4, self._rarest]
        counts += [] if self._groups is None else [self._groups.max() + 1]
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
