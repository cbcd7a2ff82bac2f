"""What the default strategy is scored on, and how its vote becomes an answer."""

import copy
import warnings
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import compress

import numpy as np
from numpy.random import Generator

from evobit import ga
from evobit._random import stream
from evobit._types import Floats, Indices, Mask
from evobit.ga.pace import time_left
from evobit.ga.problem import breeding_stream
from evobit.selection.archipelago import Archipelago
from evobit.selection.auto import Auto
from evobit.selection.evaluator import SubsetEvaluator
from evobit.selection.filters import f_test
from evobit.selection.panel import Panel
from evobit.selection.rows import Draws
from evobit.selection.search import Choice, SubsetProblem, failed_last
from evobit.selection.sizing import choose_ranking, choose_size, first_safe, sizes_to_try
from evobit.selection.space import Space
from evobit.selection.splits import Draw

GENERATIONS_PER_DRAW = 3
FINAL_DRAWS = 3


def _draw_number(generation: int) -> int:
    return FINAL_DRAWS + generation // GENERATIONS_PER_DRAW


def _draw_lots(
    islands: Archipelago, deal: Callable[[int], object] | None, seed: int, generation: int
) -> Generator:
    """A generation's breeding stream, after all the draws that need not wait for scores."""
    rng = breeding_stream(seed, generation)
    if generation:
        islands.match(rng)
    if deal:
        deal(_draw_number(generation))
    return rng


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
        self.islands = Archipelago(space, places, strategy.population_size, strategy.mutation_rate)
        self._related = np.mean([test.related for test in tests], axis=0) > 0.5
        self._apart: Panel | None = None
        """A draw for each island, which is new every few generations."""
        self._apart_number, self._deal = 0, None
        if draws:
            deal = partial(draws.deal, self._bags, count=strategy.max_rows, method=strategy.rows)
            self._deal = lru_cache(1)(deal)
        self._draw_lots = lru_cache(1)(
            partial(_draw_lots, self.islands, self._deal, evaluator.seed)
        )

    def prepare(self, turn: ga.Turn, breed: Callable[[Generator], Mask]) -> Mask:
        population = partial(breed, self._draw_lots(turn.generation))
        if not self._deal or (number := _draw_number(turn.generation)) == self._apart_number:
            return population()
        bred_meanwhile = cache(population)
        self._apart = None  # first, so that the next panel can reuse its memory
        usable = (self._usable(splits, turn.deadline) for splits in self._deal(number))
        drawn = [splits or self.evaluator.splits for splits in usable]
        self._apart, self._apart_number = Panel(self.scoring, drawn, bred_meanwhile), number
        return bred_meanwhile()

    def score(self, population: Mask, turn: ga.Turn) -> Floats:
        def errand() -> None:
            turn.record_previous()
            if not turn.is_last:
                self._draw_lots(turn.generation + 1)

        if self._apart:
            island_of = self.islands.island_of
            _, fitness = self.fold_scores(self._apart, population, turn.deadline, island_of, errand)
            # An island's rows can be too few for the estimator, though the whole table's are not.
            if not (scored := np.bincount(island_of, np.isfinite(fitness))).all():
                stranded = scored[island_of] == 0
                fitness[stranded] = self.fitness(population[stranded], turn.deadline)
        else:
            fitness = self.fitness(population, turn.deadline, errand)
        self.count_votes(self.islands.elites(population, fitness), fitness, turn)
        return fitness

    def _usable(self, splits: Draw, deadline: float) -> Draw:
        """The `splits` that can be scored: ROC AUC, say, needs both classes."""
        if not (self._draws and self._draws.lack_a_class(splits)):
            return splits
        time_left(deadline)
        uncounted = Panel(copy.copy(self.scoring), [splits])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            [scores] = uncounted.fold_scores(self.probe[None], np.zeros(1, np.intp))
        return list(compress(splits, np.isfinite(scores)))

    def choose(self, state: ga.State, deadline: float) -> Choice:
        self._apart = None
        if not np.isfinite(state.fitness).any() and self._early:
            return super().choose(state, deadline)
        sizes = sizes_to_try(self.space.low, self.space.high)
        # On a wide table the GA can fit noise so well that the filter's own ranking is better.
        by_vote = state.memory["votes"] + 3e-3 / (self.islands.places + 3)
        votes = by_vote.mean(axis=0)
        champions = self.islands.elites(state.population, state.fitness)[:, 0]
        try:
            held_back = self._held_back(deadline)
            rankings = np.array([by_vote, -np.log1p(self.islands.places)][: 2 if held_back else 1])
            merits = rankings.mean(axis=1)
            nested = np.array([self.space.top(merit, sizes) for merit in merits])
            scores = self._race(np.concatenate(nested), deadline)
            unseen = self._unseen(held_back, rankings, sizes, deadline)
            champion_scores = self.fitness(champions, deadline)
        except ga.OutOfTime:
            typical = self.space.top(votes, np.array([int(np.median(champions.sum(axis=1)))]))
            candidates = np.concatenate([typical, champions])
            return Choice(candidates, votes, votes, champions[:0], np.empty(0))
        first_draw = failed_last(scores[:, : len(self.evaluator.splits)].mean(axis=1))
        found = np.concatenate([*nested, champions])
        choice = self.best_of(found, np.append(first_draw, champion_scores), votes)
        scores = scores.reshape(len(rankings), len(sizes), -1)
        if not np.isfinite(inner := scores.mean(axis=2))[0].any():
            return choice
        if unseen is None:
            ranking, best = 0, choose_size(sizes, inner[0])
        else:
            ranking, best = choose_ranking(sizes, inner, unseen)
        answer = self._safeguard(nested[ranking], best, scores[ranking])
        candidates = np.concatenate([answer[None], choice.candidates])
        return choice._replace(candidates=candidates, merit=merits[ranking])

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

    def _held_back(self, deadline: float) -> dict[int, Draw]:
        """Each island's bag, and the rows that it never saw; if two or more have such rows."""
        if not self._draws:
            return {}
        rows = self._draws.all_rows
        if not len(self._bags[0]) < len(rows) <= self._strategy.confirm_rows:
            return {}
        draws = (self._usable([(bag, np.delete(rows, bag))], deadline) for bag in self._bags)
        usable = {island: draw for island, draw in enumerate(draws) if draw}
        return usable if len(usable) > 1 else {}

    def _unseen(
        self, held_back: dict[int, Draw], rankings: Floats, sizes: Indices, deadline: float
    ) -> Floats | None:
        """How the tops of the islands' own rankings do there: `(ranking, island, size)`."""
        if not held_back:
            return None
        merits = np.concatenate(rankings[:, list(held_back)])
        genomes = np.concatenate([self.space.top(merit, sizes) for merit in merits])
        draw_of = (np.arange(len(merits)) % len(held_back)).repeat(len(sizes))
        panel = Panel(self.scoring, list(held_back.values()))
        scores = self.fold_scores(panel, genomes, deadline, draw_of)[0]
        return scores.reshape(len(rankings), len(held_back), len(sizes))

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
            [dealt] = self._draws.deal([rows], draw) if close.sum() > 1 else [[]]
            splits = self._usable(dealt, deadline)
            if len(splits) == n_folds:
                panel = Panel(self.scoring, [splits])
                more[close] = self.fold_scores(panel, genomes[close], deadline)[0]
            scores = np.concatenate([scores, more], axis=1)
        return scores
