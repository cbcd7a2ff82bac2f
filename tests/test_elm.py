"""The Extreme Learning Machines, alone and under selection."""

import numpy as np
import pytest
from selecting import QUICK, assert_matches_sklearn, table
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from evobit import ELMClassifier, ELMRegressor, GeneticSelector


def test_an_elm_refuses_an_infinite_weight(planted):
    with pytest.raises(ValueError, match="finite weights"):
        ELMClassifier().fit(*planted, sample_weight=np.r_[np.inf, np.ones(159)])


def test_an_elm_keeps_each_features_weights_in_any_subset(planted):
    X, y = planted
    whole = ELMClassifier(random_state=0).fit(X, y)
    part = ELMClassifier(random_state=0, feature_ids=[1, 4]).fit(X[:, [1, 4]], y)
    assert np.array_equal(part.weights_, whole.weights_[[1, 4]])


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_an_elm_seeded_with_a_generator_has_one_hidden_layer(planted, generator):
    (X, y), model = planted, ELMClassifier(3, random_state=generator(0))
    selector = GeneticSelector(model, min_features=X.shape[1], **QUICK).fit(X, y)
    expected = cross_val_score(model, X, y, cv=selector.cv_splits_).mean()
    assert [selector.inner_score_, selector.pareto_[0].inner_score] == pytest.approx([expected] * 2)


def test_an_elm_gives_equal_rows_equal_scores():
    X, y = table(GaussianNB())
    model = ELMClassifier(random_state=0).fit(X, y)
    assert not any(np.ptp(model.decision_function(np.tile(row, (23, 1)))) for row in X[:10])


@pytest.mark.parametrize(("alpha", "offset", "deferred"), [(1e-5, 1e7, 0), (1e-12, 0, 1)])
def test_an_elm_with_hardly_any_penalty(alpha, offset, deferred):
    model = ELMRegressor(alpha=alpha)
    X, y = table(model)
    evaluator = assert_matches_sklearn(model, X, y + offset, np.eye(1, 6, dtype=bool))
    assert evaluator.n_deferred == deferred
