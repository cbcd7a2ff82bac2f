"""What `SubsetEvaluator` accepts, which backend it picks, and what it remembers."""

import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from selecting import STEPS, assert_matches_sklearn, masks_for, table
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics import accuracy_score, f1_score, make_scorer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from evobit import ELMClassifier, SubsetEvaluator

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("steps", STEPS)
def test_a_pickled_pipeline_stays_native(steps):
    model = pickle.loads(pickle.dumps(make_pipeline(*steps, GaussianNB())))
    assert SubsetEvaluator(model, *table(model)).backend == "native"


class Subclass(GaussianNB):
    pass


@pytest.mark.parametrize(
    ("model", "scoring"),
    [
        (Subclass(), None),
        (GaussianNB(priors=[0.1, 0.9]), None),
        (GaussianNB(), "neg_log_loss"),
        (GaussianNB(), make_scorer(f1_score, pos_label=0)),
        (GaussianNB(), make_scorer(accuracy_score, greater_is_better=False)),
        (KNeighborsClassifier(p=1), None),
        (RidgeClassifier(class_weight="balanced"), None),
        (Ridge(fit_intercept=False), None),
        (Ridge(solver="lsqr"), None),
        (LinearRegression(positive=True), None),
        (LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5), None),
        (make_pipeline(RobustScaler(), GaussianNB()), None),
        (make_pipeline(MinMaxScaler(clip=True), GaussianNB()), None),
        (make_pipeline(SimpleImputer(missing_values=0.0), GaussianNB()), None),
        (DecisionTreeClassifier(), None),
        (DecisionTreeClassifier(), "accuracy"),
    ],
)
def test_what_is_not_matched_exactly_goes_to_scikit_learn(model, scoring):
    X, y = table(model)
    assert assert_matches_sklearn(model, X, y, masks_for(X), scoring=scoring).backend == "sklearn"


@pytest.mark.parametrize(
    ("dtype", "imputer", "backend"),
    [
        (bool, {}, "native"),
        (bool, {"strategy": "most_frequent"}, "sklearn"),
        (int, {"strategy": "constant", "fill_value": -1}, "native"),
        (int, {"strategy": "constant", "fill_value": 0.5}, "sklearn"),
        (np.uint8, {"strategy": "constant", "fill_value": -1}, "sklearn"),
        (pd.SparseDtype(float, 0), {}, "sklearn"),
    ],
)
def test_columns_that_scikit_learn_may_refuse_go_to_it(dtype, imputer, backend):
    X, y = table(GaussianNB())
    model = make_pipeline(SimpleImputer(**imputer), GaussianNB())
    frame = pd.DataFrame(abs(X).round()).astype({0: dtype})
    assert SubsetEvaluator(model, frame, y).backend == backend


def misaligned(X):
    return np.frombuffer(b"0" + X.tobytes(), offset=1).reshape(X.shape)


def test_any_form_of_table():
    X, y = table(Ridge())
    X = (X * 100).round()
    expected = SubsetEvaluator(Ridge(), X, y).score(masks_for(X))
    for form in (
        np.asfortranarray,
        np.int64,
        np.float32,
        np.ndarray.tolist,
        pd.DataFrame,
        misaligned,
    ):
        assert np.array_equal(SubsetEvaluator(Ridge(), form(X), y).score(masks_for(X)), expected)
    assert SubsetEvaluator(Ridge(), sparse.coo_array(X), y).score(masks_for(X)) == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize(
    "model",
    [KNeighborsClassifier(), RidgeClassifier(), DecisionTreeClassifier(max_depth=2)],
    ids=repr,
)
def test_scores_do_not_depend_on_n_jobs(model):
    X, y = table(model, 300, 40)
    one, two = (SubsetEvaluator(model, X, y, n_jobs=n).score(masks_for(X, 30)) for n in (1, 2))
    assert np.array_equal(one, two)


