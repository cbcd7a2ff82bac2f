"""A pipeline's imputers and scalers, fitted once for all columns and applied to any subset."""

from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from evobit._types import Estimator, Floats, Indices


def keeps_columns(step: Estimator) -> bool:
    """Whether each column that `step` puts out depends on the same column that went in, alone."""
    if type(step) is SimpleImputer:
        return not step.add_indicator
    return type(step) in (StandardScaler, MinMaxScaler)


class Recipe(NamedTuple):
    imputer: Estimator | None
    scalers: list[Estimator]

    @classmethod
    def of(cls, steps: list[Estimator]) -> "Recipe | None":
        """None unless `steps` are at most a plain imputer, and then plain scalers."""
        imputer = steps[0] if steps and type(steps[0]) is SimpleImputer else None
        scalers = steps[bool(imputer) :]
        gap = imputer.missing_values if imputer else np.nan  # once pickled, it is another NaN
        unusual = not (isinstance(gap, float) and np.isnan(gap)) or any(
            type(step) is SimpleImputer or getattr(step, "clip", False) for step in scalers
        )
        return cls(imputer, scalers) if all(map(keeps_columns, steps)) and not unusual else None


class Preprocessing:
    """What a recipe learns from `rows`, which it overwrites. It repeats scikit-learn to the bit."""

    def __init__(self, recipe: Recipe, rows: Floats, gappy: Indices) -> None:
        imputer, scalers = recipe
        self._fill, self._dropped = np.zeros(rows.shape[1]), np.zeros(rows.shape[1], bool)
        self._imputes = bool(imputer and len(gappy))
        if imputer and self._imputes:
            self._fill[gappy] = clone(imputer).fit(rows[:, gappy]).statistics_
            self._dropped = np.isnan(self._fill) & (not imputer.keep_empty_features)
            self._fill = np.nan_to_num(self._fill)
            np.copyto(rows, self._fill, where=np.isnan(rows))
        # Each is (x - centre) / width * factor + offset, in scikit-learn's own order.
        self._stages: list[Floats] = []
        for step in scalers:
            if self._stages:
                _rescale(rows, self._stages[-1])
            scaler, stage = (
                clone(step).fit(rows),
                np.repeat([[0.0], [1.0], [1.0], [0.0]], len(self._fill), axis=1),
            )
            if type(scaler) is MinMaxScaler:
                stage[2:] = scaler.scale_, scaler.min_
            else:
                stage[0] = scaler.mean_ if scaler.with_mean else 0
                stage[1] = scaler.scale_ if scaler.with_std else 1
            self._stages.append(stage)

    def apply(self, rows: Floats, columns: Indices) -> Floats:
        """Transform in place `rows`, which hold `columns`."""
        if self._imputes:
            np.copyto(rows, self._fill[columns], where=np.isnan(rows))
        for stage in self._stages:
            _rescale(rows, stage[:, columns])
        return rows[:, ~self._dropped[columns]] if self._dropped[columns].any() else rows


def _rescale(rows: Floats, stage: Floats) -> None:
    rows -= stage[0]
    rows /= stage[1]
    if stage[3].any() or (stage[2] != 1).any():
        rows *= stage[2]
        rows += stage[3]
