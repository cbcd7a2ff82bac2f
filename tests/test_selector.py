"""The selector's search: what it chooses, and the limits that it keeps."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from selecting import KNN, QUICK, both, noise, populations
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier

from evobit import ELMClassifier, GeneticSelector, ga
from evobit.selection import Auto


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


class Broken(GaussianNB):
    def fit(self, X, y):
        raise KeyError("broken")


def test_an_estimators_own_error_comes_at_once(planted):
    with pytest.raises(KeyError, match="broken"):
        GeneticSelector(Broken(), callbacks=pytest.fail).fit(*planted)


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


@pytest.mark.parametrize(
    ("name", "value"), [("target_score", "high"), ("callbacks", "print"), ("callbacks", [print, 3])]
)
def test_options_of_the_wrong_type_are_named(planted, name, value):
    with pytest.raises(TypeError, match=f"{name} must be"):
        GeneticSelector(KNN, **{name: value}).fit(*planted)


def test_a_strategy_may_breed_lists_of_zeros_and_ones(planted):
    class Lists(ga.Voting):
        def breed(self, *arguments):
            return super().breed(*arguments).astype(int).tolist()

    plain, lists = (
        GeneticSelector(GaussianNB(), strategy=kind(), **QUICK).fit(*planted)
        for kind in (ga.Voting, Lists)
    )
    assert plain.history_ == lists.history_
