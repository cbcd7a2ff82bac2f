"""Row weights and groups reach whatever asks for them, as in `cross_val_score`."""

import numpy as np
import pytest
from selecting import QUICK
from sklearn import config_context
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evobit import GeneticSelector, assess

FIT, SCORE = np.random.default_rng(0).exponential(size=(2, 160)) ** 2


@pytest.fixture
def routed():
    with config_context(enable_metadata_routing=True):
        yield


def asking(name, scaler=False):
    first = StandardScaler().set_fit_request(sample_weight=scaler)
    return make_pipeline(first, RidgeClassifier(50).set_fit_request(sample_weight=name))


def accuracy(name):
    return get_scorer("accuracy").set_score_request(sample_weight=name)


def test_weights_reach_the_estimator(planted):
    X, y = planted
    weights = np.where(y, 9.0, 1.0)
    model = make_pipeline(StandardScaler(), RidgeClassifier())
    selector = GeneticSelector(model, **QUICK).fit(X, y, sample_weight=weights)
    params = {"ridgeclassifier__sample_weight": weights}
    expected = cross_val_score(
        model, X[:, selector.support_], y, cv=selector.cv_splits_, params=params
    )
    assert selector.inner_score_ == pytest.approx(expected.mean())


def test_metadata_routing(planted):
    X, y = planted
    weights, groups = np.where(y, 9.0, 1.0), np.arange(160) % 8
    with config_context(enable_metadata_routing=True):
        model = (
            RidgeClassifier()
            .set_fit_request(sample_weight=True)
            .set_score_request(sample_weight=True)
        )
        selector = GeneticSelector(model, **QUICK | {"cv": GroupKFold(2)}).set_score_request(
            sample_weight=False
        )
        params = {"groups": groups, "sample_weight": weights}
        outer = cross_validate(
            selector,
            X,
            y,
            cv=GroupKFold(2),
            params=params,
            return_estimator=True,
            return_indices=True,
        )
        fitted, rows = outer["estimator"][0], outer["indices"]["train"][0]
        inner = {"cv": fitted.cv_splits_, "params": {"sample_weight": weights[rows]}}
        expected = cross_val_score(model, X[rows][:, fitted.support_], y[rows], **inner)
    assert fitted.inner_score_ == pytest.approx(expected.mean())


def test_routed_weights_go_only_where_they_are_wanted(planted):
    (X, y), weights = planted, np.full(160, 2.0)
    with config_context(enable_metadata_routing=True):
        undecided = GaussianNB().set_fit_request(sample_weight=None)
        with pytest.raises(UnsetMetadataPassedError, match=r"GaussianNB\.fit"):
            GeneticSelector(undecided, **QUICK).fit(X, y, sample_weight=weights)
        for model in (KNeighborsClassifier(), GaussianNB().set_fit_request(sample_weight=False)):
            selector = GeneticSelector(model.set_score_request(sample_weight=False), **QUICK)
            last = GaussianNB().set_fit_request(sample_weight=True)
            make_pipeline(selector, last).fit(X, y, sample_weight=weights)
            assert last.class_count_.sum() == 320
    assert selector.estimator_.class_count_.sum() == 160


def test_routed_groups_reach_a_search_within(planted):
    (X, y), groups = planted, np.arange(160) % 8
    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=GroupKFold(2))
    selector = GeneticSelector(
        make_pipeline(StandardScaler(), search), **QUICK | {"cv": GroupKFold(2)}
    )
    with config_context(enable_metadata_routing=True):
        selector.set_params(n_generations=1).fit(X[:, :2], y, groups=groups)
        inner = {"cv": selector.cv_splits_, "params": {"groups": groups}}
        expected = cross_val_score(selector.estimator, selector.transform(X[:, :2]), y, **inner)
        report = assess(selector, X[:, :2], y, groups=groups, cv=2)
    assert selector.inner_score_ == pytest.approx(expected.mean())
    assert np.isfinite(report.all_features_scores).all()


@pytest.mark.parametrize("is_bare", [True, False])
@pytest.mark.parametrize(
    ("to_fit", "to_score", "params"),
    [
        ("a", "b", {"a": FIT, "b": SCORE}),
        ("a", "a", {"a": FIT}),
        ("a", True, {"a": FIT, "sample_weight": SCORE}),
        (True, "b", {"sample_weight": FIT, "b": SCORE}),
        ("a", "b", {"b": SCORE}),
    ],
)
def test_weights_go_by_their_aliases(planted, routed, to_fit, to_score, params, is_bare):
    (X, y), scoring = planted, accuracy(to_score)
    model = asking(to_fit)[-1] if is_bare else asking(to_fit, scaler=to_fit)
    selector = GeneticSelector(model, scoring=scoring, **QUICK).fit(X, y, **params)
    options = {"scoring": scoring, "params": params}
    inner = cross_val_score(model, selector.transform(X), y, cv=selector.cv_splits_, **options)
    assert selector.inner_score_ == pytest.approx(inner.mean())
    report = assess(selector, X, y, cv=KFold(2), **params)
    assert report.all_features_scores == pytest.approx(
        cross_val_score(model, X, y, cv=KFold(2), **options)
    )


