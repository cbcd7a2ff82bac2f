"""Which starts each generation gets: fresh plans, plans that harden, or coevolved ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evobit import _checks
from evobit._types import Bits, Floats, Mask
from evobit.ca import plans
from evobit.ca.batch import check_states
from evobit.ga import Turn

Plan: TypeAlias = str | ArrayLike | Callable[[int, np.random.Generator], ArrayLike]
NAMES = (*plans.METHODS, "harder", "coevolved")
# The standard deviations of the starts' densities about one half, easiest first.
SPREADS = (0.3, 0.15, 0.075, 0.035, 0.0)


@dataclass(frozen=True, eq=False)
class Schedule:
    plan: Plan
    n_states: int
    n_cells: int
    distribution: str

    def __post_init__(self) -> None:
        if isinstance(self.plan, str):
            _checks.choice("plan", self.plan, NAMES)
        _checks.choice("distribution", self.distribution, plans.DISTRIBUTIONS)
        _checks.require_memory(
            "n_states", _checks.integer("n_states", self.n_states, 1), self.n_cells, 2
        )

    def is_named(self, name: str) -> bool:
        return isinstance(self.plan, str) and self.plan == name

    def starts(self, turn: Turn) -> Bits:
        rng = turn.rng("plans")
        if not isinstance(self.plan, str):
            given = check_states(
                self.plan(turn.generation, rng) if callable(self.plan) else self.plan
            )
            if given.shape[1] != self.n_cells or not len(given):
                raise ValueError(
                    f"plan must have shape (n_states, {self.n_cells}), not {given.shape}"
                )
            return given
        if self.plan == "harder":
            spread = SPREADS[int(turn.memory.get("level", 0))]
            densities = rng.normal(0.5, spread, self.n_states).clip(0, 1)
        elif self.plan == "coevolved":
            densities = turn.memory.setdefault("densities", rng.random(self.n_states))
        else:
            shape = {"n_states": self.n_states, "n_cells": self.n_cells}
            return plans.make_plan(
                self.plan, **shape, distribution=self.distribution, random_state=rng
            )
        return plans.with_densities(densities, self.n_cells, rng)


def harden(fitness: Floats, turn: Turn) -> bool:
    """Move to the next spread once the best few rules do well on this one."""
    level = int(turn.memory.get("level", 0))
    ready = (
        level + 1 < len(SPREADS) and np.sort(fitness)[-1 - len(fitness) // 20] > 0.75 - level / 40
    )
    if ready:
        turn.memory["level"] = np.array(level + 1)
    return bool(ready)


def coevolve(solved: Mask, n_cells: int, turn: Turn) -> Floats:
    """Give the rules' shared fitness, and replace the weakest densities (Juille and Pollack)."""
    densities = turn.memory["densities"].copy()
    # How often each density defeats each rule, judged from the starts of about that density.
    _, kind, sizes = np.unique(
        np.rint(densities * n_cells), return_inverse=True, return_counts=True
    )
    defeats = np.zeros((len(sizes), len(solved)))
    np.add.at(defeats, kind, ~solved.T)
    p = (defeats / sizes[:, None])[kind].T.clip(1e-12, 1 - 1e-12)
    # A density that defeats a rule half the time is a coin toss, and teaches it nothing.
    lessons = ~solved * (np.log(2) + p * np.log(p) + (1 - p) * np.log(1 - p))
    worth = (lessons / lessons.sum(axis=1, keepdims=True).clip(1e-12)).sum(axis=0)
    rng = turn.rng("densities")
    weakest = np.lexsort((rng.random(len(worth)), worth))[: max(1, len(worth) // 20)]
    densities[weakest] = rng.random(len(weakest))
    turn.memory["densities"] = densities
    shares = 1 / solved.sum(axis=0).clip(1)
    fitness: Floats = (solved * shares).sum(axis=1) / shares.sum()
    return fitness
