"""Jilahi and Unveren's operators, on lists."""

import math
from collections.abc import Sequence
from fractions import Fraction


def elite_size(fitness: Sequence[float], elitism: float, g: float = 1.0) -> int:
    """How many survive: the best `elitism` of all, if they reach `g` times the mean."""
    mean = sum(map(Fraction, fitness), Fraction(0)) / len(fitness)
    good = sum(score >= mean - (1 - Fraction(g)) * abs(mean) for score in fitness)
    return max(1, min(good, math.ceil(Fraction(str(elitism)) * len(fitness))))


def voted_children(
    voters: Sequence[Sequence[int]], count: int, h: float = 1.0, *, luck: Sequence[float]
) -> list[list[int]]:
    """Voting crossover, then voting mutation. Of equal votes, the feature with more `luck` wins."""
    features = range(len(voters[0]))
    votes = [sum(int(voter[feature]) for voter in voters) for feature in features]
    order = sorted(features, key=lambda feature: (votes[feature], luck[feature]), reverse=True)
    size = max(1, math.floor(h * sum(votes) / len(voters) + 0.5))
    children = [order[:size]] + [[*order[:size], runner_up] for runner_up in order[size:]]
    return [[int(feature in child) for feature in features] for child in children[:count]]
