"""Many rules on many starts."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from evobit import _checks, _core
from evobit._types import Bits, Floats, Indices, Mask
from evobit.ca.batch import Batch, check_states, check_steps
from evobit.ca.rule import Rules
from evobit.ca.stepping import check_options, native
from evobit.ca.tasks import Task, check_task, verdicts

# The cells that Python is shown at a time.
_PIECE = 2**22


def fresh_starts(seed: int, rows: slice, n_cells: int) -> Iterator[Bits]:
    """In pieces, `rows` of the endless series of unbiased starts that `seed` stands for."""
    size = max(1, _PIECE // n_cells)
    for first in range(rows.start, rows.stop, size):
        starts = np.empty((min(size, rows.stop - first), n_cells), np.uint8)
        _core.draw_fair(seed, first, starts)
        yield starts


@dataclass(frozen=True)
class Evaluator:
    """Judges rules on a task.

    Parameters
    ----------
    task : "density", "sync" or Task
    steps, boundary
        As in `run`.
    backend : str, optional
        One of `backends()`; by default the fastest. All give the same results.
    n_jobs : int, optional
        Threads; by default the cores that this process may use.

    Examples
    --------
    >>> from evobit import ca
    >>> Evaluator("density").score([ca.published["gkl"]], [[1, 1, 1, 0, 1, 1, 1]])
    array([1.])
    """

    task: str | Task = "density"
    _: KW_ONLY
    steps: int | None = None
    boundary: str = "periodic"
    backend: str | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        check_task(self.task)
        check_steps(self.steps)
        check_options(self.boundary, self.backend, self.n_jobs)

    def solved(self, rules: Rules, states: ArrayLike) -> Mask:
        """Whether each rule solves each start: `(n_rules, n_states)`.

        `rules` are Rules and RuleSequences, or an array with one table a row.
        """
        starts = check_states(states)
        return self.judge(Batch.of(rules, self.steps, starts.shape[1]), starts)

    def judge(self, batch: Batch, starts: Bits) -> Mask:
        """As `solved`. For evobit's own use: the input is not checked."""
        _checks.require_memory("a verdict for each rule and start", len(batch), len(starts))
        solved = np.empty((len(batch), len(starts)), bool)
        if isinstance(self.task, str):
            self._native(batch).solved(self.task, starts, solved)
        else:
            for rule, rows, verdict in self._pieces(self.task, batch, starts):
                solved[rule, rows] = verdict
        return solved

    def score(self, rules: Rules, states: ArrayLike) -> Floats:
        """The share of `states` that each rule solves: `(n_rules,)`. NaN if there are none."""
        starts = check_states(states)
        counts = self.count(Batch.of(rules, self.steps, starts.shape[1]), starts)
        return counts / (len(starts) or np.nan)

    def count_fresh(self, batch: Batch, rows: slice, n_cells: int, seed: int) -> Indices:
        """As `count`, on `fresh_starts`."""
        if isinstance(self.task, str):
            series = (seed, rows.start, rows.stop - rows.start, n_cells)
            return np.array(self._native(batch).count_fair(self.task, *series))
        pieces = (self.count(batch, starts) for starts in fresh_starts(seed, rows, n_cells))
        return sum(pieces, np.zeros(len(batch), np.intp))

    def count(self, batch: Batch, starts: Bits) -> Indices:
        """How many starts each rule solves. For evobit's own use: the input is not checked."""
        if isinstance(self.task, str):
            return np.array(self._native(batch).count(self.task, starts), np.intp)
        counts = np.zeros(len(batch), np.intp)
        for rule, _, verdict in self._pieces(self.task, batch, starts):
            counts[rule] += np.count_nonzero(verdict)
        return counts

    def _pieces(self, task: Task, batch: Batch, starts: Bits) -> Iterator[tuple[int, slice, Mask]]:
        size = max(1, _PIECE // starts.shape[1])
        for first in range(0, len(starts), size):
            rows = slice(first, first + size)
            together = max(1, _PIECE // starts[rows].size)
            for index in range(0, len(batch), together):
                part = batch[index : index + together]
                finals, following = np.empty((2, len(part), *starts[rows].shape), np.uint8)
                self._native(part).run(starts[rows], finals, following)
                for rule, ends in enumerate(zip(finals, following, strict=True), index):
                    yield rule, rows, verdicts(task, starts[rows], *ends)

    def _native(self, batch: Batch) -> _core.Automata:
        return native(batch, self.boundary, self.backend, self.n_jobs)
