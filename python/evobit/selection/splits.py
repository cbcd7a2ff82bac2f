"""Every form of `cv`, as a list of index pairs."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold
from sklearn.utils.multiclass import type_of_target

from evobit import _checks
from evobit._random import derive
from evobit._types import Indices
from evobit.selection.dataset import Dataset

Split: TypeAlias = tuple[Indices, Indices]
Draw: TypeAlias = list[Split]
"""The splits of one cross-validation."""
CV: TypeAlias = int | Iterable[Split] | Any


def is_drawn(cv: CV) -> bool:
    """Whether the folds are ours to draw, rather than the user's."""
    return cv is None or isinstance(cv, Integral)


def make_splits(cv: CV, data: Dataset, *, classify: bool, seed: int) -> Draw:
    """An integer gives shuffled folds, stratified and grouped where that applies."""
    y, groups = data.y, data.groups
    if is_drawn(cv):
        count = _checks.integer("cv", 5 if cv is None else cv, 2)
        stratify = classify and type_of_target(y) in ("binary", "multiclass")
        state = np.random.RandomState(derive(seed, "folds", 0))
        if stratify and groups is not None:
            # In scikit-learn 1.6 this splitter's own shuffle undoes its stratifying.
            labels, codes = np.unique(groups, return_inverse=True)
            groups = state.permutation(len(labels)).argsort()[codes]
            splitter = StratifiedGroupKFold(count)
        else:
            kind = StratifiedKFold if stratify else KFold if groups is None else GroupKFold
            splitter = kind(count, shuffle=True, random_state=state)
        return [split for split in splitter.split(y, y, groups) if len(split[1])]
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise TypeError(f"cv must be an integer, a splitter or (train, test) pairs, not {cv!r}")
    rows = np.arange(len(y))
    try:
        splits = [
            (rows[np.asarray(train)], rows[np.asarray(test)])
            for train, test in (cv.split(data.X, y, groups) if hasattr(cv, "split") else cv)
        ]
    except IndexError as error:
        raise ValueError(f"cv must give rows from 0 to {len(y) - 1}: {error}") from None
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise ValueError(
            "cv must give at least one split, each with training and test rows. "
            "A generator gives its splits only once: make it a list"
        )
    return splits
