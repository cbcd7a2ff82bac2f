"""How far down a ranking to go."""

import numpy as np

from evobit._types import Floats, Indices

# The width of the smoothing, on a logarithmic scale of sizes.
_SMOOTHING = 0.25
# A loss under this share of the whole range of scores is not worth a feature.
_NEGLIGIBLE = 0.01


def sizes_to_try(low: int, high: int) -> Indices:
    """Every size up to about 15 beyond `low`, then about 15 % apart."""
    extra = np.geomspace(1, high - low + 1, int(7 * np.log(high - low + 1)) + 2).round()
    return np.union1d(low - 1 + extra, np.arange(low, min(high, low + 15) + 1)).astype(np.intp)


def choose_size(sizes: Indices, fold_scores: Floats, n_folds: int, last_is_all: bool) -> int:
    """The row of `fold_scores` to choose. Each row holds the one before it."""
    usable = np.flatnonzero(np.isfinite(fold_scores).all(axis=1))
    scale, scores = np.log(sizes[usable]), fold_scores[usable]
    means = scores.mean(axis=1)
    # A broad peak is likelier to be real than a narrow one.
    kernel = np.exp(-0.5 * ((scale[:, None] - scale) / _SMOOTHING) ** 2) * np.gradient([*scale, scale[-1] + 0.1])[:-1]
    peak = int(np.argmax(kernel @ means / kernel.sum(axis=1)))
    negligible = _NEGLIGIBLE * (means.max() - means.min())
    best = peak
    while best > 0 and means[best - 1] >= means[best : peak + 1].max() - negligible:
        best -= 1
    if last_is_all and usable[-1] == len(sizes) - 1:
        # The ranking has seen these rows, which flatters a subset by about the noise in its gain.
        gains = scores[best] - scores[-1]
        noise = gains.std() / np.sqrt(max(1, n_folds - 1))
        if gains.mean() < noise and noise > negligible:
            return len(sizes) - 1
    return int(usable[best])
