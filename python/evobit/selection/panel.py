"""Which backend scores subsets, and the scores known so far."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from evobit import _core
from evobit._parallel import Shared, fan_out, processes, threads
from evobit._types import Errand, Estimator, Floats, Indices, Mask
from evobit.ga import Pace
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
        steps = steps_of(estimator)
        self._model, self._twin = steps[-1], native.twin(steps[-1], data.X.shape)
        self._numeric = None
        if self._twin or type(self._model) in (ELMClassifier, ELMRegressor):
            self._numeric = native.Numeric.of(steps, data, scorer, seed)
        self.backend = "sklearn" if not self._numeric else "native" if self._twin else "numpy"
        self.n_at_once = processes(n_jobs) if self.backend == "sklearn" else self._threads
        if self.backend == "native":
            native.check_parameters(steps)

    def native_scorer(self, draws: list[Draw], errand: Errand) -> _core.Scorer | None:
        if self._numeric and self._twin:
            return self._numeric.scorer(self._twin, draws, self._threads, errand)
        return None

    def elm_scorer(self, draws: list[Draw]) -> ELMScorer | None:
        if self._numeric and not self._twin:
            return ELMScorer(self._model, self._numeric, draws)
        return None


class Panel:
    """Scores on some draws of folds, all in one batch. No mask is scored twice on a draw.

    An `errand` may be run while other threads work, or not at all.
    """

    def __init__(self, scoring: Scoring, draws: list[Draw], errand: Errand = None) -> None:
        self.scoring, self.draws = scoring, draws
        self.n_folds = np.array([len(draw) for draw in draws])
        self.width = max(map(len, draws))
        self._memo = _core.Memo(self.width)
        self._native, self._elm = scoring.native_scorer(draws, errand), scoring.elm_scorer(draws)
        self._is_fast = scoring.backend != "sklearn"
        self._pace = Pace(scoring.n_at_once)
        if not self._is_fast:
            self._python  # noqa: B018 (a misspelt scorer is refused at once)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Panel, (self.scoring, self.draws)  # the core's memo does not pickle

    @cached_property
    def _python(self) -> PythonScorer:
        how = self.scoring
        return PythonScorer(how.estimator, how.data, self.draws, how.scorer, known=self._is_fast)

    def pieces(self, n_masks: int, deadline: float) -> Iterator[slice]:
        """Slices to score in turn, sized by what masks that were new have cost on these draws."""
        return self._pace.pieces(n_masks, deadline, tally=lambda: self.scoring.n_scored)

    def fold_scores(self, masks: Mask, draw_of: Indices, errand: Errand = None) -> Floats:
        """A row for each mask, padded with 0s if its draw has fewer folds than another."""
        batch, scores = (np.ascontiguousarray(masks), draw_of), np.empty((len(masks), self.width))
        if self._native:
            added, left = self._native.complete(self._memo, batch, scores, errand)
            self.scoring.n_scored += added
        else:
            left = self._memo.recall(batch, scores)
        if left:
            rest = masks.take(left, axis=0), draw_of[left]
            self._memo.learn(rest, self._compute(*rest))
            self._memo.recall(batch, scores)
        return scores

    def sklearn_score(self, mask: Mask) -> float:
        """One subset's score on the first draw from scikit-learn itself, whatever the backend."""
        job = mask[None], np.zeros(1, np.intp)
        if not self._is_fast:
            return float(self.fold_scores(*job).mean())
        return float(np.mean(self._settle(self._attempt(*job)[0])))

    def _compute(self, masks: Mask, draw_of: Indices) -> Floats:
        """The scores that the core did not give."""
        scores, left = np.zeros((len(masks), self.width)), np.arange(len(masks))
        if self._elm:
            self._elm.score(masks, draw_of, scores)
            left = left[np.isnan(scores).any(axis=1)]
        if self._is_fast:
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
        if self._is_fast or len(masks) < 2:
            return attempt((masks, draw_of), self._python, how.data)
        count = min(len(masks), 4 * processes(how.n_jobs))
        jobs = zip(np.array_split(masks, count), np.array_split(draw_of, count), strict=True)
        results = fan_out(attempt, jobs, self._python, how.shared, n_jobs=how.n_jobs)
        return [result for piece in results for result in piece]