def test_a_pipeline_hands_the_selector_weights_that_another_step_wants_too(planted, routed):
    model = GaussianNB().set_fit_request(sample_weight="a")
    selector = GeneticSelector(model, **QUICK)
    make_pipeline(selector, model).fit(*planted, a=FIT)
    assert selector.estimator_.class_count_ == pytest.approx(model.class_count_)


def test_a_pipelines_own_score_gets_the_weights_that_it_asks_for(planted, routed):
    model = asking(True)
    model[-1].set_score_request(sample_weight=True)
    own, named = (
        GeneticSelector(model, scoring=scoring, **QUICK).fit(*planted, sample_weight=FIT)
        for scoring in (None, accuracy(True))
    )
    assert own.inner_score_ == pytest.approx(named.inner_score_)


def test_score_passes_weights_by_their_alias(planted, routed):
    X, y = planted[0][:, :2], planted[1]
    search = GridSearchCV(GaussianNB(), {}, scoring=accuracy("b"), cv=2)
    selector = GeneticSelector(search, **QUICK).fit(X, y)
    expected = np.average(selector.predict(X) == y, weights=SCORE)
    assert selector.score(X, y, sample_weight=SCORE) == pytest.approx(expected)


def test_weights_that_cannot_be_routed_are_refused(planted, routed):
    selector = GeneticSelector(asking("a"), scoring=accuracy(False), **QUICK)
    with pytest.raises(TypeError, match=r"keyword sample_weight: .* the scorer asks for"):
        selector.fit(*planted, sample_weight=FIT)
    with pytest.raises(ValueError, match=r"by one name, not \['a', 'b'\]"):
        selector.set_params(estimator=asking("a", scaler="b")).fit(*planted, a=FIT, b=SCORE)


@pytest.mark.parametrize("scaler", [None, False])
@pytest.mark.parametrize("last", [None, "a"])
def test_a_step_that_has_said_nothing_is_not_quietly_unweighted(planted, routed, scaler, last):
    model, params = asking(last, scaler), {"sample_weight": SCORE} | ({last: FIT} if last else {})
    selector = GeneticSelector(model, scoring=accuracy(True), **QUICK)
    if scaler is False and last:
        assert selector.fit(*planted, **params).inner_score_ > 0.5
    else:
        with pytest.raises(UnsetMetadataPassedError):
            selector.fit(*planted, **params)


@pytest.mark.parametrize("is_on", [True, False])
@pytest.mark.parametrize("value", [None, 2])
def test_a_mistyped_keyword_is_named(planted, is_on, value):
    selector = GeneticSelector(GaussianNB(), **QUICK)
    with config_context(enable_metadata_routing=is_on):
        selector.fit(*planted, sample_weight=None)
        with pytest.raises(TypeError, match="unexpected keyword n_job:"):
            assess(selector, *planted, n_job=value)


def test_score_takes_a_column_of_weights_as_fit_does(planted):
    selector = GeneticSelector(GaussianNB(), **QUICK).fit(*planted, sample_weight=FIT[:, None])
    assert selector.score(*planted, SCORE[:, None]) == selector.score(*planted, SCORE)
    with pytest.raises(ValueError, match="sample_weight must have one value for each row"):
        selector.score(*planted, SCORE.reshape(80, 2))


def test_without_routing_only_sample_weight_is_known(planted):
    with pytest.raises(TypeError, match="keyword weights: only groups and sample_weight"):
        GeneticSelector(GaussianNB(), **QUICK).fit(*planted, weights=FIT)


def test_routed_groups_reach_a_scorer(planted, routed):
    def in_first_group(truth, predicted, groups=None):
        return np.mean(truth == predicted, where=True if groups is None else groups == groups.min())

    (X, y), groups = planted, np.arange(160) % 8
    scoring = make_scorer(in_first_group).set_score_request(groups=True)
    selector = GeneticSelector(GaussianNB(), scoring=scoring, **QUICK).fit(X, y, groups=groups)
    options = {"scoring": scoring, "cv": selector.cv_splits_, "params": {"groups": groups}}
    expected = cross_val_score(GaussianNB(), selector.transform(X), y, **options)
    assert selector.inner_score_ == pytest.approx(expected.mean())
    outer = {"cv": 2, "params": {"groups": groups}}
    by_its_own_score = cross_val_score(selector, X, y, **outer)
    assert np.array_equal(
        by_its_own_score, cross_val_score(selector, X, y, scoring=scoring, **outer)
    )


def test_other_processes_route_as_this_one_does(planted, routed):
    selector = GeneticSelector(asking(True, scaler=True), scoring=accuracy(True), **QUICK)
    here, there = (assess(selector, *planted, cv=2, sample_weight=FIT, n_jobs=n) for n in (1, 2))
    assert np.array_equal(here.scores, there.scores)


def test_other_requests_make_a_run_of_their_own(planted, routed, tmp_path):
    for scaler in (True, False, True):
        selector = GeneticSelector(asking(True, scaler), checkpoint=tmp_path, **QUICK)
        selector.fit(*planted, sample_weight=FIT)
    assert len(list(tmp_path.iterdir())) == 2
