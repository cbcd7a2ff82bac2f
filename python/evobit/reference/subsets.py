"""Cross-validation in 60-digit decimals, so that rounding plays no part."""

from decimal import Decimal, localcontext
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evobit._random import derive, stream
from evobit._types import Estimator, Floats
from evobit.reference.models import MODELS, Row, mean


def subset_score(
    estimator: Estimator,
    X: ArrayLike,
    y: ArrayLike,
    masks: ArrayLike,
    *,
    cv: Any = 5,
    scoring: Any = None,
    groups: ArrayLike | None = None,
    random_state: int = 0,
) -> Floats:
    """As `SubsetEvaluator(estimator, X, y, ...).score(masks)`, for the models with a native loop.

    Only the splitting and the final metric are left to scikit-learn.
    """
    from sklearn import base, metrics, model_selection

    *steps, model = [step for _, step in getattr(estimator, "steps", [("", estimator)])]
    if type(model).__name__ not in MODELS:
        raise TypeError(f"the reference knows {', '.join(MODELS)}; not {type(model).__name__}")
    table, target, classify = np.asarray(X, float), np.asarray(y), base.is_classifier(model)
    if isinstance(cv, int):
        kind = ("Stratified" if classify else "") + ("KFold" if groups is None else "GroupKFold")
        seed = derive(random_state, "folds", 0)
        cv = getattr(model_selection, kind)(cv, shuffle=True, random_state=seed)
    splits = list(cv.split(table, target, groups) if hasattr(cv, "split") else cv)
    # Of equally near neighbours, the one that comes first in this order wins.
    order = stream(random_state, "ties").permutation(len(target)).tolist()
    scorer = metrics.get_scorer(scoring or ("accuracy" if classify else "r2"))

    class Answers(base.ClassifierMixin if classify else base.RegressorMixin, base.BaseEstimator):  # type: ignore[misc]
        """Shows the reference's outputs to the scorer."""

        def __init__(self, outputs: list[Row], labels: list[Any]) -> None:
            self.outputs, self.classes_ = outputs, np.unique(labels)

        def predict(self, _: object) -> Any:
            if not classify:
                return np.array([float(output[0]) for output in self.outputs])
            # The first class, among those that differ only by the rounding of the input.
            near = [[s >= max(row) - Decimal("1e-12") for s in row] for row in self.outputs]
            return self.classes_[[row.index(True) for row in near]]

        def decision_function(self, _: object) -> Any:
            return np.array([float(round(row[1] - row[0], 12)) for row in self.outputs])

    def fold_score(columns: Floats, train: list[int], test: list[int]) -> float:
        rows = _prepare(steps, columns.T.tolist(), train)
        labels = target[train].tolist()
        predict = MODELS[type(model).__name__](model, [rows[i] for i in train], labels)
        return float(scorer(Answers([predict(rows[i]) for i in test], labels), None, target[test]))

    with localcontext(prec=60):
        scores = [
            [
                fold_score(table[:, mask], sorted(train, key=order.index), list(test))
                for train, test in splits
            ]
            for mask in np.atleast_2d(np.asarray(masks, bool))
        ]
    means: Floats = np.array(scores).reshape(-1, len(splits)).mean(axis=1)
    return means


def _prepare(steps: list[Estimator], columns: list[list[float]], train: list[int]) -> list[Row]:
    exact = [[Decimal(cell) for cell in column] for column in columns]
    for step in steps:
        exact = [_transform(step, column, train) for column in exact]
    return [list(row) for row in zip(*exact, strict=True)]


def _transform(step: Estimator, column: Row, train: list[int]) -> Row:
    seen = sorted(column[i] for i in train if not column[i].is_nan()) or [Decimal(0)]
    match type(step).__name__:
        case "SimpleImputer":
            fill = {
                "mean": mean(seen),
                "median": (seen[len(seen) // 2] + seen[(len(seen) - 1) // 2]) / 2,
                "most_frequent": max(seen, key=seen.count),
                "constant": Decimal(step.fill_value or 0),
            }[step.strategy]
            # The imputer stores a float.
            return [Decimal(float(fill)) if cell.is_nan() else cell for cell in column]
        case "StandardScaler":
            centre = mean(seen)
            width = mean([(cell - centre) ** 2 for cell in seen]).sqrt() if step.with_std else 1
            return [(cell - centre) / (width if seen[0] != seen[-1] else 1) for cell in column]
        case "MinMaxScaler":
            low, high = map(Decimal, step.feature_range)
            return [
                low + (high - low) * (cell - seen[0]) / (seen[-1] - seen[0] or 1) for cell in column
            ]
    raise TypeError(f"the reference knows imputers and scalers, not {type(step).__name__}")
