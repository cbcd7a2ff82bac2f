"""`max_time` holds however unevenly the work is spread. Made-up hours stand in for slow work."""

import time
from types import SimpleNamespace

import numpy as np
import pytest
from selecting import both, noise
from sklearn.naive_bayes import GaussianNB

from evobit import GeneticSelector, ga
from evobit.selection import Auto

HOUR = 3600
clock = SimpleNamespace(now=0.0)


@pytest.fixture
def elapsed(monkeypatch):
    # `Stop` has bound the real clock for its start, so this one runs on top of the real one.
    real, clock.now = time.monotonic, 0.0
    monkeypatch.setattr(time, "monotonic", lambda: real() + clock.now)
    return lambda: clock.now


class Slow(GaussianNB):
    """Five folds take an hour."""

    def fit(self, X, y):
        clock.now += self.hours(*X.shape) * HOUR / 5
        return super().fit(X, y)

    def hours(self, n_rows, n_columns):
        return 1


class SlowOnManyRows(Slow):
    def hours(self, n_rows, n_columns):
        return 1 if n_rows > 200 else 0.001


@both
@pytest.mark.parametrize("seed", range(3))
def test_time_can_run_out_inside_the_first_generation(planted, elapsed, strategy, seed):
    selector = GeneticSelector(Slow(), strategy=strategy, max_time=4 * HOUR, random_state=seed)
    selector.fit(*planted)
    assert (selector.n_generations_, selector.stopped_by_) == (0, "max_time")
    assert selector.n_scored_ <= 6
    assert selector.inner_score_ > 0.3


@both
@pytest.mark.parametrize("repeats", [2, 20])
def test_known_subsets_say_nothing_of_what_new_ones_cost(elapsed, strategy, repeats):
    options = {"strategy": strategy, "initial": [[0, 1]] * repeats, "random_state": 0}
    GeneticSelector(Slow(), max_time=8 * HOUR, **options).fit(*noise(100, 30))
    assert 6 < elapsed() / HOUR < 10


@pytest.mark.filterwarnings("ignore")
def test_trying_folds_that_lack_a_class_is_on_the_clock(elapsed):
    X, y = noise(300, 30)
    y = np.where(np.arange(300) < 3, 2, y)
    GeneticSelector(Slow(), max_time=2 * HOUR, random_state=0).fit(X, y)
    assert elapsed() / HOUR < 3


def test_islands_say_nothing_of_what_finalists_cost(elapsed):
    strategy = Auto(population_size=16, max_rows=100)
    selector = GeneticSelector(SlowOnManyRows(), strategy=strategy, max_time=4 * HOUR)
    selector.set_params(random_state=0).fit(*noise(600, 30))
    assert selector.stopped_by_ == "n_generations"
    assert elapsed() / HOUR < 7


@pytest.mark.parametrize(
    "hours",
    [[0.001] + [1] * 99, [0.001] * 3 + [1] * 97, np.arange(100) / 20, [1] * 100],
    ids=["one cheap", "three cheap", "rising", "even"],
)
def test_cheap_items_at_the_start_do_not_commit_to_all_the_rest(elapsed, hours):
    with pytest.raises(ga.OutOfTime):  # noqa: PT012
        for piece in ga.Pace().pieces(100, time.monotonic() + 10 * HOUR):
            clock.now += sum(hours[piece]) * HOUR
    assert 9.9 < elapsed() / HOUR < 12


def test_with_time_to_spare_a_batch_soon_goes_whole():
    pace, deadline = ga.Pace(), time.monotonic() + HOUR
    assert len(list(pace.pieces(100, deadline))) <= 6
    assert list(pace.pieces(100, deadline)) == [slice(0, 100)]
