import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evobit import ca, reference, testing
from evobit.ca.stepping import BOUNDARIES

GKL = ca.published["gkl"]
DENSITY_IN_NUMPY = ca.Task(
    lambda starts, final, following: (
        (final == following) & (final == (starts.mean(axis=1, keepdims=True) > 0.5))
    ).all(axis=1)
)
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")


@pytest.mark.parametrize("backend", ca.backends())
@pytest.mark.parametrize("task", ["density", "sync"])
@pytest.mark.parametrize(
    ("boundary", "steps"), list(zip(BOUNDARIES, [None, 17, 0, 33], strict=True))
)
def test_verdicts_equal_the_reference(backend, task, boundary, steps):
    testing.check_evaluator(
        ca.Evaluator(task, steps=steps, boundary=boundary, backend=backend), max_examples=20
    )


@given(
    st.lists(testing.rules() | testing.sequences(), max_size=3),
    testing.states(n_states=9),
    st.sampled_from(["density", "sync", DENSITY_IN_NUMPY]),
    st.none() | st.integers(0, 40),
    st.sampled_from(BOUNDARIES),
)
def test_mixed_batches_and_own_tasks(rules, states, task, steps, boundary):
    actual = ca.Evaluator(task, steps=steps, boundary=boundary).solved(rules, states)
    assert np.array_equal(
        actual, reference.solved(rules, states, task, steps=steps, boundary=boundary)
    )


@pytest.mark.parametrize("method", ["solved", "score"])
def test_the_check_finds_one_wrong_bit(method):
    def with_a_wrong_bit(_, rules, states):
        tables = np.array([rule.table for rule in rules])
        tables[:, 5] ^= 1
        return getattr(ca.Evaluator("density", steps=4), method)(tables, states)

    with pytest.raises(AssertionError, match=r"Rule\.from_hex.*the reference"):
        testing.check_evaluator(type("Faulty", (), {method: with_a_wrong_bit})(), steps=4)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("steps", [15, 16, 17, 34])
def test_early_exit_with_rules_that_leave_a_uniform_ring(boundary, steps):
    states = np.array(list(product((0, 1), repeat=3)))
    for number in range(256):
        rule = ca.Rule.from_wolfram(number)
        expected = reference.run(rule, states, steps, boundary=boundary)
        assert np.array_equal(ca.run(rule, states, steps, boundary=boundary), expected)


