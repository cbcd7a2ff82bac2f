"""The folds that the default strategy deals for itself, and how their rows are cut out."""

import tracemalloc

import numpy as np
import pytest

from evobit.selection.dataset import Dataset
from evobit.selection.estimators import take
from evobit.selection.rows import Draws


def draws_of(y, groups, classify=True):
    return Draws(Dataset.of(y[:, None], y, groups), 5, classify, seed=0)


@pytest.mark.parametrize("n_groups", [3, 12, 400])
@pytest.mark.parametrize("classify", [True, False])
def test_every_row_is_tested_once_and_apart_from_its_group(n_groups, classify):
    rng = np.random.default_rng(0)
    groups, y = rng.integers(n_groups, size=2000).astype(str), rng.integers(3, size=2000)
    draws = draws_of(y, groups, classify)
    dealt = draws.deal(draws.bags(2), 1, count=1500)
    for draw in dealt + [draws.first(2000) for _ in range(n_groups > 5)]:
        assert len(draw) == min(5, n_groups)
        tested = np.sort(np.concatenate([test for _, test in draw]))
        for train, test in draw:
            assert np.array_equal(np.sort(np.r_[train, test]), tested)
            assert not set(groups[train]) & set(groups[test])


def test_rare_and_large_groups_are_spread_over_the_folds():
    groups = np.arange(60).repeat([40] * 5 + [2] * 55)
    y = (groups >= 55) & (np.arange(len(groups)) % 2 == 0)
    draws = draws_of(y, groups)
    dealt = [draws.deal([draws.all_rows], number)[0] for number in range(5)]
    assert {(len(test), y[test].sum()) for draw in dealt for _, test in draw} == {(62, 1)}
    assert len({tuple(draw[0][1]) for draw in dealt}) == 5


def test_rare_classes_that_share_groups_reach_every_first_fold():
    groups, y = np.arange(600).repeat(4), np.zeros(2400, int)
    y[:40:4], y[[1, 5, 9, 41, 45, 49]] = 2, 1
    for seed in range(4):
        first = Draws(Dataset.of(y[:, None], y, groups), 5, True, seed).first(2400)
        assert all(len(set(y[test])) == 3 for _, test in first)


def test_one_group_gives_no_folds():
    draws = draws_of(np.arange(40) % 2, np.arange(40) // 20)
    assert draws.deal([np.arange(20)], 1) == [[]]


@pytest.mark.parametrize("layout", [np.asfortranarray, lambda X: X[::2], lambda X: X[:, 1:]])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_few_rows_or_columns_are_cut_without_copying_the_table(layout, axis):
    table, few = layout(np.random.default_rng(0).random((800, 400))), np.array([7, 2, 300])
    tracemalloc.start()
    part = take(table, *([None, few] if axis else [few]))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.array_equal(part, table.take(few, axis))
    assert peak < table.nbytes / 10
