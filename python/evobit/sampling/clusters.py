"""Model II: cluster a large pool in PCA space, and keep the row nearest each centre."""

import warnings
from typing import NamedTuple

import numpy as np

from evobit import _checks
from evobit._parallel import one_library_thread
from evobit._random import seed_from
from evobit._types import Array, Indices, Seed

_SLAB = 2048


class Clusters(NamedTuple):
    picks: Indices
    """One row of each cluster."""
    sizes: Indices
    inertia: float
    """The sum of squared distances to the centres, in PCA space."""


def pick_by_cluster(
    rows: Array, count: int, *, n_components: int = 10, random_state: Seed = None
) -> Clusters:
    """Pick `count` distinct rows that stand for all of `rows`."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if rows.ndim != 2:
        raise ValueError(f"rows must have shape (n_rows, n_columns), not {rows.shape}")
    count = _checks.integer("count", count, 1, len(rows))
    n_components = _checks.integer("n_components", n_components, 1)
    rng = np.random.default_rng(seed_from(random_state))
    with one_library_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct rows than clusters
        points = _project(rows, n_components)
        # Most of the way on a sample, the last steps on all rows: Lloyd's hundreds of further
        # iterations would gain about 2 % of the inertia.
        sample = points[rng.choice(len(points), min(len(points), 150 * count), replace=False)]
        rough = KMeans(count, init=sample[:count], n_init=1, max_iter=12, tol=0).fit(sample)
        fine = KMeans(count, init=rough.cluster_centers_, n_init=1, max_iter=3, tol=0).fit(points)
    gaps = points - fine.cluster_centers_[fine.labels_]
    distances = np.einsum("ij,ij->i", gaps, gaps)
    least = np.full(count, np.inf, np.float32)
    np.minimum.at(least, fine.labels_, distances)
    nearest = np.flatnonzero(distances == least[fine.labels_])
    picks = np.empty(count, np.intp)
    picks[fine.labels_[nearest]] = nearest
    sizes = np.bincount(fine.labels_, minlength=count)
    if (empty := sizes == 0).any():
        spare = np.setdiff1d(np.arange(len(rows)), picks[~empty])
        picks[empty] = rng.choice(spare, empty.sum(), replace=False)
    return Clusters(picks, sizes, float(distances.sum(dtype=float)))


def _project(rows: Array, n_components: int) -> Array:
    """Principal components, a slab of rows at a time: no float copy of the pool is made."""
    if rows.shape[1] > 1000:  # a covariance matrix would cost more than the rows
        from sklearn.decomposition import PCA

        pca = PCA(min(n_components, len(rows)), svd_solver="randomized", random_state=0)
        projected: Array = pca.fit_transform(rows.astype(np.float32))
        return projected
    slabs = [rows[first : first + _SLAB] for first in range(0, len(rows), _SLAB)]
    # Near the mean, so that single precision is enough.
    origin = slabs[0].mean(axis=0).astype(np.result_type(rows, np.float32))
    products, sums = np.zeros((rows.shape[1],) * 2), np.zeros(rows.shape[1])
    for slab in slabs:
        shifted = (slab - origin).astype(np.float32, copy=False)
        products += shifted.T @ shifted
        sums += np.ones(len(slab), np.float32) @ shifted
    _, vectors = np.linalg.eigh(products - np.outer(sums, sums) / len(rows))
    axes = vectors[:, ::-1][:, :n_components].astype(np.float32)
    return np.concatenate([(slab - origin).astype(np.float32, copy=False) @ axes for slab in slabs])
