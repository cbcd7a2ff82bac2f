"""Pictures of automata and of test plans."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from evobit import _checks, ca
from evobit._types import Seed
from evobit.plot.axes import axes


def spacetime(diagram: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """The array from `ca.spacetime`, with time running down and 1s black."""
    cells = _checks.bits("diagram", diagram, "(steps + 1, n_cells)", (2,))
    height = float(np.clip(4.5 * cells.shape[0] / cells.shape[1], 2.5, 9))
    ax = axes(ax, (5, height), xlabel="cell", ylabel="step")
    ax.imshow(cells, cmap="binary", vmin=0, vmax=1, aspect="auto")
    return ax


def accuracy_by_density(
    profile: ca.DensityProfile, *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """The result of `ca.accuracy_by_density`, with its 95 % band."""
    ax = axes(ax, xlabel="share of 1s in the start", ylabel="share solved", ylim=(-0.02, 1.02))
    [line] = ax.plot(profile.density, profile.mean, label=label)
    ax.fill_between(
        profile.density, profile.low, profile.high, color=line.get_color(), alpha=0.25, lw=0
    )
    if label:
        for text in ax.legend().get_texts():
            text.set_parse_math(False)
    return ax


def plan(
    starts: ArrayLike,
    *,
    distribution: str = "uniform",
    random_state: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """A test plan beside a random one of `distribution`, on their two main components."""
    from sklearn.decomposition import PCA

    given = _checks.bits("starts", starts, "(n_states, n_cells)", (2,))
    _checks.integer("the smaller side of starts", min(given.shape), 2)
    shape = {"n_states": len(given), "n_cells": given.shape[1]}
    rival = ca.make_plan(**shape, distribution=distribution, random_state=random_state)
    space = PCA(2, random_state=0).fit(np.concatenate([given, rival]))
    ax = axes(ax, xlabel="first principal component", ylabel="second principal component")
    theirs, ours = space.transform(rival), space.transform(given)
    ax.scatter(theirs[:, 0], theirs[:, 1], s=16, marker="x", color="0.55", label="random plan")
    ax.scatter(ours[:, 0], ours[:, 1], s=20, label="this plan")
    ax.legend()
    return ax
