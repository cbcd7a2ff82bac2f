"""A table, with everything else that goes by the row."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import check_consistent_length

from evobit._types import Array, Floats, Indices, Mask, Table
from evobit.selection.estimators import take


@dataclass(frozen=True, eq=False)
class Dataset:
    X: Table
    y: Array
    groups: Array | None = None
    sample_weight: Floats | None = None
    score_weight: Floats | None = None
    given_y: Table = field(kw_only=True, default=None)
    """`y` with its index, if it came with one: a user's scorer may go by that."""

    @classmethod
    def of(
        cls, X: Table, y: ArrayLike, groups: ArrayLike | None, *weights: ArrayLike | None
    ) -> "Dataset":
        X = X.tocsr() if issparse(X) else X if hasattr(X, "iloc") else np.asarray(X)
        if X.ndim != 2 or 0 in X.shape:
            raise ValueError(f"X must have shape (n_rows, n_features), neither 0; not {X.shape}")
        if y is None:
            raise ValueError("Feature selection requires y to be passed, but the target y is None")
        if (target := np.asarray(y)).shape[1:] in ((), (1,)):
            target = by_row("y", y)
        labels = None if groups is None else _group_labels(groups)
        shares = [w if w is None else by_row("sample_weight", w).astype(float) for w in weights]
        check_consistent_length(X, target, labels, *shares)
        given_y = y if hasattr(y, "iloc") and np.ndim(y) == target.ndim else target
        return cls(X, target, labels, *shares, given_y=given_y)

    @property
    def contents(self) -> dict[str, Table]:
        """By the names that `SubsetEvaluator` has for them."""
        return {name: part for name, part in vars(self).items() if name != "given_y"}

    @property
    def is_weighted(self) -> bool:
        return self.sample_weight is not None or self.score_weight is not None

    def __getitem__(self, rows: Indices) -> "Dataset":
        parts = {name: part for name, part in vars(self).items() if part is not None}
        return Dataset(**{name: take(part, rows) for name, part in parts.items()})

    def labels(self, rows: Indices) -> "Dataset":
        """The rows' targets and groups alone, which is all that drawing folds needs."""
        return Dataset(None, self.y[rows], None if self.groups is None else self.groups[rows])

    def numbers(self, rows: Indices) -> tuple[Table, Mask]:
        """Which columns are numeric, and before that those columns with their gaps filled."""
        table = take(self.X, rows)
        if hasattr(table, "iloc"):
            numeric = np.array([dtype.kind in "biuf" for dtype in table.dtypes])
            table = table.iloc[:, numeric].to_numpy(float, copy=True, na_value=np.nan)
        else:
            numeric = np.full(table.shape[1], table.dtype.kind in "biuf")
            table = (table if numeric[0] else table[:, :0]).astype(float, copy=False)
        if issparse(table):
            table.data = np.nan_to_num(table.data, posinf=0, neginf=0)
        elif not (known := np.isfinite(table)).all():
            table = np.where(
                known, table, np.sum(table, axis=0, where=known) / known.sum(axis=0).clip(1)
            )
        return table, numeric

    def constant_columns(self) -> Mask:
        """Columns with one value in every row, or with none in any."""
        X = self.X
        if hasattr(X, "iloc"):
            numeric = np.array([dtype.kind in "biuf" for dtype in X.dtypes])
            constant = np.empty(len(numeric), bool)
            constant[numeric] = _is_constant(X.iloc[:, numeric].to_numpy(float, na_value=np.nan))
            constant[~numeric] = X.iloc[:, ~numeric].astype(str).nunique(dropna=False) == 1
            return constant
        if issparse(X):
            return np.ravel(X.max(axis=0).toarray() == X.min(axis=0).toarray())
        return _is_constant(X.astype(str) if X.dtype == object else X)


def by_row(name: str, values: ArrayLike) -> Array:
    """One value for each row, from a vector or a single column."""
    cells = np.asarray(values)
    if not cells.ndim or cells.size != len(cells):
        raise ValueError(f"{name} must have one value for each row, not shape {cells.shape}")
    if cells.dtype.kind in "OU":
        import pandas as pd

        gaps = pd.isna(np.asarray(values, object))  # NumPy has spelt a list's NaN as "nan"
    else:
        gaps = cells != cells
    if gaps.any():
        raise ValueError(f"{name} contains NaN or another missing value, in row {gaps.argmax()}")
    return cells.ravel()


def _group_labels(groups: ArrayLike) -> Array:
    labels = by_row("groups", groups)
    if labels.dtype == object and len({isinstance(label, str) for label in labels}) > 1:
        raise ValueError("groups mixes text with other labels; make them all one or the other")
    return labels


def _is_constant(cells: Array) -> Mask:
    return np.asarray((cells == cells[0]).all(axis=0) | (cells != cells).all(axis=0), bool)
