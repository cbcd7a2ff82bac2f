"""Checkpoints that earlier versions wrote. Never write these files again; add a folder a format."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from evobit import ELMClassifier, GeneticSelector, ca

STORED = Path(__file__).parent / "stored"
X = (np.arange(240).reshape(40, 6) ** 2 % 97).astype(float) / 50 - 1
RING = {"n_cells": 21, "n_test_states": 10, "n_jobs": 1, "random_state": 0}


def evolve(folder, more, callback):
    options = {"plan": "harder", "racing": True, "population_size": 10} | RING
    ca.evolve(n_generations=2 + more, checkpoint=folder, callbacks=callback, **options)
    return 2


def search(folder, more, callback):
    ca.search(n_generations=200 + more, checkpoint=folder, callback=callback, **RING)
    return 200


def select(folder, more, callback):
    options = {"population_size": 16, "callbacks": callback, "random_state": 0}
    GeneticSelector(ELMClassifier(5), n_generations=2 + more, checkpoint=folder, **options).fit(
        X, X[:, 0] > 0
    )
    return 2


@pytest.mark.parametrize("version", ["format-1"])
@pytest.mark.parametrize("run", [evolve, search, select])
def test_a_stored_checkpoint_resumes(tmp_path, version, run):
    shutil.copytree(STORED / version, tmp_path, dirs_exist_ok=True)
    states = []
    saved = run(tmp_path, 1, states.append)
    assert [state.generation for state in states] == [saved + 1]
    assert len(list(tmp_path.iterdir())) == 3
