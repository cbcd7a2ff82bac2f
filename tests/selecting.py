"""What the tests of feature selection share."""

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from evobit import SubsetEvaluator
from evobit.selection.estimators import for_subset

KNN = make_pipeline(StandardScaler(), KNeighborsClassifier())
QUICK = {"n_generations": 2, "population_size": 8, "cv": 2, "random_state": 0}
both = pytest.mark.parametrize("strategy", ["auto", "voting"])
STEPS = [
    [],
    [StandardScaler()],
    [MinMaxScaler((-1, 3))],
    [SimpleImputer(strategy="median")],
    [SimpleImputer(), StandardScaler(with_mean=False), MinMaxScaler()],
]


def noise(n_rows, n_features):
    return np.random.default_rng(0).normal(size=(n_rows, n_features)), np.arange(n_rows) % 2


def populations(selector, X, y):
    states = []
    selector.set_params(callbacks=states.append).fit(X, y)
    return np.concatenate([state.population for state in states])


def table(model, n_rows=60, n_features=6, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    signal = X[:, :3].sum(axis=1) + rng.normal(size=n_rows)
    return X, signal.argsort().argsort() * n_classes // n_rows if is_classifier(model) else signal


def masks_for(X, count=3):
    masks = np.random.default_rng(0).random((count, X.shape[1])) < 0.6
    masks[:, 0] = masks[0] = True
    return masks


def assert_close(actual, expected, model):
    np.testing.assert_allclose(
        actual, expected, rtol=0 if is_classifier(model) else 1e-6, atol=1e-9
    )


def assert_matches_sklearn(model, X, y, masks, **options):
    evaluator = SubsetEvaluator(model, X, y, **options)
    scoring, splits = options.get("scoring"), evaluator.splits
    expected = [
        cross_val_score(
            for_subset(evaluator.estimator, mask), X[:, mask], y, cv=splits, scoring=scoring
        ).mean()
        for mask in masks
    ]
    assert_close(evaluator.score(masks), expected, model)
    return evaluator
