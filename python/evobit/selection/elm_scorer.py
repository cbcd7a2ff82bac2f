"""Cross-validating ELMs in NumPy, with a stack of linear systems for a batch of subsets."""

import numpy as np

from evobit import _core
from evobit._parallel import one_library_thread
from evobit._types import Floats, Mask
from evobit.selection.elm import ELM, class_targets, hidden_layer, solve_output
from evobit.selection.native import Fold, Numeric

_BATCH_CELLS = 2**19


class ELMScorer:
    """The counterpart of the core's scorers, and it uses the core's metrics."""

    def __init__(self, model: ELM, data: Numeric, folds: list[Fold], measured: _core.Folds) -> None:
        self._data, self._folds, self._measured, self._alpha = data, folds, measured, model.alpha
        self._weights, self._biases = model.draw_layer(len(data.columns))
        self._targets = class_targets(data.y, data.n_classes) if data.n_classes else data.y[:, None]
        # Then all folds share a hidden layer, and a fold's sums are the whole less its test rows'.
        self._complementary = not (data.recipe.scalers or len(data.gappy)) and all(
            (np.bincount(np.concatenate([fold.train, fold.test]), minlength=len(data.y)) == 1).all()
            for fold in folds
        )

    def score(self, masks: Mask, out: Floats) -> None:
        width = len(self._biases) + 1
        per_mask = sum(len(fold.test) + width for fold in self._folds) * width
        size = max(1, _BATCH_CELLS // per_mask)
        with one_library_thread():
            for first in range(0, len(masks), size):
                out[first : first + size] = self._score_batch(masks[first : first + size])

    def _score_batch(self, masks: Mask) -> Floats:
        systems = [self._systems(mask) for mask in masks]
        scores = np.empty((len(masks), len(self._folds)))
        for index, fold in enumerate(self._folds):
            grams, moments, tests = map(np.array, zip(*(s[index] for s in systems), strict=True))
            outputs = (tests @ solve_output(grams, moments, self._alpha)).transpose(0, 2, 1)
            if self._data.n_classes == 2:
                outputs = np.concatenate([np.zeros_like(outputs), outputs], axis=1)
            if self._data.n_classes:
                outputs = outputs[:, np.unique(self._data.y[fold.train]).astype(int)]
            scores[:, index] = self._measured.measure(index, np.ascontiguousarray(outputs))
        return scores

    def _systems(self, mask: Mask) -> list[tuple[Floats, Floats, Floats]]:
        """For each fold: the training rows' Gram matrix and moments, and the test rows."""
        rows, weights = self._data.columns[mask].T, self._weights[mask]
        systems = []
        if self._complementary:
            hidden = hidden_layer(rows, weights, self._biases)
            gram, moments = hidden.T @ hidden, hidden.T @ self._targets
            for fold in self._folds:
                test = hidden.take(fold.test, axis=0)
                systems.append(
                    (gram - test.T @ test, moments - test.T @ self._targets[fold.test], test)
                )
            return systems
        for fold in self._folds:
            ordered = rows.take(np.concatenate([fold.train, fold.test]), axis=0)
            hidden = hidden_layer(
                fold.steps.apply(ordered, np.flatnonzero(mask)), weights, self._biases
            )
            train, test = hidden[: len(fold.train)], hidden[len(fold.train) :].copy()
            systems.append((train.T @ train, train.T @ self._targets[fold.train], test))
        return systems
