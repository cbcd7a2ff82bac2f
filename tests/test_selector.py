import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from evobit import ELMClassifier, ELMRegressor, GeneticSelector, ga
from evobit.selection import Auto

KNN = make_pipeline(StandardScaler(), KNeighborsClassifier())
QUICK = {"n_generations": 2, "population_size": 8, "cv": 2, "random_state": 0}
both = pytest.mark.parametrize("strategy", ["auto", "voting"])


def noise(n_rows, n_features):
    return np.random.default_rng(0).normal(size=(n_rows, n_features)), np.arange(n_rows) % 2


def populations(selector, X, y):
    states = []
    selector.set_params(callbacks=states.append).fit(X, y)
    return np.concatenate([state.population for state in states])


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


@pytest.mark.parametrize("strategy", ["auto", "voting", "conventional", "elitist", "crowding"])
@pytest.mark.parametrize("model", [KNN, ELMClassifier(20)], ids=["knn", "elm"])
def test_the_result_hangs_together(planted, strategy, model):
    X, y = planted
    selector = GeneticSelector(model, strategy=strategy, n_generations=8, random_state=0).fit(X, y)
    support = selector.support_
    assert support[:3].sum() >= 2
    again = cross_val_score(selector.estimator_, X[:, support], y, cv=selector.cv_splits_)
    assert selector.inner_score_ == pytest.approx(again.mean(), abs=1e-12)
    assert np.array_equal(selector.ranking_ == 1, support)
    assert sorted(selector.ranking_[~support]) == list(range(2, 14 - support.sum()))
    assert np.array_equal(selector.predict(X), selector.estimator_.predict(selector.transform(X)))
    sizes = [subset.support.sum() for subset in selector.pareto_]
    assert sizes == sorted(set(sizes)) == [subset.size for subset in selector.pareto_]
    if model is KNN:
        _, score, mask = selector.pareto_[0]
        assert score == pytest.approx(
            cross_val_score(model, X[:, mask], y, cv=selector.cv_splits_).mean()
        )


@pytest.mark.parametrize("rows", ["random", "pca-rank", "pca-kmeans"])
def test_a_large_table_is_sampled_and_its_planted_features_found(rows):
    X, _ = noise(6000, 12)
    y = X[:, 2] * X[:, 7] > 0
    strategy = Auto(population_size=40, n_islands=2, max_rows=200, confirm_rows=1000, rows=rows)
    selector = GeneticSelector(KNN, strategy=strategy, n_generations=9, random_state=0).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [2, 7]
    assert sum(map(len, selector.cv_splits_[0])) == 1000


def test_noise_columns_go_even_where_they_cost_a_linear_model_little():
    X, _ = noise(400, 20)
    y = X[:, :3].sum(axis=1) + np.random.default_rng(1).normal(size=400)
    support = GeneticSelector(Ridge(), random_state=0).fit(X, y).support_
    assert support[:3].all()
    assert support.sum() <= 6


@pytest.mark.parametrize("model", [KNN, RidgeClassifier()], ids=["knn", "ridge"])
def test_noise_that_fits_a_wide_table_by_luck_is_left_out(model):
    X, _ = noise(150, 2000)
    selector = GeneticSelector(model, random_state=0).fit(X, X[:, :3].sum(axis=1) > 0)
    assert selector.support_[:3].all()
    assert selector.size_ <= 10


def test_all_features_stay_when_all_matter():
    X, _ = noise(300, 6)
    assert (
        GeneticSelector(RidgeClassifier(), random_state=0).fit(X, X.sum(axis=1) > 0).support_.all()
    )


@both
@pytest.mark.parametrize(("low", "high"), [(1, 5), (7, 7)])
def test_every_subset_keeps_the_size_limits(strategy, low, high):
    selector = GeneticSelector(
        KNN, strategy=strategy, min_features=low, max_features=high, n_generations=4
    )
    sizes = populations(selector, *noise(60, 3000)).sum(axis=1)
    assert low <= min(sizes.min(), selector.support_.sum())
    assert max(sizes.max(), selector.support_.sum()) <= high
    assert np.array_equal(pickle.loads(pickle.dumps(selector)).ranking_, selector.ranking_)


