"""Every public call and command on a small, a usual and a ten times larger input (Linux).

    python benchmarks/everything.py [WORD]     only the cases whose name holds WORD

Each case runs once, in a process of its own. "In the core" is the share of the usual case's time
spent in native code. The baseline is timed on the usual input.
"""

import cProfile
import io
import pstats
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from automata import scalar
from fits import KNN, planted
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from timing import apart, header, machine, row, seconds

from evobit import ELMClassifier, GeneticSelector, SubsetEvaluator, assess, ca, ga, plot

RULE = ca.published["das"]
OWN_TASK = ca.Task(lambda starts, final, following: (final == following).all(axis=1))
FOLDER = Path(tempfile.mkdtemp())


def starts(n_states, n_cells=201):
    return ca.make_plan(n_states=n_states, n_cells=n_cells, distribution="unbiased")


def lookup(states, steps=402):
    return partial(scalar, RULE.table.copy(), states, steps, 3)


def subsets(model, shape, loop=False):
    X, y = planted(*shape, seed=2)
    masks = np.random.default_rng(0).random((5 if "Tree" in repr(model) else 40, shape[1])) < 0.4
    if loop:
        return lambda: [cross_val_score(model, X[:, mask], y) for mask in masks]
    return lambda: SubsetEvaluator(model, X, y).score(masks)


def selection(shape, call=GeneticSelector.fit, **options):
    return partial(call, GeneticSelector(KNN, random_state=0, **options), *planted(*shape, seed=2))


def transform(n_rows):
    selector = GeneticSelector(KNN, n_generations=1).fit(*planted(100, 30, seed=2))
    return partial(selector.transform, planted(n_rows, 30, seed=3)[0])


def drawn(draw, *data):
    return lambda: draw(*data, ax=Figure().subplots()).figure.savefig(io.BytesIO())


def history(length):
    return ga.History(ga.Record(i, np.sin(i), 0.0, -1.0, 1, 0.5) for i in range(length))


def command(*arguments):
    line = [sys.executable, "-m", "evobit", *map(str, arguments)]
    return partial(subprocess.run, line, check=True, stdout=subprocess.DEVNULL, cwd=FOLDER)


def select(n_rows):
    X, y = planted(n_rows, 30, seed=2)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(FOLDER / "table.csv", index=False)
    return command("select", "table.csv", "--target", "y", "--no-assess", "--seed", 0)


def scored(method, task, count):
    return partial(getattr(ca.Evaluator(task), method), [RULE] * 10, starts(count))


