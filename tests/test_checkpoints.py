import subprocess
import sys
import time
from functools import cache, partial

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from evobit import GeneticSelector, ca, ga
from evobit.ga.fingerprint import fingerprint

X = np.random.default_rng(0).normal(size=(80, 10))
y = X[:, 0] + X[:, 1] > 0
RING = {"n_cells": 21, "n_test_states": 500}


def select(target=y, **options):
    fitted = GeneticSelector(GaussianNB(), **options).fit(X, target)
    return (
        fitted.history_,
        fitted.ranking_.tolist(),
        [(s.size, s.inner_score) for s in fitted.pareto_],
    )


# The call, and the generations of a short and of a long run.
RUNS = {
    "auto": (select, 4, 8),
    "voting": (partial(select, strategy="voting"), 3, 6),
    "evolve": (partial(ca.evolve, plan="harder", racing=True, islands=2, **RING), 3, 6),
    "coevolve": (partial(ca.evolve, plan="coevolved", **RING), 3, 6),
    "search": (partial(ca.search, n_jobs=1, **RING), 350, 600),
}


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.npz")}


@pytest.mark.parametrize("name", RUNS)
def test_a_resumed_run_equals_a_straight_one(name, tmp_path):
    run, short, long = RUNS[name]
    first = run(n_generations=short, checkpoint=tmp_path, random_state=0)
    assert run(n_generations=long, checkpoint=tmp_path, random_state=0) == run(
        n_generations=long, random_state=0
    )
    saved = snapshot(tmp_path)
    assert len(saved) == 1
    assert run(n_generations=short, checkpoint=tmp_path, random_state=0) == first
    assert snapshot(tmp_path) == saved


@pytest.mark.parametrize("name", RUNS)
def test_a_run_without_a_seed_resumes_with_its_own(name, tmp_path):
    run, short, _ = RUNS[name]
    assert run(n_generations=short, checkpoint=tmp_path) == run(
        n_generations=short, checkpoint=tmp_path
    )


@pytest.mark.parametrize("name", ["auto", "evolve"])
def test_resuming_after_a_kill(name, tmp_path):
    code = f"""
import runpy, time
run = runpy.run_path({__file__!r})["RUNS"][{name!r}][0]
run(n_generations=12, checkpoint={str(tmp_path)!r}, random_state=0,
    callbacks=lambda _: time.sleep(0.3))
"""
    with subprocess.Popen([sys.executable, "-c", code]) as child:
        while not snapshot(tmp_path) and child.poll() is None:
            time.sleep(0.05)
        child.kill()
    run, states = RUNS[name][0], []
    resumed = run(n_generations=12, checkpoint=tmp_path, random_state=0, callbacks=states.append)
    assert len(states) < 12
    assert resumed == run(n_generations=12, random_state=0)


def test_other_data_or_settings_get_their_own_file(tmp_path):
    options = {"n_generations": 2, "checkpoint": tmp_path, "random_state": 0}
    select(**options)
    first = snapshot(tmp_path)
    for change in (
        {"target": X[:, 5] > 0},
        {"max_features": 3},
        {"scoring": "f1"},
        {"random_state": 1},
    ):
        assert select(**options | change) == select(**options | change | {"checkpoint": None})
    assert len(snapshot(tmp_path)) == 5
    assert first.items() <= snapshot(tmp_path).items()


def test_functions_are_told_apart_by_their_code_and_captures():
    def scaled(factor):
        return lambda value: value * factor

    functions = [scaled(1), scaled(2), lambda value: value + 1, partial(max, 1), partial(max, 2)]
    assert len({fingerprint(ca.Task(function)) for function in functions}) == 5
    assert fingerprint(scaled(1)) == fingerprint(scaled(1))


@pytest.mark.parametrize(
    "wrap", [staticmethod, classmethod, property, cache, lambda f: (f(1),), lambda f: {"k": f}]
)
def test_classes_are_told_apart_by_any_member(wrap):
    def task(function):
        return type("Own", (ca.Task,), {"member": wrap(function)})()

    assert fingerprint(task(lambda x: x)) != fingerprint(task(lambda x: -x))


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:900] + bytes([b[900] ^ 1]) + b[901:]],
)
def test_a_damaged_checkpoint_is_reported_and_left(tmp_path, damage):
    ca.evolve(n_generations=2, checkpoint=tmp_path, **RING)
    [path] = tmp_path.iterdir()
    path.write_bytes(broken := damage(path.read_bytes()))
    with pytest.raises(ga.CheckpointError, match=f"{path.name} is damaged"):
        ca.evolve(n_generations=4, checkpoint=tmp_path, **RING)
    assert path.read_bytes() == broken


def test_a_later_format_is_refused(tmp_path):
    checkpoint = ga.Checkpoint(tmp_path, "run")
    np.savez(checkpoint.path, format=99)
    with pytest.raises(ga.CheckpointError, match="format 99"):
        checkpoint.load()


def test_ctrl_c_saves_and_raises(tmp_path):
    def interrupt(state):
        if state.generation == 2:
            raise KeyboardInterrupt

    options, states = {"n_generations": 4, "checkpoint": tmp_path, "random_state": 0}, []
    with pytest.raises(KeyboardInterrupt):
        select(callbacks=interrupt, **options)
    select(callbacks=states.append, **options)
    assert [state.generation for state in states] == [3, 4]


@pytest.mark.parametrize("stage", ["finalists", "last fit"])
def test_ctrl_c_after_the_last_generation_keeps_an_answer(stage):
    class Interrupted(GaussianNB):
        def fit(self, X, y):
            if armed and (stage == "finalists" or len(y) == 80):
                armed.clear()
                raise KeyboardInterrupt
            return super().fit(X, y)

    def arm(state):
        armed.extend([True] * (state.generation == 2))

    armed = []
    options = {"population_size": 8, "n_generations": 2, "random_state": 0}
    selector = GeneticSelector(Interrupted(), callbacks=arm, **options)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, y)
    assert (selector.stopped_by_, selector.n_generations_) == ("interrupt", 2)
    assert selector.score(X, y) > 0.8
