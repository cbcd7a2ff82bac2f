"""What the loop needs to know of a problem, and the state that it carries."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from evobit._random import stream
from evobit._types import Array, Floats, Indices, Mask
from evobit.ga.history import History
from evobit.ga.operators import sizes


@dataclass(frozen=True, eq=False)
class State:
    """A run after `generation` generations: all that is needed to go on."""

    seed: int
    population: Mask
    fitness: Floats
    memory: Mapping[str, Array]
    history: History

    @property
    def generation(self) -> int:
        return len(self.history)


def breeding_stream(seed: int, generation: int) -> np.random.Generator:
    return stream(seed, "breeding", generation)


@dataclass(frozen=True)
class Turn:
    """The generation that is being made."""

    seed: int
    generation: int
    memory: dict[str, Array]
    """What lasts between generations. Replace an array rather than change it."""
    deadline: float
    record_previous: Callable[[], None]
    """Adds the generation before to the history. It can wait until other threads are scoring."""
    is_last: bool = False
    """Whether the run is known to end with it. Results must not depend on this."""

    def rng(self, purpose: str) -> np.random.Generator:
        return stream(self.seed, purpose, self.generation)


class Problem(ABC):
    """Bit strings of one length, and a way to score a population of them."""

    n_bits: int
    prefers_small = False
    """Of two genomes with equal fitness, the one with fewer bits set ranks higher."""

    @abstractmethod
    def score(self, population: Mask, turn: Turn) -> Floats:
        """Higher is better; `-inf` for a genome that cannot be scored."""

    def prepare(self, turn: Turn, breed: Callable[[np.random.Generator], Mask]) -> Mask:
        """The turn's population, from one call of `breed`. Other threads may set up meanwhile.

        An override may leave `turn.record_previous` to `score`, or to the loop.
        """
        turn.record_previous()
        return breed(breeding_stream(turn.seed, turn.generation))

    def sample(self, count: int, rng: np.random.Generator) -> Mask:
        return rng.random((count, self.n_bits)) < 0.5

    def repair(self, genomes: Mask, rng: np.random.Generator) -> Mask:
        """Bring genomes within the problem's limits, leaving alone those that already are."""
        return genomes

    def rank(self, population: Mask, fitness: Floats) -> Indices:
        """Positions, best first."""
        if self.prefers_small:
            return np.lexsort((sizes(population), -fitness))
        return np.argsort(-fitness, kind="stable")
