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

    def __init__(self, space: Space, places: Floats, population_size: int, rate: float) -> None:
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
        self._matches: tuple[Generator | None, Indices, Mask] = None, firsts, space.forced
        sizes = np.arange(space.n_units + 1)
        changes = np.maximum(0.7, rate * np.minimum(sizes, sizes[::-1]))
        self._by_size = np.array(
            [changes, np.where(sizes[::-1], 1, np.inf), changes / sizes.clip(1)]
        )
        self._each = np.arange(len(self._homes))
        self._to_home = (self._homes - self._each) * space.n_units
        # Half of what a mutation adds follows the filter's ranking.
        appeal = 1 / (places + 3)
        self._appeal = (appeal / appeal.sum(axis=1, keepdims=True) + 1 / space.n_units) / 2
        self._lottery = np.ravel(self._appeal.cumsum(axis=1) + np.arange(len(places))[:, None])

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
        """The ranks of the children's parents, and whose bits they take. It needs no scores."""
        if rng is not self._matches[0]:
            count = len(self._homes)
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

    def _exchange(self, genomes: Mask, rng: Generator) -> Mask:
        """Drop and add at equal rates, at a cost that goes with the bits that are set."""
        (count, n_bits), [held] = genomes.shape, genomes.ravel().nonzero()
        rows = held // n_bits
        by_size = self._by_size.take(np.bincount(rows, minlength=count), axis=1)
        # A ticket for a unit that is held already does nothing, so there are that many more.
        free = by_size[1] - np.bincount(
            rows, self._appeal.take(held + self._to_home.take(rows)), count
        )
        buyers = self._each.repeat(rng.poisson(by_size[0] / free))
        won = self._lottery.searchsorted(self._homes.take(buyers) + rng.random(len(buyers)))
        genomes[buyers, won % n_bits] = True
        genomes.put(held.compress(rng.random(len(held)) < by_size[2].take(rows)), False)
        return genomes
