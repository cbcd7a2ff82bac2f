"""The core's imputers and scalers, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from evobit import SubsetEvaluator

pytestmark = pytest.mark.filterwarnings("ignore")
# Both feel every fill and every factor: one by its penalty, the other by its weights.
models = pytest.mark.parametrize("model", [Ridge(3.0), KNeighborsRegressor(weights="distance")])
TRAIN, TEST = np.arange(30), np.arange(30, 45)


def table():
    X = np.random.default_rng(0).normal(size=(45, 5))
    return X, X.sum(axis=1)


def assert_matches(steps, X, y, backend="native"):
    model, cv = make_pipeline(*steps), [(TRAIN, TEST), (TEST, TRAIN)]
    evaluator = SubsetEvaluator(model, X, y, cv=cv)
    [found] = evaluator.fold_scores(np.ones(X.shape[1]))
    assert (evaluator.backend, evaluator.n_deferred) == (backend, 0)
    np.testing.assert_allclose(found, cross_val_score(model, X, y, cv=cv), rtol=1e-8)


@models
@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"strategy": "mean"},
        {"strategy": "median"},
        {"strategy": "most_frequent"},
        {"strategy": "constant"},
        {"strategy": "constant", "fill_value": -2.5},
    ],
    ids=str,
)
def test_imputers(model, keep, options):
    X, y = table()
    X[:, 1] = np.arange(45) % 3  # the commonest values tie
    X[[0, 1, 2, 33], 1] = X[[4, 35, 36], 2] = X[TRAIN, 3] = np.nan
    assert_matches([SimpleImputer(keep_empty_features=keep, **options), model], X, y)


def test_an_imputer_with_a_function_goes_to_scikit_learn():
    X, y = table()
    X[[0, 40], 1] = np.nan
    assert_matches([SimpleImputer(strategy=np.min), Ridge()], X, y, backend="sklearn")


@models
@pytest.mark.parametrize(
    "scalers",
    [
        [StandardScaler()],
        [StandardScaler(with_std=False)],
        [MinMaxScaler((2, 9))],
        [MinMaxScaler((2, 9)), StandardScaler()],
        [StandardScaler(with_mean=False), MinMaxScaler((-1, 3))],
    ],
    ids=str,
)
@pytest.mark.parametrize("spread", [0, 1e-6])
def test_scalers_on_a_column_that_hardly_varies_in_training(model, scalers, spread):
    X, y = table()
    X[TRAIN, 2] = 0.5 + spread * X[TRAIN, 2]
    X[TEST, 2] = 0.5 + (spread or 1) * X[TEST, 2]
    assert_matches([*scalers, model], X, y)


@pytest.mark.parametrize(
    "step", [SimpleImputer(strategy="mode"), MinMaxScaler((1, 0)), StandardScaler(with_std="no")]
)
@pytest.mark.parametrize("gaps", [False, True])
def test_a_steps_bad_parameter_is_refused(step, gaps):
    X, y = table()
    steps = [step] if isinstance(step, SimpleImputer) else [SimpleImputer(), step]
    with pytest.raises(ValueError, match=r"strategy|feature range|with_std"):
        SubsetEvaluator(make_pipeline(*steps, Ridge()), np.where(gaps & (X > 1), np.nan, X), y)


def test_numbers_whose_squares_overflow_go_to_scikit_learn():
    X, y = table()
    X[:, 0] *= 1e155
    assert_matches([MinMaxScaler(), StandardScaler(), Ridge()], X, y, backend="sklearn")


def test_what_scikit_learn_cannot_fit_gets_no_score():
    X, y = table()
    with pytest.raises(ValueError, match="random_state"):
        SubsetEvaluator(Ridge(random_state=2**40), X, y)
    model = make_pipeline(SimpleImputer(strategy="constant", fill_value=np.nan), Ridge())
    assert SubsetEvaluator(model, X, y).backend == "sklearn"
