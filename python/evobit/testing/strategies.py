"""Hypothesis strategies. Large arrays grow from a drawn seed, which keeps examples cheap."""

import numpy as np
from hypothesis import strategies as st

from evobit import ca
from evobit._types import Bits, Mask

_SEEDS = st.integers(0, 2**32 - 1)


def _given_or(value: int | None, usual: st.SearchStrategy[int]) -> st.SearchStrategy[int]:
    return usual if value is None else st.just(value)


@st.composite
def rules(draw: st.DrawFn, radius: int | None = None) -> ca.Rule:
    """Rules of `radius`, or of any: chaotic ones, ones that settle, ones that blink."""
    radius = draw(_given_or(radius, st.integers(1, 5)))
    width = 2 * radius + 1
    rng = np.random.default_rng(draw(_SEEDS))
    kind = draw(st.sampled_from(["biased", "voting", "published" if radius == 3 else "voting"]))
    if kind == "published":
        table = ca.published[draw(st.sampled_from(list(ca.published)))].table.astype(bool)
    elif kind == "voting":
        table = np.bitwise_count(np.arange(2**width)) > radius + rng.normal(size=2**width)
    else:
        table = rng.random(2**width) < draw(st.sampled_from([0.0, 0.1, 0.3, 0.5, 0.8]))
    if draw(st.booleans()):
        table = ~table
    # What becomes of a uniform ring decides both tasks, and early exit.
    table[0], table[-1] = draw(st.sampled_from([(0, 1), (1, 0), (0, 0), (1, 1)]))
    return ca.Rule(table)


def sequences(max_steps: int = 20) -> st.SearchStrategy[ca.RuleSequence]:
    """Rule-changing automata of one to three phases, whose radii may differ."""
    phases = st.tuples(rules(), st.integers(0, max_steps))
    return st.lists(phases, min_size=1, max_size=3).map(ca.RuleSequence)


@st.composite
def states(draw: st.DrawFn, n_cells: int | None = None, n_states: int | None = None) -> Bits:
    """`(n_states, n_cells)` starts of all densities, each with a majority."""
    n_cells = draw(_given_or(n_cells, st.integers(1, 40)))
    n_states = draw(_given_or(n_states, st.integers(0, 70)))
    return ca.make_plan(n_states=n_states, n_cells=n_cells, random_state=draw(_SEEDS))


@st.composite
def masks(draw: st.DrawFn, n_features: int | None = None, n_masks: int | None = None) -> Mask:
    """`(n_masks, n_features)` subsets, none of them empty."""
    n_features = draw(_given_or(n_features, st.integers(1, 12)))
    drawn = np.zeros((draw(_given_or(n_masks, st.integers(1, 3))), n_features), bool)
    for mask in drawn:
        mask[list(draw(st.sets(st.integers(0, n_features - 1), min_size=1)))] = True
    return drawn
