"""Where genomes are tried: a task, a ring and a number of steps."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from evobit import _checks, ga
from evobit._types import Bits, Floats, Indices, Mask
from evobit.ca import racing
from evobit.ca.batch import Batch, check_cells
from evobit.ca.evaluator import Evaluator
from evobit.ca.genomes import Encoding
from evobit.ca.measures import fresh_seed
from evobit.ca.rule import Rules
from evobit.ca.tasks import BUILT_IN, symmetry_of


@dataclass(frozen=True, eq=False)
class Arena:
    evaluator: Evaluator
    encoding: Encoding
    n_cells: int
    steps: int
    pace: ga.Pace = field(default_factory=ga.Pace)

    def decode(self, genomes: Mask) -> Batch:
        return self.encoding.decode(genomes, self.steps)

    def count(self, batch: Batch, starts: Bits, deadline: float) -> Indices:
        pieces = self.pace.pieces(len(batch), deadline, len(starts))
        return np.concatenate([self.evaluator.count(batch[piece], starts) for piece in pieces])

    def heat(
        self,
        genomes: Mask,
        n_states: int,
        rng: Generator,
        deadline: float,
        bar: float | None = None,
    ) -> Floats:
        """Race on unbiased starts, against `bar` or the leader. Gives rows of (solved, tried)."""
        batch, record = self.decode(genomes), np.zeros((len(genomes), 2))

        def count(runners: Indices, starts: slice) -> Indices:
            size, seed = starts.stop - starts.start, fresh_seed(rng)
            solved = np.zeros(len(runners), np.intp)
            # By starts, since one rule on a late round can take long.
            for piece in self.pace.pieces(size, deadline, len(runners)):
                solved += self.evaluator.count_fresh(batch[runners], piece, self.n_cells, seed)
            return solved

        def bars() -> Floats:
            leaders = record[:, 1] == record[:, 1].max()
            return np.full(
                len(record), racing.estimate(record[leaders]).max() if bar is None else bar
            )

        racing.race(
            record, np.arange(len(record)), count, n_states, bars, 2.5 if bar is None else 1.5
        )
        return record

    def polish(
        self, genomes: Mask, n_states: int, rng: Generator, deadline: float = math.inf
    ) -> Mask:
        """Take the best of `genomes`, then the best single flip while one clearly helps."""
        best = genomes[winner(self.heat(genomes, n_states, rng, deadline))]
        for _ in range(len(best)):
            flips = best ^ np.eye(len(best), dtype=bool)
            bar = racing.estimate(self.heat(best[None], n_states, rng, deadline))[0]
            record = self.heat(flips, n_states, rng, deadline, bar)
            leader = winner(record)
            margin = 2 * math.sqrt(bar * (1 - bar) / n_states)
            if record[leader, 1] < n_states or racing.estimate(record)[leader] <= bar + margin:
                break
            best = flips[leader]
        return np.array(best)


def winner(record: Floats) -> int:
    """The best of those that ran the furthest."""
    return int(np.lexsort((record[:, 0], record[:, 1]))[-1])


def set_up(
    evaluator: Evaluator,
    *,
    radius: int,
    n_cells: int,
    n_phases: int,
    symmetric: bool | None,
    initial: Rules | None,
    pin: bool = True,
) -> tuple[Arena, Mask | None]:
    """The tightest encoding that the options ask for and that can spell the `initial` rules."""
    task, n_cells = evaluator.task, check_cells(n_cells)
    steps = 2 * n_cells if evaluator.steps is None else evaluator.steps
    # A fixed boundary tells 0 from 1, and small tables need no help.
    helps = _checks.integer("radius", radius, 1, 5) > 2 and not evaluator.boundary.startswith(
        "fixed"
    )
    helps &= BUILT_IN[task].symmetry_helps if isinstance(task, str) else bool(symmetry_of(task))
    choices = [helps, False] if symmetric is None else [symmetric]
    for tied in choices:
        for pinned in (pin, False):
            encoding = Encoding(task, radius, n_phases=n_phases, symmetric=tied, pin=pinned)
            genomes = None if initial is None else encoding.encode(Batch.of(initial, None, n_cells))
            if initial is None or genomes is not None:
                return Arena(evaluator, encoding, n_cells, steps), genomes
    raise ValueError(
        f"initial must hold rules of radius {radius} with {n_phases} phase(s)"
        + (", each with the task's symmetry" if symmetric else "")
    )
