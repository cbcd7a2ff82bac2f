"""Selecting features on fixed folds, as a problem for the GA loop."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evobit import ga
from evobit._random import stream
from evobit._types import Errand, Floats, Indices, Mask
from evobit.ga import operators
from evobit.selection.evaluator import SubsetEvaluator
from evobit.selection.panel import Panel
from evobit.selection.space import Space


class Choice(NamedTuple):
    """The end of a search, in genomes."""

    candidates: Mask
    """The answer, then what to fall back on if scikit-learn cannot fit it."""
    votes: Floats
    merit: Floats
    """What ranks the units: as a rule, their votes."""
    front: Mask
    front_scores: Floats


class SubsetProblem(ga.Problem):
    prefers_small = True
    usual_generations = 100
    time_share = 1.0
    """The share of `max_time` that is for the generations, and not for `choose`."""

    def __init__(self, space: Space, evaluator: SubsetEvaluator) -> None:
        self.space, self.evaluator, self.n_bits = space, evaluator, space.n_units
        self.panel, self.scoring = evaluator.panel, evaluator.panel.scoring
        self.probe = np.ones(evaluator.data.X.shape[1], bool)
        """After `check_feasible`, a subset that has a score."""
        # In case time runs out before a generation is whole.
        self._early: list[tuple[Mask, Floats]] = []

    def check_feasible(self) -> None:
        """Raise the estimator's own error at once, if it fails on subsets of every size."""
        rng, space = stream(self.evaluator.seed, "probes"), self.space
        sizes = np.array([space.low, space.high, *space.spread_sizes(10, rng)])
        for probe in space.top(rng.random((len(sizes), self.n_bits)), sizes):
            if np.isfinite(score := self.fitness(probe[None])).all():
                self._early.append((probe[None], score))
                self.probe = space.masks(probe)
                return
        raise self.scoring.first_error or ValueError(
            "scoring gives NaN on some fold for every subset. If a class has fewer rows than there "
            "are folds, lower cv or choose another scoring"
        )

    def fold_scores(
        self,
        panel: Panel,
        genomes: Mask,
        deadline: float,
        draw_of: Indices | None = None,
        errand: Errand = None,
    ) -> tuple[Floats, Floats]:
        """The genomes' scores on each fold of their draws, by default the first; and the means."""
        draw_of = np.zeros(len(genomes), np.intp) if draw_of is None else draw_of
        scores, means = np.empty((len(genomes), panel.width)), np.empty(len(genomes))
        for piece in panel.pieces(len(genomes), deadline):
            draws = draw_of[piece]
            scores[piece] = found = panel.fold_scores(
                self.space.masks(genomes[piece]), draws, errand
            )
            means[piece] = failed_last(found.sum(axis=1) / panel.n_folds.take(draws))
            if self._early:
                self._early.append((genomes[piece], means[piece]))
        return scores, means

    def fitness(self, genomes: Mask, deadline: float = math.inf, errand: Errand = None) -> Floats:
        """The mean scores on the evaluator's own folds."""
        return self.fold_scores(self.panel, genomes, deadline, errand=errand)[1]

    def sample(self, count: int, rng: Generator) -> Mask:
        return (
            rng.random((count, self.n_bits)) < (self.space.low + self.space.high) / 2 / self.n_bits
        )

    def repair(self, genomes: Mask, rng: Generator) -> Mask:
        return self.space.repair(genomes, rng)

    def score(self, population: Mask, turn: ga.Turn) -> Floats:
        fitness = self.fitness(population, turn.deadline)
        voters = self.rank(population, fitness)[: operators.share_of(len(population), 0.25)]
        self.count_votes(population[None, voters], fitness, turn)
        genomes = np.concatenate([turn.memory.get("front", population[:0]), population])
        scores = np.concatenate([turn.memory.get("front_scores", []), fitness])
        best = best_of_each_size(genomes, scores)
        turn.memory["front"], turn.memory["front_scores"] = genomes[best], scores[best]
        return fitness

    def count_votes(self, elites: Mask, fitness: Floats, turn: ga.Turn) -> None:
        """Each island's elite votes, and later generations count for more."""
        ballots = operators.tally(elites) / elites.shape[1]
        weight = 3 / (turn.generation + 3)
        turn.memory["votes"] = (1 - weight) * turn.memory.get("votes", 0) + weight * ballots
        if self._early and np.isfinite(fitness).any():
            self._early.clear()

    def choose(self, state: ga.State, deadline: float) -> Choice:
        if not np.isfinite(state.fitness).any() and self._early:
            return self.best_of(
                *(np.concatenate(parts) for parts in zip(*self._early, strict=True))
            )
        return self.best_of(
            state.memory["front"], state.memory["front_scores"], state.memory["votes"][0]
        )

    def best_of(self, genomes: Mask, scores: Floats, votes: Floats | None = None) -> Choice:
        front = best_of_each_size(genomes, scores)
        ranked = genomes[front][self.rank(genomes[front], scores[front])]
        votes = ranked[0] * 1.0 if votes is None else votes
        return Choice(ranked, votes, votes, genomes[front], scores[front])


def failed_last(means: Floats) -> Floats:
    return np.fmax(means, -np.inf)


def best_of_each_size(genomes: Mask, scores: Floats) -> Indices:
    order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    return order[np.unique(operators.sizes(genomes)[order], return_index=True)[1]]
