"""What the default strategy is scored on, and how its vote becomes an answer."""

import warnings
from itertools import compress

import numpy as np

from evobit import ga
from evobit._random import stream
from evobit._types import Floats, Indices, Mask
from evobit.selection.auto import Auto
from evobit.selection.evaluator import SubsetEvaluator
from evobit.selection.filters import f_test
from evobit.selection.rows import Draws
from evobit.selection.search import Choice, SubsetProblem, failed_last
from evobit.selection.sizing import choose_size, first_safe, sizes_to_try
from evobit.selection.space import Space
from evobit.selection.splits import Split

GENERATIONS_PER_DRAW = 3
FINAL_DRAWS = 3


class AutoProblem(SubsetProblem):
    time_share = 0.75

    def __init__(
        self, space: Space, evaluator: SubsetEvaluator, strategy: Auto, draws: Draws | None
    ) -> None:
        """Without `draws`, the folds are the user's and everything is scored on them."""
        super().__init__(space, evaluator)
        self._strategy, self._draws, self._islands = strategy, draws, strategy.islands()
        self.usual_generations = 6 if evaluator.backend == "sklearn" else 30
        count = len(self._islands)
        self._bags = draws.bags(count) if draws else [np.unique(evaluator.splits[0][0])] * count
        rng = stream(evaluator.seed, "filter")
        samples = (np.sort(rng.permutation(bag)[: strategy.confirm_rows]) for bag in self._bags)
        tests = [f_test(evaluator, space, rows, rng) for rows in samples]
        self.filter_places = [test.places for test in tests]
        self._related = np.mean([test.related for test in tests], axis=0) > 0.5
        self._current: dict[int, tuple[int, SubsetEvaluator]] = {}

    def score(self, population: Mask, turn: ga.Turn) -> Floats:
        fitness = np.empty(len(population))
        for island, rows in enumerate(self._islands):
            evaluator = self._evaluator_of(island, turn.generation // GENERATIONS_PER_DRAW)
            fitness[rows] = self.fitness(evaluator, population[rows], turn.deadline)
        self.count_votes(population, fitness, turn, len(self._islands))
        return fitness

    def _evaluator_of(self, island: int, stretch: int) -> SubsetEvaluator:
        if not self._draws:
            return self.evaluator
        if self._current.get(island, (None,))[0] != stretch:
            self._current.pop(island, None)  # frees its copy of the data first
            draw, strategy = FINAL_DRAWS + stretch * len(self._islands) + island, self._strategy
            rows = self._draws.sample(self._bags[island], strategy.max_rows, strategy.rows, draw)
            self._current[island] = (
                stretch,
                self._on(self._draws.splits(rows, draw)) or self.evaluator,
            )
        return self._current[island][1]

    def _on(self, splits: list[Split]) -> SubsetEvaluator | None:
        """An evaluator on the `splits` that can be scored: ROC AUC, say, needs both classes."""
        evaluator = self.evaluator.on(splits)
        if not (self._draws and self._draws.lack_a_class(splits)):
            return evaluator
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            usable = list(compress(splits, np.isfinite(evaluator.fold_scores(self.probe)[0])))
        return (
            evaluator
            if len(usable) == len(splits)
            else self.evaluator.on(usable)
            if usable
            else None
        )

    def choose(self, state: ga.State, deadline: float) -> Choice:
        self._current.clear()
        if not np.isfinite(state.fitness).any() and self._early:
            return super().choose(state, deadline)
        sizes = sizes_to_try(self.space.low, self.space.high)
        merits = state.memory["votes"] + 3e-3 / (np.array(self.filter_places) + 3)
        merit = merits.mean(axis=0)
        nested = self.space.top(merit, sizes)
        islands = [(state.population[rows], state.fitness[rows]) for rows in self._islands]
        champions = np.array(
            [genomes[self.rank(genomes, fitness)[0]] for genomes, fitness in islands]
        )
        try:
            scores = self._race(nested, deadline)
            fairer = self._fairer(scores.mean(axis=1), merits, sizes, deadline)
            champion_scores = self.fitness(self.evaluator, champions, deadline)
        except ga.OutOfTime:
            typical = self.space.top(merit, np.array([int(np.median(champions.sum(axis=1)))]))
            return Choice(np.concatenate([typical, champions]), merit, champions[:0], np.empty(0))
        n_folds = len(self.evaluator.splits)
        found = np.concatenate([nested, champions])
        choice = self.best_of(
            found, np.append(failed_last(scores[:, :n_folds]), champion_scores), merit
        )
        if np.isfinite(failed_last(scores)).any():
            answer = self._safeguard(nested, choose_size(sizes, fairer), scores)
            choice = choice._replace(candidates=np.concatenate([answer[None], choice.candidates]))
        return choice

    def _safeguard(self, nested: Mask, best: int, scores: Floats) -> Mask:
        """Move towards all features, where they are allowed, until a loss to them is unlikely."""
        everything = ~self.space.barred
        if not np.array_equal(nested[-1], everything):
            return np.array(nested[best])
        safe = nested[first_safe(best, scores, len(self.evaluator.splits))]
        # If much of the table looks like noise to the filter too, that much can go.
        hedged = (nested[best] | self._related) & everything
        return np.array(
            hedged if hedged.sum() < min(safe.sum(), 2 / 3 * everything.sum()) else safe
        )

    def _fairer(self, inner: Floats, merits: Floats, sizes: Indices, deadline: float) -> Floats:
        """Inner scores rise with every feature that fits by luck. Average them with how each
        island's own ranking does on the rows that it never saw, which is fair but noisy.
        """
        n_rows = len(self.evaluator.data.y)
        if not self._draws or not len(self._bags[0]) < n_rows <= self._strategy.confirm_rows:
            return inner
        scores = []
        for bag, merit in zip(self._bags, merits, strict=True):
            if evaluator := self._on([(bag, np.setdiff1d(self._draws.all_rows, bag))]):
                scores.append(self.fold_scores(evaluator, self.space.top(merit, sizes), deadline))
        unseen = np.hstack(scores).mean(axis=1) if scores else inner
        return np.where(np.isnan(unseen), inner, (inner + unseen) / 2)

    def _race(self, genomes: Mask, deadline: float) -> Floats:
        """Fold scores, with more folds only for the genomes that might still be best."""
        scores = self.fold_scores(self.evaluator, genomes, deadline)
        n_folds, rows = scores.shape[1], np.unique(np.concatenate(self.evaluator.splits[0]))
        for draw in range(1, FINAL_DRAWS):
            if not self._draws:
                break
            means = failed_last(scores)
            close = means >= means.max() - 4 * np.std(scores[means.argmax()]) / np.sqrt(n_folds)
            more = scores[:, :n_folds].copy()  # the others repeat theirs
            evaluator = self._on(self._draws.splits(rows, draw)) if close.sum() > 1 else None
            if evaluator and len(evaluator.splits) == n_folds:
                more[close] = self.fold_scores(evaluator, genomes[close], deadline)
            scores = np.concatenate([scores, more], axis=1)
        return scores
