"""Cross-validated scores for batches of feature subsets."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from evobit import _checks, _core
from evobit._parallel import Shared, fan_out, processes, threads
from evobit._random import derive, seed_from
from evobit._types import Estimator, Floats, Mask, Seed, Table
from evobit.ga.operators import keys
from evobit.selection import native
from evobit.selection.dataset import Dataset
from evobit.selection.elm import ELMClassifier, ELMRegressor
from evobit.selection.elm_scorer import ELMScorer
from evobit.selection.estimators import for_subset, keeps_columns, seeded, steps_of
from evobit.selection.python_scorer import PythonScorer, attempt
from evobit.selection.splits import CV, Split, make_splits


class SubsetEvaluator:
    """Gives `cross_val_score(estimator, X[:, mask], y).mean()` for many masks, fast.

    Parameters
    ----------
    estimator : scikit-learn estimator
        Any. Those that the core has a loop for run natively; `backend` tells.
    cv : int, splitter or iterable of (train, test)
        An integer means shuffled folds, stratified for a classifier and grouped by `groups`.
    sample_weight : array, optional
        Row weights for `fit`.
    n_jobs : int, optional
        By default, native loops use every core and Python estimators run in this process.
    random_state : int
        Seeds the folds, the order of tied neighbours, and any `random_state` left at None.

    Attributes
    ----------
    backend : {"native", "numpy", "sklearn"}
    splits : list of (train, test)
    n_scored, n_failed, n_deferred : int
        The distinct masks scored, those that failed, and those that a fast path handed on to
        scikit-learn. No mask is scored twice.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> evaluator = SubsetEvaluator(GaussianNB(), *load_iris(return_X_y=True))
    >>> evaluator.backend, evaluator.score([[1, 0, 0, 0], [0, 0, 1, 1]]).round(1)
    ('native', array([0.7, 1. ]))
    """

    def __init__(
        self,
        estimator: Estimator,
        X: Table,
        y: ArrayLike,
        *,
        cv: CV = 5,
        scoring: Any = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        score_weight: ArrayLike | None = None,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        if isinstance(scoring, list | tuple | dict | set):
            raise TypeError(f"scoring must be one name or one scorer, not {scoring!r}")
        self.seed = seed_from(random_state)
        self.estimator = seeded(estimator, derive(self.seed, "estimator"))
        self.data = Dataset.of(X, y, groups, sample_weight, score_weight)
        self.scoring, self.n_jobs, self._threads = scoring, n_jobs, threads(n_jobs)
        self._steps, self._whole = steps_of(self.estimator), Shared(self.data)
        self._builder = native.builder(self._steps[-1], self.data.X.shape)
        is_elm = type(self._steps[-1]) in (ELMClassifier, ELMRegressor)
        self._is_fast = (self._builder or is_elm) and sample_weight is None and score_weight is None
        if self._builder and all(map(keeps_columns, self._steps[:-1])):
            # Let scikit-learn refuse the parameters that it would, on a table too small to matter.
            for_subset(self.estimator, np.ones(1, bool)).fit(
                np.arange(8.0)[:, None], np.arange(8) % 2
            )
        self._use(
            make_splits(cv, self.data, classify=is_classifier(self.estimator), seed=self.seed)
        )

    def on(self, splits: list[Split]) -> Self:
        """An evaluator of the same data on other splits."""
        other = copy.copy(self)
        other._use(splits)
        return other

    def _use(self, splits: list[Split]) -> None:
        self.splits = splits
        self.n_failed = self.n_deferred = 0
        self.first_error: Exception | None = None
        self._known: dict[bytes, list[float]] = {}
        self._fast: _core.Scorer | ELMScorer | None = None
        self.backend = "sklearn"
        if self._is_fast and (
            numeric := native.Numeric.of(self._steps, self.data, splits, self.scoring, self.seed)
        ):
            folds = [numeric.fold(split) for split in splits]
            in_core = numeric.in_core(folds, self._threads)
            if self._builder:
                self.backend, self._fast = "native", self._builder(in_core)
            else:
                self.backend, self._fast = (
                    "numpy",
                    ELMScorer(self._steps[-1], numeric, folds, in_core),
                )
        self._python = PythonScorer(
            self.estimator, self.data, splits, self.scoring, prepare=not self._fast
        )

    @property
    def n_scored(self) -> int:
        return len(self._known)

    def score(self, masks: ArrayLike) -> Floats:
        """The mean over folds for each row of `masks`; NaN for a subset that cannot be fitted."""
        means: Floats = self.fold_scores(masks).mean(axis=1)
        return means

    def fold_scores(self, masks: ArrayLike) -> Floats:
        """As `score`, but `(n_masks, n_folds)`."""
        checked = self._check(masks)
        names = keys(checked)
        new = {name: row for row, name in enumerate(names) if name not in self._known}
        if new:
            self._known.update(
                zip(new, self._compute(checked[list(new.values())]).tolist(), strict=True)
            )
        return np.array([self._known[name] for name in names]).reshape(-1, len(self.splits))

    def sklearn_score(self, mask: Mask) -> float:
        """One subset's score from scikit-learn itself, whatever the backend."""
        if not self._fast:
            return float(self.score(mask)[0])
        return float(np.mean(self._settle(attempt(mask[None], self._python, self.data)[0])))

    def _check(self, masks: ArrayLike) -> Mask:
        checked = np.atleast_2d(_checks.bits("masks", masks, "(n_masks, n_features)", (1, 2)))
        if checked.shape[1] != self.data.X.shape[1]:
            raise ValueError(
                f"masks must have {self.data.X.shape[1]} columns, as X has, not {checked.shape[1]}"
            )
        if (empty := ~checked.any(axis=1)).any():
            raise ValueError(
                f"masks must each hold a feature, but masks[{empty.argmax()}] is empty"
            )
        return checked.view(bool)

    def _compute(self, masks: Mask) -> Floats:
        scores = np.full((len(masks), len(self.splits)), np.nan)
        if self._fast:
            self._fast.score(masks, scores)
        left = np.flatnonzero(np.isnan(scores).any(axis=1))
        self.n_deferred += len(left) if self._fast else 0
        for row, result in zip(left, self._attempt(masks[left]), strict=True):
            scores[row] = self._settle(result)
            self.n_failed += bool(np.isnan(scores[row]).any())
        return scores

    def _settle(self, result: Floats | Exception) -> Floats | float:
        if not isinstance(result, Exception):
            return result
        self.first_error = self.first_error or result
        return np.nan

    def _attempt(self, masks: Mask) -> list[Floats | Exception]:
        if self._fast or len(masks) < 2:
            return attempt(masks, self._python, self.data)
        pieces = np.array_split(masks, min(len(masks), 4 * processes(self.n_jobs)))
        results = fan_out(attempt, pieces, self._python, self._whole, n_jobs=self.n_jobs)
        return [result for piece in results for result in piece]
