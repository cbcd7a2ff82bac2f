"""The default strategy's islands. They breed apart, but in one set of array operations."""

import numpy as np
from numpy.random import Generator

from evobit._types import Floats, Indices, Mask
from evobit.ga import operators
from evobit.selection.space import Space


class Archipelago:
    """A population whose members stand island by island. `places` has a row for each island: the
    units' ranks by a filter.
    """

    def __init__(self, space: Space, places: Floats, population_size: int) -> None:
        self._space, self.places = space, places
        sizes = np.array(
            [len(part) for part in np.array_split(range(population_size), len(places))]
        )
        self.island_of = np.arange(len(places), dtype=np.uintp).repeat(sizes)
        self._firsts, self._sizes = sizes.cumsum() - sizes, sizes
        self._elites = [
            slice(first, first + operators.share_of(size, 0.25))
            for first, size in zip(self._firsts.tolist(), sizes.tolist(), strict=True)
        ]
        # Half of what a mutation adds follows the filter's ranking.
        appeal = 1 / (places + 3)
        self._appeal = (appeal / appeal.sum(axis=1, keepdims=True) + 1 / space.n_units) / 2
        self._lottery = self._appeal.cumsum(axis=1) + np.arange(len(places))[:, None]

    def first(self, rng: Generator) -> Mask:
        """Subsets of all sizes: some from the top of the filter's ranking, some at random."""
        count = len(self.island_of)
        merit = np.log1p(self.places)[self.island_of] * -rng.uniform(0, 3, (count, 1))
        merit -= np.log(rng.standard_exponential(merit.shape))  # Gumbel noise
        return self._space.top(merit, self._space.spread_sizes(count, rng))

    def _ranked(self, population: Mask, fitness: Floats) -> Mask:
        order = np.lexsort((operators.sizes(population), -fitness, self.island_of))
        return population.take(order, axis=0)

    def elites(self, population: Mask, fitness: Floats) -> list[Mask]:
        """The best quarter of each island, best first."""
        ranked = self._ranked(population, fitness)
        return [ranked[elite] for elite in self._elites]

    def breed(self, population: Mask, fitness: Floats, rate: float, rng: Generator) -> Mask:
        ranked, is_child = self._ranked(population, fitness), np.ones(len(population), bool)
        bred = ranked.copy()
        for elite, size in zip(self._elites, self._sizes.tolist(), strict=True):
            voted = operators.vote(ranked[elite], size // 10, 1.0, rng)
            bred[elite.stop : elite.stop + len(voted)] = voted
            is_child[elite.start : elite.stop + len(voted)] = False
        homes = self.island_of[is_child].astype(np.intp)
        pools = np.maximum(1, self._sizes // 2)[homes]
        parents = self._firsts[homes] + operators.tournaments(pools, len(homes), rng)
        mothers, fathers = ranked.take(parents, axis=0)
        children = operators.mix(mothers, fathers, np.ones(len(homes), bool), rng)
        bred[is_child] = self._exchange(children, homes, rate, rng)
        return bred

    def _exchange(self, genomes: Mask, homes: Indices, rate: float, rng: Generator) -> Mask:
        """Drop and add at equal rates, at a cost that goes with the bits that are set."""
        (count, n_bits), held = genomes.shape, np.flatnonzero(genomes)
        rows = held // n_bits
        sizes = np.bincount(rows, minlength=count)
        changes = np.maximum(0.7, rate * np.minimum(sizes, n_bits - sizes))
        # A ticket for a unit that is held already does nothing, so there are that many more.
        appeal = self._appeal.take(held + (homes[rows] - rows) * n_bits)
        free = np.where(sizes < n_bits, 1 - np.bincount(rows, appeal, count), np.inf)
        buyers = np.arange(count).repeat(rng.poisson(changes / free))
        won = self._lottery.ravel().searchsorted(homes[buyers] + rng.random(len(buyers)))
        genomes[buyers, won % n_bits] = True
        genomes.put(held[rng.random(len(held)) * sizes[rows] < changes[rows]], False)
        return genomes
