import json

import numpy as np
import pandas as pd
import pytest

from evobit.studies import uci
from evobit.studies.lab import Lab, holm


def test_holm():
    adjusted = holm(pd.DataFrame({"p": [0.04, np.nan, 0.01, 0.03]}))["p (Holm)"]
    assert adjusted.tolist() == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


def test_finished_runs_are_not_run_again(tmp_path):
    calls = []

    def add(job, given):
        calls.append(job)
        return {"sum": np.array(job + given)}

    lab = Lab(tmp_path, n_jobs=1)
    lab.map(add, [1, 2], 10)
    assert lab.map(add, [2, 3], 10) == {2: {"sum": 12}, 3: {"sum": 13}}
    assert lab.map(add, [2], 20) == {2: {"sum": 22}}
    assert calls == [1, 2, 3, 2]


def test_the_original_files_and_their_leak(data):
    sets = uci.load(data)
    assert [X.shape for X, _ in sets.values()] == [
        (768, 8),
        (303, 13),
        (452, 279),
        (282, 32),
        (282, 42),
    ]
    X, y = sets["Cleveland-76, leaking"]
    assert np.array_equal((X[:, 32:] == 2).any(axis=1), y)


def test_pca_plans(command, tmp_path):
    tables = json.loads(
        command("reproduce", "pca-plans", "--quick", "--out", tmp_path, "--json")[1]
    )
    assert len(tables["accuracy"]) == 24
    assert all(0 <= row["accuracy"] <= 1 for row in tables["accuracy"])
    assert (tmp_path / "convergence.png").exists()


def test_voting_ga(command, data, tmp_path):
    tables = json.loads(
        command("reproduce", "voting-ga", "--data", data, "--quick", "--out", tmp_path, "--json")[1]
    )
    assert [row["setting"] for row in tables["figure-2"][::2]] == [
        "Pima",
        "Cleveland",
        "Arrhythmia",
    ]
    assert tables["leak"][-1]["inner best"] > tables["leak"][0]["inner best"]
