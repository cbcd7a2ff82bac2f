"""Which estimators the fast paths match exactly, and how they are handed to the core."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.multiclass import type_of_target

from evobit import _checks, _core
from evobit._random import stream
from evobit._types import Estimator, Floats, Indices
from evobit.selection.dataset import Dataset
from evobit.selection.estimators import take
from evobit.selection.preprocessing import Preprocessing, Recipe
from evobit.selection.splits import Split

CLASS_METRICS = ("accuracy", "balanced_accuracy", "f1", "f1_macro", "matthews_corrcoef", "roc_auc")
VALUE_METRICS = (
    "r2",
    "neg_mean_squared_error",
    "neg_root_mean_squared_error",
    "neg_mean_absolute_error",
)
Builder: TypeAlias = Callable[[_core.Folds], _core.Scorer]


def _only_changes(estimator: Estimator, *handled: str) -> bool:
    """Whether every other parameter has its default, a parameter of a later version included."""
    defaults = type(estimator)().get_params(deep=False)
    return all(
        name in handled or (type(value) is type(defaults[name]) and value == defaults[name])
        for name, value in estimator.get_params(deep=False).items()
    )


def builder(model: Estimator, shape: tuple[int, int]) -> Builder | None:
    """The core's twin of `model`, if it has one."""
    kind = type(model)
    if kind in (KNeighborsClassifier, KNeighborsRegressor):
        free = ("n_neighbors", "weights", "metric", "p", "algorithm", "leaf_size", "n_jobs")
        euclidean = model.metric in ("euclidean", "l2") or (model.metric, model.p) == (
            "minkowski",
            2,
        )
        known = model.weights in ("uniform", "distance") and isinstance(model.n_neighbors, Integral)
        if euclidean and known and _only_changes(model, *free):
            return lambda folds: folds.neighbours(model.n_neighbors, model.weights == "distance")
    elif kind in (Ridge, RidgeClassifier):
        exact = model.solver in ("auto", "cholesky", "svd")
        free_of_effect = ("copy_X", "random_state", "tol", "max_iter")
        known = isinstance(model.alpha, Real) and float(model.alpha) > 0
        if exact and known and _only_changes(model, "alpha", "solver", *free_of_effect):
            return lambda folds: folds.ridge(model.alpha)
    elif kind is LinearRegression and _only_changes(model, "copy_X", "n_jobs", "tol"):
        cutoff = max(getattr(model, "tol", 0), max(shape) * np.finfo(float).eps)
        return lambda folds: folds.least_squares(cutoff)
    elif kind is LinearDiscriminantAnalysis and _only_changes(model, "store_covariance"):
        return lambda folds: folds.discriminant(_discriminant_is_unbiased())
    elif kind is GaussianNB and _only_changes(model, "var_smoothing"):
        return lambda folds: folds.bayes(model.var_smoothing)
    return None


@cache
def _discriminant_is_unbiased() -> bool:
    """Versions of scikit-learn differ on the divisor of the pooled covariance."""
    model = LinearDiscriminantAnalysis().fit([[0], [2], [4], [6]], [0, 0, 1, 1])
    return bool(model.coef_[0, 0] < 3)  # 4 / variance, which is 2 if unbiased and 1 if not


def _metric_name(scoring: Any, names: tuple[str, ...]) -> str | None:
    if scoring is None or isinstance(scoring, str):
        name = scoring or names[0]
        return name if name in names else None
    twins = (name for name in names if type(scoring) is type(get_scorer(name)))
    return next((name for name in twins if vars(scoring) == vars(get_scorer(name))), None)


@dataclass(frozen=True)
class Numeric:
    """A problem that the core can measure. Rows are in a seeded order, which breaks ties."""

    columns: Floats
    """`(n_columns, n_rows)`"""
    y: Floats
    place: Indices
    """Where each of the user's rows now stands."""
    n_classes: int
    metric: str
    positive: int
    recipe: Recipe
    gappy: Indices
    """The columns with missing values."""

    @classmethod
    def of(
        cls, steps: list[Estimator], data: Dataset, splits: list[Split], scoring: Any, seed: int
    ) -> "Numeric | None":
        """None unless the data, the steps before the model and the metric are all plain."""
        X, y, recipe = data.X, data.y, Recipe.of(steps[:-1])
        classify = is_classifier(steps[-1])
        metric = _metric_name(scoring, CLASS_METRICS if classify else VALUE_METRICS)
        kinds = {dtype.kind for dtype in (X.dtypes if hasattr(X, "iloc") else [X.dtype])}
        if issparse(X) or y.ndim != 1 or not kinds <= set("biuf"):
            return None
        if metric is None or recipe is None:
            return None
        used = np.zeros(len(y), bool)
        for split in splits:
            used[np.concatenate(split)] = True
        order = stream(seed, "ties").permutation(len(y))
        order = order[used[order]]
        y = y[order]
        labels: list[object] = []
        if classify and (y.dtype.kind in "biuU" or type_of_target(y) in ("binary", "multiclass")):
            unique, y = np.unique(y, return_inverse=True)
            labels = unique.tolist()
        elif classify or y.dtype.kind not in "biuf" or not np.isfinite(y).all():
            return None
        if (metric in ("f1", "roc_auc") and len(labels) != 2) or (
            metric == "f1" and 1 not in labels
        ):
            return None
        _checks.require_memory("a copy of X", len(order), X.shape[1], 32)
        rows = take(X, order)
        values = rows.to_numpy(float, na_value=np.nan) if hasattr(X, "iloc") else rows
        columns = np.ascontiguousarray(values.T, float)
        if (np.isinf(columns) if recipe.imputer else ~np.isfinite(columns)).any():
            return None
        positive = labels.index(1) if metric == "f1" else 0
        gappy = np.flatnonzero(np.isnan(columns).any(axis=1) if recipe.imputer else [])
        place = np.zeros(len(used), np.intp)
        place[order] = np.arange(len(order))
        return cls(columns, y.astype(float), place, len(labels), metric, positive, recipe, gappy)

    def fold(self, split: Split) -> "Fold":
        """Fit the imputer and the scalers on the training rows, once for all columns."""
        train, test = np.sort(self.place[split[0]]), self.place[split[1]]
        rows = self.columns.take(train if any(self.recipe) else train[:0], axis=1).T
        return Fold(train, test, Preprocessing(self.recipe, rows, self.gappy))

    def in_core(self, folds: list["Fold"], threads: int) -> _core.Folds:
        _checks.require_memory(
            "these folds", sum(len(f.test) + 8 for f in folds), len(self.columns), 8
        )
        splits = [
            (f.train.astype(np.uint32), f.test.astype(np.uint32), f.steps.fill, f.steps.scale)
            for f in folds
        ]
        return _core.Folds(
            self.columns, self.y, self.n_classes, splits, self.metric, self.positive, threads
        )


@dataclass(frozen=True)
class Fold:
    train: Indices
    test: Indices
    steps: Preprocessing
