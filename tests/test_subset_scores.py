"""Fast scores against scikit-learn's and the reference's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selecting import STEPS, assert_close, assert_matches_sklearn, masks_for, table
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evobit import ELMClassifier, ELMRegressor, SubsetEvaluator, reference, testing
from evobit.selection.native import CLASS_METRICS, VALUE_METRICS

pytestmark = pytest.mark.filterwarnings("ignore")
NEIGHBOURS = [
    KNeighborsClassifier(4),
    KNeighborsClassifier(3, weights="distance"),
    KNeighborsRegressor(1),
    KNeighborsRegressor(weights="distance"),
]
NATIVE = [
    *NEIGHBOURS,
    RidgeClassifier(),
    Ridge(0.1),
    LinearRegression(),
    LinearDiscriminantAnalysis(),
    GaussianNB(),
]
FAST = [*NATIVE, ELMClassifier(8), ELMRegressor(8)]


@pytest.mark.parametrize("model", FAST, ids=repr)
@settings(max_examples=12)
@given(st.data())
def test_equals_scikit_learn_and_the_reference(model, drawn):
    scoring = drawn.draw(
        st.sampled_from([None, *(CLASS_METRICS if is_classifier(model) else VALUE_METRICS)])
    )
    n_classes = 2 if scoring in ("f1", "roc_auc") else drawn.draw(st.integers(2, 4))
    masks, steps = drawn.draw(testing.masks()), drawn.draw(st.sampled_from(STEPS))
    seed = drawn.draw(st.integers(0, 99))
    X, y = table(model, drawn.draw(st.integers(30, 70)), masks.shape[1], n_classes, seed)
    if steps and isinstance(steps[0], SimpleImputer):
        X[np.arange(X.shape[1]), np.arange(X.shape[1])] = np.nan
    pipeline, options = (
        make_pipeline(*steps, model),
        {"cv": 3, "scoring": scoring, "random_state": seed},
    )
    evaluator = SubsetEvaluator(pipeline, X, y, **options)
    found = evaluator.score(masks)
    # An exact tie between classes is handed to scikit-learn, whose rounding then decides.
    if model in NATIVE and not evaluator.n_deferred:
        assert_close(found, reference.subset_score(pipeline, X, y, masks, **options), model)
    # A median of an odd count is a copy of a cell, which makes neighbours tie.
    if not (model in NEIGHBOURS and np.isnan(X).any()):
        evaluator = assert_matches_sklearn(pipeline, X, y, masks, **options)
    assert evaluator.backend == ("native" if model in NATIVE else "numpy")


@pytest.mark.parametrize("scoring", CLASS_METRICS + VALUE_METRICS)
def test_every_metric(scoring):
    for model in [KNeighborsClassifier(), GaussianNB()] if scoring in CLASS_METRICS else [Ridge()]:
        X, y = table(model)
        assert (
            assert_matches_sklearn(model, X, y, masks_for(X), scoring=get_scorer(scoring)).backend
            == "native"
        )


@pytest.mark.parametrize("model", FAST, ids=repr)
@pytest.mark.parametrize("steps", STEPS)
def test_ordinary_data_is_not_handed_on(model, steps):
    X, y = table(model, n_classes=3)
    assert assert_matches_sklearn(make_pipeline(*steps, model), X, y, masks_for(X)).n_deferred == 0


@pytest.mark.parametrize(
    ("model", "n_rows", "seed"),
    [
        (make_pipeline(StandardScaler(), GaussianNB()), 100, 20),
        (LinearDiscriminantAnalysis(), 100, 7),
        (ELMClassifier(random_state=0), 110, 5),
    ],
)
def test_roc_auc_where_rows_tie_but_for_rounding(model, n_rows, seed):
    rng = np.random.default_rng(seed)
    X = (rng.random((n_rows, 3)) < 0.3) * 1.0
    y = X[:, 0] + rng.normal(size=n_rows) > 0.3
    options = {"cv": StratifiedKFold(5), "scoring": "roc_auc"}
    right = [cross_val_score(model, X, y, **options).mean()]
    if not isinstance(model, ELMClassifier):  # which of the two it is depends on the CPU
        right += [*reference.subset_score(model, X, y, [1, 1, 1], **options)]
    assert np.isclose(
        SubsetEvaluator(model, X, y, **options).score([1, 1, 1]), right, 0, 1e-9
    ).any()


def test_probabilities_near_0_and_1_are_no_near_ties():
    X, y = table(GaussianNB(), n_rows=200)
    X = np.tile(X, 30)
    evaluator = assert_matches_sklearn(GaussianNB(), X, y, masks_for(X), scoring="roc_auc")
    assert evaluator.n_deferred == 0


AWKWARD = {
    "near 1e9": lambda X: X + 1e9,
    "scales 1e12 apart": lambda X: X * np.geomspace(1e-6, 1e6, X.shape[1]),
    "duplicate": lambda X: np.column_stack([X, X[:, :2]]),
    "collinear": lambda X: np.column_stack([X, X[:, 0] - 2 * X[:, 1]]),
    "nearly collinear": lambda X: np.column_stack([X, X[:, 0] + 1e-5 * np.sin(np.arange(len(X)))]),
    "constant": lambda X: np.column_stack([X, np.ones(len(X))]),
    "wide": lambda X: np.column_stack([X, np.random.default_rng(1).normal(size=(len(X), 40))]),
    "outlier": lambda X: np.vstack([X[:-1], X[-1] * 1e7]),
}


@pytest.mark.parametrize("model", NATIVE, ids=repr)
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_data(model, kind):
    X, y = table(model, n_rows=36, n_classes=3)
    X = AWKWARD[kind](X)
    for pipeline in (model, make_pipeline(StandardScaler(), model)):
        if kind == "near 1e9" or (kind == "outlier" and model in NEIGHBOURS):
            # scikit-learn's own rounding shows here.
            found = SubsetEvaluator(pipeline, X, y, cv=3).score(masks_for(X))
            assert_close(found, reference.subset_score(pipeline, X, y, masks_for(X), cv=3), model)
        else:
            assert_matches_sklearn(pipeline, X, y, masks_for(X), cv=3)


@pytest.mark.parametrize("model", [Ridge(), LinearDiscriminantAnalysis()], ids=repr)
@pytest.mark.parametrize("shape", [(300, 150), (40, 1500), (150, 1400)])
def test_singular_and_wide_fits_stay_native(model, shape):
    X, y = table(model, *shape, n_classes=3)
    X[:, 10:140:10] = X[:, 1:14] + X[:, 2:15]
    masks = np.arange(shape[1]) < np.array([[shape[1]], [25]])
    assert assert_matches_sklearn(model, X, y, masks).n_deferred == 0


def test_a_discriminant_with_fewer_columns_than_classes_stays_native():
    model = LinearDiscriminantAnalysis()
    X, y = table(model, n_rows=300, n_features=8, n_classes=10)
    masks = masks_for(X, 12)
    assert assert_matches_sklearn(model, X, y, masks, cv=3).n_deferred == 0


@pytest.mark.parametrize(("bend", "deferred"), [(0, 1), (1e-4, 1), (1e-2, 0)])
def test_class_means_that_are_nearly_in_line_go_to_scikit_learn(bend, deferred):
    noise, y = np.random.default_rng(0).normal(size=(40, 2)), np.arange(3).repeat(40)
    X = np.tile(noise, (3, 1)) + np.c_[y, bend * (y == 1)]
    train = np.arange(120) % 40 < 30
    cv = [(np.flatnonzero(train), np.flatnonzero(~train))]
    evaluator = assert_matches_sklearn(
        LinearDiscriminantAnalysis(), X, y, np.ones((1, 2), bool), cv=cv
    )
    assert evaluator.n_deferred == deferred


def test_an_ill_conditioned_fit_goes_to_scikit_learn(data):
    frame = pd.read_csv(data / "suite" / "tecator.csv").to_numpy()
    masks = np.arange(100) % np.array([[1], [30]]) == 0
    assert (
        assert_matches_sklearn(LinearRegression(), frame[:, :-1], frame[:, -1], masks).n_deferred
        == 1
    )


@pytest.mark.parametrize("model", NEIGHBOURS, ids=repr)
@pytest.mark.parametrize("steps", STEPS[:2])
def test_tied_neighbours_follow_the_reference(model, steps):
    X, y = table(model, n_rows=50, n_classes=3)
    testing.check_evaluator(
        SubsetEvaluator(make_pipeline(*steps, model), X.round(), y, cv=2, random_state=7),
        max_examples=15,
    )


@pytest.mark.parametrize("k", [1, 2, 5, 6, 21])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("digits", [0, 9])
def test_clear_and_narrow_majorities_follow_the_reference(k, n_classes, digits):
    model, options = KNeighborsClassifier(k), {"cv": 2, "scoring": "f1_macro", "random_state": 1}
    X, y = table(model, n_rows=90, n_classes=n_classes)
    job = model, X.round(digits), y
    expected = reference.subset_score(*job, masks_for(X), **options)
    assert_close(SubsetEvaluator(*job, **options).score(masks_for(X)), expected, model)


def test_ties_carry_no_bias_from_a_sorted_file():
    y = np.arange(400) >= 100
    scores = [
        SubsetEvaluator(KNeighborsClassifier(51), np.zeros((400, 1)), y, random_state=s).score([1])
        for s in range(5)
    ]
    assert np.mean(scores) == 0.75


def test_the_check_finds_a_wrong_subset_score():
    X, y = table(Ridge())
    with pytest.raises(AssertionError, match="the reference"):
        testing.check_evaluator(SubsetEvaluator(Ridge(1.01), X, y), estimator=Ridge(1.0))


@pytest.mark.parametrize("model", FAST, ids=repr)
def test_any_cv(model):
    X, y = table(model, n_rows=40, n_classes=3)
    by_class = np.argsort(y)
    missing_class = [
        (by_class[14:], by_class[:20]),
        (by_class[:26].repeat(3)[:-1:3], by_class[20:] - 40),
    ]
    for cv in (
        ShuffleSplit(3, train_size=0.5, random_state=0),
        TimeSeriesSplit(2),
        KFold(3).split(X),
        missing_class,
    ):
        assert_matches_sklearn(model, X, y, masks_for(X, 2), cv=cv)
    assert_matches_sklearn(model, X, y, masks_for(X, 2), cv=GroupKFold(2), groups=np.arange(40) % 7)


def test_repeated_and_leave_one_out_folds():
    X, y = table(GaussianNB(), n_rows=30)
    for cv in (RepeatedStratifiedKFold(n_splits=2, n_repeats=3), LeaveOneOut()):
        assert_matches_sklearn(GaussianNB(), X, y, masks_for(X), cv=cv)


@pytest.mark.parametrize("model", FAST, ids=repr)
def test_a_column_that_is_empty_in_training(model):
    X, y = table(model)
    X[1:, 1] = np.nan
    assert_matches_sklearn(
        make_pipeline(SimpleImputer(), StandardScaler(), model), X, y, masks_for(X)
    )


@pytest.mark.parametrize("steps", STEPS)
def test_any_estimator_after_steps_that_are_fitted_once(steps):
    X, y = table(GaussianNB())
    if steps and isinstance(steps[0], SimpleImputer):
        X[1:, 1] = X[5, 2] = np.nan
    assert_matches_sklearn(
        make_pipeline(*steps, KNeighborsClassifier(p=1)), X.round(1), y, masks_for(X)
    )
