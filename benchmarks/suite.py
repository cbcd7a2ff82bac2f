"""The nine public data sets that the selection benchmarks share."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

NAMES = ["pima", "cleveland", "arrhythmia", "sonar", "ionosphere"]
NAMES += ["musk1", "spambase", "madelon", "colon"]

# File, and the highest label that counts as healthy.
HEADERLESS = {
    "pima": ("pima-indians-diabetes.data", 0),
    "cleveland": ("processed.cleveland.data", 0),
    "arrhythmia": ("arrhythmia.data", 1),
}


class Data(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None = None


def load(folder: Path, name: str) -> Data:
    if name in HEADERLESS:
        file, healthy = HEADERLESS[name]
        table = pd.read_csv(folder / "paper" / file, header=None, na_values="?").to_numpy(float)
        return Data(table[:, :-1], (table[:, -1] > healthy).astype(int))
    table = pd.read_csv(next((folder / "suite").glob(f"{name}.csv*")))
    X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
    if name != "tecator":
        y = np.unique(y, return_inverse=True)[1]
    groups = folder / "suite" / f"{name}.groups.txt"
    return Data(X, y, np.loadtxt(groups, dtype=str) if groups.exists() else None)


def prepared(model):
    """The model as users run it: after median imputation and scaling."""
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model)
