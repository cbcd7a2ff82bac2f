"""Plots on matplotlib. Each takes `ax` and returns it, and none shows a window by itself."""

from evobit.plot.automata import accuracy_by_density, plan, spacetime
from evobit.plot.runs import feature_frequency, history, pareto

__all__ = ["accuracy_by_density", "feature_frequency", "history", "pareto", "plan", "spacetime"]
