"""What evobit needs to know of a user's estimator."""

from copy import deepcopy
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import get_tags

from evobit._random import seed_from
from evobit._types import Estimator, Indices, Mask, Table
from evobit.selection.elm import ELM
from evobit.selection.preprocessing import keeps_columns


def steps_of(estimator: Estimator) -> list[Estimator]:
    """A plain pipeline's steps, flattened; or the estimator alone."""
    if type(estimator) is not Pipeline:
        return [estimator]
    busy = [step for _, step in estimator.steps if step not in (None, "passthrough")]
    return [inner for step in busy for inner in steps_of(step)]


def check_estimator(estimator: Estimator) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise TypeError(f"estimator must be a scikit-learn estimator instance, not {estimator!r}")


def inherit_tags(tags: Any, estimator: Estimator) -> Any:
    """A selector is a classifier or a regressor as its estimator is, and takes what that takes."""
    inner = get_tags(estimator)
    tags.estimator_type = inner.estimator_type
    tags.classifier_tags, tags.regressor_tags = deepcopy(
        (inner.classifier_tags, inner.regressor_tags)
    )
    for kind in filter(None, (tags.classifier_tags, tags.regressor_tags)):
        kind.poor_score = True  # a cap on the features can cost any amount
    tags.target_tags.required = True
    tags.target_tags.multi_output = inner.target_tags.multi_output
    tags.input_tags.sparse = inner.input_tags.sparse
    tags.input_tags.positive_only = inner.input_tags.positive_only
    model = get_tags(steps_of(estimator)[-1])
    tags.input_tags.allow_nan = model.input_tags.allow_nan or _might_impute(estimator)
    tags.transformer_tags.preserves_dtype = ["float64", "float32"]
    return tags


def _might_impute(estimator: Estimator) -> bool:
    """Whether a pipeline at any depth does more than scale. Its tags would not tell."""
    parts = estimator, *estimator.get_params().values()
    before = (step for part in parts if isinstance(part, Pipeline) for _, step in part.steps[:-1])
    return any(type(step) not in (StandardScaler, MinMaxScaler) for step in before)


def seeded(estimator: Estimator, seed: int) -> Estimator:
    """A clone with no `random_state` left at None, so that a subset always gets the same score."""
    check_estimator(estimator)
    copy = clone(estimator)
    loose = [k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None]
    copy.set_params(**dict.fromkeys(loose, seed))
    if isinstance(model := steps_of(copy)[-1], ELM):  # a generator would move on with each fit
        model.random_state = seed_from(model.random_state)
    if tied_to_features(copy):
        for step in steps_of(copy):
            if type(step) is SimpleImputer:  # a dropped column would shift the feature ids
                step.keep_empty_features = True
    return copy


def tied_to_features(estimator: Estimator) -> bool:
    """Whether this is an ELM whose inputs are the table's own columns."""
    *before, model = steps_of(estimator)
    return isinstance(model, ELM) and all(map(keeps_columns, before))


def for_subset(estimator: Estimator, mask: Mask) -> Estimator:
    """An unfitted copy that is ready for the columns `mask`."""
    copy = clone(estimator)
    if tied_to_features(copy):
        model = steps_of(copy)[-1]
        ids = np.arange(len(mask)) if model.feature_ids is None else np.asarray(model.feature_ids)
        model.feature_ids = ids[mask]
    return copy


def take(X: Table, rows: Indices | None = None, columns: Indices | None = None) -> Table:
    """Rows and columns by position, from an array, a sparse matrix or a DataFrame."""
    if rows is not None and columns is not None:
        by_rows = len(rows) / X.shape[0] < len(columns) / X.shape[1]  # the smaller copy first
        return take(take(X, rows), None, columns) if by_rows else take(take(X, None, columns), rows)
    index, axis = (rows, 0) if columns is None else (columns, 1)
    if issparse(X):
        return X[:, index] if axis else X[index]
    if isinstance(X, np.ndarray) and not X.flags.c_contiguous:  # `take` would first copy it all
        return np.ascontiguousarray(X[:, index] if axis else X[index])
    return X.take(index, axis=axis)
