"""What `everything.py` times: each public call and command, at any size."""

import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from automata import scalar
from fits import KNN, planted
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from evobit import (
    ELMClassifier,
    ELMRegressor,
    GeneticSelector,
    SubsetEvaluator,
    assess,
    ca,
    ga,
    plot,
    sampling,
)
from evobit.ca import measures, racing
from evobit.ca.schedules import Schedule
from evobit.cli.problem import load
from evobit.selection import auto_search, evaluator, stability
from evobit.selection.archipelago import Archipelago
from evobit.selection.elm_scorer import ELMScorer
from evobit.selection.panel import Panel
from evobit.selection.rows import Draws
from evobit.selection.search import SubsetProblem

RULE = ca.published["das"]
FOLDER = tempfile.TemporaryDirectory()
TABLE = Path(FOLDER.name) / "table.csv"


class Case(NamedTuple):
    small: int
    usual: int
    call: Callable
    """Takes a size, and gives the call to time. So does `baseline`."""
    baseline: Callable | None = None
    work: tuple | None = ()
    """What the call wraps besides the core, as (owner, name) pairs; None if that is not timed."""
    script: Callable | None = None
    """What a command wraps: the same job, as a Python program."""
    baseline_share: float = 1
    """How much of the job a slow baseline does."""


class Settles(ca.Task):
    def solved(self, starts, final, following):
        return (final == following).all(axis=1)


def own(owner, *names):
    return tuple((owner, name) for name in names)


RULE_GA = own(ga.Elitist, "breed") + own(ga.Crowding, "breed") + own(Schedule, "starts")
RULE_GA += own(racing, "race")
SUBSET_GA = own(Archipelago, "first", "match", "breed", "elites") + own(ga.Conventional, "breed")
SUBSET_GA += (
    own(Draws, "first", "bags", "deal") + own(auto_search, "f_test") + own(Panel, "sklearn_score")
)
SUBSET_GA += own(Pipeline, "fit") + own(SubsetProblem, "repair", "count_votes")
TREE = own(DecisionTreeClassifier, "fit", "predict")


def starts(n_states, n_cells=201):
    return ca.make_plan(n_states=n_states, n_cells=n_cells, distribution="unbiased")


def lookup(n_states, n_cells=201, steps=402):
    return partial(scalar, RULE.table.copy(), starts(n_states, n_cells), steps, 3)


def scored(method, task):
    def call(n):
        return partial(getattr(ca.Evaluator(task), method), [RULE] * 10, starts(n))

    return Case(1, 1000, call, lambda n: lookup(10 * n), own(Settles, "solved"))


def subsets(model, count, work=()):
    """`count` masks: a whole search if they are cheap, or less."""
    masks = np.random.default_rng(0).random((count, 30)) < 0.4

    def call(n):
        X, y = planted(n, 30, seed=2)
        return lambda: SubsetEvaluator(model, X, y).score(masks)

    def loop(n):
        X, y = planted(n, 30, seed=2)
        return lambda: [cross_val_score(model, X[:, mask], y) for mask in masks[:20]]

    return Case(
        50,
        1000,
        call,
        loop,
        work + own(evaluator, "make_splits"),
        baseline_share=min(1, 20 / count),
    )


def selection(shape, call=GeneticSelector.fit, **options):
    return partial(call, GeneticSelector(KNN, random_state=0, **options), *planted(*shape, seed=2))


