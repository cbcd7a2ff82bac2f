from itertools import product

import cellpylib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evobit import ca, reference, testing
from evobit.ca.stepping import BOUNDARIES

automata = testing.rules() | testing.sequences()
boundaries = st.sampled_from(BOUNDARIES)
GKL = ca.published["gkl"]


def ring(text):
    return [int(cell) for cell in text]


def test_known_steps():
    diagram = ca.spacetime(ca.Rule.from_wolfram(30), ring("0001000"), 2)
    assert diagram.tolist() == [ring("0001000"), ring("0011100"), ring("0110010")]
    assert ca.run(ca.Rule.from_wolfram(184), ring("1101000"), 1).tolist() == ring("1010100")


@pytest.mark.parametrize(
    ("boundary", "expected"),
    [("periodic", "0010"), ("fixed-0", "0010"), ("fixed-1", "1010"), ("reflecting", "1010")],
)
def test_boundaries_mean_what_the_docs_say(boundary, expected):
    shift_right = ca.Rule.from_function(lambda cells: cells[0])
    assert ca.run(shift_right, ring("0100"), 1, boundary=boundary).tolist() == ring(expected)


@pytest.mark.parametrize("backend", ca.backends())
@given(automata, testing.states(), st.integers(0, 40), boundaries)
def test_run_equals_the_reference(backend, rule, states, steps, boundary):
    actual = ca.run(rule, states, steps, boundary=boundary, backend=backend)
    assert np.array_equal(actual, reference.run(rule, states, steps, boundary=boundary))


@pytest.mark.parametrize("backend", ca.backends())
@pytest.mark.parametrize("radius", range(1, 6))
def test_every_table_entry_is_read(backend, radius):
    """Many rules, since each is recast into shuffle tables in a way of its own."""
    neighbourhoods = np.array(list(product((0, 1), repeat=2 * radius + 1)))
    for table in (
        np.random.default_rng(0).random((300, len(neighbourhoods)))
        < np.linspace(0, 1, 300)[:, None]
    ):
        assert np.array_equal(
            ca.run(ca.Rule(table), neighbourhoods, 1, backend=backend)[:, radius], table
        )


@given(automata, st.sampled_from([513, 777, 2049, 16_385]), st.integers(0, 80), boundaries)
def test_a_long_ring_in_tiles_equals_the_whole(rule, n_cells, steps, boundary):
    start = ca.make_plan(n_states=1, n_cells=n_cells, distribution="unbiased", random_state=steps)
    steps = steps if n_cells < 1000 else steps // 16
    expected = reference.run(rule, start, steps, boundary=boundary)
    assert np.array_equal(ca.run(rule, start, steps, boundary=boundary), expected)


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_many_steps_in_tiles_equal_single_steps(boundary):
    rule = ca.Rule(np.random.default_rng(0).integers(2, size=128))
    start = ca.make_plan(n_states=1, n_cells=140_001, distribution="unbiased", random_state=0)[0]
    last = ca.spacetime(rule, start, 150, boundary=boundary)[-1]
    assert np.array_equal(ca.run(rule, start, 150, boundary=boundary, n_jobs=2), last)


@given(automata, testing.states(n_states=1), st.integers(0, 12), boundaries)
def test_spacetime_and_settling_time(rule, states, steps, boundary):
    rows = [
        reference.run(rule, states[0], step, boundary=boundary).tolist()
        for step in range(steps + 1)
    ]
    assert ca.spacetime(rule, states[0], steps, boundary=boundary).tolist() == rows
    settled = [t for t in range(steps + 1) if all(len(set(row)) == 1 for row in rows[t:])]
    assert ca.settling_time(rule, states, steps, boundary=boundary) == min(settled, default=np.inf)


@given(testing.rules(), testing.states(n_cells=23, n_states=1))
def test_agrees_with_cellpylib(rule, states):
    def apply(cells, *_):
        return cellpylib.binary_rule(cells, rule.wolfram, scheme="nks")

    expected = cellpylib.evolve(states.astype(int), 5, apply, r=rule.radius, memoize=True)
    assert np.array_equal(ca.spacetime(rule, states[0], 4), expected)


def test_steps_add_up():
    states = ca.make_plan(random_state=0)
    assert np.array_equal(ca.run(GKL, ca.run(GKL, states, 3), 4), ca.run(GKL, states, 7))


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda s: s.repeat(2, axis=1)[:, ::2],
        lambda s: s > 0,
        np.int64,
        np.float64,
        np.ndarray.tolist,
    ],
)
def test_states_in_any_form(form):
    states = ca.make_plan(n_states=21, n_cells=21, random_state=0)
    assert np.array_equal(ca.run(GKL, form(states), 3), ca.run(GKL, states, 3))


@pytest.mark.parametrize(
    ("states", "options", "message"),
    [
        ([[0, 2, 1]], {}, r"only 0 and 1, but states\[0, 1\] is 2"),
        ([[0, 256, 1]], {}, "is 256"),
        ([[0, 0.5, 1]], {}, "is 0.5"),
        ([[0, 1], [1]], {}, "differ in length"),
        ("0101", {}, "states must hold the numbers"),
        ([[]], {}, "number of cells"),
        ([[0, 1]], {"steps": -1}, "steps"),
        ([[0, 1]], {"steps": 1.5}, "steps"),
        ([[0, 1]], {"boundary": "wrap"}, "'periodic'"),
        ([[0, 1]], {"backend": "gpu"}, "'portable'"),
        ([[0, 1]], {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_is_named(states, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ca.run(GKL, states, **options)


@pytest.mark.parametrize(
    "request_",
    [
        lambda: ca.spacetime(GKL, np.zeros(10**6), 10**9),
        lambda: ca.make_plan(n_states=10**12),
        lambda: ca.run(GKL, np.broadcast_to(np.uint8(0), (10**10, 149))),
        lambda: ca.Evaluator().solved(np.zeros((10**6, 8), bool), np.zeros((10**7, 1), bool)),
    ],
)
def test_what_cannot_fit_is_refused(request_):
    with pytest.raises(MemoryError, match="GB"):
        request_()
