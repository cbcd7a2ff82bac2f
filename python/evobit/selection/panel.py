"""Which backend scores subsets, and the scores known so far."""

from functools import cached_property
from typing import Any

import numpy as np

from evobit import _core
from evobit._parallel import Shared, fan_out, processes, threads
from evobit._types import Errand, Estimator, Floats, Indices, Mask
from evobit.selection import native
from evobit.selection.dataset import Dataset
from evobit.selection.elm import ELMClassifier, ELMRegressor
from evobit.selection.elm_scorer import ELMScorer
from evobit.selection.estimators import steps_of
from evobit.selection.python_scorer import PythonScorer, attempt
from evobit.selection.splits import Draw


class Scoring:
    """An estimator, its data and its scorer: all that does not depend on the folds."""

    def __init__(
        self, estimator: Estimator, data: Dataset, scorer: Any, n_jobs: int | None, seed: int
    ) -> None:
        self.estimator, self.data, self.scorer, self.n_jobs = estimator, data, scorer, n_jobs
        self.shared, self._threads = Shared(data), threads(n_jobs)
        self.n_scored = self.n_failed = self.n_deferred = 0
        self.first_error: Exception | None = None
        self.errand: Errand = None
        """For the next call to the core."""
        steps = steps_of(estimator)
        self._model, self._twin = steps[-1], native.twin(steps[-1], data.X.shape)
        self._numeric = None
        if self._twin or type(self._model) in (ELMClassifier, ELMRegressor):
            self._numeric = native.Numeric.of(steps, data, scorer, seed)
        self.backend = "sklearn" if not self._numeric else "native" if self._twin else "numpy"
        if self.backend == "native":
            native.check_parameters(steps)

    def take_errand(self) -> Errand:
        errand, self.errand = self.errand, None
        return errand if self._threads > 1 else None

    def fast_scorer(self, draws: list[Draw]) -> _core.Scorer | ELMScorer | None:
        if not self._numeric:
            return None
        if self._twin:
            return self._numeric.scorer(self._twin, draws, self._threads, self.take_errand())
        return ELMScorer(self._model, self._numeric, draws)


class Panel:
    """Scores on some draws of folds, all in one batch. No mask is scored twice on a draw."""

    def __init__(self, scoring: Scoring, draws: list[Draw]) -> None:
        self.scoring, self.draws = scoring, draws
        self.n_folds = np.array([len(draw) for draw in draws])
        self.width = max(map(len, draws))
        self._memo = _core.Memo(self.width)
        self._fast = scoring.fast_scorer(draws)
        if not self._fast:
            self._python  # noqa: B018 (a misspelt scorer is refused at once)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Panel, (self.scoring, self.draws)  # the core's memo does not pickle

    @cached_property
    def _python(self) -> PythonScorer:
        how = self.scoring
        return PythonScorer(how.estimator, how.data, self.draws, how.scorer, known=bool(self._fast))

    def fold_scores(self, masks: Mask, draw_of: Indices) -> Floats:
        """A row for each mask, padded with 0s if its draw has fewer folds than another."""
        slots, new = self._memo.look_up(np.ascontiguousarray(masks), draw_of.view(np.uintp))
        if len(new):
            self._memo.learn(slots[new], self._compute(masks.take(new, axis=0), draw_of[new]))
        scores = np.empty((len(masks), self.width))
        self._memo.recall(slots, scores)
        return scores

    def sklearn_score(self, mask: Mask) -> float:
        """One subset's score on the first draw from scikit-learn itself, whatever the backend."""
        job = mask[None], np.zeros(1, np.intp)
        if not self._fast:
            return float(self.fold_scores(*job).mean())
        return float(np.mean(self._settle(self._attempt(*job)[0])))

    def _compute(self, masks: Mask, draw_of: Indices) -> Floats:
        scores, left = np.zeros((len(masks), self.width)), np.arange(len(masks))
        if self._fast:
            self._fast.score(masks, draw_of.view(np.uintp), scores, self.scoring.take_errand())
            declined = np.isnan(scores)
            left = left[declined.any(axis=1)] if np.count_nonzero(declined) else left[:0]
            self.scoring.n_deferred += len(left)
        if len(left):
            for row, result in zip(left, self._attempt(masks[left], draw_of[left]), strict=True):
                scores[row, : self.n_folds[draw_of[row]]] = self._settle(result)
                self.scoring.n_failed += bool(np.isnan(scores[row]).any())
        self.scoring.n_scored += len(masks)
        return scores

    def _settle(self, result: Floats | Exception) -> Floats | float:
        if not isinstance(result, Exception):
            return result
        self.scoring.first_error = self.scoring.first_error or result
        return np.nan

    def _attempt(self, masks: Mask, draw_of: Indices) -> list[Floats | Exception]:
        how = self.scoring
        if self._fast or len(masks) < 2:
            return attempt((masks, draw_of), self._python, how.data)
        count = min(len(masks), 4 * processes(how.n_jobs))
        jobs = zip(np.array_split(masks, count), np.array_split(draw_of, count), strict=True)
        results = fan_out(attempt, jobs, self._python, how.shared, n_jobs=how.n_jobs)
        return [result for piece in results for result in piece]
