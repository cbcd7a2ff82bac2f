"""The default strategy, built so that what it selects holds up on new data.

One GA fits its own folds. Here several islands each see their own rows, and change folds as they
go. Their elites vote, and the answer is the top of that vote, so no single lucky subset can win; or
the top of a filter's ranking, if that does better on rows that were held back.
"""

from dataclasses import dataclass

from numpy.random import Generator

from evobit import _checks, ga
from evobit._types import Floats, Mask
from evobit.selection import rows as row_sampling
from evobit.selection.archipelago import Archipelago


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

    def first(self, problem: ga.Problem, rng: Generator) -> Mask:
        return _archipelago(problem).first(rng)

    def breed(self, population: Mask, fitness: Floats, problem: ga.Problem, rng: Generator) -> Mask:
        return _archipelago(problem).breed(population, fitness, rng)


def _archipelago(problem: ga.Problem) -> Archipelago:
    if not isinstance(islands := getattr(problem, "islands", None), Archipelago):
        raise TypeError("the Auto strategy is for GeneticSelector; use 'voting' here")
    return islands
