"""The second paper's data, from the original UCI files."""

from pathlib import Path

import numpy as np

from evobit._types import Array, Floats

_HEART = "https://archive.ics.uci.edu/dataset/45/heart+disease"
SOURCES = {
    "pima-indians-diabetes.data": "no longer at UCI; a copy is at openml.org/d/37",
    "processed.cleveland.data": _HEART,
    "cleveland.data": _HEART,
    "arrhythmia.data": "https://archive.ics.uci.edu/dataset/5/arrhythmia",
}
# Attributes of Cleveland-76, counted from 1. The others are ids, dates, dummies or empty.
USABLE = [
    3,
    4,
    *range(9, 13),
    *range(14, 20),
    *range(23, 28),
    *range(29, 36),
    *range(37, 42),
    43,
    44,
    51,
]
LABEL = 58
LEAKING = list(range(59, 69))
"""The angiography's findings for each vessel: the label is whether any of them is 2."""
_WHOLE_RECORDS = 282  # the file is corrupt after these


def load(folder: Path) -> dict[str, tuple[Floats, Array]]:
    """Each data set's features, with NaN for missing values, and its binary label."""
    paths = {
        name: next((p for p in (folder / name, folder / "paper" / name) if p.is_file()), None)
        for name in SOURCES
    }
    if missing := [f"{name} ({SOURCES[name]})" for name, path in paths.items() if path is None]:
        raise ValueError(f"--data {folder} lacks {'; '.join(missing)}")

    def table(name: str, shape: tuple[int, int]) -> Floats:
        text = Path(paths[name] or "").read_text("latin-1").replace(",", " ").replace("?", "nan")
        tokens = text.replace("name", "nan").split()
        try:
            return np.array(
                tokens[: shape[0] * shape[1]] if name == "cleveland.data" else tokens, float
            ).reshape(shape)
        except ValueError:
            raise ValueError(
                f"{paths[name]} is not the original file of {shape[0]} x {shape[1]} numbers"
            ) from None

    pima, heart = (
        table("pima-indians-diabetes.data", (768, 9)),
        table("processed.cleveland.data", (303, 14)),
    )
    rhythm, full = (
        table("arrhythmia.data", (452, 280)),
        table("cleveland.data", (_WHOLE_RECORDS, 76)),
    )
    full[full == -9] = np.nan
    ill = full[:, LABEL - 1] > 0
    return {
        "Pima": (pima[:, :-1], pima[:, -1] > 0),
        "Cleveland": (heart[:, :-1], heart[:, -1] > 0),
        "Arrhythmia": (rhythm[:, :-1], rhythm[:, -1] > 1),
        "Cleveland-76": (full[:, np.array(USABLE) - 1], ill),
        "Cleveland-76, leaking": (full[:, np.array(USABLE + LEAKING) - 1], ill),
    }
