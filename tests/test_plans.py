import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from evobit import ca, sampling
from evobit.ca import plans


@pytest.mark.parametrize("method", plans.METHODS)
@pytest.mark.parametrize("distribution", plans.DISTRIBUTIONS)
@pytest.mark.parametrize("n_cells", [2, 20, 49])
def test_plans_are_seeded_and_have_majorities(method, distribution, n_cells):
    options = {"n_states": 13, "n_cells": n_cells, "distribution": distribution, "pool_size": 500}
    plan = ca.make_plan(method, random_state=1, **options)
    assert (plan.shape, plan.dtype) == ((13, n_cells), np.uint8)
    assert (2 * plan.sum(axis=1) != n_cells).all()
    assert np.array_equal(plan, ca.make_plan(method, random_state=1, **options))


def test_the_two_distributions():
    uniform, unbiased = (
        ca.make_plan(n_states=20_000, distribution=d, random_state=0).mean(axis=1)
        for d in plans.DISTRIBUTIONS
    )
    assert (uniform.mean(), uniform.std()) == pytest.approx((0.5, 0.29), abs=0.01)
    assert (unbiased.mean(), unbiased.std()) == pytest.approx((0.5, 0.041), abs=0.002)


@pytest.mark.parametrize("distribution", plans.DISTRIBUTIONS)
def test_model_one_is_true_pca(distribution):
    pools = ca.make_plan(n_states=3000, distribution=distribution, random_state=0).reshape(
        30, 100, 149
    )
    scores, picks = sampling.first_component(pools), sampling.pick_by_rank(pools)
    for pool, ours, picked in zip(pools, scores, picks, strict=True):
        assert abs(np.corrcoef(ours, PCA(1).fit_transform(pool)[:, 0])[0, 1]) > 0.9999
        assert np.array_equal(ours[picked], np.sort(ours)[[0, 24, 49, 74, 99]])
    by_mean = abs(np.corrcoef(scores.ravel(), pools.mean(axis=2).ravel())[0, 1])
    assert by_mean > 0.99 if distribution == "uniform" else by_mean < 0.3


def test_model_two_is_close_to_plain_k_means():
    pool = ca.make_plan(n_states=6000, n_cells=49, random_state=0)
    clusters = sampling.pick_by_cluster(pool, 20, random_state=0)
    plain = KMeans(20, random_state=0).fit(PCA(10).fit_transform(pool))
    assert clusters.inertia == pytest.approx(plain.inertia_, rel=0.04)
    assert (len(set(clusters.picks)), clusters.sizes.sum()) == (20, 6000)


def test_model_two_picks_the_row_nearest_the_centre():
    rows = np.random.default_rng(0).normal(size=(500, 3)) + 1e9
    nearest = np.linalg.norm(rows - rows.mean(axis=0), axis=1).argmin()
    assert sampling.pick_by_cluster(rows, 1, random_state=0).picks == [nearest]
