"""The default strategy's islands: bred together, and scored together on folds of their own."""

import threading

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from evobit import ELMClassifier, GeneticSelector, SubsetEvaluator
from evobit.selection import Auto
from evobit.selection.archipelago import Archipelago
from evobit.selection.panel import Panel
from evobit.selection.space import Space


def islands(n_units, count, population_size, rate):
    options = {"min_features": 1, "max_features": None, "keep": None, "feature_groups": None}
    space = Space(np.zeros(n_units, bool), None, **options)
    return Archipelago(space, np.tile(np.arange(n_units), (count, 1)), population_size, rate)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("steps", [[], [StandardScaler()]], ids=len)
@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(),
        RidgeClassifier(),
        GaussianNB(),
        ELMClassifier(9),
        DecisionTreeClassifier(max_depth=2),
    ],
    ids=repr,
)
def test_draws_in_one_batch_score_as_they_do_alone(model, steps, n_jobs):
    rng, model = np.random.default_rng(0), make_pipeline(*steps, model)
    X, y = rng.normal(size=(90, 200)).round(1), np.arange(90) % 3
    bags = {2: np.arange(60), 3: np.arange(20, 90), 4: np.arange(0, 90, 2)}
    draws = [[(bag[a], bag[b]) for a, b in KFold(n).split(bag)] for n, bag in bags.items()]
    masks = (rng.random((3, 200)) < [[0.05], [0.3], [0.9]]).repeat(3, axis=0)
    draw_of = np.arange(9) % 3
    scoring = SubsetEvaluator(model, X, y, n_jobs=n_jobs).panel.scoring
    together = Panel(scoring, draws).fold_scores(masks, draw_of)
    for index, draw in enumerate(draws):
        alone = SubsetEvaluator(model, X, y, cv=draw).fold_scores(masks[index::3])
        assert np.array_equal(together[index::3], np.pad(alone, ((0, 0), (0, 4 - len(draw)))))
    assert scoring.n_scored == 9


@pytest.mark.parametrize("population_size", [120, 122])
def test_islands_do_not_mix_and_their_best_survive(population_size):
    rng, three = np.random.default_rng(0), islands(3000, 3, population_size, 0.0)
    own = three.island_of[:, None] == np.arange(3000) // 1000
    population, fitness = own & (rng.random(own.shape) < 0.1), rng.random(population_size)
    bred = three.breed(population, fitness, rng)
    # Even a rate of 0 adds a unit now and then, from anywhere.
    assert (bred & ~own).sum(axis=1).max() <= 6
    for island in range(3):
        rows = np.flatnonzero(three.island_of == island)
        assert np.array_equal(bred[rows[:10]], population[rows[np.argsort(-fitness[rows])[:10]]])


@pytest.mark.parametrize("size", [40, 500, 960])
def test_mutation_adds_about_as_many_as_it_drops(size):
    rng = np.random.default_rng(0)
    parent = rng.permutation(1000) < size
    bred = islands(1000, 1, 2000, 0.1).breed(np.tile(parent, (2000, 1)), np.zeros(2000), rng)
    children, expected = bred[700:], 0.1 * min(size, 1000 - size)
    assert (parent & ~children).sum(axis=1).mean() == pytest.approx(expected, rel=0.1)
    assert (children & ~parent).sum(axis=1).mean() == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("n_rows", [20, 400])
def test_an_errand_runs_once_on_the_calling_thread_if_there_are_others(n_rows, n_jobs):
    X, y, callers = np.random.default_rng(0).random((n_rows, 30)), np.arange(n_rows) % 2, []
    panel = SubsetEvaluator(KNeighborsClassifier(), X, y, n_jobs=n_jobs).panel
    masks, draw_of = np.eye(30, dtype=bool), np.zeros(30, np.intp)
    panel.fold_scores(masks, draw_of, lambda: callers.append(threading.current_thread()))
    assert callers == [threading.current_thread()] * (n_jobs - 1)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_what_breeding_raises_while_folds_are_made_ready_reaches_the_caller(error):
    class Failing(Auto):
        def breed(self, *arguments):
            if len(states) == 3:
                raise error
            return super().breed(*arguments)

    X, y, states = np.random.default_rng(0).random((200, 30)), np.arange(200) % 2, []
    options = {"strategy": Failing(), "callbacks": states.append, "n_jobs": 2, "random_state": 0}
    selector = GeneticSelector(KNeighborsClassifier(), **options)
    with pytest.raises(error):
        selector.fit(X, y)
    assert hasattr(selector, "support_") == (error is KeyboardInterrupt)


@pytest.mark.parametrize("max_rows", [60, 2000])
def test_getting_ahead_on_two_threads_changes_nothing(max_rows):
    X = np.random.default_rng(0).random((200, 30))
    options = {"strategy": Auto(max_rows=max_rows), "n_generations": 8, "random_state": 0}
    one, two = (
        GeneticSelector(KNeighborsClassifier(), n_jobs=n, **options).fit(X, X[:, 0] > X[:, 1])
        for n in (1, 2)
    )
    assert (one.history_, one.n_scored_) == (two.history_, two.n_scored_)
    assert np.array_equal(one.ranking_, two.ranking_)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_records_that_are_put_off_equal_those_made_at_once(n_jobs):
    X, seen = np.random.default_rng(0).random((200, 30)), []
    options = {"n_generations": 5, "n_jobs": n_jobs, "random_state": 0}
    late, prompt = (
        GeneticSelector(KNeighborsClassifier(), callbacks=c, **options).fit(X, X[:, 0] > X[:, 1])
        for c in (None, lambda state: seen.append(state.history[-1]))
    )
    assert list(late.history_) == list(prompt.history_) == seen
