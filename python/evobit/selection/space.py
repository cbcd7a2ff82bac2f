"""The subsets that the user allows. A genome has one bit for each unit: a column, or a group."""

from typing import Any

import numpy as np
from numpy.random import Generator

from evobit import _checks
from evobit._types import Array, Indices, Mask
from evobit.ga import operators
from evobit.selection.columns import Columns, each_subset, is_one_column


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
        self._n_columns, self._columns = len(constant), Columns(len(constant), names)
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
            if is_one_column(group):
                raise TypeError(f"feature_groups must be lists of columns, but one is {group!r}")
            members = self._columns.mask("feature_groups", group)
            if (twice := taken & members).any():
                raise ValueError(f"feature_groups has column {twice.argmax()} in two groups")
            unit_of[members], taken = members.argmax(), taken | members
        return np.unique(unit_of, return_inverse=True)[1]

    def genome(self, argument: str, columns: Any) -> Mask:
        genome = np.zeros(self.n_units, bool)
        genome[self.unit_of[self._columns.mask(argument, columns)]] = True
        return genome

    def genomes(self, argument: str, subsets: Any) -> Mask:
        return np.array([self.genome(argument, subset) for subset in each_subset(subsets)])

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
