"""What counts as solving a start."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evobit import _checks
from evobit._types import Bits, Mask

SYMMETRIES = ("mirror", "complement", "mirror-complement")


class BuiltIn(NamedTuple):
    """A task that the core judges itself. Both have the "mirror-complement" symmetry."""

    uniform_entries: tuple[int, int]
    """What the last rule must make of all 0s, and of all 1s."""
    symmetry_helps: bool
    short_ring_patience: float
    """Steps for each cell on a shorter practice ring, against those on the real one."""


# The best density rules are slow to settle. Slow synchronizers fail on a longer ring, and so do
# most symmetric ones.
BUILT_IN = {"density": BuiltIn((0, 1), True, 1.5), "sync": BuiltIn((1, 0), False, 0.75)}


class Task:
    """A task of your own. Pass a function as `solved`, or subclass and define the method.

    `symmetry` names a change that turns every solver into a solver: "mirror", "complement" or
    "mirror-complement". Searches may then keep to the rules that it leaves unchanged.

    Examples
    --------
    >>> erase = Task(lambda starts, final, following: ~final.any(axis=1), symmetry="mirror")
    """

    symmetry: str | None = None
    _verdict: Callable[[Bits, Bits, Bits], ArrayLike] | None = None

    def __init__(
        self,
        solved: Callable[[Bits, Bits, Bits], ArrayLike] | None = None,
        *,
        symmetry: str | None = None,
    ) -> None:
        self._verdict = solved
        if symmetry is not None:
            self.symmetry = _checks.choice("symmetry", symmetry, SYMMETRIES)

    def solved(self, starts: Bits, final: Bits, following: Bits) -> ArrayLike:
        """A verdict for each row. All are `(n_states, n_cells)`; `following` is one step on."""
        if self._verdict is None:
            raise TypeError("a Task needs a solved function, as an argument or as a method")
        return self._verdict(starts, final, following)


def check_task(task: str | Task) -> str | Task:
    if isinstance(task, str):
        return _checks.choice("task", task, BUILT_IN)
    if isinstance(task, type) or not callable(getattr(task, "solved", None)):
        raise TypeError(f"task must be 'density', 'sync' or a Task instance, not {task!r}")
    return task


def symmetry_of(task: str | Task) -> str | None:
    symmetry = "mirror-complement" if isinstance(task, str) else getattr(task, "symmetry", None)
    return None if symmetry is None else _checks.choice("symmetry", symmetry, SYMMETRIES)


def verdicts(task: Task, starts: Bits, final: Bits, following: Bits) -> Mask:
    shared = starts.view()  # every rule is judged on these
    shared.flags.writeable = False
    answer = np.asarray(task.solved(shared, final, following))
    if answer.shape != (len(starts),) or answer.dtype != bool:
        raise ValueError(
            f"task.solved must return one bool a start, shape ({len(starts)},), "
            f"not {answer.dtype} of shape {answer.shape}"
        )
    return answer
