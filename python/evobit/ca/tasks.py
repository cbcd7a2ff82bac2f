"""What counts as solving a start."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from evobit import _checks
from evobit._types import Bits, Mask

SYMMETRIES = ("mirror", "complement", "mirror-complement")
BUILT_IN = {"density": "mirror-complement", "sync": "mirror-complement"}
"""The tasks that the core judges itself, and the symmetry that a search may assume."""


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
    symmetry = BUILT_IN[task] if isinstance(task, str) else getattr(task, "symmetry", None)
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
