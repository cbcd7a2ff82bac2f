"""Whole `GeneticSelector.fit` calls.

python benchmarks/fits.py peer DATA    beside sklearn-genetic-opt 0.14 (needs Python 3.12)
python benchmarks/fits.py threads DATA
python benchmarks/fits.py large        long and wide tables, with peak memory
python benchmarks/fits.py wide         held-out scores on wide, noisy tables
python benchmarks/fits.py rows         ways to pick a long table's rows
"""

import multiprocessing
import sys
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import suite
from selection_quality import kbest
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits
from timing import apart, header, machine, row, seconds, spread

from evobit import GeneticSelector
from evobit.ga.operators import keys
from evobit.selection import Auto

KNN = suite.prepared(KNeighborsClassifier())
MODELS = {"k-NN": KNN, "ridge": suite.prepared(RidgeClassifier())}
PLANTED = 6


def scaled(folder, name):
    X, y, _ = suite.load(Path(folder), name)
    return suite.prepared("passthrough").fit_transform(X), y


def our_rate(X, y, seed):
    """Distinct subsets a second. One that is scored on several sets of folds counts once."""
    states = []
    selector = GeneticSelector(KNeighborsClassifier(), n_jobs=1, random_state=seed)
    taken = seconds(lambda: selector.set_params(callbacks=states.append).fit(X, y))
    return len({key for state in states for key in keys(state.population)}) / taken


def peer_rate(X, y, seed):
    from sklearn_genetic import GAFeatureSelectionCV

    folds = []  # it keeps a cache, so each call is one fold of a distinct subset

    def accuracy(model, rows, truth):
        folds.append(None)
        return model.score(rows, truth)

    cv = StratifiedKFold(5, shuffle=True, random_state=seed)
    search = GAFeatureSelectionCV(
        KNeighborsClassifier(),
        cv=cv,
        scoring=accuracy,
        population_size=20,
        generations=1,
        verbose=False,
        random_state=seed,
    )
    taken = seconds(lambda: search.fit(X, y))
    return len(folds) / 5 / taken


def peer(folder):
    header("data", "distinct subsets a second, x the peer")
    table = []
    for name in suite.NAMES:
        X, y = scaled(folder, name)
        table.append([our_rate(X, y, seed) / peer_rate(X, y, seed) for seed in range(2)])
        row(name, spread(table[-1]))
    row("geometric mean", spread(np.exp(np.log(table).mean(axis=0))))


def timed_fit(X, y, seed, n_jobs=1):
    selector = GeneticSelector(KNeighborsClassifier(), n_jobs=n_jobs, random_state=seed)
    return seconds(lambda: selector.fit(X, y))


def threads(folder, *names):
    """Two fits in separate processes share nothing, so they show what the machine allows.

    Other load on a shared machine only ever adds time, so the fastest turns are compared too.
    """

    def turn(*job):
        one, two = timed_fit(*job), timed_fit(*job, n_jobs=2)
        return one, two, 1 / sum(1 / taken for taken in pool.starmap(timed_fit, [job, job]))

    columns = product(("median turn", "fastest turn"), ("two threads", "two processes"))
    header("data", "one thread, s", *map(": ".join, columns))
    table = []
    with multiprocessing.Pool(2) as pool:
        for name in names or suite.NAMES:
            X, y = scaled(folder, name)
            # Short fits take turns several times in a round, or noise would swamp them.
            turns = max(1, int(2 / timed_fit(X, y, seed=9, n_jobs=2)))
            times = [[turn(X, y, seed) for _ in range(turns)] for seed in range(3)]
            median, fastest = np.median(times, axis=1).T, np.min(times, axis=1).T
            table.append([*median[0] / median[1:], *fastest[0] / fastest[1:]])
            row(name, f"{np.median(median[0]):.2f}", *map(spread, table[-1]))
    row("geometric mean", "", *map(spread, np.exp(np.log(table).mean(axis=0))))


def planted(n_rows, n_features, seed, weights=(1, 1, 1, 1)):
    """Four columns add up, two more matter only together, and the rest is noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    signal = X[:, :4] @ weights + 1.5 * X[:, 4] * X[:, 5] + rng.normal(size=n_rows) / 2
    return X, signal > 0


def found(selector):
    return int(selector.support_[:PLANTED].sum()), int(selector.support_[PLANTED:].sum())


def large():
    header("table", "model", "seconds", "peak MB", f"of {PLANTED} planted", "others")

    def fit(shape, model):
        X, y = planted(*shape, seed=1)
        selector = GeneticSelector(model, random_state=0)
        return seconds(lambda: selector.fit(X, y)), *found(selector)

    for shape in [(20_000, 100), (200, 20_000), (200_000, 50)]:
        for name, model in MODELS.items():
            (taken, *counts), peak = apart(partial(fit, shape, model))
            row("{:,} x {:,}".format(*shape), name, f"{taken:.1f}", peak, *counts)


def wide():
    header("table", "model", "all features", "evobit", "tuned `SelectKBest`")
    for n_features, (name, model) in product((1000, 5000), MODELS.items()):
        results = []
        for seed in range(20, 26):
            X, y = planted(2200, n_features, seed)
            train = suite.Data(X[:200], y[:200])
            ours = GeneticSelector(model, random_state=seed).fit(*train[:2]).support_
            for mask in (np.ones(n_features, bool), ours, kbest(model, train, None, seed)):
                fitted = clone(model).fit(train.X[:, mask], train.y)
                results.append((fitted.score(X[200:, mask], y[200:]), mask.sum()))
        scores, sizes = np.reshape(results, (-1, 3, 2)).T
        cells = zip(
            scores.mean(axis=1), scores.std(axis=1, ddof=1), np.median(sizes, axis=1), strict=True
        )
        row(
            f"200 x {n_features:,}",
            name,
            *("{:.3f} ± {:.3f} ({:.0f})".format(*cell) for cell in cells),
        )


def rows():
    header("rows", "held-out accuracy (range)", f"of {PLANTED} planted", "others", "seconds")
    for method in ("random", "pca-rank", "pca-kmeans"):
        results = []
        for seed in range(5):
            X, y = planted(50_000, 40, seed, weights=(1, 0.7, 0.5, 0.3))
            strategy = Auto(rows=method, max_rows=500, confirm_rows=4000)
            selector = GeneticSelector(KNN, strategy=strategy, n_generations=12, random_state=seed)
            taken = seconds(partial(selector.fit, X[10_000:], y[10_000:]))
            results.append((selector.score(X[:10_000], y[:10_000]), *found(selector), taken))
        scores, *others = np.array(results).T
        row(
            method,
            f"{scores.mean():.3f} ({scores.min():.3f}-{scores.max():.3f})",
            *(f"{x.mean():.1f}" for x in others),
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(machine())
    with threadpool_limits(1):
        {"peer": peer, "threads": threads, "large": large, "wide": wide, "rows": rows}[sys.argv[1]](
            *sys.argv[2:]
        )
