"""The default strategy's islands. They breed apart, but in one set of array operations."""

import numpy as np
from numpy.random import Generator

from evobit._types import Floats, Indices, Mask
from evobit.ga import operators
from evobit.selection.mutation import Exchange
from evobit.selection.space import Space


class Archipelago:
    """A population whose members stand island by island. `places` has a row for each island: the
    units' ranks by a filter.
    """

    def __init__(self, space: Space, places: Floats, population_size: int, rate: float) -> None:
        self._space, self.places = space, places
        self.island_of = np.sort(np.arange(population_size) % len(places))
        firsts = self.island_of.searchsorted(np.arange(len(places)))
        self._size = population_size // len(places)
        n_elite = operators.share_of(self._size, 0.25)
        self._elites = firsts[:, None] + np.arange(n_elite)
        self._voted = firsts[:, None] + n_elite + np.arange(self._size // 10)
        self._children = np.delete(np.arange(population_size), self._elites.ravel())
        homes = self.island_of[self._children]
        self._best_at_home, self._exchange = firsts[homes], Exchange(places, homes, rate)
        self._ranked: tuple[Floats | None, Indices] = None, firsts
        self._matches: tuple[Generator | None, Indices, Mask] = None, firsts, space.forced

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

    def match(self, rng: Generator) -> tuple[Indices, Mask]:
        """The ranks of the children's parents, and whose bits they take.

        This needs no scores, so it can be drawn early; `breed` with the same `rng` then uses it.
        """
        if rng is not self._matches[0]:
            count = len(self._children)
            parents = self._best_at_home + operators.tournaments(self._size // 2, count, rng)
            self._matches = rng, parents, operators.toss(count, self._space.n_units, rng)
        return self._matches[1:]

    def breed(self, population: Mask, fitness: Floats, rng: Generator) -> Mask:
        order, (parents, coins) = self._order(population, fitness), self.match(rng)
        pairs = population.take(order.take(parents), axis=0)
        bred = np.empty_like(population)
        bred[self._children] = self._exchange(operators.mix(pairs[0], pairs[1], coins), rng)
        bred[self._elites] = voters = self.elites(population, fitness)
        voted, exist = operators.vote_apart(voters, self._voted.shape[1], 1.0, rng)
        bred[self._voted[exist]] = voted[exist]
        return bred
