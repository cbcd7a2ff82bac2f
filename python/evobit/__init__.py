"""Evolve bit strings against a fitness that runs at native speed.

`evobit.ca` evolves cellular automaton rules, and `GeneticSelector` selects features.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evobit.selection import (
        ELMClassifier,
        ELMRegressor,
        GeneticSelector,
        SubsetEvaluator,
        assess,
    )

__all__ = ["ELMClassifier", "ELMRegressor", "GeneticSelector", "SubsetEvaluator", "assess"]
_MODULES = ["ca", "ga", "plot", "reference", "sampling", "selection", "testing"]


def __getattr__(name: str) -> object:
    # On demand, so that the automata and the command do not wait for scikit-learn.
    if name in __all__:
        return getattr(import_module("evobit.selection"), name)
    if name in _MODULES:
        return import_module(f"evobit.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("evobit")
    raise AttributeError(f"module 'evobit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__ + _MODULES
