"""Jilahi and Unveren: does a voting GA select better features than a conventional one?"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evobit import ga
from evobit._random import derive
from evobit._types import Array, Table
from evobit.selection import ELMClassifier, GeneticSelector
from evobit.studies import uci
from evobit.studies.lab import Findings, Lab, Outcome, band, difference, holm, margin

STRATEGIES = {"conventional": ga.Conventional, "voting": ga.Voting}
FIGURES = (
    "features",
    "inner best",
    "mean fitness",
    "converged at",
    "worst fitness",
    "diversity",
    "held out",
)
_UNREPORTED = (np.nan, np.nan)


def _reported(conventional: str, voting: str) -> list[tuple[float, float]]:
    """The accuracy columns of one of the paper's tables, from thousandths."""
    pairs = zip(conventional.split(), voting.split(), strict=True)
    return [(int(first) / 1000, int(second) / 1000) for first, second in pairs]


# For each case, the paper's accuracy: conventional, then voting.
FIGURE_2 = {"Pima": (0.80, 0.81), "Cleveland": (0.80, 0.82), "Arrhythmia": (0.80, 0.82)}
SWEEPS: dict[str, dict[Any, tuple[float, float]]] = {
    "population_size": dict(zip(range(30, 101, 10), _reported(
        "780 788 791 793 796 798 799 799",
        "795 798 799 799 801 804 808 815",
    ), strict=True)),
    "pool": dict(zip([i / 10 for i in range(1, 11)], _reported(
        "780 779 776 778 796 780 777 767 769 761",
        "782 787 802 809 813 808 808 803 799 799",
    ), strict=True)),
    "crossover_rate": dict(zip([i / 10 for i in range(1, 10)], _reported(
        "684 782 781 783 782 784 786 780 790",
        "785 788 790 791 793 788 785 808 810",
    ), strict=True)),
    "mutation_rate": dict(zip([i / 100 for i in range(1, 10)], _reported(
        "780 787 790 793 797 798 800 801 807",
        "795 798 799 800 801 804 807 809 816",
    ), strict=True)),
    "elitism": dict.fromkeys((0.05, 0.1, 0.25, 0.4, 0.6), _UNREPORTED),
}  # fmt: skip


class Run(NamedTuple):
    data: str
    strategy: ga.Strategy
    seed: int
    n_generations: int


def run(
    lab: Lab, *, data: Path, quick: bool = False, n_seeds: int | None = None, seed: int = 0
) -> Findings:
    """Each seed holds out a fifth of the rows, which neither the GA nor the scaling sees."""
    sets = uci.load(data)
    seeds = [derive(seed, "runs", i) for i in range(n_seeds or (2 if quick else 10))]
    # A cell is its table, its row, its data, its settings and the paper's figures.
    cells: list[tuple[str, Any, str, dict[str, Any], tuple[float, float]]] = [
        *(("figure-2", name, name, {}, paper) for name, paper in FIGURE_2.items()),
        *(
            ("leak", name, name, {}, _UNREPORTED)
            for name in ("Cleveland-76", "Cleveland-76, leaking")
        ),
    ]
    for setting, values in SWEEPS.items():
        for value in list(values)[:: len(values) - 1 if quick else 1]:
            cells.append((setting, value, "Cleveland-76", {setting: value}, values[value]))
    runs = {
        (table, row, name): [Run(source, kind(**settings), s, 10 if quick else 100) for s in seeds]
        for table, row, source, settings, _ in cells
        for name, kind in STRATEGIES.items()
    }
    done = lab.map(_select, [run for group in runs.values() for run in group], sets)
    results = {
        key: {part: np.array([done[r][part] for r in group]) for part in done[group[0]]}
        for key, group in runs.items()
    }
    tables: dict[str, list[dict[str, Any]]] = {}
    for table, row, _, _, paper in cells:
        for name, reported in zip(STRATEGIES, paper, strict=True):
            figures = results[table, row, name]["figures"]
            means = dict(zip(FIGURES, figures.mean(axis=0).tolist(), strict=True))
            entry = {"setting": str(row), "strategy": name, "paper": reported, **means}
            tables.setdefault(table, []).append(entry | {"held out +-": margin(figures[:, -1])})
    frames = {name: pd.DataFrame(rows).dropna(axis=1, how="all") for name, rows in tables.items()}
    return Findings(frames | {"differences": _differences(results)}, _figures(results))


def _select(run: Run, sets: dict[str, tuple[Array, Array]]) -> Outcome:
    X, y = sets[run.data]
    train, test, y_train, y_test = train_test_split(
        X, y, test_size=0.2, stratify=y, random_state=run.seed
    )
    prepare = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(train)
    selector = GeneticSelector(
        ELMClassifier(),
        strategy=run.strategy,
        n_generations=run.n_generations,
        random_state=run.seed,
    )
    history = selector.fit(prepare.transform(train), y_train).history_
    last, held_out = history[-1], selector.score(prepare.transform(test), y_test)
    figures = (
        selector.size_,
        last.best,
        last.mean,
        history.best.argmax() + 1,
        last.worst,
        history.diversity.mean(),
        held_out,
    )
    return {"figures": np.array(figures), "best": history.best, "mean": history.mean}


def _differences(results: dict[Any, Outcome]) -> Table:
    """Voting less conventional. Sweeps, but for elitism's, are averaged within each seed."""
    groups: dict[str, list[Any]] = {}
    for table, row, name in results:
        if name == "voting" and table != "leak":
            label = {"figure-2": row, "elitism": f"elitism {row}"}.get(table, f"{table} sweep")
            groups.setdefault(label, []).append(
                [results[table, row, s]["figures"] for s in STRATEGIES]
            )
    rows = []
    for label, pairs in groups.items():
        conventional, voting = np.mean(pairs, axis=0)
        for column, figure in enumerate(FIGURES):
            rows.append(
                {"case": label, "figure": figure}
                | difference(voting[:, column], conventional[:, column])
            )
    return holm(pd.DataFrame(rows))


def _figures(results: dict[Any, Outcome]) -> dict[str, Figure]:
    curves = Figure(figsize=(11, 3.5), layout="constrained")
    for ax, data in zip(curves.subplots(1, 3), FIGURE_2, strict=True):
        for colour, name in zip(("C0", "C1"), STRATEGIES, strict=True):
            result = results["figure-2", data, name]
            generations = np.arange(result["best"].shape[1]) + 1
            band(ax, generations, result["best"], f"{name}, best", color=colour)
            ax.plot(
                generations, result["mean"].mean(axis=0), ":", color=colour, label=f"{name}, mean"
            )
        ax.set(title=data, xlabel="generation")
    curves.axes[0].set_ylabel("inner accuracy (used for choosing)")
    curves.axes[0].legend()
    sweeps = Figure(figsize=(13, 6.5), layout="constrained")
    grid = sweeps.subplots(3, len(SWEEPS), sharey="row", sharex="col")
    for row, figure in zip(grid, ("inner best", "held out", "diversity"), strict=True):
        row[0].set_ylabel(figure)
        for ax, setting in zip(row, SWEEPS, strict=True):
            values = [
                value for table, value, name in results if (table, name) == (setting, "voting")
            ]
            for name in STRATEGIES:
                runs = [
                    results[setting, value, name]["figures"][:, FIGURES.index(figure)]
                    for value in values
                ]
                band(ax, values, np.array(runs).T, name)
    for ax, setting in zip(grid[-1], SWEEPS, strict=True):
        ax.set_xlabel(setting)
    grid[0, 0].legend()
    return {"figure-2": curves, "sweeps": sweeps}
