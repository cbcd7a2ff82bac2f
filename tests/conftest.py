import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from sklearn.datasets import make_classification

matplotlib.use("agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def sonar(data):
    table = pd.read_csv(data / "suite" / "sonar.csv")
    return table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy()


@pytest.fixture
def planted():
    """Only the first three of twelve columns matter."""
    X, y = make_classification(
        160,
        12,
        n_informative=3,
        n_redundant=0,
        class_sep=1.5,
        flip_y=0,
        shuffle=False,
        random_state=3,
    )
    order = np.random.default_rng(0).permutation(len(y))
    return X[order], y[order]


@pytest.fixture
def python():
    """Runs code in a new interpreter, and gives what it printed."""

    def run(code):
        done = subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, timeout=200
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `evobit` in this process, and gives its status, output and errors."""
    from evobit.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["evobit", *map(str, arguments)])
        monkeypatch.setenv("PYTHONWARNINGS", "")  # so that what `main` puts there is undone
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run
