"""How good a rule is, on starts that it has never seen."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evobit import _checks
from evobit._random import seed_from, stream
from evobit._types import Floats, Seed
from evobit.ca.batch import Batch, check_cells
from evobit.ca.evaluator import Evaluator, fresh_starts
from evobit.ca.plans import shuffled_places, with_counts
from evobit.ca.rule import Automaton
from evobit.ca.tasks import Task
from evobit.ga import OutOfTime, Pace

_Z = 1.959964  # 95 % of a normal distribution
MAX_STATES = 10**13


@dataclass(frozen=True)
class Accuracy:
    """The share of fresh starts solved, with its 95 % Wilson interval."""

    mean: float
    low: float
    high: float
    n_states: int

    @classmethod
    def of(cls, n_solved: int, n_states: int) -> "Accuracy":
        mean, pull = n_solved / n_states, _Z**2 / n_states
        centre = (mean + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
        low, high = max(0.0, centre - reach), min(1.0, centre + reach)
        return cls(mean, min(mean, low), max(mean, high), n_states)

    def __float__(self) -> float:
        return self.mean

    def __str__(self) -> str:
        interval = f"95 % interval {self.low:.4f} to {self.high:.4f}"
        return f"{self.mean:.4f} ({interval}; {self.n_states:,} fresh starts)"

    def __format__(self, spec: str) -> str:
        return format(self.mean, spec) if spec else str(self)

    def __repr__(self) -> str:
        return f"Accuracy({self})"


def accuracy(
    rule: Automaton,
    task: str | Task = "density",
    *,
    n_cells: int = 149,
    n_states: int = 100_000,
    steps: int | None = None,
    boundary: str = "periodic",
    backend: str | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Accuracy:
    """The share of unbiased starts that `rule` solves: the figure that the literature reports.

    Starts are drawn as they are needed, so memory does not grow with `n_states`. None has equally
    many 0s and 1s. One `random_state` gives every rule the same starts.

    Examples
    --------
    >>> from evobit import ca
    >>> round(accuracy(ca.published["gkl"], random_state=0).mean, 1)
    0.8
    """
    evaluator = Evaluator(task, steps=steps, boundary=boundary, backend=backend, n_jobs=n_jobs)
    batch = Batch.of_one(rule, steps, check_cells(n_cells))
    n_states = _checks.integer("n_states", n_states, 1, MAX_STATES)
    return measure(evaluator, batch, n_cells, n_states, seed_from(random_state))


def measure(
    evaluator: Evaluator,
    batch: Batch,
    n_cells: int,
    n_states: int,
    seed: int,
    deadline: float = math.inf,
) -> Accuracy:
    """Accuracy on a stream of starts that nothing else draws from. `deadline` may cut it short."""
    series, solved, tried = fresh_seed(stream(seed, "accuracy")), 0, 0
    with suppress(OutOfTime):
        for rows in Pace().pieces(n_states, max(deadline, time.monotonic() + 0.05)):
            solved, tried = (
                solved + int(evaluator.count_fresh(batch, rows, n_cells, series)[0]),
                rows.stop,
            )
    return Accuracy.of(solved, tried)


def fresh_seed(rng: np.random.Generator) -> int:
    return int.from_bytes(rng.bytes(8), "little")


class Lead(NamedTuple):
    """One rule's accuracy less another's, and the standard error of that paired difference."""

    mean: float
    error: float


def compare(
    rule: Automaton,
    rival: Automaton,
    task: str | Task = "density",
    *,
    n_cells: int = 149,
    n_states: int = 100_000,
    steps: int | None = None,
    boundary: str = "periodic",
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Lead:
    """How far `rule` is ahead of `rival`, on the starts that `accuracy` would give both."""
    evaluator = Evaluator(task, steps=steps, boundary=boundary, n_jobs=n_jobs)
    batch = Batch.of([rule, rival], steps, check_cells(n_cells))
    series = fresh_seed(stream(seed_from(random_state), "accuracy"))
    wins = losses = 0
    for starts in fresh_starts(
        series, slice(0, _checks.integer("n_states", n_states, 1, MAX_STATES)), n_cells
    ):
        ours, theirs = evaluator.judge(batch, starts)
        wins, losses = wins + int((ours > theirs).sum()), losses + int((ours < theirs).sum())
    mean = (wins - losses) / n_states
    return Lead(mean, math.sqrt(((wins + losses) / n_states - mean**2) / n_states))


class DensityProfile(NamedTuple):
    """The share solved at each share of 1s in the start, with 95 % intervals."""

    density: Floats
    mean: Floats
    low: Floats
    high: Floats


def accuracy_by_density(
    rule: Automaton,
    task: str | Task = "density",
    *,
    n_cells: int = 149,
    n_states: int = 1000,
    steps: int | None = None,
    boundary: str = "periodic",
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> DensityProfile:
    """Try `n_states` starts at each count of 1s, but for an even split.

    Beyond 149 cells, 150 counts are tried, closer together near one half.
    """
    evaluator = Evaluator(task, steps=steps, boundary=boundary, n_jobs=n_jobs)
    batch = Batch.of_one(rule, steps, check_cells(n_cells))
    _checks.require_memory("n_states", _checks.integer("n_states", n_states, 1), n_cells, 10)
    counts = np.arange(n_cells + 1)
    if n_cells > 149:
        minorities = np.unique(
            (np.cos(np.linspace(0, np.pi / 2, 75)) * ((n_cells - 1) // 2)).round()
        )
        counts = np.union1d(minorities, n_cells - minorities).astype(int)
    counts = counts[2 * counts != n_cells]
    places = shuffled_places(n_states, n_cells, stream(seed_from(random_state), "profile"))
    together, solved = max(1, 2**22 // places.size), list[int]()
    for some in np.split(counts, range(together, len(counts), together)):
        [verdicts] = evaluator.judge(batch, with_counts(some, places))
        solved += map(int, map(np.count_nonzero, verdicts.reshape(len(some), -1)))
    points = [(a.mean, a.low, a.high) for a in (Accuracy.of(count, n_states) for count in solved)]
    return DensityProfile(counts / n_cells, *np.array(points).T)
