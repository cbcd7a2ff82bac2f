"""The selector as a scikit-learn estimator: its checks, inputs and pipelines."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from selecting import KNN, QUICK, noise
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from evobit import ELMClassifier, ELMRegressor, GeneticSelector, assess


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        ELMClassifier(),
        ELMRegressor(),
        GeneticSelector(RidgeClassifier(), **QUICK),
        GeneticSelector(Ridge(), strategy="voting", **QUICK),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_failed_refit_leaves_no_stale_result(planted):
    frame, y = pd.DataFrame(planted[0]).add_prefix("x"), planted[1]
    selector = GeneticSelector(GaussianNB(), **QUICK).fit(frame, y)
    with pytest.raises(ValueError, match="inconsistent"):
        selector.fit(frame.iloc[:, ::-1], y[:-1])
    with pytest.raises(NotFittedError):
        selector.get_feature_names_out()


def test_log_probabilities_come_from_the_estimator(planted):
    selector = GeneticSelector(GaussianNB(), **QUICK).fit(*planted)
    assert np.exp(selector.predict_log_proba(planted[0])) == pytest.approx(
        selector.predict_proba(planted[0])
    )


def test_nan_and_sparse_input(planted):
    X, y = planted
    holes = np.where(X > 2, np.nan, X)
    assert (
        GeneticSelector(DecisionTreeClassifier(), **QUICK).fit_transform(holes, y).shape[0] == 160
    )
    assert sparse.issparse(
        GeneticSelector(KNeighborsClassifier(), **QUICK).fit_transform(sparse.csc_matrix(X), y)
    )
    with pytest.raises(ValueError, match="NaN"):
        GeneticSelector(KNN, **QUICK).fit(pd.DataFrame(holes), y)


@pytest.mark.parametrize(
    "wrap",
    [
        TransformedTargetRegressor,
        lambda model: VotingRegressor([("only", model)]),
        lambda model: make_pipeline(StandardScaler(), GridSearchCV(model, {}, cv=2)),
    ],
)
def test_an_imputer_inside_another_estimator_lets_nan_in(planted, wrap):
    X, y = planted
    holes = np.where(X > 2, np.nan, X)
    selector = GeneticSelector(wrap(make_pipeline(SimpleImputer(), Ridge())), **QUICK)
    assert np.isfinite(selector.set_params(strategy="voting").fit(holes, y).predict(holes)).all()


def test_text_columns_and_names():
    X, y = noise(60, 2)
    frame = pd.DataFrame({"a": X[:, 0], "colour": np.where(y, "red", "blue"), "b": X[:, 1]})
    frame["nothing"] = pd.array([None] * 60, "Int64")
    encode = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")), remainder="passthrough"
    )
    selector = GeneticSelector(make_pipeline(encode, LogisticRegression()), **QUICK).set_output(
        transform="pandas"
    )
    assert (
        list(selector.fit_transform(frame, y).columns)
        == list(selector.get_feature_names_out())
        == ["colour"]
    )
    assert selector.score(frame, y) == 1
    with pytest.raises(ValueError, match="same order"):
        selector.transform(frame.iloc[:, ::-1])


def test_a_pickle_holds_no_training_data():
    X, y = noise(500, 400)
    selector = GeneticSelector(RidgeClassifier(), **QUICK).fit(X, y)
    assert len(pickle.dumps(selector)) < X.nbytes / 10


def test_in_a_grid_search(planted):
    pipeline = make_pipeline(GeneticSelector(GaussianNB(), **QUICK), GaussianNB())
    search = GridSearchCV(pipeline, {"geneticselector__max_features": [1, 4]}, cv=2).fit(*planted)
    assert search.best_score_ > 0.7


def test_a_users_scorer_gets_y_with_its_index(planted):
    X, y = planted[0][:, :3], pd.Series(planted[1], index=np.arange(160)[::-1] * 2)
    stakes = pd.Series(np.arange(320.0))

    def winnings(model, rows, truth):
        return stakes[truth.index][model.predict(rows) == truth].sum()

    selector = GeneticSelector(GaussianNB(), scoring=winnings, **QUICK).fit(X, y)
    options = {"scoring": winnings, "cv": selector.cv_splits_}
    assert (
        selector.inner_score_
        == cross_val_score(GaussianNB(), selector.transform(X), y, **options).mean()
    )
    everything = assess(selector, X, y, cv=selector.cv_splits_).all_features_scores
    assert np.array_equal(everything, cross_val_score(GaussianNB(), X, y, **options))


@pytest.mark.parametrize("flag", ["int64", "bool", "boolean"])
@pytest.mark.parametrize("other", ["datetime64[s]", "timedelta64[s]", "category"])
@pytest.mark.parametrize("keep", [["signal"], ["signal", "other"]], ids=len)
def test_a_frame_that_fits_also_transforms_whatever_its_types(keep, other, flag):
    count = pd.Series(range(40))
    frame = pd.DataFrame({"signal": count / 2, "flag": (count % 2).astype(flag)})
    frame["other"] = (count.map(hex) if other == "category" else count).astype(other)
    numbers = make_column_transformer(("passthrough", make_column_selector("signal")))
    options = QUICK | {"keep": keep, "max_features": len(keep)}
    selector = GeneticSelector(make_pipeline(numbers, GaussianNB()), **options)
    assert selector.fit_transform(frame, count > 19).tolist() == frame[keep].to_numpy().tolist()
    with pytest.raises(ValueError, match="same order"):
        selector.transform(frame.iloc[:, ::-1])
    assert selector.set_output(transform="pandas").transform(frame).equals(frame[keep])
