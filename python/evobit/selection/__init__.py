"""Feature selection for scikit-learn."""

from evobit.selection.assessment import Report, assess, stability
from evobit.selection.auto import Auto
from evobit.selection.elm import ELMClassifier, ELMRegressor
from evobit.selection.evaluator import SubsetEvaluator
from evobit.selection.selector import GeneticSelector

__all__ = [
    "Auto",
    "ELMClassifier",
    "ELMRegressor",
    "GeneticSelector",
    "Report",
    "SubsetEvaluator",
    "assess",
    "stability",
]
