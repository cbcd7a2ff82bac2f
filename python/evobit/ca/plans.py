"""Test plans: the starts that one generation is scored on."""

import numpy as np
from numpy.random import Generator

from evobit import _checks, sampling
from evobit._random import seed_from, stream
from evobit._types import Array, Bits, Floats, Indices, Mask, Seed
from evobit.ca.batch import check_cells

METHODS = ("random", "pca-rank", "mean-rank", "pca-kmeans")
DISTRIBUTIONS = ("uniform", "unbiased")


def make_plan(
    method: str = "random",
    *,
    n_states: int = 100,
    n_cells: int = 149,
    distribution: str = "uniform",
    pool_size: int = 100_000,
    n_components: int = 10,
    random_state: Seed = None,
) -> Bits:
    """An `(n_states, n_cells)` array of starts, each of which has a majority.

    Parameters
    ----------
    method : {"random", "pca-rank", "mean-rank", "pca-kmeans"}
        "pca-rank" is Najafi and Beigy's Model I, "mean-rank" their shortcut for it, and
        "pca-kmeans" their Model II.
    distribution : {"uniform", "unbiased"}
        "uniform" draws a density for each start, then its cells. "unbiased" tosses fair coins.
    pool_size, n_components
        The starts that Model II clusters, and the principal components that it keeps.

    Examples
    --------
    >>> make_plan("pca-rank", random_state=0).shape
    (100, 149)
    """
    _checks.choice("method", method, METHODS)
    _checks.choice("distribution", distribution, DISTRIBUTIONS)
    n_states, n_cells = _checks.integer("n_states", n_states), check_cells(n_cells)
    rng = stream(seed_from(random_state), "plans")
    _checks.require_memory("the plan", n_states, n_cells + 32)
    if method == "random" or n_states == 0:
        return draw(n_states, n_cells, distribution, rng)
    if method == "pca-kmeans":
        _checks.integer("pool_size", pool_size, n_states)
        _checks.require_memory("pool_size", pool_size, n_cells, 2 if n_cells <= 1000 else 10)
        pool = draw(pool_size, n_cells, distribution, rng)
        clusters = sampling.pick_by_cluster(
            pool, n_states, n_components=n_components, random_state=rng
        )
        return pool[clusters.picks]
    _checks.require_memory("a pool", sampling.POOL, n_cells, 6)
    n_pools, together = -(-n_states // len(sampling.RANKS)), max(1, 4000 // max(n_cells, 100))
    picked: list[Bits] = []
    for first in range(0, n_pools, together):
        count = min(together, n_pools - first) * sampling.POOL
        pools = draw(count, n_cells, distribution, rng).reshape(-1, sampling.POOL, n_cells)
        picks = sampling.pick_by_rank(pools, by=method.removesuffix("-rank"))
        picked.extend(pools[np.arange(len(pools))[:, None], picks])
    return np.concatenate(picked)[:n_states]


def draw(n_states: int, n_cells: int, distribution: str, rng: Generator) -> Bits:
    densities = rng.random(n_states) if distribution == "uniform" else np.full(n_states, 0.5)
    return with_densities(densities, n_cells, rng)


def with_densities(densities: Floats, n_cells: int, rng: Generator) -> Bits:
    """A start for each density, whose cells are 1 with that probability, to the nearest 1/256."""
    starts, levels = np.empty((len(densities), n_cells), np.uint8), np.rint(densities * 256)
    bars = levels.clip(0, 255).astype(np.uint8)[:, None]
    together = 8 * max(1, 2**15 // n_cells)  # whole words of noise, few enough for the cache
    for first in range(0, len(starts), together):
        slab = starts[first : first + together].view(bool)
        noise = rng.bit_generator.random_raw(-(-slab.size // 8)).view(np.uint8)[: slab.size]
        np.less(noise.reshape(slab.shape), bars[first : first + together], out=slab)
    starts[levels >= 256] = 1
    if n_cells % 2 == 0 and (tied := starts.sum(axis=1, dtype=np.uint32) == n_cells // 2).any():
        starts[tied] = with_densities(densities[tied], n_cells, rng)
    return starts


def shuffled_places(n_states: int, n_cells: int, rng: Generator) -> Array:
    """For each start, an order of its cells. One order for every count makes a smoother curve."""
    places = np.arange(n_cells, dtype=np.min_scalar_type(n_cells))
    return rng.permuted(np.tile(places, (n_states, 1)), axis=1)


def with_counts(counts: Indices, places: Array) -> Bits:
    """For each count in turn, the starts whose first so many `places` are 1."""
    starts: Mask = places < counts.astype(places.dtype)[:, None, None]
    return starts.reshape(-1, places.shape[1]).view(np.uint8)
