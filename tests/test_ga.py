import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evobit import ga, reference, testing
from evobit.ga import operators

shares = st.integers(0, 100).map(lambda percent: percent / 100)
seeds = st.integers(0, 1000)
populations = st.integers(2, 40).flatmap(lambda n: testing.masks(n_masks=n))
STRATEGIES = ["elitist", "conventional", "voting", "crowding", ga.Islands(count=3)]


def ones(genomes):
    return genomes.sum(axis=1)


class Plain(ga.Problem):
    prefers_small = True

    def __init__(self, n_bits):
        self.n_bits = n_bits

    def score(self, population, turn):
        return np.zeros(len(population))


@given(populations, st.integers(0, 15), shares, seeds)
def test_voting_equals_the_reference(voters, count, h, seed):
    luck = np.random.default_rng(seed).random(voters.shape[1])
    children = operators.vote(voters, count, h, np.random.default_rng(seed))
    assert children.tolist() == reference.voted_children(voters, count, h, luck=luck)


@given(
    st.lists(st.integers(-64, 64), min_size=2, max_size=60),
    shares,
    st.sampled_from([0, 0.5, 0.75, 1]),
)
def test_the_elite_equals_the_reference(scores, elitism, g):
    fitness = np.sort(scores)[::-1] / 64
    assert operators.elite_size(fitness, elitism, g) == reference.elite_size(
        fitness.tolist(), elitism, g
    )


@pytest.mark.parametrize("n_bits", [0, 1, 224, 225, 1000])
@pytest.mark.parametrize("order", "CF")
def test_sizes_count_the_bits(n_bits, order):
    genomes = np.array(
        np.random.default_rng(0).random((3, n_bits)) < [[0], [0.5], [1]], order=order
    )
    assert np.array_equal(operators.sizes(genomes), genomes.sum(axis=1))


def test_equal_scores_all_reach_their_mean():
    assert operators.elite_size(np.full(3, 0.1), 1.0, 1.0) == 3


@given(populations, shares, shares, st.none() | shares, seeds)
def test_the_parts_of_a_voting_generation(population, elitism, h, pool, seed):
    rng = np.random.default_rng(seed)
    fitness = rng.permutation(len(population)) - 5.0
    strategy = ga.Voting(elitism=elitism, h=h, pool=pool)
    elite, voted, bred = strategy.parts(population, fitness, Plain(population.shape[1]), rng)
    ranked = population[np.argsort(-fitness)]
    assert len(elite) + len(voted) + len(bred) == len(population)
    assert len(elite) >= 1
    assert np.array_equal(elite, ranked[: len(elite)])
    if len(voted):
        assert len(voted) < len(bred)
        votes = (elite if pool is None else ranked[: operators.share_of(len(ranked), pool)]).sum(
            axis=0
        )
        assert votes[voted[0]].min() >= votes[~voted[0]].max(initial=0)
        assert ((voted[1:] ^ voted[0]).sum(axis=1) == 1).all()


def test_of_equal_scores_the_smaller_genome_ranks_first():
    assert Plain(3).rank(np.array([[1, 1, 0], [1, 0, 0]], bool), np.ones(2)).tolist() == [1, 0]


@given(populations, st.integers(0, 4))
def test_spaced_genomes_are_apart_and_cover_the_rest(population, niche):
    chosen = operators.spaced(population, niche, len(population))
    gaps = (population[:, None] != population[chosen]).sum(axis=2)
    assert chosen[0] == 0
    assert ((gaps[chosen] <= niche).sum(axis=1) == 1).all()
    assert (gaps.min(axis=1) <= niche).all()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_climbs_and_keeps_its_best(strategy):
    result = ga.maximize(ones, 30, strategy=strategy, n_generations=60, random_state=0)
    assert result.fitness == result.best.sum() == 30
    assert (np.diff(result.history.best) >= 0).all()
    assert (
        result.history
        == ga.maximize(ones, 30, strategy=strategy, n_generations=60, random_state=0).history
    )


def test_history_describes_the_population():
    states = []
    history = ga.maximize(ones, 8, n_generations=3, callbacks=states.append, random_state=0).history
    first, sizes = states[0].population, ones(states[0].population)
    assert len(np.unique(first, axis=0)) == 50
    diversity = (first[:, None] != first).mean() * 50 / 49
    assert history[0] == pytest.approx(
        (1, sizes.max(), sizes.mean(), sizes.min(), sizes.max(), diversity)
    )
    assert [len(state.history) for state in states] == [1, 2, 3]
    assert pd.DataFrame(history).equals(history.to_frame())
    assert pickle.loads(pickle.dumps(history)) == history


@pytest.mark.parametrize(
    ("options", "reason", "length"),
    [
        ({"n_generations": 4}, "n_generations", 4),
        ({"target": 0}, "target", 1),
        ({"patience": 3}, "patience", 4),
        ({"max_time": 0}, "max_time", 1),
        ({"callbacks": lambda state: state.generation == 2}, "callback", 2),
    ],
)
def test_stopping(options, reason, length):
    result = ga.maximize(lambda genomes: np.zeros(len(genomes)), 5, **options)
    assert (result.stopped_by, len(result.history)) == (reason, length)


def test_nan_ranks_last_and_stays_out_of_history():
    result = ga.maximize(lambda g: np.where(g[:, 0], np.nan, ones(g)), 6, random_state=0)
    assert result.best.tolist() == [0, 1, 1, 1, 1, 1]
    assert np.isfinite(result.history.worst).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ga.maximize(np.sum, 5), r"shape \(50,\)"),
        (lambda: ga.maximize(ones, 0), "n_bits"),
        (lambda: ga.maximize(ones, 5, strategy="best"), "'voting'"),
        (lambda: ga.maximize(ones, 5, random_state=-1), "random_state"),
        (lambda: ga.Voting(h=2), "h must be"),
        (lambda: ga.Elitist(population_size=1), "population_size"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_history_is_safe_from_a_problem_that_reuses_its_array():
    class Thrifty(Plain):
        scores = np.zeros(10)

        def score(self, population, turn):
            self.scores[:] = turn.generation
            return self.scores

    strategy, stop = ga.Elitist(population_size=10), ga.Stop(n_generations=3)
    assert ga.run(Thrifty(4), strategy, stop, seed=0).state.history.best.tolist() == [0, 1, 2]


def test_a_history_can_branch_and_holds_nothing_of_its_branches():
    first, a, b = (ga.Record(1, best, 0, 0, 0, 0) for best in range(3))
    trunk = ga.History().extended(lambda: first)
    left, right = trunk.extended(lambda: a), trunk.extended(lambda: b)
    assert list(pickle.loads(pickle.dumps(trunk))) == [first]
    assert (right[-1], left[-1]) == (b, a)
    assert [list(h) for h in (trunk, left, right)] == [[first], [first, a], [first, b]]