def test_no_mask_is_scored_twice():
    calls = []
    X, y = table(GaussianNB())
    evaluator = SubsetEvaluator(GaussianNB(), X, y, scoring=lambda *_: calls.append(1) or 0.5)
    evaluator.score(masks_for(X).repeat(2, axis=0))
    evaluator.score(masks_for(X))
    assert (len(calls), evaluator.n_scored) == (15, 3)


def test_an_integer_cv_shuffles_a_sorted_table(sonar):
    assert (
        SubsetEvaluator(make_pipeline(StandardScaler(), KNeighborsClassifier()), *sonar).score(
            np.ones(60)
        )
        > 0.76
    )


@pytest.mark.parametrize(
    ("options", "masks", "message"),
    [
        ({}, [[0] * 6], r"masks\[0\] is empty"),
        ({}, [[1] * 5], "6 columns"),
        ({"cv": 1}, [], "cv"),
        ({"cv": [([0, 1], [60])]}, [], "0 to 59"),
        ({"scoring": "acuracy"}, [], "acuracy"),
        ({"estimator": KNeighborsClassifier(0)}, [], "n_neighbors"),
        ({"estimator": GaussianNB}, [], "instance"),
        ({"y": [0, 1]}, [], "inconsistent"),
    ],
)
def test_bad_input_is_named(options, masks, message):
    X, y = table(GaussianNB())
    with pytest.raises((ValueError, TypeError), match=message):
        SubsetEvaluator(**{"estimator": GaussianNB(), "X": X, "y": y} | options).score(masks)


def test_a_failed_fit_keeps_no_copy_of_the_data():
    seen = []

    class Failing(GaussianNB):
        def fit(self, X, y):
            seen.append(weakref.ref(X))
            raise ValueError("no")

    X, y = table(GaussianNB())
    evaluator = SubsetEvaluator(Failing(), X, y)
    assert np.isnan(evaluator.score(masks_for(X))).all()
    assert [rows() for rows in seen] == [None] * 3


def test_an_interrupted_batch_leaves_no_false_scores():
    def scoring(*_):
        if not calls:
            calls.append(1)
            raise KeyboardInterrupt
        return 0.5

    calls, (X, y) = [], table(GaussianNB())
    evaluator = SubsetEvaluator(GaussianNB(), X, y, scoring=scoring)
    with pytest.raises(KeyboardInterrupt):
        evaluator.score(masks_for(X))
    assert (evaluator.score(masks_for(X)) == 0.5).all()


@pytest.mark.parametrize("model", [GaussianNB(), ELMClassifier(), DecisionTreeClassifier()])
def test_an_evaluator_can_be_pickled(model):
    X, y = table(GaussianNB())
    evaluator = SubsetEvaluator(model, X, y, scoring="f1_macro")
    scores, copy = evaluator.score(masks_for(X)), pickle.loads(pickle.dumps(evaluator))
    assert copy.backend == evaluator.backend
    assert np.array_equal(copy.score(masks_for(X)), scores)


def test_an_evaluator_keeps_the_reason_for_a_nan():
    X, y = table(GaussianNB())
    evaluator = SubsetEvaluator(KNeighborsClassifier(len(y)), X, y)
    assert evaluator.first_error is None
    assert np.isnan(evaluator.score(masks_for(X))).all()
    assert "n_neighbors" in str(evaluator.first_error)


@pytest.mark.parametrize("algorithm", ["brute", "kd_tree"])
@pytest.mark.parametrize("k", [1, 2, 4])
def test_scikit_learns_own_score_settles_tied_votes_as_predict_does(k, algorithm):
    rng = np.random.default_rng(k)
    X, y = rng.normal(size=(120, 3)), rng.choice(["c", "a", "b"], 120)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(k, algorithm=algorithm))
    evaluator = SubsetEvaluator(model, X, y)
    expected = cross_val_score(model, X, y, cv=evaluator.splits).mean()
    assert evaluator.panel.sklearn_score(np.ones(3, bool)) == pytest.approx(expected, abs=1e-12)
