"""The default strategy, built so that what it selects holds up on new data.

One GA fits its own folds. Here several islands each see their own rows, and change folds as they
go. Their elites vote, and the answer is the top of that vote: no single lucky subset can win.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evobit import _checks, ga
from evobit._random import stream
from evobit._types import Floats, Indices, Mask
from evobit.ga import operators
from evobit.selection import rows as row_sampling
from evobit.selection.evaluator import SubsetEvaluator
from evobit.selection.filters import f_test
from evobit.selection.rows import Draws
from evobit.selection.search import Choice, SubsetProblem, failed_last
from evobit.selection.sizing import choose_size, first_safe, sizes_to_try
from evobit.selection.space import Space

GENERATIONS_PER_DRAW = 3
FINAL_DRAWS = 3


@dataclass(frozen=True, kw_only=True)
class Auto(ga.Strategy):
    """Islands of the voting GA, for `GeneticSelector`.

    Parameters
    ----------
    population_size : int
        All islands together. There are fewer islands if each would have under 8 members.
    mutation_rate : float
        The share of a subset that a child drops. It adds as many.
    max_rows, confirm_rows : int
        The most rows that a generation, and that the finalists, are scored on.
    rows : {"random", "pca-rank", "pca-kmeans"}
        How a generation's rows are picked from a larger table.
    """

    population_size: int = 200
    n_islands: int = 5
    mutation_rate: float = 0.1
    max_rows: int = 2000
    confirm_rows: int = 10_000
    rows: str = "random"

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.integer("n_islands", self.n_islands, 1)
        _checks.integer("max_rows", self.max_rows, 50)
        _checks.integer("confirm_rows", self.confirm_rows, 50)
        _checks.choice("rows", self.rows, row_sampling.METHODS)

    def islands(self) -> list[Indices]:
        count = max(1, min(self.n_islands, self.population_size // 8))
        return np.array_split(np.arange(self.population_size), count)

    def first(self, problem: ga.Problem, rng: Generator) -> Mask:
        """Subsets of all sizes: some from the top of the filter's ranking, some at random."""
        if not isinstance(problem, AutoProblem):
            raise TypeError("the Auto strategy is for GeneticSelector; use 'voting' here")
        genomes = []
        for island, places in zip(self.islands(), problem.filter_places, strict=True):
            trust = rng.uniform(0, 3, (len(island), 1))
            merit = rng.gumbel(size=(len(island), problem.n_bits)) - trust * np.log1p(places)
            genomes.append(problem.space.top(merit, problem.space.spread_sizes(len(island), rng)))
        return np.concatenate(genomes)

    def breed(self, population: Mask, fitness: Floats, problem: ga.Problem, rng: Generator) -> Mask:
        assert isinstance(problem, AutoProblem)  # `first` has checked
        parts = []
        for island, places in zip(self.islands(), problem.filter_places, strict=True):
            ranked = population[island[problem.rank(population[island], fitness[island])]]
            elite = ranked[: operators.share_of(len(ranked), 0.25)]
            voted = operators.vote(elite, len(ranked) // 10, 1.0, rng)
            count = len(ranked) - len(elite) - len(voted)
            mothers, fathers = ranked[operators.tournaments(max(1, len(ranked) // 2), count, rng)]
            children = operators.mix(mothers, fathers, np.ones(count, bool), rng)
            parts += [elite, voted, self._exchange(children, places, rng)]
        return np.concatenate(parts)

    def _exchange(self, genomes: Mask, places: Floats, rng: Generator) -> Mask:
        """Drop and add at equal rates. Half of what is added follows the filter's ranking."""
        n_bits, sizes = genomes.shape[1], genomes.sum(axis=1, keepdims=True)
        changes = np.maximum(0.7, self.mutation_rate * np.minimum(sizes, n_bits - sizes))
        appeal = 1 / (places + 3)
        appeal = (appeal / appeal.sum() + 1 / n_bits) * ~genomes
        adding = appeal / appeal.sum(axis=1, keepdims=True).clip(1e-12)
        return operators.flip(genomes, changes * (adding + genomes / sizes.clip(1)), rng)


class AutoProblem(SubsetProblem):
    time_share = 0.75

    def __init__(
        self, space: Space, evaluator: SubsetEvaluator, strategy: Auto, draws: Draws | None
    ) -> None:
        """Without `draws`, the folds are the user's and everything is scored on them."""
        super().__init__(space, evaluator)
        self._strategy, self._draws, self._islands = strategy, draws, strategy.islands()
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
            self._current[island] = stretch, self.evaluator.on(self._draws.splits(rows, draw))
        return self._current[island][1]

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
            evaluator = self.evaluator.on([(bag, np.setdiff1d(self._draws.all_rows, bag))])
            scores.append(self.fold_scores(evaluator, self.space.top(merit, sizes), deadline))
        unseen = np.hstack(scores).mean(axis=1)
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
            if close.sum() > 1:
                evaluator = self.evaluator.on(self._draws.splits(rows, draw))
                more[close] = self.fold_scores(evaluator, genomes[close], deadline)
            scores = np.concatenate([scores, more], axis=1)
        return scores
