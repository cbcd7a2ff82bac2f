"""Ways to make the next population from a scored one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from evobit import _checks
from evobit._types import Floats, Mask
from evobit.ga import operators
from evobit.ga.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Strategy(ABC):
    """The base of every strategy. A subclass defines `breed`."""

    population_size: int = 50

    def __post_init__(self) -> None:
        _checks.integer("population_size", self.population_size, 2, 1_000_000)
        for name in ("elitism", "crossover_rate", "mutation_rate", "g", "h", "pool", "voted"):
            value = getattr(self, name, 0)
            if value is not None or name not in ("mutation_rate", "pool"):
                _checks.number(name, value)

    def first(self, problem: Problem, rng: Generator) -> Mask:
        """Distinct genomes, as far as the problem has that many."""
        size = self.population_size
        genomes = np.empty((0, problem.n_bits), bool)
        for _ in range(20):
            drawn = problem.repair(problem.sample(size, rng), rng)
            genomes = np.concatenate([genomes, drawn])
            genomes = genomes[operators.distinct(genomes)]
            if len(genomes) >= size:
                break
        return np.concatenate([genomes, drawn])[:size]

    @abstractmethod
    def breed(self, population: Mask, fitness: Floats, problem: Problem, rng: Generator) -> Mask:
        """The next population, survivors first."""

    def bars(self, population: Mask, fitness: Floats) -> Floats:
        """Roughly what each genome must score to survive. A race drops those that cannot."""
        n_elite = operators.share_of(len(fitness), getattr(self, "elitism", 0.25))
        return np.full(len(fitness), np.sort(fitness)[-n_elite])


@dataclass(frozen=True, kw_only=True)
class Elitist(Strategy):
    """Najafi and Beigy's GA: the elite survive, and are the parents of all the rest.

    `mutation_rate=None` flips about two bits a child; the paper's rate is 0.1.
    """

    population_size: int = 100
    elitism: float = 0.2
    crossover_rate: float = 1.0
    mutation_rate: float | None = None

    def breed(self, population: Mask, fitness: Floats, problem: Problem, rng: Generator) -> Mask:
        n_elite = operators.share_of(len(population), self.elitism)
        elite = population[problem.rank(population, fitness)[:n_elite]]
        parents = elite[rng.integers(n_elite, size=(2, len(population) - n_elite))]
        return np.concatenate([elite, _offspring(self, parents, rng)])


@dataclass(frozen=True, kw_only=True)
class Conventional(Strategy):
    """Jilahi and Unveren's baseline: an elite, and the children of binary tournaments.

    The elite must reach `g` times the mean fitness. `pool` limits the tournaments to the best
    share of the population.
    """

    elitism: float = 0.25
    crossover_rate: float = 0.2
    mutation_rate: float | None = 0.02
    g: float = 1.0
    pool: float | None = None

    def breed(self, population: Mask, fitness: Floats, problem: Problem, rng: Generator) -> Mask:
        return np.concatenate(self.parts(population, fitness, problem, rng))

    def parts(
        self, population: Mask, fitness: Floats, problem: Problem, rng: Generator
    ) -> tuple[Mask, Mask, Mask]:
        """The elite, the voted children and the conventional children."""
        order = problem.rank(population, fitness)
        ranked = population[order]
        elite = ranked[: operators.elite_size(fitness[order], self.elitism, self.g)]
        pool = None if self.pool is None else ranked[: operators.share_of(len(ranked), self.pool)]
        voted, rivals = self._vote(ranked, elite, pool, rng)
        count = len(ranked) - len(elite) - len(voted)
        parents = rivals[operators.tournaments(len(rivals), count, rng)]
        return elite, voted, _offspring(self, parents, rng)

    def _vote(
        self, ranked: Mask, elite: Mask, pool: Mask | None, rng: Generator
    ) -> tuple[Mask, Mask]:
        """The voted children, and the genomes that enter tournaments."""
        return ranked[:0], ranked if pool is None else pool


@dataclass(frozen=True, kw_only=True)
class Voting(Conventional):
    """Jilahi and Unveren's GA: a share `voted` of each population comes from a vote on the bits.

    The voters are the elite, or the best share `pool`. A voted child has `h` times their mean size.
    """

    h: float = 1.0
    voted: float = 0.2

    def _vote(
        self, ranked: Mask, elite: Mask, pool: Mask | None, rng: Generator
    ) -> tuple[Mask, Mask]:
        under_half_the_rest = max(0, (len(ranked) - len(elite) - 1) // 2)
        count = min(round(self.voted * len(ranked)), under_half_the_rest)
        return operators.vote(elite if pool is None else pool, count, self.h, rng), ranked


@dataclass(frozen=True, kw_only=True)
class Crowding(Strategy):
    """An elite whose members differ in more than `niche` bits, so that many ideas live on at once.

    A child comes from uniform crossover, or else from mutation; `mutation_rate=None` flips about
    two bits.
    """

    population_size: int = 250
    elitism: float = 0.2
    crossover_rate: float = 0.5
    mutation_rate: float | None = None
    niche: int = 3

    def breed(self, population: Mask, fitness: Floats, problem: Problem, rng: Generator) -> Mask:
        ranked = population[problem.rank(population, fitness)]
        n_elite = operators.share_of(len(ranked), self.elitism)
        apart = operators.spaced(ranked[: 3 * n_elite], self.niche, n_elite)
        elite = ranked[list(dict.fromkeys([*apart, *range(n_elite)]))[:n_elite]]
        count, n_bits = len(ranked) - n_elite, problem.n_bits
        mothers, fathers = elite[operators.tournaments(n_elite, count, rng)]
        crossed = rng.random(count) < self.crossover_rate
        coins = operators.toss(count, n_bits, rng) & crossed[:, None]
        children = operators.mix(mothers, fathers, coins)
        rate = 1 / n_bits if self.mutation_rate is None else self.mutation_rate
        children = operators.flip(children, np.where(crossed, rate / 2, rate)[:, None], rng)
        children[np.flatnonzero(~crossed), rng.integers(n_bits, size=count)[~crossed]] ^= True
        return np.concatenate([elite, children])

    def bars(self, population: Mask, fitness: Floats) -> Floats:
        n_elite = operators.share_of(len(population), self.elitism)
        near = operators.distances(population, population[:n_elite]) <= self.niche
        rivals = fitness[:n_elite]
        bars: Floats = np.where(near, rivals, np.sort(rivals)[n_elite // 10]).max(axis=1)
        return bars


@dataclass(frozen=True, kw_only=True)
class Islands(Strategy):
    """`count` populations that breed apart and are scored together.

    Each generation, with probability `restart_rate`, the weakest begins again at random.
    """

    strategy: Strategy = Elitist()
    count: int = 8
    restart_rate: float = 0.1

    def __post_init__(self) -> None:
        _checks.integer("islands", self.count, 1, 10_000)
        _checks.number("restart_rate", self.restart_rate)
        object.__setattr__(self, "population_size", self.count * self.strategy.population_size)

    def first(self, problem: Problem, rng: Generator) -> Mask:
        return np.concatenate([self.strategy.first(problem, rng) for _ in range(self.count)])

    def breed(self, population: Mask, fitness: Floats, problem: Problem, rng: Generator) -> Mask:
        scores = fitness.reshape(self.count, -1)
        islands = zip(np.split(population, self.count), scores, strict=True)
        bred = [self.strategy.breed(genomes, score, problem, rng) for genomes, score in islands]
        if rng.random() < self.restart_rate and self.count > 1:
            bred[scores.max(axis=1).argmin()] = self.strategy.first(problem, rng)
        return np.concatenate(bred)

    def bars(self, population: Mask, fitness: Floats) -> Floats:
        islands = zip(np.split(population, self.count), np.split(fitness, self.count), strict=True)
        return np.concatenate([self.strategy.bars(*island) for island in islands])


def _offspring(rates: Elitist | Conventional, parents: Mask, rng: Generator) -> Mask:
    two_flips = min(0.5, 2 / parents.shape[-1])
    children = operators.cross(parents[0], parents[1], rates.crossover_rate, rng)
    rate = two_flips if rates.mutation_rate is None else rates.mutation_rate
    return operators.flip(children, rate, rng)


STRATEGIES: dict[str, Strategy] = {
    "elitist": Elitist(),
    "conventional": Conventional(),
    "voting": Voting(),
    "crowding": Crowding(),
}


def make_strategy(
    strategy: str | Strategy,
    *,
    population_size: int | None = None,
    mutation_rate: float | None = None,
) -> Strategy:
    """A strategy from its name or itself, with those settings changed that are not None."""
    if not isinstance(strategy, Strategy):
        strategy = STRATEGIES[_checks.choice("strategy", strategy, STRATEGIES)]
    if isinstance(strategy, Islands):
        inner = make_strategy(
            strategy.strategy, population_size=population_size, mutation_rate=mutation_rate
        )
        return replace(strategy, strategy=inner)
    if population_size is not None:
        strategy = replace(strategy, population_size=population_size)
    if mutation_rate is not None:
        strategy = replace(strategy, mutation_rate=mutation_rate)  # type: ignore[call-arg]
    return strategy
