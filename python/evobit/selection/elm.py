"""The Extreme Learning Machine: a fixed random hidden layer under a ridge regression."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evobit import _checks
from evobit._random import seed_from, stream
from evobit._types import Array, Floats, Seed


class ELM(BaseEstimator):
    """What the classifier and the regressor share."""

    def __init__(
        self,
        n_hidden: int = 50,
        *,
        alpha: float = 1.0,
        feature_ids: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.alpha = alpha
        self.feature_ids = feature_ids
        self.random_state = random_state

    def draw_layer(self, n_features: int) -> tuple[Floats, Floats]:
        """The weights, one row a feature id, and the biases. An id always gets the same row."""
        n_hidden = _checks.integer("n_hidden", self.n_hidden, 1)
        _checks.number("alpha", self.alpha, 1e-12, math.inf)
        ids = np.arange(n_features) if self.feature_ids is None else np.asarray(self.feature_ids)
        if ids.shape != (n_features,) or ids.dtype.kind not in "iu" or ids.min() < 0:
            raise ValueError(f"feature_ids must be {n_features} integers from 0 up, not {ids!r}")
        _checks.require_memory("n_hidden", n_hidden, 3 * n_hidden + int(ids.max()), 8)
        rng = stream(seed_from(self.random_state), "hidden layer")
        rows = rng.standard_normal((ids.max() + 2, n_hidden))
        return rows[ids + 1], rows[0]

    def _fit(self, X: Floats, targets: Floats, sample_weight: ArrayLike | None) -> Self:
        weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != (len(X),) or not (weights.min() >= 0 and 0 < weights.sum() < math.inf):
            raise ValueError(
                f"sample_weight must be {len(X)} finite weights: none negative, not all zero"
            )
        self.weights_, self.biases_ = self.draw_layer(X.shape[1])
        hidden = hidden_layer(X, self.weights_, self.biases_)
        weighted = hidden.T * weights
        self.output_weights_ = solve_output(weighted @ hidden, weighted @ targets, self.alpha)
        return self

    def _outputs(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return output_layer(hidden_layer(X, self.weights_, self.biases_), self.output_weights_)


def hidden_layer(X: Any, weights: Floats, biases: Floats) -> Floats:
    """The units' outputs, and a last column of 1s for the intercept."""
    # Scaled so that a unit's input varies alike for any number of standardised features.
    sums = X @ np.column_stack([weights / math.sqrt(len(weights)), np.zeros(len(weights))])
    sums += np.append(biases, 0)
    # Softsign: the shape of tanh at a fraction of its cost.
    sizes = np.abs(sums)
    sizes += 1
    sums /= sizes
    sums[:, -1] = 1
    hidden: Floats = sums
    return hidden


def output_layer(hidden: Floats, weights: Floats) -> Floats:
    """For one network or a stack."""
    if weights.shape[-1] > 1:
        return hidden @ weights
    # ROC AUC needs equal rows to tie, and a matrix-vector product rounds a row by its place.
    return np.asarray(np.vecdot(hidden, weights.mT)[..., None])


def solve_output(gram: Floats, moments: Floats, alpha: float) -> Floats:
    """Regularised least squares, for one system or a stack. The intercept goes free."""
    penalty = np.diag(np.append(np.full(gram.shape[-1] - 1, alpha), 0))
    return np.asarray(np.linalg.solve(gram + penalty, moments), float)


def class_targets(codes: Array, n_classes: int) -> Floats:
    """+1 for a row's class and -1 for the others; two classes need only the second's column."""
    return np.where(codes[:, None] == np.arange(n_classes == 2, n_classes), 1.0, -1.0)


def value_targets(values: Array) -> tuple[Floats, float]:
    """The values less their mean, which would cost digits; and that mean."""
    offset = values.mean(dtype=float)
    return values[:, None] - offset, offset


class ELMClassifier(ClassifierMixin, ELM):
    """An Extreme Learning Machine for classes. Like any neural network it wants scaled inputs.

    Parameters
    ----------
    n_hidden : int
        The number of hidden units.
    alpha : float
        The ridge penalty on the output layer.
    feature_ids : array of int, optional
        For each column, which row of random weights it uses. `SubsetEvaluator` sets this, so that
        a feature keeps its weights in every subset.

    Examples
    --------
    >>> model = ELMClassifier(random_state=0).fit([[-1], [-2], [1], [2]], list("aabb"))
    >>> model.predict([[3]])
    array(['b'], dtype='<U1')
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        return self._fit(rows, class_targets(codes, len(self.classes_)), sample_weight)

    def decision_function(self, X: ArrayLike) -> Floats:
        outputs = self._outputs(X)
        return outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict(self, X: ArrayLike) -> Array:
        scores = self.decision_function(X)
        labels: Array = self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)
        ]
        return labels


class ELMRegressor(RegressorMixin, ELM):
    """An Extreme Learning Machine for one numeric target. See `ELMClassifier` for its options."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows, values = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        targets, offset = value_targets(values)
        self._fit(rows, targets, sample_weight)
        self.output_weights_[-1] += offset
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._outputs(X)[:, 0]