@both
def test_a_cap_is_no_penalty(strategy):
    X, _ = noise(80, 10)
    selector = GeneticSelector(
        Ridge(), strategy=strategy, scoring="neg_mean_squared_error", max_features=2, **QUICK
    )
    selector.fit(X, 1e4 * X.sum(axis=1))
    assert selector.support_.sum() <= 2
    assert -3e9 < selector.history_.worst.min() <= selector.history_.best.max() < -3e8


@both
def test_subsets_that_fail_rank_last(strategy):
    X, _ = noise(60, 8)
    selector = GeneticSelector(PLSRegression(5), strategy=strategy, **QUICK).fit(X, X[:, 0])
    assert selector.n_failed_ > 0
    assert selector.support_.sum() >= 5
    assert np.isfinite(selector.inner_score_)


def test_an_estimator_that_needs_more_rows_than_an_island_has():
    X, _ = noise(100, 8)
    options = QUICK | {"cv": 5, "population_size": 16}
    selector = GeneticSelector(KNeighborsRegressor(65), **options).fit(X, X[:, 3])
    assert np.isfinite(selector.history_.best).all()
    assert selector.get_support(indices=True).tolist() == [3]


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


class Broken(GaussianNB):
    def fit(self, X, y):
        raise KeyError("broken")


class Slow(GaussianNB):
    def fit(self, X, y):
        time.sleep(0.02)
        return super().fit(X, y)


def test_an_estimators_own_error_comes_at_once(planted):
    with pytest.raises(KeyError, match="broken"):
        GeneticSelector(Broken(), callbacks=pytest.fail).fit(*planted)


@both
def test_time_can_run_out_inside_the_first_generation(planted, strategy):
    selector = GeneticSelector(Slow(), strategy=strategy, max_time=0.4).fit(*planted)
    assert (selector.n_generations_, selector.stopped_by_) == (0, "max_time")
    assert selector.n_scored_ <= 6
    assert selector.inner_score_ > 0.3


def test_a_run_cut_short_can_be_repeated(planted):
    cut = GeneticSelector(KNN, callbacks=lambda state: state.generation == 4).fit(*planted)
    again = GeneticSelector(KNN, n_generations=cut.n_generations_, random_state=cut.seed_).fit(
        *planted
    )
    assert again.history_ == cut.history_
    assert np.array_equal(again.ranking_, cut.ranking_)


@both
@pytest.mark.parametrize("n_features", [1, 2, 3])
def test_few_columns_and_a_mutation_rate_of_one(strategy, n_features):
    selector = GeneticSelector(KNN, strategy=strategy, mutation_rate=1, n_generations=5)
    assert populations(selector, *noise(40, n_features)).any(axis=1).all()


@both
def test_a_users_splits_are_used_as_given(planted, strategy):
    X, y = planted
    splits = list(KFold(3).split(X))
    listed, generated = (
        GeneticSelector(KNN, strategy=strategy, **QUICK | {"cv": cv}).fit(X, y)
        for cv in (splits, iter(splits))
    )
    assert listed.history_ == generated.history_
    assert listed.history_.best[-1] <= max(subset.inner_score for subset in listed.pareto_)
    assert np.array_equal(listed.cv_splits_[2][1], splits[2][1])


@pytest.mark.filterwarnings("ignore")
def test_a_rare_class_never_gives_a_nan_selection():
    X, _ = noise(60, 4)
    with pytest.raises(ValueError, match="lower cv"):
        GeneticSelector(KNN, scoring="roc_auc").fit(X, np.arange(60) < 3)
    assert np.isfinite(
        GeneticSelector(KNN, scoring="roc_auc").fit(X, np.arange(60) < 5).history_.worst
    ).all()


