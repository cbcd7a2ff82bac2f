"""The default strategy, built so that what it selects holds up on new data.

One GA fits its own folds. Here several islands each see their own rows, and change folds as they
go. Their elites vote, and the answer is the top of that vote: no single lucky subset can win.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evobit import _checks, ga
from evobit._types import Floats, Indices, Mask
from evobit.ga import operators
from evobit.selection import rows as row_sampling
from evobit.selection.search import SubsetProblem


@dataclass(frozen=True, kw_only=True)
class Auto(ga.Strategy):
    """Islands of the voting GA, for `GeneticSelector`.

    Parameters
    ----------
    population_size : int
        All islands together. There are fewer islands if each would have under 8 members.
    mutation_rate : float
        The share of a subset that a child drops. It adds as many.
    max_rows, confirm_rows : int
        The most rows that a generation, and that the finalists, are scored on.
    rows : {"random", "pca-rank", "pca-kmeans"}
        How a generation's rows are picked from a larger table.
    """

    population_size: int = 200
    n_islands: int = 5
    mutation_rate: float = 0.1
    max_rows: int = 2000
    confirm_rows: int = 10_000
    rows: str = "random"

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.integer("n_islands", self.n_islands, 1)
        _checks.integer("max_rows", self.max_rows, 50)
        _checks.integer("confirm_rows", self.confirm_rows, 50)
        _checks.choice("rows", self.rows, row_sampling.METHODS)

    def islands(self) -> list[Indices]:
        count = max(1, min(self.n_islands, self.population_size // 8))
        return np.array_split(np.arange(self.population_size), count)

    def first(self, problem: ga.Problem, rng: Generator) -> Mask:
        """Subsets of all sizes: some from the top of the filter's ranking, some at random."""
        if not (isinstance(problem, SubsetProblem) and problem.filter_places):
            raise TypeError("the Auto strategy is for GeneticSelector; use 'voting' here")
        genomes = []
        for island, places in zip(self.islands(), problem.filter_places, strict=True):
            trust = rng.uniform(0, 3, (len(island), 1))
            merit = rng.gumbel(size=(len(island), problem.n_bits)) - trust * np.log1p(places)
            genomes.append(problem.space.top(merit, problem.space.spread_sizes(len(island), rng)))
        return np.concatenate(genomes)

    def breed(self, population: Mask, fitness: Floats, problem: ga.Problem, rng: Generator) -> Mask:
        assert isinstance(problem, SubsetProblem)  # `first` has checked
        parts = []
        for island, places in zip(self.islands(), problem.filter_places, strict=True):
            ranked = population[island[problem.rank(population[island], fitness[island])]]
            elite = ranked[: operators.share_of(len(ranked), 0.25)]
            voted = operators.vote(elite, len(ranked) // 10, 1.0, rng)
            count = len(ranked) - len(elite) - len(voted)
            mothers, fathers = ranked[operators.tournaments(max(1, len(ranked) // 2), count, rng)]
            children = operators.mix(mothers, fathers, np.ones(count, bool), rng)
            parts += [elite, voted, self._exchange(children, places, rng)]
        return np.concatenate(parts)

    def _exchange(self, genomes: Mask, places: Floats, rng: Generator) -> Mask:
        """Drop and add at equal rates. Half of what is added follows the filter's ranking."""
        n_bits, sizes = genomes.shape[1], genomes.sum(axis=1, keepdims=True)
        changes = np.maximum(0.7, self.mutation_rate * np.minimum(sizes, n_bits - sizes))
        appeal = 1 / (places + 3)
        appeal = appeal / appeal.sum() + 1 / n_bits
        adding = changes / np.maximum(~genomes @ appeal, 1e-12)[:, None] * appeal
        return operators.flip(
            genomes, np.where(genomes, changes / np.maximum(sizes, 1), adding), rng
        )