def grouped(n_rows):
    return partial(selection((n_rows, 30)), groups=np.arange(n_rows) // 3)


def transform(n_rows):
    selector = GeneticSelector(KNN, n_generations=1).fit(*planted(100, 30, seed=2))
    return partial(selector.transform, planted(n_rows, 30, seed=3)[0])


def predict(n_rows):
    selector = GeneticSelector(KNN, n_generations=1, random_state=0).fit(*planted(300, 30, seed=2))
    return partial(selector.predict, planted(n_rows, 30, seed=3)[0])


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def study(*words):
    """Each run gets a new folder, or it would resume the last."""

    def call(n):
        line = ("-m", "evobit", "reproduce", *words, "--quick", "--seeds", str(n), "--out")
        return lambda: python(*line, tempfile.mkdtemp(dir=FOLDER.name))()

    return Case(2, 2, call, work=None)


def drawn(draw, *data):
    return lambda: draw(*data, ax=Figure().subplots()).figure.savefig(io.BytesIO())


def history(length):
    return ga.History(ga.Record(i, np.sin(i), 0.0, -1.0, 1, 0.5) for i in range(length))


def python(*arguments):
    line = [sys.executable, *arguments]
    return partial(subprocess.run, line, check=True, stdout=subprocess.DEVNULL, cwd=FOLDER.name)


def command(small, usual, line, program):
    """`line` and `program` have `{}` for the size."""
    return Case(
        small,
        usual,
        lambda n: python("-m", "evobit", *line.format(n).split()),
        script=lambda n: python("-c", program.format(n)),
    )


def select(small, usual, write, *, assessed):
    """The baseline is a program that trusts its file, and reads it with pandas."""
    line = [
        "select",
        TABLE,
        "--target",
        "y",
        "--seed",
        "0",
        "--assess" if assessed else "--no-assess",
    ]
    job = SELECT + "assess(selector, X, y)" * assessed

    def call(n):
        write(n)
        return python("-m", "evobit", *line)

    return Case(
        small,
        usual,
        call,
        lambda n: python("-c", BY_PANDAS + job),
        script=lambda n: python("-c", BY_EVOBIT + job),
    )


def reading(small, usual, write, **dialect):
    def call(n):
        write(n, **dialect)
        return partial(load, TABLE, target="y")

    return Case(small, usual, call, lambda n: partial(pd.read_csv, TABLE, **dialect))


def write_table(n_rows, n_features=30, **dialect):
    """In another dialect it also has gaps, and short numbers."""
    X, y = planted(n_rows, n_features, seed=2)
    table = pd.DataFrame(np.where(X > 2, np.nan, X.round(4)) if dialect else X).add_prefix("x")
    table.assign(y=y).to_csv(TABLE, index=False, **dialect)


CA = "from evobit import ca; das = ca.published['das']; "
# As `evolve` and `search` do, to say where their rule stands.
RIVALS = "; [ca.accuracy(rule, n_states=22_446) for rule in list(ca.published.values())[:10]]"
BY_PANDAS = "import pandas; y = (X := pandas.read_csv('table.csv')).pop('y')"
BY_EVOBIT = """
from pathlib import Path
from evobit.cli.problem import load
problem = load(Path("table.csv"), target="y")
X, y = problem.encoded()[0], problem.y
"""
SELECT = """
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from evobit import GeneticSelector, assess
model = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), KNeighborsClassifier())
selector = GeneticSelector(model, random_state=0).fit(X, y)
"""

# Each name ends in what the size counts.
CASES = {
    "run, starts": Case(1, 3000, lambda n: partial(ca.run, RULE, starts(n)), lookup),
    "run, cells": Case(
        99, 99_999, lambda n: partial(ca.run, RULE, starts(1, n), 402), partial(lookup, 1)
    ),
    "spacetime, steps": Case(
        10,
        3000,
        lambda n: partial(ca.spacetime, RULE, starts(1, 2001)[0], n),
        partial(lookup, 1, 2001),
    ),
    "settling_time, starts": Case(
        1, 10_000, lambda n: partial(ca.settling_time, RULE, starts(n)), lookup
    ),
    "score, starts": scored("score", "density"),
    "solved, starts": scored("solved", "density"),
    "score, own task, starts": scored("score", Settles()),
    "accuracy, starts": Case(100, 10**6, lambda n: partial(ca.accuracy, RULE, n_states=n)),
    "compare, starts": Case(
        100, 10**5, lambda n: partial(ca.compare, RULE, RULE.mirror(), n_states=n)
    ),
    "accuracy_by_density, starts": Case(
        10,
        1000,
        lambda n: partial(ca.accuracy_by_density, RULE, n_states=n),
        work=own(measures, "shuffled_places", "with_counts"),
    ),
    "make_plan random, starts": Case(10, 10**5, lambda n: partial(ca.make_plan, n_states=n)),
    "make_plan pca-rank, starts": Case(
        5,
        500,
        lambda n: partial(ca.make_plan, "pca-rank", n_states=n),
        lambda n: lambda: [PCA(1).fit(starts(100, 149)) for _ in range(n // 5)],
    ),
    "make_plan pca-kmeans, pool": Case(
        1000, 10**5, lambda n: partial(ca.make_plan, "pca-kmeans", pool_size=n)
    ),
    "evolve, generations": Case(
        2, 100, lambda n: partial(ca.evolve, n_generations=n, random_state=5), work=RULE_GA
    ),
    # One thread, or the islands would go to other processes and their timers with them.
    "search, generations": Case(
        2,
        100,
        lambda n: partial(ca.search, n_generations=n, n_jobs=1, random_state=5),
        work=RULE_GA,
    ),
    "maximize, bits": Case(10, 1000, lambda n: partial(ga.maximize, partial(np.sum, axis=1), n)),
    "SubsetEvaluator k-NN, rows": subsets(KNN, 1000),
    "SubsetEvaluator ridge, rows": subsets(RidgeClassifier(), 5000),
    "SubsetEvaluator ELM, rows": subsets(ELMClassifier(), 40, own(ELMScorer, "score")),
    "SubsetEvaluator tree, rows": subsets(DecisionTreeClassifier(), 5, TREE),
    "fit, rows": Case(50, 1000, lambda n: selection((n, 30)), work=SUBSET_GA),
    "fit, features": Case(8, 200, lambda n: selection((300, n)), work=SUBSET_GA),
    "fit with groups of three, rows": Case(60, 1000, grouped, work=SUBSET_GA),
    "fit voting, features": Case(
        8, 200, lambda n: selection((300, n), strategy="voting"), work=SUBSET_GA
    ),
    "transform, rows": Case(10, 10**5, transform),
    "assess, rows": Case(
        50, 500, lambda n: selection((n, 20), assess), work=own(GeneticSelector, "fit")
    ),
    "ELMClassifier.fit, rows": Case(
        50, 20_000, lambda n: partial(ELMClassifier().fit, *planted(n, 30, 2))
    ),
    "ELMRegressor.fit, rows": Case(
        50, 20_000, lambda n: partial(ELMRegressor().fit, noise(n, 30), noise(n))
    ),
    "predict, rows": Case(10, 10_000, predict),
    "stability, features": Case(10, 10_000, lambda n: partial(stability, noise(10, n) > 0)),
    "pick_by_rank, pools": Case(
        1, 100, lambda n: partial(sampling.pick_by_rank, noise(n, 100, 40))
    ),
    "pick_by_cluster, rows": Case(
        200, 20_000, lambda n: partial(sampling.pick_by_cluster, noise(n, 40), 50)
    ),
    "plot.accuracy_by_density, cells": Case(
        9,
        149,
        lambda n: drawn(
            plot.accuracy_by_density, ca.accuracy_by_density(RULE, n_cells=n, n_states=10)
        ),
    ),
    "plot.pareto, features": Case(
        8, 100, lambda n: drawn(plot.pareto, selection((100, n), n_generations=2)())
    ),
    "plot.feature_frequency, features": Case(
        8,
        100,
        lambda n: drawn(plot.feature_frequency, selection((100, n), assess, n_generations=2)()),
    ),
    "plot.spacetime, steps": Case(
        10, 1000, lambda n: drawn(plot.spacetime, ca.spacetime(RULE, starts(1)[0], n))
    ),
    "plot.history, generations": Case(10, 10_000, lambda n: drawn(plot.history, history(n))),
    "plot.plan, starts": Case(10, 1000, lambda n: drawn(plot.plan, starts(n))),
    "evobit evolve, generations": command(
        2,
        100,
        "evolve --generations {} --seed 5",
        CA + "ca.evolve(n_generations={}, random_state=5)" + RIVALS,
    ),
    "evobit search, generations": command(
        2,
        100,
        "search --generations {} --seed 5",
        CA + "ca.search(n_generations={}, random_state=5)" + RIVALS,
    ),
    "evobit score, starts": command(
        100, 10**6, "score das --starts {}", CA + "ca.accuracy(das, n_states={})"
    ),
    "evobit show, steps": command(
        10,
        1000,
        "show das --cells 149 --steps {}",
        CA + "ca.spacetime(das, ca.make_plan(n_states=1)[0], {})",
    ),
    "evobit select, rows": select(50, 300, write_table, assessed=True),
    "evobit select --no-assess, rows": select(50, 20_000, write_table, assessed=False),
    "evobit select --no-assess, features": select(
        8, 300, partial(write_table, 200), assessed=False
    ),
    "evobit reproduce pca-plans --quick, seeds": study("pca-plans"),
    "reading a CSV, rows": reading(50, 20_000, write_table),
    "reading a CSV, features": reading(8, 300, partial(write_table, 200)),
    "reading decimal commas and gaps, rows": reading(50, 20_000, write_table, sep=";", decimal=","),
}
if DATA := os.environ.get("EVOBIT_DATA"):
    CASES["evobit reproduce voting-ga --quick, seeds"] = study(
        "voting-ga", "--data", os.path.abspath(DATA)
    )