@pytest.mark.filterwarnings("ignore")
def test_redrawn_folds_that_lack_a_class_are_passed_over():
    (X, _), groups = noise(120, 8), np.arange(120) % 12
    y = (groups < 6) & (np.arange(120) < 84)
    X[:, :3] += 2 * y[:, None]
    for seed in range(12):
        selector = GeneticSelector(
            GaussianNB(), scoring="roc_auc", **QUICK | {"cv": 5, "random_state": seed}
        )
        try:
            selector.fit(X, y, groups=groups)
        except ValueError:
            continue  # the first draw itself lacks a class, and the error says so
        assert selector.n_failed_ == 0
        assert selector.inner_score_ > 0.8


def test_a_mask_of_zeros_and_ones_is_a_mask(planted):
    mask = [0] * 10 + [1, 1]
    selector = GeneticSelector(KNN, keep=mask, max_features=2, **QUICK).fit(*planted)
    assert selector.support_.tolist() == mask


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


@both
def test_keep_groups_and_starting_subsets(planted, strategy):
    frame = pd.DataFrame(planted[0]).add_prefix("x")
    options = {"keep": ["x9"], "feature_groups": [["x0", "x11"]], "initial": [["x5", 6]]}
    selector = GeneticSelector(KNN, strategy=strategy, **options, **QUICK)
    genomes = populations(selector, frame, planted[1])
    assert genomes[:, 9].all()
    assert np.flatnonzero(genomes[0]).tolist() == [5, 6, 9]
    for mask in [
        selector.support_,
        *selector.random_supports(5),
        *(subset.support for subset in selector.pareto_),
    ]:
        assert mask[9]
        assert mask[0] == mask[11]


@both
def test_constant_columns_are_never_chosen(strategy):
    X, y = noise(60, 1)
    X = np.column_stack([np.ones((60, 7)), X[:, 0] + 2 * y])
    assert GeneticSelector(KNN, strategy=strategy, **QUICK).fit(X, y).get_support(indices=True) == [
        7
    ]


@both
def test_seeded_runs_agree_and_leave_global_state_alone(planted, strategy):
    def history(n_jobs, model=KNN):
        return (
            GeneticSelector(model, strategy=strategy, n_jobs=n_jobs, **QUICK).fit(*planted).history_
        )

    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    with ThreadPoolExecutor(2) as pool:
        one, two = pool.map(history, (1, 2))
    assert one == two
    assert history(1, DecisionTreeClassifier()) == history(2, DecisionTreeClassifier())
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_a_pickle_holds_no_training_data():
    X, y = noise(500, 400)
    selector = GeneticSelector(RidgeClassifier(), **QUICK).fit(X, y)
    assert len(pickle.dumps(selector)) < X.nbytes / 10


def test_in_a_grid_search(planted):
    pipeline = make_pipeline(GeneticSelector(GaussianNB(), **QUICK), GaussianNB())
    search = GridSearchCV(pipeline, {"geneticselector__max_features": [1, 4]}, cv=2).fit(*planted)
    assert search.best_score_ > 0.7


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


def test_an_elm_refuses_an_infinite_weight(planted):
    with pytest.raises(ValueError, match="finite weights"):
        ELMClassifier().fit(*planted, sample_weight=np.r_[np.inf, np.ones(159)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": [0, 1, 2], "max_features": 2}, "keep names 3 features, but max_features is 2"),
        ({"keep": ["age"]}, "'age'"),
        ({"keep": [12]}, "0 to 11"),
        ({"min_features": 13}, "min_features"),
        ({"min_features": 3, "max_features": 2}, "max_features"),
        ({"feature_groups": [[0, 1], [1, 2]]}, "two groups"),
        ({"strategy": "best"}, "'auto'"),
        ({"scoring": "acuracy"}, "acuracy"),
        ({"n_generations": 0}, "n_generations"),
    ],
)
def test_bad_options_are_named(planted, options, message):
    with pytest.raises(ValueError, match=message):
        GeneticSelector(KNN, **options).fit(*planted)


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


def test_a_strategy_may_breed_lists_of_zeros_and_ones(planted):
    class Lists(ga.Voting):
        def breed(self, *arguments):
            return super().breed(*arguments).astype(int).tolist()

    plain, lists = (
        GeneticSelector(GaussianNB(), strategy=kind(), **QUICK).fit(*planted)
        for kind in (ga.Voting, Lists)
    )
    assert plain.history_ == lists.history_
