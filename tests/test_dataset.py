"""What goes by the row: targets, groups and weights, through every call that takes them."""

import numpy as np
import pandas as pd
import pytest
from selecting import QUICK
from sklearn.naive_bayes import GaussianNB

from evobit import GeneticSelector, SubsetEvaluator, assess

X = np.random.default_rng(0).normal(size=(60, 4))
ROWS = {"y": np.arange(60) % 2, "groups": np.arange(60) // 4, "sample_weight": 1 + X[:, 0] ** 2}


def selector(strategy="auto"):
    return GeneticSelector(GaussianNB(), strategy=strategy, **QUICK)


CALLS = {
    "evaluator": lambda **rows: SubsetEvaluator(GaussianNB(), X, **rows).score([1, 1, 0, 0]),
    "auto": lambda **rows: selector().fit(X, **rows).inner_score_,
    "voting": lambda **rows: selector("voting").fit(X, **rows).inner_score_,
    "assess": lambda **rows: assess(selector(), X, cv=2, random_state=0, **rows).score,
}
WITH_A_GAP = {
    "NaN": lambda head: [*head, np.nan],
    "None": lambda head: [*head, None],
    "NaN among text": lambda head: [*map(str, head), np.nan],
    "a text column": lambda head: pd.DataFrame({"a": [*map(str, head), None]}),
    "NA": lambda head: pd.array([*map(str, head), None], "string"),
    "NaT": lambda head: pd.to_datetime([*head, None], unit="D"),
}
pytestmark = [
    pytest.mark.parametrize("call", CALLS.values(), ids=CALLS),
    pytest.mark.filterwarnings("ignore:A column-vector y"),
]


@pytest.mark.parametrize("name", ROWS)
def test_a_single_column_is_as_good_as_a_vector(call, name):
    assert call(**ROWS | {name: pd.DataFrame({"a": ROWS[name]})}) == call(**ROWS)


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize("spoil", WITH_A_GAP.values(), ids=WITH_A_GAP)
def test_a_gap_is_refused_with_its_row(call, name, spoil):
    with pytest.raises(ValueError, match=rf"{name} contains NaN.* row 59"):
        call(**ROWS | {name: spoil(ROWS[name][:-1])})


@pytest.mark.parametrize("name", ["groups", "sample_weight"])
@pytest.mark.parametrize("values", [2, np.ones((60, 2))])
def test_a_wrong_shape_is_named(call, name, values):
    with pytest.raises(ValueError, match=f"{name} must have one value for each row"):
        call(**ROWS | {name: values})


def test_groups_that_mix_text_and_numbers_are_refused(call):
    with pytest.raises(ValueError, match="groups mixes text"):
        call(**ROWS | {"groups": pd.Series([*ROWS["groups"][:-1], "1"])})
