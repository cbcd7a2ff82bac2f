"""Which estimators the fast paths match exactly, and how they are handed to the core."""

import warnings
from dataclasses import dataclass, fields
from functools import cache, cached_property
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone, is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.multiclass import type_of_target

from evobit import _checks, _core
from evobit._random import stream
from evobit._types import Array, Errand, Estimator, Floats
from evobit.selection.dataset import Dataset
from evobit.selection.preprocessing import Recipe
from evobit.selection.splits import Draw

CLASS_METRICS = ("accuracy", "balanced_accuracy", "f1", "f1_macro", "matthews_corrcoef", "roc_auc")
VALUE_METRICS = (
    "r2",
    "neg_mean_squared_error",
    "neg_root_mean_squared_error",
    "neg_mean_absolute_error",
)
_LARGEST = 1e100  # sums of squares must not overflow
Step: TypeAlias = tuple[str, float, float]
"""A part of a pipeline, for the core: a name, and two numbers whose meaning goes with it."""


def _only_changes(estimator: Estimator, *handled: str) -> bool:
    """Whether every other parameter has its default, a parameter of a later version included."""
    defaults = type(estimator)().get_params(deep=False)
    return all(
        name in handled or (type(value) is type(defaults[name]) and value == defaults[name])
        for name, value in estimator.get_params(deep=False).items()
    )


def twin(model: Estimator, shape: tuple[int, int]) -> Step | None:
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
            return "neighbours", model.n_neighbors, model.weights == "distance"
    elif kind in (Ridge, RidgeClassifier):
        exact = model.solver in ("auto", "cholesky", "svd")
        free_of_effect = ("copy_X", "random_state", "tol", "max_iter")
        known = isinstance(model.alpha, Real) and float(model.alpha) > 0
        if exact and known and _only_changes(model, "alpha", "solver", *free_of_effect):
            return "ridge", model.alpha, 0
    elif kind is LinearRegression and _only_changes(model, "copy_X", "n_jobs", "tol"):
        cutoff = max(getattr(model, "tol", 0), max(shape) * np.finfo(float).eps)
        return "least_squares", cutoff, 0
    elif kind is LinearDiscriminantAnalysis and _only_changes(model, "store_covariance"):
        return "discriminant", 0, _discriminant_is_unbiased()
    elif kind is GaussianNB and _only_changes(model, "var_smoothing"):
        return "bayes", model.var_smoothing, 0
    return None


def check_parameters(steps: list[Estimator]) -> None:
    """Let scikit-learn refuse the parameters that it would, on a table too small to matter."""
    for step in steps:
        seed = getattr(step, "random_state", None)
        seeded = isinstance(seed, int) and 0 <= seed < 2**32
        usual = getattr(step, "strategy", None) in ("median", "most_frequent")
        if not _only_changes(step, *["random_state"] * seeded, *["strategy"] * usual):
            clone(step).fit(np.arange(8.0)[:, None], np.arange(8) % 2)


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


def _kinds_for(imputer: Estimator | None) -> str:
    """The kinds of column on which the core can stand in for `imputer`."""
    if imputer is None or imputer.strategy in ("mean", "median"):
        return "biuf"
    if callable(imputer.strategy):
        return ""
    # The others keep a column's own type. They refuse bool, and a fill that the type cannot hold.
    if imputer.strategy != "constant" or imputer.fill_value is None:
        return "iuf"
    return "if" if isinstance(imputer.fill_value, Integral) else "f"


def _imputer_step(imputer: Estimator) -> Step:
    """Versions of scikit-learn differ on what fills an empty column, so this asks."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        constant, if_empty = clone(imputer).fit([[0, np.nan]]).statistics_
    return imputer.strategy, constant, if_empty


def _scaler_step(scaler: Estimator) -> Step:
    if type(scaler) is MinMaxScaler:
        return "min_max", scaler.feature_range[0], scaler.feature_range[1]
    return "standard", float(scaler.with_mean), float(scaler.with_std)


@dataclass(frozen=True)
class Numeric:
    """A problem that the core can measure."""

    cells: Floats
    y: Floats
    """Class numbers from 0, or values."""
    ranks: Array
    """Each row's place in a seeded order, which breaks ties."""
    n_classes: int
    metric: str
    positive: int
    """The class that binary F1 counts."""
    recipe: Recipe
    imputer: Step

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Without the core's objects, which do not pickle."""
        return Numeric, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def measure(self) -> _core.Measure:
        return _core.Measure(self.metric, self.n_classes, self.positive)

    @cached_property
    def shelf(self) -> _core.Shelf:
        return _core.Shelf()

    @classmethod
    def of(cls, steps: list[Estimator], data: Dataset, scoring: Any, seed: int) -> "Numeric | None":
        """None unless the data, the steps before the model and the metric are all plain."""
        X, y, recipe = data.X, data.y, Recipe.of(steps[:-1])
        classify = is_classifier(steps[-1])
        metric = _metric_name(scoring, CLASS_METRICS if classify else VALUE_METRICS)
        if issparse(X) or y.ndim != 1 or data.is_weighted or metric is None or recipe is None:
            return None
        dtypes = set(X.dtypes) if hasattr(X, "iloc") else [X.dtype]
        is_sparse = any(hasattr(dtype, "subtype") for dtype in dtypes)
        if is_sparse or not {dtype.kind for dtype in dtypes} <= set(_kinds_for(recipe.imputer)):
            return None
        labels: list[object] = []
        if classify and (y.dtype.kind in "biuU" or type_of_target(y) in ("binary", "multiclass")):
            unique, y = np.unique(y, return_inverse=True)
            labels = unique.tolist()
        elif classify or y.dtype.kind not in "biuf" or not np.isfinite(y).all():
            return None
        if metric in ("f1", "roc_auc") and len(labels) != 2:
            return None
        if metric == "f1" and 1 not in labels:
            return None
        _checks.require_memory("a copy of X", *X.shape, 9)
        values = X.to_numpy(float, na_value=np.nan) if hasattr(X, "iloc") else X
        cells, imputer = np.require(values, float, ["C", "A", "E"]), ("mean", 0.0, 0.0)
        has_gaps = np.isnan(cells.min())
        if has_gaps and not recipe.imputer:
            return None
        if recipe.imputer and (has_gaps or recipe.imputer.strategy == "constant"):
            imputer = _imputer_step(recipe.imputer)
        ends = np.fmin.reduce(cells, axis=None), np.fmax.reduce(cells, axis=None), imputer[1]
        if not (np.abs(ends) < _LARGEST).all():
            return None
        ranks = np.empty(len(y), np.uintp)
        ranks[stream(seed, "ties").permutation(len(y))] = np.arange(len(y))
        positive = labels.index(1) if metric == "f1" else 0
        return cls(cells, y.astype(float), ranks, len(labels), metric, positive, recipe, imputer)

    def scorer(self, model: Step, draws: list[Draw], threads: int, errand: Errand) -> _core.Scorer:
        # Two copies of a draw's rows, and for each fold its test rows and a few figures a column.
        n_rows = sum(2 * len(d[0][0]) + sum(len(test) + 16 for _, test in d) for d in draws)
        _checks.require_memory("these folds", n_rows, self.cells.shape[1], 8)
        data = self.cells, self.y, self.ranks, self.shelf
        scalers = list(map(_scaler_step, self.recipe.scalers))
        return _core.Scorer(
            data, draws, self.imputer, scalers, model, self.measure, (threads, errand)
        )
