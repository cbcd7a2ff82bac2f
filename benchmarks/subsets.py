"""`SubsetEvaluator` beside a `cross_val_score` loop, on one core and the same five folds.

    python benchmarks/subsets.py DATA [--pipeline] [--models knn ridge ...]

Masks are distinct, and each holds half the features. The evaluator's set-up is timed apart.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import suite
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from timing import header, machine, row, seconds, spread

from evobit import ELMClassifier, SubsetEvaluator

rng = np.random.default_rng()
MODELS = {
    "knn": KNeighborsClassifier(),
    "ridge": RidgeClassifier(),
    "lda": LinearDiscriminantAnalysis(),
    "bayes": GaussianNB(),
    "elm": ELMClassifier(random_state=0),
    "tree": DecisionTreeClassifier(random_state=0),
}


def half_masks(n_features, count):
    masks = rng.permuted(np.tile(np.arange(n_features) < n_features // 2, (count, 1)), axis=1)
    return rng.permutation(np.unique(masks, axis=0))


def compare(model, X, y):
    """One round: our speed over the loop's, and our set-up in units of one `cross_val_score`."""
    began = time.perf_counter()
    evaluator = SubsetEvaluator(model, X, y, n_jobs=1, random_state=rng)
    setup = time.perf_counter() - began
    masks = half_masks(X.shape[1], 300)
    scored = looped = 0
    ours = theirs = 0
    while ours < 0.1 and scored < len(masks):
        piece = masks[scored : 2 * scored + 1]
        ours += seconds(lambda: evaluator.score(piece))  # noqa: B023
        scored += len(piece)
    # A Python estimator's cost depends on the mask, so there the loop gets the very same ones.
    while looped < scored and (theirs < 0.1 or evaluator.backend == "sklearn"):
        columns = X[:, masks[looped]]
        theirs += seconds(lambda: cross_val_score(model, columns, y, cv=evaluator.splits))  # noqa: B023
        looped += 1
    return (theirs / looped) / (ours / scored), setup / (theirs / looped)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pipeline", action="store_true", help="impute and scale inside the folds")
    parser.add_argument("--models", nargs="*", default=list(MODELS), choices=MODELS)
    parser.add_argument("--sets", nargs="*", default=suite.NAMES)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print(machine())
    header("data", *args.models)
    table = []
    for name in args.sets:
        X, y, _ = suite.load(args.data, name)
        X = X if args.pipeline else suite.prepared("passthrough").fit_transform(X)
        models = [suite.prepared(MODELS[m]) if args.pipeline else MODELS[m] for m in args.models]
        table.append(np.array([[compare(m, X, y) for _ in range(args.rounds)] for m in models]))
        row(name, *map(spread, table[-1][:, :, 0]))
    means = np.exp(np.log(table).mean(axis=0))
    row("geometric mean", *map(spread, means[:, :, 0]))
    row("set-up, in loop turns", *(f"{np.median(setup):.1f}" for setup in means[:, :, 1]))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
