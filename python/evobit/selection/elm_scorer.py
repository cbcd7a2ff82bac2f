"""Cross-validating ELMs in NumPy, with a stack of linear systems for a batch of subsets."""

import numpy as np

from evobit._parallel import one_library_thread
from evobit._types import Floats, Indices, Mask
from evobit.selection.elm import (
    ELM,
    class_targets,
    hidden_layer,
    output_layer,
    solve_output,
    value_targets,
)
from evobit.selection.native import Numeric
from evobit.selection.preprocessing import Preprocessing
from evobit.selection.splits import Draw

_BATCH_CELLS = 2**19
# This bounds a system's condition. Past it, the order of the sums could show in a score.
_MOST_ROWS_PER_ALPHA = 1e8


class ELMScorer:
    """The counterpart of the core's scorer, and it uses the core's metrics."""

    def __init__(self, model: ELM, data: Numeric, draws: list[Draw]) -> None:
        layer = model.draw_layer(data.cells.shape[1])
        self._draws = [_OnDraw(layer, model.alpha, data, draw) for draw in draws]

    def score(self, masks: Mask, draw_of: Indices, out: Floats) -> None:
        with one_library_thread():
            for index, draw in enumerate(self._draws):
                rows = np.flatnonzero(draw_of == index)
                for first in range(0, len(rows), draw.batch_size):
                    batch = rows[first : first + draw.batch_size]
                    out[batch, : len(draw.splits)] = draw.score(masks[batch])


class _OnDraw:
    def __init__(
        self, layer: tuple[Floats, Floats], alpha: float, data: Numeric, draw: Draw
    ) -> None:
        (self._weights, self._biases), self._alpha, self._data = layer, alpha, data
        used = np.unique(np.concatenate([rows for split in draw for rows in split]))
        self.splits = [(used.searchsorted(train), used.searchsorted(test)) for train, test in draw]
        cells, self._y = data.cells.take(used, axis=0), data.y[used]
        self._columns = np.ascontiguousarray(cells.T)
        if data.n_classes:
            self._targets, self._offset = class_targets(self._y, data.n_classes), 0.0
        else:
            self._targets, self._offset = value_targets(self._y)
        gappy = np.flatnonzero(np.isnan(cells).any(axis=0))
        # Then all folds share a hidden layer, and a fold's sums are the whole less its test rows'.
        complementary = not (data.recipe.scalers or len(gappy)) and all(
            np.array_equal(np.sort(np.concatenate(split)), used) for split in draw
        )
        self._steps = [
            Preprocessing(data.recipe, cells.take(train, axis=0), gappy)
            for train, _ in ([] if complementary else self.splits)
        ]
        width = len(self._biases) + 1
        per_mask = sum(len(test) + width for _, test in draw) * width
        self.batch_size = max(1, _BATCH_CELLS // per_mask)

    def score(self, masks: Mask) -> Floats:
        if len(self._y) > _MOST_ROWS_PER_ALPHA * self._alpha:
            return np.full((len(masks), len(self.splits)), np.nan)
        systems, n_classes = [self._systems(mask) for mask in masks], self._data.n_classes
        scores = np.empty((len(masks), len(self.splits)))
        for index, (train, test) in enumerate(self.splits):
            grams, moments, tests = map(np.array, zip(*(s[index] for s in systems), strict=True))
            weights = solve_output(grams, moments, self._alpha)
            outputs = output_layer(tests, weights).mT + self._offset
            if n_classes == 2:
                outputs = np.concatenate([np.zeros_like(outputs), outputs], axis=1)
            classes = np.unique(self._y[train]).astype(int).tolist() if n_classes else []
            outputs = np.ascontiguousarray(outputs[:, classes] if classes else outputs)
            scores[:, index] = self._data.measure.of(self._y[test], classes, outputs)
        return scores

    def _systems(self, mask: Mask) -> list[tuple[Floats, Floats, Floats]]:
        """For each fold: the training rows' Gram matrix and moments, and the test rows."""
        rows, weights = self._columns[mask].T, self._weights[mask]
        systems = []
        if not self._steps:
            hidden = hidden_layer(rows, weights, self._biases)
            gram, moments = hidden.T @ hidden, hidden.T @ self._targets
            for _, test in self.splits:
                held = hidden.take(test, axis=0)
                systems.append((gram - held.T @ held, moments - held.T @ self._targets[test], held))
            return systems
        for (train, test), steps in zip(self.splits, self._steps, strict=True):
            ordered = rows.take(np.concatenate([train, test]), axis=0)
            hidden = hidden_layer(steps.apply(ordered, np.flatnonzero(mask)), weights, self._biases)
            seen, held = hidden[: len(train)], hidden[len(train) :].copy()
            systems.append((seen.T @ seen, seen.T @ self._targets[train], held))
        return systems
