import csv
import pickle

import numpy as np
import pytest
from hypothesis import given

from evobit import ca, testing

SYNC = "feb1c6eab8e0c4da6484a5aaf410c8a0"


@pytest.mark.parametrize(
    "text", [SYNC, SYNC.upper(), "0x" + SYNC, "FEB1C6EA B8E0C4DA 6484A5AA F410C8A0"]
)
def test_hex_as_people_type_it(text):
    assert ca.Rule.from_hex(text).hex == SYNC


@given(testing.rules())
def test_round_trips(rule):
    assert ca.Rule.from_hex(rule.hex) == rule
    assert ca.Rule.from_wolfram(rule.wolfram, radius=rule.radius) == rule
    assert ca.Rule(rule.table) == rule
    assert pickle.loads(pickle.dumps(rule)) == rule


def test_elementary_rules():
    rule = ca.Rule.from_wolfram(30, radius=1)
    assert (rule.hex, rule.lambda_) == ("78", 0.5)
    assert (rule.mirror().wolfram, rule.complement().wolfram) == (86, 135)
    assert ca.Rule.from_function(lambda cells: cells[0] ^ (cells[1] | cells[2]), radius=1) == rule


@given(testing.rules(), testing.states())
def test_mirror_and_complement_transform_the_dynamics(rule, states):
    finals = ca.run(rule, states, 3)
    assert np.array_equal(ca.run(rule.mirror(), states[:, ::-1], 3), finals[:, ::-1])
    assert np.array_equal(ca.run(rule.complement(), 1 - states, 3), 1 - finals)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ca.Rule.from_wolfram(1635, radius=1), "0 to 255, not 1635"),
        (lambda: ca.Rule.from_wolfram(1, radius=6), "radius .* 1 to 5"),
        (lambda: ca.Rule.from_hex(SYNC[1:]), "32.* has 31"),
        (lambda: ca.Rule.from_hex("7g"), "'g'"),
        (lambda: ca.Rule([0, 1, 1]), "8, 32"),
        (lambda: ca.Rule.from_function(sum), "0 or 1, but gave 2"),
        (lambda: ca.RuleSequence([]), "phases"),
    ],
)
def test_bad_rules_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_published_rules_score_as_measured(data):
    with (data / "published_rules.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["name"]: row["hex"] for row in rows} == {k: v.hex for k, v in ca.published.items()}
    for row in rows:
        found = ca.accuracy(
            ca.published[row["name"]], row["task"], n_states=200_000, random_state=0
        )
        assert found.mean == pytest.approx(float(row["measured_149"]), abs=0.005)


def test_the_evolved_rule_leads_at_320_steps_and_trails_at_600():
    rules = ca.evolved["from_random"], ca.published["wolz_oliveira"]
    soon, late = (ca.compare(*rules, steps=n, n_states=400_000, random_state=0) for n in (320, 600))
    assert soon.mean > 3 * soon.error
    assert late.mean < -3 * late.error
