"""How a bit string spells an automaton."""

import numpy as np

from evobit import _checks
from evobit._types import Bits, Mask
from evobit.ca.batch import Batch
from evobit.ca.rule import Automaton, Rule, RuleSequence, mirrored, table_size
from evobit.ca.tasks import BUILT_IN, Task, symmetry_of

_WEIGHT_BITS = 8


class Encoding:
    """A genome holds the free entries of each phase's table and, with several phases, a weight
    for each that says what share of the steps it takes.

    A symmetry ties entries together in pairs. `pin` fixes the two that the task dictates.
    """

    def __init__(
        self, task: str | Task, radius: int, *, n_phases: int = 1, symmetric: bool, pin: bool
    ) -> None:
        self.n_phases = _checks.integer("n_phases", n_phases, 1, 100)
        entries = np.arange(table_size(radius))
        symmetry = (symmetry_of(task) if symmetric else "") or ""
        if symmetric and not symmetry:
            raise ValueError("symmetric=True needs a task that names a symmetry")
        twin = mirrored(entries) if "mirror" in symmetry else entries
        twin = twin[::-1] if "complement" in symmetry else twin
        leader = np.minimum(entries, twin)
        self._inverted = ((leader != entries) & ("complement" in symmetry)).astype(np.uint8)
        pinned = (
            BUILT_IN[task].uniform_entries
            if pin and isinstance(task, str) and n_phases == 1
            else None
        )
        self._pinned = pinned
        self._free = np.unique(leader[1:-1] if pinned else leader)
        self._source = np.searchsorted(self._free, leader).clip(max=len(self._free) - 1)
        self.n_bits = n_phases * (len(self._free) + _WEIGHT_BITS * (n_phases > 1))

    def decode(self, genomes: Mask, steps: int) -> Batch:
        phases = genomes.view(np.uint8).reshape(
            len(genomes), self.n_phases, self.n_bits // self.n_phases
        )
        tables: Bits = phases.take(self._source, axis=2) ^ self._inverted
        if self._pinned:
            tables[:, :, [0, -1]] = self._pinned
        if self.n_phases == 1:
            return Batch(tables, np.full((len(genomes), 1), steps, np.uint64))
        weights = (np.packbits(phases[:, :, -_WEIGHT_BITS:], axis=2)[:, :, 0] + 1.0).cumsum(axis=1)
        ends = np.rint(steps * weights / weights[:, -1:])
        return Batch(tables, np.diff(ends, axis=1, prepend=0).astype(np.uint64))

    def automaton(self, genome: Mask, steps: int) -> Automaton:
        batch = self.decode(genome[None], steps)
        rules = [Rule(table) for table in batch.tables[0]]
        if self.n_phases == 1:
            return rules[0]
        return RuleSequence(zip(rules, batch.steps[0].tolist(), strict=True))

    def mirrored(self, genomes: Mask) -> Mask:
        """The genomes of the same automata with left and right swapped."""
        phases = genomes.reshape(len(genomes), self.n_phases, self.n_bits // self.n_phases).copy()
        across = mirrored(np.arange(len(self._source)))[self._free]
        phases[:, :, : len(across)] = self.decode(genomes, 0).tables[:, :, across]
        return phases.reshape(genomes.shape)

    def encode(self, batch: Batch) -> Mask | None:
        """The genomes of `batch`, or None if this encoding cannot spell all its tables."""
        if batch.tables.shape[1:] != (self.n_phases, len(self._source)):
            return None
        phases = batch.tables[:, :, self._free]
        if self.n_phases > 1:
            shares = batch.steps / batch.steps.max(axis=1, keepdims=True).clip(min=1)
            weights = (np.rint(shares * 256) - 1).clip(0).astype(np.uint8)
            phases = np.concatenate([phases, np.unpackbits(weights[:, :, None], axis=2)], axis=2)
        genomes = phases.reshape(len(batch), self.n_bits).astype(bool)
        return genomes if np.array_equal(self.decode(genomes, 0).tables, batch.tables) else None
