"""The F-test that the default strategy leans on."""

import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import Ridge, RidgeClassifier

from evobit import SubsetEvaluator
from evobit.selection.filters import f_test
from evobit.selection.space import Space

pytestmark = [
    pytest.mark.parametrize("form", [np.array, csr_array, csr_matrix]),
    pytest.mark.parametrize("classify", [True, False]),
]


def judge(X, y, classify):
    options = {"min_features": 1, "max_features": None, "keep": None, "feature_groups": None}
    space = Space(np.zeros(X.shape[1], bool), None, **options)
    evaluator = SubsetEvaluator(RidgeClassifier() if classify else Ridge(), X, y)
    return f_test(evaluator, space, np.arange(len(y)), np.random.default_rng(0))


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e7, 1), (0, 1e90), (0, 1e-90)])
def test_it_agrees_with_scikit_learn(form, classify, offset, scale):
    rng, y = np.random.default_rng(0), np.arange(91) % 3
    X = rng.normal(size=(91, 60)) + y[:, None] * rng.random(60) * 0.7
    X[::2, ::5] = 0
    statistic, p = (f_classif if classify else f_regression)(X, y)
    moved = (X + offset * X.all(axis=0)) * scale
    places, related = judge(form(moved), y if classify else y * scale, classify)
    assert np.array_equal(places.argsort(), np.argsort(-statistic))
    assert np.array_equal(related, p < 0.01)


def test_perfect_columns_come_first_and_constant_ones_last(form, classify):
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    perfect = y[:, None] * rng.random(20) + rng.random(20)
    X = np.c_[perfect, rng.normal(size=(90, 10)), np.ones((90, 5)) * rng.random(5)]
    places, related = judge(form(X), y, classify)
    assert places[:20].max() < 20
    assert places[30:].min() >= 30
    assert related[:20].all()
    assert not related[30:].any()
