"""Running a rule."""

import numpy as np
from numpy.typing import ArrayLike

from evobit import _checks, _core
from evobit._parallel import threads
from evobit._types import Bits, Floats
from evobit.ca.batch import Batch, check_states
from evobit.ca.rule import Automaton

BOUNDARIES = ("periodic", "fixed-0", "fixed-1", "reflecting")


def backends() -> list[str]:
    """The kernels that this CPU can run, fastest first."""
    return _core.backends()


def check_options(boundary: str, backend: str | None, n_jobs: int | None) -> tuple[str, str, int]:
    return (
        _checks.choice("boundary", boundary, BOUNDARIES),
        backends()[0] if backend is None else _checks.choice("backend", backend, backends()),
        threads(n_jobs),
    )


def native(batch: Batch, boundary: str, backend: str | None, n_jobs: int | None) -> _core.Automata:
    return _core.Automata(batch.tables, batch.steps, *check_options(boundary, backend, n_jobs))


def run(
    rule: Automaton,
    states: ArrayLike,
    steps: int | None = None,
    *,
    boundary: str = "periodic",
    backend: str | None = None,
    n_jobs: int | None = None,
) -> Bits:
    """The states after `steps` updates, in the shape of `states`: one ring, or one a row.

    Parameters
    ----------
    steps : int, optional
        By default twice the number of cells, or a sequence's own total.
    boundary : {"periodic", "fixed-0", "fixed-1", "reflecting"}
        What lies beyond the ends. "reflecting" mirrors about the end cell: cell -1 is cell 1.

    Examples
    --------
    >>> from evobit.ca import Rule
    >>> run(Rule.from_wolfram(30), [0, 0, 0, 1, 0, 0, 0], 2)
    array([0, 1, 1, 0, 0, 1, 0], dtype=uint8)
    """
    starts = check_states(states)
    automata = native(Batch.of_one(rule, steps, starts.shape[1]), boundary, backend, n_jobs)
    _checks.require_memory("the final states", starts.size)
    finals = np.empty_like(starts)
    automata.run(starts, finals[None])
    return finals[0] if len(starts) == 1 and np.ndim(states) == 1 else finals


def spacetime(
    rule: Automaton,
    state: ArrayLike,
    steps: int | None = None,
    *,
    boundary: str = "periodic",
    backend: str | None = None,
    n_jobs: int | None = None,
) -> Bits:
    """One ring's whole history, as `(steps + 1, n_cells)`. The options are those of `run`."""
    start = check_states(_checks.bits("state", state, "(n_cells,)", (1,)))[0]
    batch = Batch.of_one(rule, steps, len(start))
    shape = (int(batch.steps.sum()) + 1, len(start))
    _checks.require_memory(f"a diagram of {shape[0] - 1:,} steps", shape[0] + 64, shape[1])
    history = np.empty(shape, np.uint8)
    history[0] = start
    native(batch, boundary, backend, n_jobs).spacetime(history)
    return history


def settling_time(
    rule: Automaton,
    states: ArrayLike,
    steps: int | None = None,
    *,
    boundary: str = "periodic",
    backend: str | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """For each start, the first step from which the ring is uniform at every step to the end.

    It is `inf` for a ring that is not uniform after `steps`. The options are those of `run`.
    """
    starts = check_states(states)
    automata = native(Batch.of_one(rule, steps, starts.shape[1]), boundary, backend, n_jobs)
    _checks.require_memory("rings this long", 66, starts.shape[1], threads(n_jobs))
    times = np.full(len(starts), np.inf)
    automata.settling_times(starts, times)
    return times
