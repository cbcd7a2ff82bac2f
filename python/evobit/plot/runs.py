"""Pictures of a run and of a selection."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evobit import _checks
from evobit.ga import History
from evobit.plot.axes import axes

if TYPE_CHECKING:
    from evobit.selection import GeneticSelector, Report


def history(run: History, *, ax: Axes | None = None) -> Axes:
    """The best and the mean fitness of each generation, and the range down to the worst."""
    ax = axes(ax, xlabel="generation", ylabel="fitness (used for choosing; not accuracy)")
    ax.fill_between(run.generation, run.worst, run.best, alpha=0.15, lw=0, label="worst to best")
    ax.plot(run.generation, run.best, label="best")
    ax.plot(run.generation, run.mean, label="mean", lw=1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(loc="lower right")
    return ax


def pareto(selector: "GeneticSelector", *, ax: Axes | None = None) -> Axes:
    """The best inner score at each size, from a fitted selector."""
    sizes, scores, _ = zip(*selector.pareto_, strict=True)
    ax = axes(ax, xlabel="features", ylabel="inner score (used for choosing; optimistic)")
    ax.plot(sizes, scores, ".-", label="best of each size")
    ax.plot(selector.size_, selector.inner_score_, "*", markersize=14, label="selected")
    if sizes[-1] > 100 * sizes[0]:
        ax.set_xscale("log")
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend()
    return ax


def feature_frequency(report: "Report", *, top: int = 25, ax: Axes | None = None) -> Axes:
    """How often the outer folds of `assess` chose each of the `top` features."""
    order = np.argsort(-report.frequency, kind="stable")[: _checks.integer("top", top, 1)][::-1]
    size = (6, 1 + 0.22 * len(order))
    ax = axes(ax, size, xlabel="share of outer folds that chose it", xlim=(0, 1))
    ax.barh(np.arange(len(order)), report.frequency[order])
    ax.set_yticks(np.arange(len(order)), map(str, report.feature_names[order]), parse_math=False)
    ax.set_ylim(-0.6, len(order) - 0.4)
    return ax
