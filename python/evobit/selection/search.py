"""Selecting features on fixed folds, as a problem for the GA loop."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evobit import ga
from evobit._parallel import processes, threads
from evobit._random import stream
from evobit._types import Floats, Indices, Mask
from evobit.ga import operators
from evobit.selection.evaluator import SubsetEvaluator
from evobit.selection.space import Space


class Choice(NamedTuple):
    """The end of a search, in genomes."""

    candidates: Mask
    """The answer, then what to fall back on if scikit-learn cannot fit it."""
    votes: Floats
    front: Mask
    front_scores: Floats


class SubsetProblem(ga.Problem):
    prefers_small = True
    usual_generations = 100
    time_share = 1.0
    """The share of `max_time` that is for the generations, and not for `choose`."""

    def __init__(self, space: Space, evaluator: SubsetEvaluator) -> None:
        self.space, self.evaluator, self.n_bits = space, evaluator, space.n_units
        self.n_scored = self.n_failed = 0
        at_once = processes if evaluator.backend == "sklearn" else threads
        self._pace = ga.Pace(at_once(evaluator.n_jobs))
        self.probe = np.ones(evaluator.data.X.shape[1], bool)
        """After `check_feasible`, a subset that has a score."""
        self.filter_places: list[Floats] = []
        """For each island of `Auto`, the units' ranks by a filter."""
        # In case time runs out before a generation is whole.
        self._early: list[tuple[Mask, Floats]] = []

    def check_feasible(self) -> None:
        """Raise the estimator's own error at once, if it fails on subsets of every size."""
        rng, space = stream(self.evaluator.seed, "probes"), self.space
        sizes = np.array([space.low, space.high, *space.spread_sizes(10, rng)])
        for probe in space.top(rng.random((len(sizes), self.n_bits)), sizes):
            if np.isfinite(score := self.fitness(self.evaluator, probe[None])).all():
                self._early.append((probe[None], score))
                self.probe = space.masks(probe)
                return
        raise self.evaluator.first_error or ValueError(
            "scoring gives NaN on some fold for every subset. If a class has fewer rows than there "
            "are folds, lower cv or choose another scoring"
        )

    def fold_scores(self, evaluator: SubsetEvaluator, genomes: Mask, deadline: float) -> Floats:
        pieces = []
        for piece in self._pace.pieces(len(genomes), deadline):
            scored, failed = evaluator.n_scored, evaluator.n_failed
            pieces.append(evaluator.fold_scores(self.space.masks(genomes[piece])))
            self.n_scored += evaluator.n_scored - scored
            self.n_failed += evaluator.n_failed - failed
            if self._early:
                self._early.append((genomes[piece], failed_last(pieces[-1])))
        return np.concatenate(pieces)

    def fitness(
        self, evaluator: SubsetEvaluator, genomes: Mask, deadline: float = math.inf
    ) -> Floats:
        return failed_last(self.fold_scores(evaluator, genomes, deadline))

    def sample(self, count: int, rng: Generator) -> Mask:
        return (
            rng.random((count, self.n_bits)) < (self.space.low + self.space.high) / 2 / self.n_bits
        )

    def repair(self, genomes: Mask, rng: Generator) -> Mask:
        return self.space.repair(genomes, rng)

    def score(self, population: Mask, turn: ga.Turn) -> Floats:
        fitness = self.fitness(self.evaluator, population, turn.deadline)
        self.count_votes(population, fitness, turn, n_islands=1)
        genomes = np.concatenate([turn.memory.get("front", population[:0]), population])
        scores = np.concatenate([turn.memory.get("front_scores", []), fitness])
        best = best_of_each_size(genomes, scores)
        turn.memory["front"], turn.memory["front_scores"] = genomes[best], scores[best]
        return fitness

    def count_votes(self, population: Mask, fitness: Floats, turn: ga.Turn, n_islands: int) -> None:
        """The best quarter of each island votes, and later generations count for more."""
        ballots = []
        for rows in np.array_split(np.arange(len(population)), n_islands):
            voters = rows[
                self.rank(population[rows], fitness[rows])[: operators.share_of(len(rows), 0.25)]
            ]
            ballots.append(population[voters].mean(axis=0))
        weight = 3 / (turn.generation + 3)
        turn.memory["votes"] = (1 - weight) * turn.memory.get("votes", 0) + weight * np.array(
            ballots
        )
        if np.isfinite(fitness).any():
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
        return Choice(
            ranked, ranked[0] * 1.0 if votes is None else votes, genomes[front], scores[front]
        )


def failed_last(fold_scores: Floats) -> Floats:
    means = fold_scores.mean(axis=1)
    return np.where(np.isnan(means), -np.inf, means)


def best_of_each_size(genomes: Mask, scores: Floats) -> Indices:
    order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    return order[np.unique(genomes[order].sum(axis=1), return_index=True)[1]]
