"""How far down a ranking to go."""

import numpy as np

from evobit._types import Floats, Indices

# The width of the smoothing, on a logarithmic scale of sizes.
_SMOOTHING = 0.25
# A loss under this share of the whole range of scores is not worth a feature.
_NEGLIGIBLE = 0.01
# The ranking has seen the rows, which flatters a subset by about this many standard errors.
_FLATTERY = 2


def sizes_to_try(low: int, high: int) -> Indices:
    """Every size up to about 15 beyond `low`, then about 15 % apart."""
    extra = np.geomspace(1, high - low + 1, int(7 * np.log(high - low + 1)) + 2).round()
    return np.union1d(low - 1 + extra, np.arange(low, min(high, low + 15) + 1)).astype(np.intp)


def choose_size(sizes: Indices, fold_scores: Floats) -> int:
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
    return int(usable[best])


def might_lose(best: int, fold_scores: Floats, n_folds: int) -> bool:
    """Whether row `best` is neither reliably better than the last row, nor plainly as good."""
    gains, means = fold_scores[best] - fold_scores[-1], fold_scores.mean(axis=1)
    noise = gains.std() / np.sqrt(max(1, n_folds - 1))
    negligible = _NEGLIGIBLE * (np.nanmax(means) - np.nanmin(means))
    return bool(gains.mean() < _FLATTERY * noise and noise > negligible)
