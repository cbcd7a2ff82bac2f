"""More starts only for the rules that might still matter."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from evobit._types import Floats, Indices

FIRST_ROUND = 32
Count: TypeAlias = Callable[[Indices, slice], Indices]
"""How many of a slice of the shared starts each of these rules solves."""


def estimate(record: Floats) -> Floats:
    """The share solved, from rows of (solved, tried)."""
    shares: Floats = record[:, 0] / record[:, 1].clip(1)
    return shares


def race(
    record: Floats,
    runners: Indices,
    count: Count,
    n_states: int,
    bars: Callable[[], Floats],
    benefit: float,
) -> None:
    """Add to `record` in rounds that double, up to `n_states` starts.

    After each round a runner drops out if it is below its bar by more than `benefit` standard
    errors of what the remaining starts could change.
    """
    done = 0
    while len(runners) and done < n_states:
        starts = slice(done, done := min(n_states, max(FIRST_ROUND, 2 * done)))
        record[runners, 0] += count(runners, starts)
        record[runners, 1] += starts.stop - starts.start
        bar = bars()[runners]
        doubt = np.sqrt(np.maximum(bar * (1 - bar), 1 / n_states) * (1 / done - 1 / n_states))
        runners = runners[estimate(record[runners]) >= bar - benefit * doubt]
