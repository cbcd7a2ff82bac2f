"""Keeping to a deadline, when work cannot be stopped once it has begun."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass


class OutOfTime(Exception):
    """Abandons the generation in hand."""


def time_left(deadline: float) -> float:
    """In seconds. Raises `OutOfTime` if there is none."""
    if (seconds := deadline - time.monotonic()) < 0:
        raise OutOfTime
    return seconds


@dataclass
class Pace:
    """Cuts work into pieces short enough to look at the clock between them."""

    smallest: int = 1
    _work: float = 0.0
    _seconds: float = 0.0
    _latest_seconds_each: float = 0.0

    def pieces(
        self, count: int, deadline: float, weight: float = 1, tally: Callable[[], int] | None = None
    ) -> Iterator[slice]:
        """Slices of `count` items that each cost `weight`. Raises `OutOfTime` at `deadline`.

        If some items are free, such as cached ones, `tally` counts the others as they are done.
        """
        if deadline == math.inf:
            yield slice(0, count)
            return
        first = 0
        while first < count:
            affordable = self._work_within(max(0.02, time_left(deadline) / 4)) / weight
            size = min(count - first, max(self.smallest, int(affordable)))
            began, before = time.monotonic(), tally() if tally else 0
            yield slice(first, first + size)
            if work := weight * (tally() - before if tally else size):
                seconds = max(1e-9, time.monotonic() - began)
                self._work, self._seconds = self._work + work, self._seconds + seconds
                self._latest_seconds_each = seconds / work
            first += size

    def _work_within(self, seconds: float) -> float:
        """Costs vary: trust the slower estimate, and not far beyond the work that it rests on."""
        if not self._work:
            return 0
        seconds_each = max(self._latest_seconds_each, self._seconds / self._work)
        return min(seconds / seconds_each, 2 * self._work)
