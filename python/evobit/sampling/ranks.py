"""Model I: sort small pools along their first principal component, and keep spaced ranks."""

import numpy as np

from evobit import _checks
from evobit._types import Array, Indices

POOL = 100
RANKS = np.array([1, 25, 50, 75, 100])


def pick_by_rank(pools: Array, *, by: str = "pca") -> Indices:
    """For `(n_pools, 100, n_columns)` rows, the five of each pool to keep: `(n_pools, 5)`.

    `by="mean"` is the paper's shortcut. It agrees with PCA only where rows differ in level.
    """
    if pools.ndim != 3 or pools.shape[1] != POOL:
        raise ValueError(f"pools must have shape (n_pools, {POOL}, n_columns), not {pools.shape}")
    by_pca = _checks.choice("by", by, ("pca", "mean")) == "pca"
    scores = first_component(pools) if by_pca else pools.sum(axis=2)
    return np.argsort(scores, axis=1, kind="stable")[:, RANKS - 1]


def first_component(pools: Array) -> Array:
    """Each row's score on its pool's first component, scaled to unit length and signed to rise
    with the rows' means.
    """
    rows = pools.astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    levels = rows.sum(axis=2, keepdims=True)
    power = rows @ rows.transpose(0, 2, 1)
    # Any start will do that is not at right angles to the answer.
    scores = _unit(power @ (levels + np.cos(np.arange(rows.shape[1], dtype=np.float32))[:, None]))
    # Power iteration, on a matrix that is squared for as long as a pool has not converged: fair
    # coins have leading eigenvalues within a percent of each other.
    moving = np.arange(len(rows))
    for _ in range(16):
        power /= np.maximum(np.einsum("pii->p", power), 1e-30)[:, None, None]
        before = _unit(power @ (power @ scores[moving]))
        scores[moving] = after = _unit(power @ (power @ before))
        still = np.abs(after - before).max(axis=(1, 2)) > 2e-5
        if not still.any():
            break
        if not still.all():
            moving, power = moving[still], power[still]
        power = power @ power
    signed: Array = np.where((scores * levels).sum(axis=1, keepdims=True) < 0, -scores, scores)
    return signed[:, :, 0]


def _unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.maximum(np.sqrt(vectors.transpose(0, 2, 1) @ vectors), 1e-30)
    return scaled
