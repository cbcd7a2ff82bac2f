"""The loop, for any fitness."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evobit import _checks
from evobit._random import seed_from
from evobit._types import Floats, Mask, Seed
from evobit.ga.history import History
from evobit.ga.loop import Callback, Stop, run
from evobit.ga.problem import Problem, Turn
from evobit.ga.strategies import Strategy, make_strategy


@dataclass(frozen=True, eq=False)
class Maximum:
    """The last generation's best genome, and its fitness."""

    best: Mask
    fitness: float
    history: History
    stopped_by: str

    def __repr__(self) -> str:
        size = f"{self.best.sum()} of {self.best.size} bits set"
        return f"Maximum(fitness {self.fitness:.6g}, {size}, {len(self.history)} generations)"


@dataclass
class _Function(Problem):
    fitness: Callable[[Mask], ArrayLike]
    n_bits: int

    def score(self, population: Mask, turn: Turn) -> Floats:
        scores = np.asarray(self.fitness(population.copy()), float)
        if scores.shape != (len(population),):
            raise ValueError(
                f"fitness must return one number a genome, shape ({len(population)},), "
                f"not {scores.shape}"
            )
        return np.where(np.isnan(scores), -np.inf, scores)


def maximize(
    fitness: Callable[[Mask], ArrayLike],
    n_bits: int,
    *,
    strategy: str | Strategy = "voting",
    n_generations: int = 100,
    max_time: float | None = None,
    target: float | None = None,
    patience: int | None = None,
    initial: ArrayLike | None = None,
    callbacks: Callback | Iterable[Callback] | None = None,
    random_state: Seed = None,
) -> Maximum:
    """Search for the bit string that `fitness` scores highest.

    Parameters
    ----------
    fitness : callable
        Takes a boolean `(n_genomes, n_bits)` array, and returns a number for each row; NaN ranks
        last. Survivors are scored again each generation, so it may be noisy.
    n_generations, max_time, target, patience
        The run ends after this many generations or seconds, at this fitness, or after this many
        generations without a gain.
    initial : array of shape (n, n_bits), optional
        Members of the first population.

    Examples
    --------
    >>> maximize(lambda genomes: genomes.sum(axis=1), 16, random_state=0).fitness
    16.0
    """
    if not callable(fitness):
        raise TypeError(f"fitness must be a function of a population, not {fitness!r}")
    problem = _Function(fitness, _checks.integer("n_bits", n_bits, 1))
    genomes = None
    if initial is not None:
        genomes = np.atleast_2d(_checks.bits("initial", initial, "(n, n_bits)", (1, 2))).view(bool)
        if genomes.shape[1] != n_bits:
            raise ValueError(f"initial must have {n_bits} bits a genome, not {genomes.shape[1]}")
    n_generations = _checks.integer("n_generations", n_generations, 1)
    state, stopped_by = run(
        problem,
        make_strategy(strategy),
        Stop(n_generations=n_generations, max_time=max_time, target=target, patience=patience),
        seed=seed_from(random_state),
        initial=genomes,
        callbacks=callbacks,
    )
    best = state.fitness.argmax()
    return Maximum(state.population[best], float(state.fitness[best]), state.history, stopped_by)
