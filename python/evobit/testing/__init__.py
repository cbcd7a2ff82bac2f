"""Property tests for evaluators: ours, and yours. Needs hypothesis, from the `test` extra."""

from evobit.testing.checks import check_evaluator
from evobit.testing.strategies import masks, rules, sequences, states

__all__ = ["check_evaluator", "masks", "rules", "sequences", "states"]
