"""The default strategy's mutation, which keeps a subset's size about the same."""

import numpy as np
from numpy.random import Generator

from evobit._types import Floats, Indices, Mask


class Exchange:
    """Drops and adds units at equal rates, at a cost that goes with the bits that are set.

    `places` is each island's ranking by a filter, and `homes` each child's island.
    """

    def __init__(self, places: Floats, homes: Indices, rate: float) -> None:
        n_islands, n_units = places.shape
        self._homes, self._children = homes, np.arange(len(homes))
        self._to_home = (homes - self._children) * n_units
        # Half of what is added follows the filter's ranking.
        appeal = 1 / (places + 3)
        self._appeal = (appeal / appeal.sum(axis=1, keepdims=True) + 1 / n_units) / 2
        self._lottery = np.ravel(self._appeal.cumsum(axis=1) + np.arange(n_islands)[:, None])
        sizes = np.arange(n_units + 1)
        self._changes = np.maximum(0.7, rate * np.minimum(sizes, n_units - sizes))
        self._risk = self._changes / sizes.clip(1)

    def __call__(self, genomes: Mask, rng: Generator) -> Mask:
        """Mutates `genomes` in place."""
        (count, n_bits), [held] = genomes.shape, genomes.ravel().nonzero()
        rows = held // n_bits
        sizes = np.bincount(rows, minlength=count)
        # A ticket for a unit that is held already does nothing, so there are that many more.
        free = 1 - np.bincount(rows, self._appeal.take(held + self._to_home.take(rows)), count)
        free[sizes == n_bits] = np.inf
        buyers = self._children.repeat(rng.poisson(self._changes.take(sizes) / free))
        won = self._lottery.searchsorted(self._homes.take(buyers) + rng.random(len(buyers)))
        genomes[buyers, won % n_bits] = True
        risks = self._risk.take(sizes).repeat(sizes)
        genomes.put(held.compress(rng.random(len(held)) < risks), False)
        return genomes
