"""Held-out scores of feature selectors, on the same outer folds and one core.

    python benchmarks/selection_quality.py DATA --run evobit kbest
    python benchmarks/selection_quality.py DATA --model ridge --repeats 1 --run evobit all

Each finished fold is appended to benchmarks/results/, and is not run again.
The `genetic-opt` method needs sklearn-genetic-opt 0.14, hence Python 3.12.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import suite
from sklearn.base import is_classifier
from sklearn.feature_selection import (
    SelectKBest,
    SequentialFeatureSelector,
    f_classif,
    f_regression,
)
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, KFold, StratifiedGroupKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

MADELON_RELEVANT = [28, 48, 64, 105, 128, 153, 241, 281, 318, 336]
MADELON_RELEVANT += [338, 378, 433, 442, 451, 453, 455, 472, 475, 493]


def make_model(name):
    if name == "elm":
        from evobit import ELMClassifier

        return suite.prepared(ELMClassifier(random_state=0))
    models = {"knn": KNeighborsClassifier, "ridge": RidgeClassifier, "regression": Ridge}
    return suite.prepared(models[name]())


def folds(model, data, seed):
    kind = StratifiedKFold if data.groups is None else StratifiedGroupKFold
    kind = kind if is_classifier(model) else KFold
    return list(kind(5, shuffle=True, random_state=seed).split(*data))


def metric(model):
    return "accuracy" if is_classifier(model) else "r2"


def filled(X):
    """For the peers that refuse NaN, whatever the estimator takes."""
    return np.where(np.isnan(X), np.nanmedian(X, axis=0), X)


def all_features(model, data, seconds, seed):
    return np.ones(data.X.shape[1], bool)


def evobit(model, data, seconds, seed):
    from evobit import GeneticSelector

    return (
        GeneticSelector(model, n_jobs=1, random_state=seed)
        .fit(*data[:2], groups=data.groups)
        .support_
    )


def kbest(model, data, seconds, seed):
    model = suite.prepared(model[-1]).set_params(simpleimputer__keep_empty_features=True)
    model.steps.insert(
        2, ("best", SelectKBest(f_classif if is_classifier(model) else f_regression))
    )
    sizes = np.unique(np.geomspace(1, data.X.shape[1], 20).round().astype(int))
    search = GridSearchCV(model, {"best__k": sizes}, cv=folds(model, data, seed))
    return search.fit(data.X, data.y).best_estimator_["best"].get_support()


def genetic_opt(model, data, seconds, seed):
    from sklearn_genetic import GAFeatureSelectionCV
    from sklearn_genetic.callbacks import TimerStopping

    search = GAFeatureSelectionCV(
        model,
        cv=folds(model, data, seed),
        scoring=metric(model),
        generations=1000,
        verbose=False,
        random_state=seed,
    )
    return search.fit(filled(data.X), data.y, callbacks=[TimerStopping(seconds)]).support_


def forward(model, data, seconds, seed):
    deadline = time.monotonic() + seconds

    def score(fitted, X, y):
        if time.monotonic() > deadline:
            raise SystemExit  # scikit-learn turns any Exception into a NaN score
        return fitted.score(X, y)

    search = SequentialFeatureSelector(model, tol=1e-9, scoring=score, cv=folds(model, data, seed))
    try:
        return search.fit(filled(data.X), data.y).support_
    except SystemExit:
        return None


METHODS = {
    "all": all_features,
    "evobit": evobit,
    "kbest": kbest,
    "genetic-opt": genetic_opt,
    "forward": forward,
}


def run(args, method, name, path):
    data, model = suite.load(args.data, name), make_model(args.model)
    seconds = 30 if name in ("madelon", "spambase") else 10
    done = {row["fold"]: row for row in read(path) if row["set"] == name}
    outer = [split for r in range(args.repeats) for split in folds(model, data, args.seed + r)]
    for fold, (train, test) in enumerate(outer):
        if any(row["chosen"] is None for row in done.values()):
            return  # out of time on one fold: the set has no figure for this method
        if fold in done:
            continue
        part = suite.Data(*(None if column is None else column[train] for column in data))
        began = time.perf_counter()
        mask = METHODS[method](model, part, seconds, args.seed + fold)
        row = {"set": name, "fold": fold, "seconds": round(time.perf_counter() - began, 2)}
        row |= {"n_features": data.X.shape[1], "chosen": None, "score": None}
        if mask is not None:
            model.fit(part.X[:, mask], part.y)
            row["score"] = get_scorer(metric(model))(model, data.X[test][:, mask], data.y[test])
            row["chosen"] = np.packbits(mask).tobytes().hex()
        done[fold] = row
        with path.open("a") as file:
            print(json.dumps(row), file=file)


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def summarize(name, rows):
    from evobit.selection import stability

    if rows["chosen"].isna().any():
        return pd.Series(dtype=float)
    masks = np.array([np.unpackbits(bytearray.fromhex(chosen)) for chosen in rows["chosen"]])
    masks = masks[:, : rows["n_features"].iloc[0]].astype(bool)
    figures = {
        "score": rows["score"].mean(),
        "sd": rows["score"].std(),
        "kept": masks.sum(axis=1).mean(),
        "share": masks.mean(),
        "stability": stability(masks),
        "slowest_s": rows["seconds"].max(),
    }
    if name == "madelon":
        figures["relevant"] = masks[:, MADELON_RELEVANT].sum() / masks.sum()
    return pd.Series(figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--run", nargs="*", choices=METHODS, default=[])
    parser.add_argument("--model", choices=["knn", "ridge", "elm", "regression"], default="knn")
    parser.add_argument("--sets", nargs="*", default=suite.NAMES)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results")
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # constant columns make the F-test warn on every fold
    paths = {m: args.results / f"{args.model}-{m}-seed{args.seed}.jsonl" for m in METHODS}
    with threadpool_limits(1):
        for method in args.run:
            for name in args.sets:
                run(args, method, name, paths[method])
    for method, path in paths.items():
        if rows := read(path):
            sets = pd.DataFrame(rows).groupby("set", sort=False)
            table = pd.DataFrame({name: summarize(name, rows) for name, rows in sets}).T
            table.loc["mean"] = table.mean()
            print(f"\n{method}\n{table.round(3).to_string(na_rep='')}")


if __name__ == "__main__":
    main()
