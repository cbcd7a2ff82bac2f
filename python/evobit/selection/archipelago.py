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
        self.island_of = np.sort(np.arange(population_size) % len(places))
        firsts = self.island_of.searchsorted(np.arange(len(places)))
        self._size = population_size // len(places)
        n_elite = operators.share_of(self._size, 0.25)
        self._elites = firsts[:, None] + np.arange(n_elite)
        self._voted = firsts[:, None] + n_elite + np.arange(self._size // 10)
        self._children = np.delete(np.arange(population_size), self._elites.ravel())
        self._homes = self.island_of[self._children]
        self._best_at_home = firsts[self._homes]
        self._ranked: tuple[Floats | None, Indices] = None, firsts
        # Half of what a mutation adds follows the filter's ranking.
        appeal = 1 / (places + 3)
        self._appeal = (appeal / appeal.sum(axis=1, keepdims=True) + 1 / space.n_units) / 2
        self._lottery = self._appeal.cumsum(axis=1) + np.arange(len(places))[:, None]

    def first(self, rng: Generator) -> Mask:
        """Subsets of all sizes: some from the top of the filter's ranking, some at random."""
        count = len(self.island_of)
        merit = np.log1p(self.places).take(self.island_of, axis=0)
        merit *= -rng.uniform(0, 3, (count, 1))
        noise = rng.standard_exponential(merit.shape)
        merit -= np.log(noise, out=noise)  # Gumbel's, at a third of the cost
        return self._space.top(merit, self._space.spread_sizes(count, rng))

    def _order(self, population: Mask, fitness: Floats) -> Indices:
        if fitness is not self._ranked[0]:  # the vote and the breeding rank the same generation
            order = np.lexsort((operators.sizes(population), -fitness, self.island_of))
            self._ranked = fitness, order
        return self._ranked[1]

    def elites(self, population: Mask, fitness: Floats) -> Mask:
        """The best quarter of each island, best first: `(island, member, unit)`."""
        elites: Mask = population.take(self._order(population, fitness)[self._elites], axis=0)
        return elites

    def breed(self, population: Mask, fitness: Floats, rate: float, rng: Generator) -> Mask:
        bred, count = population.take(self._order(population, fitness), axis=0), len(self._homes)
        places = operators.tournaments(self._size // 2, count, rng)
        mothers, fathers = bred.take(self._best_at_home + places, axis=0)
        children = operators.mix(mothers, fathers, rng)
        bred[self._children] = self._exchange(children, rate, rng)
        voters = bred.take(self._elites, axis=0)
        voted, exist = operators.vote_apart(voters, self._voted.shape[1], 1.0, rng)
        bred[self._voted[exist]] = voted[exist]
        return bred

    def _exchange(self, genomes: Mask, rate: float, rng: Generator) -> Mask:
        """Drop and add at equal rates, at a cost that goes with the bits that are set."""
        (count, n_bits), held = genomes.shape, np.flatnonzero(genomes)
        rows, homes = held // n_bits, self._homes
        sizes = np.bincount(rows, minlength=count)
        changes = np.maximum(0.7, rate * np.minimum(sizes, n_bits - sizes))
        # A ticket for a unit that is held already does nothing, so there are that many more.
        appeal = self._appeal.take(held + ((homes - np.arange(count)) * n_bits).repeat(sizes))
        free = np.where(sizes < n_bits, 1 - np.bincount(rows, appeal, count), np.inf)
        buyers = np.arange(count).repeat(rng.poisson(changes / free))
        won = self._lottery.ravel().searchsorted(homes[buyers] + rng.random(len(buyers)))
        genomes[buyers, won % n_bits] = True
        genomes.put(
            held[rng.random(len(held)) < (changes / np.maximum(sizes, 1)).repeat(sizes)], False
        )
        return genomes
