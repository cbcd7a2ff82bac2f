"""The oracle: slow, plain Python that shares no logic with the fast paths that it checks."""

from evobit.reference.automata import run, solved
from evobit.reference.subsets import subset_score
from evobit.reference.voting import elite_size, voted_children

__all__ = ["elite_size", "run", "solved", "subset_score", "voted_children"]
