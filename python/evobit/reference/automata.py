"""Stepping and verdicts, one cell at a time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evobit._types import Bits, Mask

Ring = list[int]


def run(
    rule: Any, states: ArrayLike, steps: int | None = None, *, boundary: str = "periodic"
) -> Bits:
    """As `ca.run`."""
    given = np.asarray(states, int)
    finals = [_final(rule, ring, steps, boundary) for ring in np.atleast_2d(given).tolist()]
    return np.array(finals, np.uint8).reshape(given.shape)


def solved(
    rules: Any,
    states: ArrayLike,
    task: Any = "density",
    *,
    steps: int | None = None,
    boundary: str = "periodic",
) -> Mask:
    """As `ca.Evaluator(task, steps=steps, boundary=boundary).solved(rules, states)`."""
    if hasattr(rules, "radius") or (len(rules) and np.isscalar(rules[0])):
        rules = [rules]
    rings = np.atleast_2d(np.asarray(states, int)).tolist()
    verdicts = [[_solves(rule, ring, task, steps, boundary) for ring in rings] for rule in rules]
    return np.array(verdicts, bool).reshape(len(rules), len(rings))


def _solves(rule: Any, start: Ring, task: Any, steps: int | None, boundary: str) -> bool:
    last = _table(rule.phases[-1][0] if hasattr(rule, "phases") else rule)
    final = _final(rule, start, steps, boundary)
    following = _step(last, final, boundary)
    n = len(start)
    if task == "density":
        if 2 * sum(start) == n:
            raise ValueError(f"the density task needs a majority, and {start} has none")
        return final == following == [int(2 * sum(start) > n)] * n
    if task == "sync":
        alternates = _step(last, following, boundary) == final
        return alternates and final == [final[0]] * n and following == [1 - final[0]] * n
    if isinstance(task, str):
        raise ValueError(f"task must be 'density', 'sync' or a Task, not {task!r}")
    return bool(task.solved(*(np.array([ring], np.uint8) for ring in (start, final, following)))[0])


def _final(rule: Any, ring: Ring, steps: int | None, boundary: str) -> Ring:
    phases = getattr(rule, "phases", [(rule, 2 * len(ring))])
    schedule = [_table(part) for part, length in phases for _ in range(length)]
    for step in range(len(schedule) if steps is None else steps):
        ring = _step(
            schedule[step] if step < len(schedule) else _table(phases[-1][0]), ring, boundary
        )
    return ring


def _table(rule: Any) -> list[int]:
    table: list[int] = np.asarray(getattr(rule, "table", rule), int).tolist()
    return table


def _step(table: list[int], ring: Ring, boundary: str) -> Ring:
    radius = len(table).bit_length() // 2 - 1
    padded = [_cell(ring, i, boundary) for i in range(-radius, len(ring) + radius)]
    text = "".join(map(str, padded))
    return [table[int(text[i : i + 2 * radius + 1], 2)] for i in range(len(ring))]


def _cell(ring: Ring, position: int, boundary: str) -> int:
    if 0 <= position < len(ring) or boundary == "periodic":
        return ring[position % len(ring)]
    if boundary == "reflecting":
        there_and_back = ring + ring[-2:0:-1]
        return there_and_back[position % len(there_and_back)]
    return {"fixed-0": 0, "fixed-1": 1}[boundary]