@pytest.mark.parametrize("n_cells", range(3, 16, 2))
def test_184_then_232_solves_every_start(n_cells):
    lengths = ((n_cells - 2) // 2, (n_cells - 1) // 2)
    sequence = ca.RuleSequence(zip(map(ca.Rule.from_wolfram, (184, 232)), lengths, strict=True))
    assert ca.Evaluator().solved(sequence, list(product((0, 1), repeat=n_cells))).all()


@pytest.mark.parametrize("shape", [(5000, 149), (3, 601), (1, 17_001)])
def test_threads_kernels_and_tiles_change_nothing(shape):
    rules = [GKL, ca.published["phi_par"], ca.published["majority"]]
    states = ca.make_plan(n_states=shape[0], n_cells=shape[1], random_state=1)
    expected = ca.Evaluator(DENSITY_IN_NUMPY, steps=300, n_jobs=1).solved(rules, states)
    assert expected.any()
    for backend, n_jobs in product(ca.backends(), (1, 3)):
        evaluator = ca.Evaluator(steps=300, backend=backend, n_jobs=n_jobs)
        assert np.array_equal(evaluator.solved(rules, states), expected)
        assert np.array_equal(evaluator.score(rules, states), expected.mean(axis=1))


def test_a_start_with_no_majority_is_refused():
    with pytest.raises(ValueError, match=r"states\[1\] .* majority"):
        ca.Evaluator("density").score(GKL, [[1, 1, 1, 0], [1, 1, 0, 0]])


def test_a_task_must_give_one_verdict_a_start():
    with pytest.raises(ValueError, match=r"shape \(100,\)"):
        ca.Evaluator(ca.Task(lambda starts, final, following: final == 0)).score(
            GKL, ca.make_plan()
        )


@pytest.mark.parametrize("n_cells", [20, 64, 149, 200])
def test_accuracy_is_the_same_for_any_threads_and_task_form(n_cells):
    options = {"n_cells": n_cells, "n_states": 5000, "random_state": 4}
    found = ca.accuracy(GKL, n_jobs=1, **options)
    assert (
        found
        == ca.accuracy(GKL, n_jobs=3, **options)
        == ca.accuracy(GKL, DENSITY_IN_NUMPY, **options)
    )
    assert 0.7 < found.low < found.mean < found.high < 1


def test_fresh_starts_are_fair_coins():
    seen = []
    spy = ca.Task(lambda starts, final, following: seen.append(starts.copy()) or starts[:, 0] == 0)
    ca.accuracy(GKL, spy, n_states=20_000, steps=0, random_state=0)
    starts = np.concatenate(seen)
    assert len(np.unique(starts, axis=0)) == 20_000
    assert np.abs(starts.mean(axis=0) - 0.5).max() < 0.02
    assert np.abs(np.corrcoef(starts.T) - np.eye(149)).max() < 0.04


def test_the_interval_is_wilsons():
    from scipy.stats import binomtest

    found = ca.Accuracy.of(17, 40)
    assert (found.low, found.high) == pytest.approx(
        binomtest(17, 40).proportion_ci(method="wilson")
    )


def test_compare_pairs_the_starts_of_accuracy():
    options = {"n_states": 4000, "random_state": 0}
    rule = ca.published["coevolution2"]
    lead = ca.compare(rule, GKL, **options)
    assert lead.mean == pytest.approx(
        ca.accuracy(rule, **options).mean - ca.accuracy(GKL, **options).mean
    )
    assert 0.004 < lead.error < 0.009
    assert ca.compare(GKL, GKL, **options) == (0, 0)


@pytest.mark.parametrize("n_cells", [30, 201])
def test_accuracy_by_density_dips_at_one_half(n_cells):
    profile = ca.accuracy_by_density(GKL, n_cells=n_cells, n_states=200, random_state=0)
    assert profile.mean[[0, -1]].tolist() == [1, 1]
    assert 0 < abs(profile.density[profile.mean.argmin()] - 0.5) < 0.04


@posix_only
def test_scoring_in_a_forked_child(python):
    code = """
import os
from evobit import ca
def score():
    return ca.accuracy(ca.published["gkl"], n_states=20_000, n_jobs=2, random_state=0)
before = score()
if not os.fork():
    os._exit(int(score() != before))
print(os.wait()[1])
"""
    assert python(code) == "0"


@posix_only
def test_ctrl_c_stops_native_calls_that_would_take_days(python):
    code = """
import signal, numpy as np
from evobit import ca
signal.signal(signal.SIGALRM, signal.default_int_handler)
rule, states = ca.Rule.from_wolfram(30), ca.make_plan(distribution="unbiased")
for call in (
    lambda: ca.accuracy(ca.published["gkl"], n_states=10**12, n_jobs=2),
    lambda: ca.run(rule, states, 10**12),
    lambda: ca.run(rule, states.ravel().repeat(50), 10**12, n_jobs=2),
    lambda: ca.settling_time(rule, states, 10**12),
):
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        call()
    except KeyboardInterrupt:
        print("stopped")
"""
    assert python(code).split() == ["stopped"] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_accuracy_streams(python):
    code = """
import psutil, resource
from evobit import ca
resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + 2**28,) * 2)
print(ca.accuracy(ca.published["gkl"], n_states=10**7, steps=0, n_jobs=2).n_states)
"""
    assert python(code) == "10000000"


def test_the_automata_load_no_heavy_library(python):
    heavy = "{'sklearn', 'pandas', 'matplotlib'}"
    code = f"import sys, evobit.ca, evobit.cli; print({heavy} & set(sys.modules))"
    assert python(code) == "set()"
