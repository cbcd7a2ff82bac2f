import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from evobit import GeneticSelector, assess
from evobit.selection import stability


def test_stability():
    assert stability([[1, 0, 0]] * 3) == stability([[1, 1]] * 2) == 1
    assert stability([[1, 0], [0, 1]]) == -1
    assert stability(np.random.default_rng(0).random((50, 400)) < 0.2) == pytest.approx(0, abs=0.01)


def test_pure_noise_is_called_noise():
    X, y = np.random.default_rng(0).normal(size=(60, 500)), np.arange(60) % 2
    report = assess(GeneticSelector(KNeighborsClassifier()), X, y)
    assert report.score == pytest.approx(0.5, abs=0.15)
    assert report.stability < 0.4
    assert not report.helped
    assert "did not help" in repr(report)


def test_a_real_gain_is_found():
    X = np.random.default_rng(0).normal(size=(300, 20))
    report = assess(
        GeneticSelector(KNeighborsClassifier(), n_generations=12), X, X[:, 3] * X[:, 5] > 0
    )
    assert report.helped
    assert report.score > 0.9 > report.all_features_score
    assert np.flatnonzero(report.frequency == 1).tolist() == [3, 5]


def test_scores_are_those_of_nested_cross_validation(planted):
    selector, cv = (
        GeneticSelector(GaussianNB(), n_generations=2, random_state=1),
        StratifiedKFold(3),
    )
    for n_jobs in (1, 2):
        report = assess(selector, *planted, cv=cv, n_jobs=n_jobs)
        assert report.scores == pytest.approx(cross_val_score(selector, *planted, cv=cv))
        assert report.all_features_scores == pytest.approx(
            cross_val_score(GaussianNB(), *planted, cv=cv)
        )


class Suspicious(GaussianNB):
    """Each cell spells its row's group."""

    def fit(self, X, y):
        self.seen_ = set(X[:, 0] // 1)
        return super().fit(X, y)

    def predict(self, X):
        LEAKS.append(bool(self.seen_ & set(X[:, 0] // 1)))
        return super().predict(X)


LEAKS = []


def test_no_group_is_on_both_sides_of_any_split():
    rng, groups = np.random.default_rng(0), np.arange(150) % 30
    X = groups[:, None] + rng.random((150, 3))
    selector = GeneticSelector(Suspicious(), cv=2, n_generations=4, population_size=16)
    assess(selector, X, rng.integers(2, size=150), groups=groups, cv=2)
    assert set(LEAKS) == {False}


def test_fixed_inner_splits_are_refused(planted):
    with pytest.raises(ValueError, match="splitter"):
        assess(GeneticSelector(GaussianNB(), cv=[([0, 1], [2])]), *planted)
