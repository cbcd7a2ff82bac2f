"""Cross-validated scores for batches of feature subsets."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from evobit import _checks
from evobit._random import derive, seed_from
from evobit._types import Estimator, Floats, Mask, Seed, Table
from evobit.selection.columns import Columns
from evobit.selection.dataset import Dataset
from evobit.selection.estimators import seeded
from evobit.selection.panel import Panel, Scoring
from evobit.selection.splits import CV, make_splits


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
    first_error : Exception or None
        The first that the estimator or the scorer raised.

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
        self.data, self.scoring = Dataset.of(X, y, groups, sample_weight, score_weight), scoring
        self.splits = make_splits(cv, self.data, classify=is_classifier(estimator), seed=self.seed)
        self._columns = Columns(self.data.X.shape[1], getattr(self.data.X, "columns", None))
        how = Scoring(self.estimator, self.data, scoring, n_jobs, self.seed)
        self.backend, self.panel = how.backend, Panel(how, [self.splits])

    @property
    def n_scored(self) -> int:
        return self.panel.scoring.n_scored

    @property
    def n_failed(self) -> int:
        return self.panel.scoring.n_failed

    @property
    def n_deferred(self) -> int:
        return self.panel.scoring.n_deferred

    @property
    def first_error(self) -> Exception | None:
        return self.panel.scoring.first_error

    def score(self, masks: ArrayLike) -> Floats:
        """The mean over folds for each row of `masks`; NaN for a subset that cannot be fitted.

        If `X` is a DataFrame, pandas masks go by their labels.
        """
        means: Floats = self.fold_scores(masks).mean(axis=1)
        return means

    def fold_scores(self, masks: ArrayLike) -> Floats:
        """As `score`, but `(n_masks, n_folds)`."""
        checked = self._check(masks)
        return self.panel.fold_scores(checked, np.zeros(len(checked), np.intp))

    def _check(self, masks: ArrayLike) -> Mask:
        in_order = partial(self._columns.in_order, "masks")
        masks = list(map(in_order, masks)) if isinstance(masks, list | tuple) else in_order(masks)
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
