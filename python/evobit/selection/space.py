"""The subsets that the user allows. A genome has one bit for each unit: a column, or a group."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.random import Generator

from evobit import _checks
from evobit._types import Array, Indices, Mask
from evobit.ga import operators


class Space:
    def __init__(
        self,
        constant: Mask,
        names: Array | None,
        *,
        min_features: int,
        max_features: int | None,
        keep: Any,
        feature_groups: Any,
    ) -> None:
        self._names, self._n_columns = names, len(constant)
        self.unit_of = self._units(feature_groups)
        self.n_units = int(self.unit_of.max()) + 1
        self.forced = self.genome("keep", [] if keep is None else keep)
        low = _checks.integer("min_features", min_features, 1)
        if low > self.n_units:
            raise ValueError(f"min_features is {low}, but X has {self.n_units} feature(s)")
        high = (
            self.n_units
            if max_features is None
            else _checks.integer("max_features", max_features, low)
        )
        if self.forced.sum() > high:
            raise ValueError(f"keep names {self.forced.sum()} features, but max_features is {high}")
        # A constant column can only tie, so it is barred unless it must make up the numbers.
        self.barred = ~(self.genome("X", ~constant) | self.forced)
        self.barred[np.flatnonzero(self.barred)[: max(0, low - int((~self.barred).sum()))]] = False
        self.low, self.high = max(low, int(self.forced.sum())), min(high, int((~self.barred).sum()))
        self._handicap = np.where(self.forced, -np.inf, np.where(self.barred, np.inf, 0))
        self._has_fixed_units = self._handicap.any()

    def _units(self, groups: Any) -> Indices:
        unit_of = np.arange(self._n_columns)
        taken = np.zeros(self._n_columns, bool)
        for group in (
            () if groups is None else groups.values() if isinstance(groups, dict) else groups
        ):
            if isinstance(group, str) or not isinstance(group, Iterable):
                raise TypeError(f"feature_groups must be lists of columns, but one is {group!r}")
            members = self._columns("feature_groups", group)
            if (twice := taken & members).any():
                raise ValueError(f"feature_groups has column {twice.argmax()} in two groups")
            unit_of[members], taken = members.argmax(), taken | members
        return np.unique(unit_of, return_inverse=True)[1]

    def _columns(self, argument: str, columns: Any) -> Mask:
        """From a mask, or from names and positions."""
        single = isinstance(columns, str) or not isinstance(columns, Iterable)
        listed = (
            [columns] if single else columns if isinstance(columns, np.ndarray) else list(columns)
        )
        array = np.asarray(listed)
        is_full = len(array) == self._n_columns > 2 and array.dtype.kind in "iuf"
        if array.dtype == bool or (is_full and np.isin(array, (0, 1)).all()):
            if np.shape(listed) != (self._n_columns,):
                raise ValueError(
                    f"a mask in {argument} must have {self._n_columns} entries, not {len(listed)}"
                )
            return np.array(listed, bool)
        mask = np.zeros(self._n_columns, bool)
        positions = {} if self._names is None else {name: i for i, name in enumerate(self._names)}
        for column in listed:
            if isinstance(column, str) and column not in positions:
                raise ValueError(f"{argument} names {column!r}, and X has no column of that name")
            position = positions[column] if isinstance(column, str) else column
            mask[_checks.integer(f"a column in {argument}", position, 0, self._n_columns - 1)] = (
                True
            )
        return mask

    def genome(self, argument: str, columns: Any) -> Mask:
        genome = np.zeros(self.n_units, bool)
        genome[self.unit_of[self._columns(argument, columns)]] = True
        return genome

    def masks(self, genomes: Mask) -> Mask:
        return genomes if self.n_units == self._n_columns else genomes[..., self.unit_of]

    def top(self, merit: Array, sizes: Indices) -> Mask:
        """For each size, the allowed subset of greatest `merit`: one ranking, or a random one
        for each size.
        """
        sizes = sizes.clip(self.low, self.high)
        if merit.ndim == 1:
            places = np.empty(self.n_units, np.intp)
            places[(self._handicap - merit).argsort(kind="stable")] = np.arange(self.n_units)
            return np.less(places, sizes[:, None])
        subsets = np.zeros(merit.shape, bool)
        for subset, own, size in zip(subsets, merit, sizes.tolist(), strict=True):
            subset[(self._handicap - own).argpartition(size - 1)[:size]] = True
        return subsets

    def repair(self, genomes: Mask, rng: Generator) -> Mask:
        """Drop or add at random until each genome is allowed."""
        genomes = np.asarray(genomes, bool)
        if self._has_fixed_units:
            genomes = (genomes | self.forced) & ~self.barred
        sizes = operators.sizes(genomes)
        [wrong] = ((sizes < self.low) | (sizes > self.high)).nonzero()
        if len(wrong):
            merit, genomes = genomes[wrong] + rng.random((len(wrong), self.n_units)), genomes.copy()
            genomes[wrong] = self.top(merit, sizes[wrong])
        return genomes

    def spread_sizes(self, count: int, rng: Generator) -> Indices:
        """Evenly spread on a logarithmic scale."""
        return np.exp(rng.uniform(np.log(self.low), np.log(self.high + 1), count)).astype(np.intp)
