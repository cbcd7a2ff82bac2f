"""Rules and states in whatever form users have them, as the arrays that the core takes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evobit import _checks
from evobit._types import Bits, Indices
from evobit.ca.rule import MAX_STEPS, Rule, RuleSequence, check_tables, is_phase

MAX_CELLS = 100_000_000


@dataclass(frozen=True)
class Batch:
    """Automata of one radius, each a row of phases."""

    tables: Bits
    """`(n_automata, n_phases, table size)`"""
    steps: NDArray[np.uint64]
    """`(n_automata, n_phases)`"""

    def __len__(self) -> int:
        return len(self.tables)

    def __getitem__(self, rows: slice | Indices) -> "Batch":
        return Batch(self.tables[rows], self.steps[rows])

    @classmethod
    def of(cls, rules: object, steps: int | None, n_cells: int) -> "Batch":
        """`steps=None` gives a rule twice `n_cells`, and a sequence its own total."""
        steps = check_steps(steps)
        usual = 2 * n_cells if steps is None else steps
        if isinstance(rules, Iterable) and not isinstance(rules, np.ndarray | RuleSequence | str):
            rules = list(rules)
            if not rules:
                rules = np.empty((0, 8), np.uint8)
            elif all(map(is_phase, rules)):
                rules = RuleSequence(rules)
        if isinstance(rules, Rule | RuleSequence):
            rules = [rules]
        if isinstance(rules, list) and isinstance(rules[0], Rule | RuleSequence):
            return cls._padded([_phases(rule, steps, usual) for rule in rules])
        if isinstance(rules, str):
            raise TypeError(f"rules must be Rules or tables, not {rules!r}; see Rule.from_hex")
        tables = np.atleast_2d(check_tables("rules", rules, (1, 2)))
        return cls(tables[:, None], np.full((len(tables), 1), usual, np.uint64))

    @classmethod
    def _padded(cls, automata: list[list[tuple[Rule, int]]]) -> "Batch":
        """Short sequences begin with idle phases, and narrow rules ignore their outer cells."""
        length = max(map(len, automata))
        phases = [p for row in automata for p in [(row[0][0], 0)] * (length - len(row)) + row]
        radius = max(rule.radius for rule, _ in phases)
        tables = [
            rule.table
            if (ways := 2 ** (radius - rule.radius)) == 1
            else np.tile(rule.table.repeat(ways), ways)
            for rule, _ in phases
        ]
        steps = np.array([steps for _, steps in phases], np.uint64).reshape(-1, length)
        return cls(np.array(tables).reshape(*steps.shape, -1), steps)

    @classmethod
    def of_one(cls, rule: object, steps: int | None, n_cells: int) -> "Batch":
        batch = cls.of(rule, steps, n_cells)
        if len(batch) != 1:
            raise ValueError(f"rule must be one Rule or RuleSequence, not {len(batch)} rules")
        return batch


def _phases(rule: object, steps: int | None, usual: int) -> list[tuple[Rule, int]]:
    if isinstance(rule, Rule):
        return [(rule, usual)]
    if not isinstance(rule, RuleSequence):
        raise TypeError(f"rules must all be Rules or RuleSequences, but one is {rule!r}")
    left, phases = rule.steps if steps is None else steps, []
    for part, length in rule.phases[:-1]:
        phases.append((part, min(length, left)))
        left -= phases[-1][1]
    return [*phases, (rule.phases[-1][0], left)]


def check_steps(steps: int | None) -> int | None:
    return None if steps is None else _checks.integer("steps", steps, 0, MAX_STEPS)


def check_cells(n_cells: int) -> int:
    return _checks.integer("n_cells", n_cells, 1, MAX_CELLS)


def check_states(states: object) -> Bits:
    """One ring or several, as `(n_states, n_cells)`."""
    checked = np.atleast_2d(_checks.bits("states", states, "(n_states, n_cells)", (1, 2)))
    _checks.integer("the number of cells in states", checked.shape[1], 1, MAX_CELLS)
    return checked
