"""Which ranking to follow, and how far down."""

import numpy as np

from evobit._types import Floats, Indices

# The width of the smoothing, on a logarithmic scale of sizes.
_SMOOTHING = 0.25
# A loss under this share of the whole range of scores is not worth a feature.
_NEGLIGIBLE = 0.01
# The share of that range which a subset may, at worst, lose to all features.
_BEARABLE = 0.05
# The ranking has seen the rows, which flatters a subset by up to this many standard errors.
_FLATTERY = 2.5


def sizes_to_try(low: int, high: int) -> Indices:
    """Every size up to about 15 beyond `low`, then about 15 % apart."""
    extra = np.geomspace(1, high - low + 1, int(7 * np.log(high - low + 1)) + 2).round()
    return np.union1d(low - 1 + extra, np.arange(low, min(high, low + 15) + 1)).astype(np.intp)


def choose_size(sizes: Indices, scores: Floats) -> int:
    """The place in `sizes` of the best subset. Each subset holds the one before it."""
    usable = np.flatnonzero(np.isfinite(scores))
    scale, means = np.log(sizes[usable]), scores[usable]
    # A broad peak is likelier to be real than a narrow one.
    kernel = (
        np.exp(-0.5 * ((scale[:, None] - scale) / _SMOOTHING) ** 2)
        * np.gradient([*scale, scale[-1] + 0.1])[:-1]
    )
    peak = int(np.argmax(kernel @ means / kernel.sum(axis=1)))
    negligible = _NEGLIGIBLE * (means.max() - means.min())
    best = peak
    while best > 0 and means[best - 1] >= means[best : peak + 1].max() - negligible:
        best -= 1
    return int(usable[best])


def choose_ranking(sizes: Indices, inner: Floats, unseen: Floats) -> tuple[int, int]:
    """Which ranking, and which place in `sizes`. The first is kept unless another is ahead.

    `inner` is `(ranking, size)`, and rises with every feature that fits by luck. `unseen` is
    `(ranking, island, size)`: how each island's own ranking does on the rows that it never saw,
    which is fair but noisy. So the two are averaged, and `inner` may lead by two standard errors.
    """
    spreads = unseen.std(axis=1, ddof=1)
    if not np.isfinite(spreads).any():
        return 0, choose_size(sizes, inner[0])
    error = np.median(spreads[np.isfinite(spreads)]) / np.sqrt(unseen.shape[1])
    fair = np.where(np.isnan(spreads), inner, unseen.mean(axis=1))
    peaks = [(-np.inf, 0, 0)]
    for ranking, curve in enumerate((np.minimum(inner, fair + 2 * error) + fair) / 2):
        if np.isfinite(curve).any():
            best = choose_size(sizes, curve)
            height = np.nanmean(curve[max(0, best - 1) : best + 2])
            peaks.append((height - bool(ranking) * error / 2, ranking, best))
    return max(peaks, key=lambda peak: peak[0])[1:]


def first_safe(best: int, fold_scores: Floats, n_folds: int) -> int:
    """The first row from `best` on that is reliably about as good as the last row, or better."""
    gains, means = fold_scores[best:] - fold_scores[-1], fold_scores.mean(axis=1)
    at_worst = gains.mean(axis=1) - _FLATTERY * gains.std(axis=1) / np.sqrt(max(1, n_folds - 1))
    return best + int(np.argmax(at_worst >= -_BEARABLE * (np.nanmax(means) - np.nanmin(means))))
