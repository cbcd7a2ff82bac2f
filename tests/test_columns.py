"""Pointing at columns, in `keep` and `initial`."""

import numpy as np
import pandas as pd
import pytest
from selecting import QUICK, populations
from sklearn.naive_bayes import GaussianNB

from evobit import GeneticSelector, SubsetEvaluator

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=list("abcd"))
WANTED = [False, True, False, True]


def first_member(frame=FRAME, **options):
    selector = GeneticSelector(GaussianNB(), **QUICK, **options)
    return populations(selector, frame, np.arange(40) % 2)[0].tolist()


@pytest.mark.parametrize(
    "subset",
    [
        ["b", "d"],
        [1, "d"],
        [0, 1, 0, 1],
        np.array(WANTED),
        pd.Series(["d", "b"]),
        pd.Series(WANTED),
        pd.Series(WANTED, list("abcd")).sort_values(),
    ],
)
def test_one_subset(subset):
    assert first_member(keep=subset, max_features=2) == WANTED
    assert first_member(initial=subset) == first_member(initial=[subset]) == WANTED


def test_a_table_has_a_subset_in_each_row():
    table = pd.DataFrame([WANTED, [True] * 4], columns=list("abcd"))
    assert first_member(initial=table.iloc[:, ::-1]) == WANTED


def test_a_mask_for_other_columns_is_refused():
    with pytest.raises(ValueError, match="labels that are not the columns"):
        first_member(keep=pd.Series(WANTED, list("abce")))


def test_an_evaluator_goes_by_the_labels_of_pandas_masks():
    evaluator = SubsetEvaluator(GaussianNB(), FRAME, FRAME.b > 0)
    backwards = pd.Series(WANTED, list("abcd"))[::-1]
    assert evaluator.score(WANTED) != evaluator.score(WANTED[::-1])
    for masks in (backwards, [backwards], backwards.to_frame().T, pd.DataFrame([WANTED])):
        assert evaluator.score(masks) == evaluator.score(WANTED)
    with pytest.raises(ValueError, match="labels"):
        evaluator.score(pd.Series(WANTED, list("abce")))


def test_a_number_must_not_mean_two_columns():
    numbered = FRAME.set_axis([1, 2, 3, 4], axis=1)
    with pytest.raises(ValueError, match="position and another's name"):
        first_member(numbered, keep=[2])
    assert first_member(numbered, keep=numbered.columns.isin([2, 4]), max_features=2) == WANTED
    assert first_member(pd.DataFrame(FRAME.to_numpy()), keep=[1, 3], max_features=2) == WANTED
