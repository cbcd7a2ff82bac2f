"""Cross-validating any estimator, through scikit-learn."""

import traceback
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import ClassifierMixin
from sklearn.metrics import check_scoring
from sklearn.neighbors import KNeighborsClassifier

from evobit._types import Array, Estimator, Floats, Indices, Mask, Table
from evobit.selection.dataset import Dataset
from evobit.selection.estimators import for_subset, steps_of, take, tied_to_features
from evobit.selection.preprocessing import Preprocessing, Recipe
from evobit.selection.routing import fit_arguments, score_arguments
from evobit.selection.splits import Draw


class PythonScorer:
    """What `cross_val_score` does, less the work that it would repeat for every subset."""

    def __init__(
        self,
        estimator: Estimator,
        data: Dataset,
        draws: list[Draw],
        scoring: Any,
        *,
        known: bool,
    ) -> None:
        """A `known` estimator has a fast path, so it is seldom run, and a new fit forgets the last.
        Of any other, plain imputers and scalers are fitted now, once for all subsets.
        """
        self._estimator, self._draws, self._known = estimator, draws, known
        self._prepared: list[list[Preprocessing]] = []
        *before, model = steps_of(estimator)
        if (
            not known
            and before
            and (recipe := Recipe.of(before))
            and _is_plain(data, scoring)
            and not tied_to_features(estimator)
        ):
            gappy = np.flatnonzero(np.isnan(data.X).any(axis=0))
            self._prepared = [
                [Preprocessing(recipe, take(data.X, train), gappy) for train, _ in draw]
                for draw in draws
            ]
            self._estimator = estimator = model
        self._config = get_config()  # other processes do not inherit it
        self._scorer, self._scoring = check_scoring(estimator, scoring), scoring
        # A classifier's own accuracy spends a millisecond on checking labels that we know.
        inherited = getattr(type(model), "score", None)
        is_accuracy = inherited in (ClassifierMixin.score, KNeighborsClassifier.score)
        self._counts_hits = scoring == "accuracy" or (scoring is None and is_accuracy)

    def fold_scores(self, mask: Mask, draw: int, data: Dataset) -> Floats:
        """Raises whatever the estimator or the scorer raises."""
        columns = np.flatnonzero(mask)
        scores = np.empty(len(self._draws[draw]))
        # If the folds hold only a sample of the rows, cutting out the columns first would not pay.
        is_whole = sum(map(len, self._draws[draw][0])) > len(data.y) / 2
        X, wanted = (take(data.X, None, columns), None) if is_whole else (data.X, columns)

        y = data.given_y if callable(self._scoring) else data.y

        def rows_of(fold: int, rows: Indices) -> Table:
            table = take(X, rows, wanted)
            return self._prepared[draw][fold].apply(table, columns) if self._prepared else table

        with config_context(**self._config):
            to_fit = fit_arguments(self._estimator, data.sample_weight, data.groups)
            to_score = score_arguments(
                self._estimator, self._scoring, data.score_weight, data.groups
            )
            for index, (train, test) in enumerate(self._draws[draw]):
                if index == 0 or not self._known:
                    model = for_subset(self._estimator, mask)
                own = {name: values[train] for name, values in to_fit.items()}
                with config_context(skip_parameter_validation=index > 0):
                    model.fit(rows_of(index, train), data.y[train], **own)
                rows, truth = rows_of(index, test), take(y, test)
                if self._counts_hits and truth.ndim == 1 and not to_score:
                    scores[index] = np.mean(_predict(model, rows) == truth)
                else:
                    own = {name: values[test] for name, values in to_score.items()}
                    scores[index] = self._scorer(model, rows, truth, **own)
        return scores


def _predict(model: Estimator, rows: Table) -> Array:
    if type(last := steps_of(model)[-1]) is KNeighborsClassifier and last.weights == "uniform":
        # The same classes, without the millisecond that `predict` spends in SciPy's `mode`.
        return np.ravel(last.classes_[model.predict_proba(rows).argmax(axis=1)])
    return np.ravel(model.predict(rows))


def _is_plain(data: Dataset, scoring: Any) -> bool:
    """Whether nothing but the last step would notice that the others ran elsewhere."""
    is_dense = isinstance(data.X, np.ndarray) and data.X.dtype == np.float64
    return is_dense and not (data.is_weighted or callable(scoring) or np.isinf(data.X).any())


def attempt(
    jobs: tuple[Mask, Indices], scorer: PythonScorer, data: Dataset
) -> list[Floats | Exception]:
    """Score each mask on its draw. A subset that cannot be fitted is a result too."""
    results: list[Floats | Exception] = []
    for mask, draw in zip(*jobs, strict=True):
        try:
            results.append(scorer.fold_scores(mask, draw, data))
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # they hold copies of the data
            results.append(error)
    return results