# What is varied, its small and its usual value, the call for a value, and the baseline for one.
CASES = {
    "run, starts": (
        1,
        3000,
        lambda n: partial(ca.run, RULE, starts(n)),
        lambda n: lookup(starts(n)),
    ),
    "run, cells": (
        99,
        99_999,
        lambda n: partial(ca.run, RULE, starts(1, n), 402),
        lambda n: lookup(starts(1, n)),
    ),
    "spacetime, steps": (
        10,
        3000,
        lambda n: partial(ca.spacetime, RULE, starts(1, 2001)[0], n),
        lambda n: lookup(starts(1, 2001), n),
    ),
    "settling_time, starts": (
        1,
        10_000,
        lambda n: partial(ca.settling_time, RULE, starts(n)),
        lambda n: lookup(starts(n)),
    ),
    "score, starts": (
        1,
        1000,
        partial(scored, "score", "density"),
        lambda n: lookup(starts(10 * n)),
    ),
    "solved, starts": (
        1,
        1000,
        partial(scored, "solved", "density"),
        lambda n: lookup(starts(10 * n)),
    ),
    "score, own task, starts": (
        1,
        1000,
        partial(scored, "score", OWN_TASK),
        lambda n: lookup(starts(10 * n)),
    ),
    "accuracy, starts": (100, 10**6, lambda n: partial(ca.accuracy, RULE, n_states=n), None),
    "compare, starts": (
        100,
        10**5,
        lambda n: partial(ca.compare, RULE, RULE.mirror(), n_states=n),
        None,
    ),
    "accuracy_by_density, starts": (
        10,
        1000,
        lambda n: partial(ca.accuracy_by_density, RULE, n_states=n),
        None,
    ),
    "make_plan random, starts": (10, 10**5, lambda n: partial(ca.make_plan, n_states=n), None),
    "make_plan pca-rank, starts": (
        5,
        500,
        lambda n: partial(ca.make_plan, "pca-rank", n_states=n),
        lambda n: lambda: [PCA(1).fit(starts(100, 149)) for _ in range(n // 5)],
    ),
    "make_plan pca-kmeans, pool": (
        1000,
        10**5,
        lambda n: partial(ca.make_plan, "pca-kmeans", pool_size=n),
        None,
    ),
    "evolve, generations": (
        2,
        100,
        lambda n: partial(ca.evolve, n_generations=n, random_state=5),
        None,
    ),
    "search, generations": (
        2,
        100,
        lambda n: partial(ca.search, n_generations=n, random_state=5),
        None,
    ),
    "maximize, bits": (10, 1000, lambda n: partial(ga.maximize, lambda g: g.sum(axis=1), n), None),
    **{
        f"SubsetEvaluator {name}, rows": (
            50,
            1000,
            lambda n, m=model: subsets(m, (n, 30)),
            lambda n, m=model: subsets(m, (n, 30), True),
        )
        for name, model in {
            "k-NN": KNN,
            "ridge": RidgeClassifier(),
            "ELM": ELMClassifier(),
            "tree": DecisionTreeClassifier(),
        }.items()
    },
    "fit, rows": (50, 1000, lambda n: selection((n, 30)), None),
    "fit, features": (8, 200, lambda n: selection((300, n)), None),
    "fit voting, features": (8, 200, lambda n: selection((300, n), strategy="voting"), None),
    "transform, rows": (10, 10**5, transform, None),
    "assess, rows": (50, 200, lambda n: selection((n, 20), assess, n_generations=9), None),
    "ELMClassifier.fit, rows": (
        50,
        20_000,
        lambda n: partial(ELMClassifier().fit, *planted(n, 30, 2)),
        None,
    ),
    "plot.spacetime, steps": (
        10,
        1000,
        lambda n: drawn(plot.spacetime, ca.spacetime(RULE, starts(1)[0], n)),
        None,
    ),
    "plot.history, generations": (10, 10_000, lambda n: drawn(plot.history, history(n)), None),
    "plot.plan, starts": (10, 1000, lambda n: drawn(plot.plan, starts(n)), None),
    "evobit --help": (1, 1, lambda n: command("--help"), None),
    "evobit evolve, generations": (
        2,
        100,
        lambda n: command("evolve", "--generations", n, "--seed", 5),
        None,
    ),
    "evobit search, generations": (
        2,
        100,
        lambda n: command("search", "--generations", n, "--seed", 5),
        None,
    ),
    "evobit score, starts": (100, 10**6, lambda n: command("score", "das", "--starts", n), None),
    "evobit show, steps": (10, 1000, lambda n: command("show", "das", "--steps", n), None),
    "evobit select, rows": (50, 1000, select, None),
}


def share_in_core(call):
    with cProfile.Profile() as profile:
        taken = seconds(call)
    entries = pstats.Stats(profile).stats.items()
    return sum(figures[2] for (_, _, name), figures in entries if "evobit._core" in name) / taken


def main(word=""):
    print(machine())
    lookup(starts(1))()
    header(
        "call, what grows",
        "sizes",
        "small, ms",
        "usual, ms",
        "10x, ms",
        "peak MB added",
        "in the core",
        "x baseline",
    )
    for name, (small, usual, make, baseline) in CASES.items():
        if word not in name:
            continue
        is_command = name.startswith("evobit")
        if not is_command:
            make(small)()  # imports and caches
        idle = apart(lambda: None)[1]
        runs = [apart(lambda n=n, make=make: seconds(make(n))) for n in (small, usual, 10 * usual)]
        times = [f"{1e3 * taken:,.{int(taken < 0.01)}f}" for taken, _ in runs]
        core = 0 if is_command else share_in_core(make(usual))
        gain = f"{seconds(baseline(usual)) / runs[1][0]:.1f}" if baseline else ""
        peak = "" if is_command else max(0, runs[2][1] - idle)
        row(
            name,
            f"{small:,} / {usual:,}",
            *times,
            peak,
            f"{core:.0%}" if core > 0.005 else "",
            gain,
        )


if __name__ == "__main__":
    # scikit-learn's OpenMP threads would hang in the forked children.
    with threadpool_limits(1, user_api="openmp"):
        main(*sys.argv[1:])
