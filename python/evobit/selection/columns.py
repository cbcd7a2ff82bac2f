"""The ways in which users point at columns: names, positions and masks."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evobit import _checks
from evobit._types import Mask


def is_one_column(given: Any) -> bool:
    return isinstance(given, str) or not isinstance(given, Iterable)


def each_subset(given: Any) -> list[Any]:
    """A table has a subset in each row, and a flat list is one subset."""
    if hasattr(given, "iterrows"):
        return [row for _, row in given.iterrows()]
    return [given] if all(map(is_one_column, given)) else list(given)


class Columns:
    def __init__(self, count: int, names: Iterable[Any] | None) -> None:
        self._count, self._names = count, [] if names is None else list(names)
        self._positions = {name: position for position, name in enumerate(self._names)}

    def mask(self, argument: str, given: Any) -> Mask:
        listed = [given] if is_one_column(given) else given
        listed = listed if isinstance(listed, np.ndarray) else list(listed)
        array = np.asarray(listed)
        is_full = len(array) == self._count > 2 and array.dtype.kind in "iuf"
        if array.dtype == bool or (is_full and np.isin(array, (0, 1)).all()):
            if array.shape != (self._count,):
                raise ValueError(
                    f"a mask in {argument} must have {self._count} entries, not {len(array)}"
                )
            return np.array(
                self.in_order(argument, given) if hasattr(given, "iloc") else array, bool
            )
        mask = np.zeros(self._count, bool)
        mask[[self._position(argument, column) for column in listed]] = True
        return mask

    def in_order(self, argument: str, masks: Any) -> Any:
        """A Series or a DataFrame goes by its labels, unless they only count."""
        if not (self._names and hasattr(masks, "iloc")):
            return masks
        if (labels := list(masks.keys())) in (self._names, list(range(self._count))):
            return masks
        if set(labels) != set(self._names):
            raise ValueError(f"a mask in {argument} has labels that are not the columns of X")
        return masks.loc(axis=masks.ndim - 1)[self._names]

    def _position(self, argument: str, column: Any) -> int:
        if isinstance(column, str):
            if column not in self._positions:
                raise ValueError(f"{argument} names {column!r}, and X has no column of that name")
            return self._positions[column]
        position = _checks.integer(f"a column in {argument}", column, 0, self._count - 1)
        if self._positions.get(position, position) != position:
            raise ValueError(
                f"{position} in {argument} is one column's position and another's name; "
                "give a mask, such as X.columns.isin([...])"
            )
        return position
