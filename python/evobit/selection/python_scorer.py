"""Cross-validating any estimator, through scikit-learn."""

from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.metrics import check_scoring

from evobit._types import Estimator, Floats, Mask
from evobit.selection.dataset import Dataset
from evobit.selection.estimators import for_subset, take, weight_arguments
from evobit.selection.splits import Split


class PythonScorer:
    """What `cross_val_score` does, less the work that it would repeat for every subset."""

    def __init__(self, estimator: Estimator, splits: list[Split], scoring: Any) -> None:
        self._estimator, self._splits = estimator, splits
        self._scorer = check_scoring(estimator, scoring)
        self._config = get_config()  # other processes do not inherit it
        # A classifier's own accuracy spends a millisecond on checking labels that we know.
        inherited = getattr(type(estimator), "score", None)
        is_accuracy = getattr(inherited, "__qualname__", "") == "ClassifierMixin.score"
        self._counts_hits = scoring == "accuracy" or (scoring is None and is_accuracy)

    def fold_scores(self, mask: Mask, data: Dataset) -> Floats:
        """Raises whatever the estimator or the scorer raises."""
        columns = np.flatnonzero(mask)
        scores = np.empty(len(self._splits))
        with config_context(**self._config):
            for index, (train, test) in enumerate(self._splits):
                model = for_subset(self._estimator, mask)
                weights = None if data.sample_weight is None else data.sample_weight[train]
                with config_context(skip_parameter_validation=index > 0):
                    model.fit(
                        take(data.X, train, columns),
                        data.y[train],
                        **weight_arguments(model, weights),
                    )
                rows, truth = take(data.X, test, columns), data.y[test]
                if self._counts_hits and truth.ndim == 1 and data.score_weight is None:
                    scores[index] = np.mean(np.ravel(model.predict(rows)) == truth)
                elif data.score_weight is None:
                    scores[index] = self._scorer(model, rows, truth)
                else:
                    weights = data.score_weight[test]
                    scores[index] = self._scorer(model, rows, truth, sample_weight=weights)
        return scores


def attempt(masks: Mask, scorer: PythonScorer, data: Dataset) -> list[Floats | Exception]:
    """A subset that cannot be fitted is a result too."""
    results: list[Floats | Exception] = []
    for mask in masks:
        try:
            results.append(scorer.fold_scores(mask, data))
        except Exception as error:
            results.append(error)
    return results
