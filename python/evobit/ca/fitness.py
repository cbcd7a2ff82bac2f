"""Evolving rules, as a problem for the GA loop."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from evobit import ga
from evobit._types import Bits, Floats, Indices, Mask
from evobit.ca import racing, schedules
from evobit.ca.arena import Arena
from evobit.ca.batch import Batch
from evobit.ga import operators


@dataclass(eq=False)
class RuleProblem(ga.Problem):
    arena: Arena
    schedule: schedules.Schedule
    race_for: ga.Strategy | None = None
    """The strategy whose bars the rules race for; None gives every rule the whole plan."""
    fair_coins: bool = False
    """Draw the first rules as the paper does, not uniformly over lambda."""

    def __post_init__(self) -> None:
        self.n_bits = self.arena.encoding.n_bits
        if self.race_for and self.schedule.is_named("coevolved"):
            raise ValueError(
                "racing=True cannot go with plan='coevolved', which needs every verdict"
            )

    def sample(self, count: int, rng: Generator) -> Mask:
        return rng.random((count, self.n_bits)) < (
            0.5 if self.fair_coins else rng.random((count, 1))
        )

    def score(self, population: Mask, turn: ga.Turn) -> Floats:
        batch, starts = self.arena.decode(population), self.schedule.starts(turn)
        if self.schedule.is_named("coevolved"):
            pieces = self.arena.pace.pieces(len(batch), turn.deadline, len(starts))
            solved = [self.arena.evaluator.judge(batch[piece], starts) for piece in pieces]
            return schedules.coevolve(np.concatenate(solved), self.arena.n_cells, turn)
        if self.race_for:
            fitness = self._race(self.race_for, population, batch, starts, turn)
        else:
            fitness = self.arena.count(batch, starts, turn.deadline) / len(starts)
        if self.schedule.is_named("harder") and schedules.harden(fitness, turn):
            turn.memory.pop("record", None)  # it was earned on easier starts
        return fitness

    def _race(
        self, strategy: ga.Strategy, population: Mask, batch: Batch, starts: Bits, turn: ga.Turn
    ) -> Floats:
        """Survivors keep their record and add a little to it; only new rules race."""
        names = operators.keys(population)
        first = {name: row for row, name in reversed(list(enumerate(names)))}
        record = np.zeros((len(population), 2))
        if "record" in turn.memory:
            for name, earned in zip(
                operators.keys(turn.memory["raced"]), turn.memory["record"], strict=True
            ):
                if name in first:
                    record[first[name]] = earned
        original = np.array([first[name] for name in names])
        unique = np.flatnonzero(original == np.arange(len(names)))
        tried = record[unique, 1]
        # A newcomer got in partly by luck, which further starts wear off.
        old, size = (
            unique[(tried > 0) & (tried < 4 * len(starts))],
            max(racing.FIRST_ROUND, len(starts) // 16),
        )
        if len(old):
            record[old, 0] += self.arena.count(batch[old], starts[-size:], turn.deadline)
            record[old, 1] += len(starts[-size:])
        new = unique[tried == 0]

        def count(runners: Indices, rows: slice) -> Indices:
            return self.arena.count(batch[runners], starts[rows], turn.deadline)

        bars = cache(lambda: strategy.bars(population, racing.estimate(record)[original]))
        racing.race(record, new, count, len(starts), bars, benefit=1)
        fitness = racing.estimate(record)
        dropped = new[record[new, 1] < len(starts)]
        record[new] /= 2
        kept = np.setdiff1d(unique, dropped, assume_unique=True)
        turn.memory["raced"], turn.memory["record"] = population[kept], record[kept]
        return fitness.take(original)
