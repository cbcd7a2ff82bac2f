"""What the default strategy is scored on, and how its vote becomes an answer."""

import copy
import warnings
from itertools import compress

import numpy as np

from evobit import ga
from evobit._random import stream
from evobit._types import Floats, Indices, Mask
from evobit.selection.archipelago import Archipelago
from evobit.selection.auto import Auto
from evobit.selection.evaluator import SubsetEvaluator
from evobit.selection.filters import f_test
from evobit.selection.panel import Panel
from evobit.selection.rows import Draws
from evobit.selection.search import Choice, SubsetProblem, failed_last
from evobit.selection.sizing import choose_size, first_safe, sizes_to_try
from evobit.selection.space import Space
from evobit.selection.splits import Draw

GENERATIONS_PER_DRAW = 3
FINAL_DRAWS = 3


class AutoProblem(SubsetProblem):
    time_share = 0.75

    def __init__(
        self, space: Space, evaluator: SubsetEvaluator, strategy: Auto, draws: Draws | None
    ) -> None:
        """Without `draws`, the folds are the user's and everything is scored on them."""
        super().__init__(space, evaluator)
        self._strategy, self._draws = strategy, draws
        self.usual_generations = 6 if evaluator.backend == "sklearn" else 30
        count = max(1, min(strategy.n_islands, strategy.population_size // 8))
        self._bags = draws.bags(count) if draws else [np.unique(evaluator.splits[0][0])] * count
        rng = stream(evaluator.seed, "filter")
        samples = (np.sort(rng.permutation(bag)[: strategy.confirm_rows]) for bag in self._bags)
        tests = [f_test(evaluator, space, rows, rng) for rows in samples]
        places = np.array([test.places for test in tests])
        self.islands = Archipelago(space, places, strategy.population_size)
        self._related = np.mean([test.related for test in tests], axis=0) > 0.5
        self._current: dict[int, Panel] = {}

    def score(self, population: Mask, turn: ga.Turn) -> Floats:
        if self._draws:
            panel = self._panel_of(turn.generation // GENERATIONS_PER_DRAW, self._draws)
            fitness = self.fitness(panel, population, turn.deadline, self.islands.island_of)
        else:
            fitness = self.fitness(self.panel, population, turn.deadline)
        self.count_votes(self.islands.elites(population, fitness), fitness, turn)
        return fitness

    def _panel_of(self, stretch: int, draws: Draws) -> Panel:
        """A new draw for each island."""
        if stretch not in self._current:
            self._current.clear()  # frees its copies of the data first
            count, method = self._strategy.max_rows, self._strategy.rows
            drawn = draws.deal(self._bags, FINAL_DRAWS + stretch, count, method)
            drawn = [self._usable(splits) or self.evaluator.splits for splits in drawn]
            self._current[stretch] = Panel(self.scoring, drawn)
        return self._current[stretch]

    def _usable(self, splits: Draw) -> Draw:
        """The `splits` that can be scored: ROC AUC, say, needs both classes."""
        if not (self._draws and self._draws.lack_a_class(splits)):
            return splits
        uncounted = Panel(copy.copy(self.scoring), [splits])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            [scores] = uncounted.fold_scores(self.probe[None], np.zeros(1, np.uintp))
        return list(compress(splits, np.isfinite(scores)))

    def choose(self, state: ga.State, deadline: float) -> Choice:
        self._current.clear()
        if not np.isfinite(state.fitness).any() and self._early:
            return super().choose(state, deadline)
        sizes = sizes_to_try(self.space.low, self.space.high)
        merits = state.memory["votes"] + 3e-3 / (self.islands.places + 3)
        merit = merits.mean(axis=0)
        nested = self.space.top(merit, sizes)
        champions = self.islands.elites(state.population, state.fitness)[:, 0]
        try:
            scores = self._race(nested, deadline)
            fairer = self._fairer(scores.mean(axis=1), merits, sizes, deadline)
            champion_scores = self.fitness(self.panel, champions, deadline)
        except ga.OutOfTime:
            typical = self.space.top(merit, np.array([int(np.median(champions.sum(axis=1)))]))
            return Choice(np.concatenate([typical, champions]), merit, champions[:0], np.empty(0))
        n_folds = len(self.evaluator.splits)
        found = np.concatenate([nested, champions])
        choice = self.best_of(
            found, np.append(failed_last(scores[:, :n_folds].mean(axis=1)), champion_scores), merit
        )
        if np.isfinite(scores.mean(axis=1)).any():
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
        draws, genomes = [], []
        for bag, merit in zip(self._bags, merits, strict=True):
            if draw := self._usable([(bag, np.delete(self._draws.all_rows, bag))]):
                draws.append(draw)
                genomes.append(self.space.top(merit, sizes))
        if not draws:
            return inner
        draw_of = np.arange(len(draws), dtype=np.uintp).repeat(len(sizes))
        panel = Panel(self.scoring, draws)
        scores = self.fold_scores(panel, np.concatenate(genomes), deadline, draw_of)[0]
        unseen = scores.reshape(len(draws), -1).mean(axis=0)
        return np.where(np.isnan(unseen), inner, (inner + unseen) / 2)

    def _race(self, genomes: Mask, deadline: float) -> Floats:
        """Fold scores, with more folds only for the genomes that might still be best."""
        scores = self.fold_scores(self.panel, genomes, deadline)[0]
        n_folds, rows = scores.shape[1], np.unique(np.concatenate(self.evaluator.splits[0]))
        for draw in range(1, FINAL_DRAWS):
            if not self._draws:
                break
            means = failed_last(scores.mean(axis=1))
            close = means >= means.max() - 4 * np.std(scores[means.argmax()]) / np.sqrt(n_folds)
            more = scores[:, :n_folds].copy()  # the others repeat theirs
            splits = self._usable(*self._draws.deal([rows], draw)) if close.sum() > 1 else []
            if len(splits) == n_folds:
                panel = Panel(self.scoring, [splits])
                more[close] = self.fold_scores(panel, genomes[close], deadline)[0]
            scores = np.concatenate([scores, more], axis=1)
        return scores
