"""One-dimensional binary cellular automata: run them, score them, evolve them."""

from evobit.ca.evaluator import Evaluator
from evobit.ca.evolution import evolve
from evobit.ca.known import evolved, published, sources
from evobit.ca.measures import (
    Accuracy,
    DensityProfile,
    Lead,
    accuracy,
    accuracy_by_density,
    compare,
)
from evobit.ca.plans import make_plan
from evobit.ca.result import Result
from evobit.ca.rule import Rule, RuleSequence
from evobit.ca.searching import search
from evobit.ca.stepping import backends, run, settling_time, spacetime
from evobit.ca.tasks import Task

__all__ = [
    "Accuracy",
    "DensityProfile",
    "Evaluator",
    "Lead",
    "Result",
    "Rule",
    "RuleSequence",
    "Task",
    "accuracy",
    "accuracy_by_density",
    "backends",
    "compare",
    "evolve",
    "evolved",
    "make_plan",
    "published",
    "run",
    "search",
    "settling_time",
    "sources",
    "spacetime",
]
