"""A pipeline's imputers and scalers, fitted once for all columns and applied to any subset."""

import math
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from evobit._types import Estimator, Floats, Indices


class Recipe(NamedTuple):
    imputer: Estimator | None
    scalers: list[Estimator]

    @classmethod
    def of(cls, steps: list[Estimator]) -> "Recipe | None":
        """None unless `steps` are at most a plain imputer, and then plain scalers."""
        imputes = bool(steps) and type(steps[0]) is SimpleImputer
        if imputes and (steps[0].add_indicator or steps[0].missing_values is not np.nan):
            return None
        for step in steps[imputes:]:
            if type(step) not in (StandardScaler, MinMaxScaler) or getattr(step, "clip", False):
                return None
        return cls(steps[0] if imputes else None, steps[imputes:])


class Preprocessing:
    """What a recipe learns from `rows`, which it overwrites."""

    def __init__(self, recipe: Recipe, rows: Floats, gappy: Indices) -> None:
        imputer, scalers = recipe
        self.fill, self.dropped = np.zeros(rows.shape[1]), np.zeros(rows.shape[1], bool)
        self._imputes = bool(imputer and len(gappy))
        if imputer and len(gappy):
            self.fill[gappy] = clone(imputer).fit(rows[:, gappy]).statistics_
            self.dropped = np.isnan(self.fill) & (not imputer.keep_empty_features)
            self.fill = np.nan_to_num(self.fill)
            np.copyto(rows, self.fill, where=np.isnan(rows))
        # Each is (x - centre) / width * factor + offset, in scikit-learn's own order.
        self._stages: list[Floats] = []
        for step in scalers:
            if self._stages:
                _rescale(rows, self._stages[-1])
            scaler, stage = (
                clone(step).fit(rows),
                np.repeat([[0.0], [1.0], [1.0], [0.0]], len(self.fill), axis=1),
            )
            if type(scaler) is MinMaxScaler:
                stage[2:] = scaler.scale_, scaler.min_
            else:
                stage[0] = scaler.mean_ if scaler.with_mean else 0
                stage[1] = scaler.scale_ if scaler.with_std else 1
            self._stages.append(stage)

    @property
    def scale(self) -> Floats:
        """Each column's overall factor; 0 for one that the imputer drops."""
        return math.prod((s[2] / s[1] for s in self._stages), start=1.0 - self.dropped)

    def apply(self, rows: Floats, columns: Indices) -> Floats:
        """Transform in place `rows`, which hold `columns`."""
        if self._imputes:
            np.copyto(rows, self.fill[columns], where=np.isnan(rows))
        for stage in self._stages:
            _rescale(rows, stage[:, columns])
        return rows[:, ~self.dropped[columns]] if self.dropped[columns].any() else rows


def _rescale(rows: Floats, stage: Floats) -> None:
    rows -= stage[0]
    rows /= stage[1]
    if stage[3].any() or (stage[2] != 1).any():
        rows *= stage[2]
        rows += stage[3]
