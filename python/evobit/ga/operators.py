"""Operators on whole populations. Those that select take genomes ranked best first.

Equation numbers are those of Jilahi and Unveren.
"""

import math

import numpy as np
from numpy.random import Generator

from evobit import _core
from evobit._types import Array, Floats, Indices, Mask


def share_of(count: int, share: float) -> int:
    """Rounded up, and at least 1. In floating point 0.07 * 100 exceeds 7, hence the rounding."""
    return max(1, math.ceil(round(share * count, 9)))


def sizes(genomes: Mask) -> Indices:
    """The bits that are set in each genome: on long ones, far faster than `sum`."""
    counts = np.zeros(len(genomes), np.intp)
    _core.count_ones(np.ascontiguousarray(genomes, bool).view(np.uint8), counts)
    return counts


def tally(genomes: Mask) -> Indices:
    """For each bit, the genomes that have it set; in one population, or in each of a stack."""
    narrow = np.uint8 if genomes.shape[-2] < 256 else np.uint32
    counts: Array = np.add.reduce(genomes.view(np.uint8), axis=-2, dtype=narrow)
    return counts.astype(np.intp)


def elite_size(ranked_fitness: Floats, elitism: float, g: float) -> int:
    """The best `elitism` of the population, if they reach `g` times the mean (eq. 3.1)."""
    scored = ranked_fitness[np.isfinite(ranked_fitness)]
    # The mean of equal scores can round to above them.
    mean = min(scored.mean(), scored[0]) if scored.size else 0.0
    good = int((scored >= mean - (1 - g) * abs(mean)).sum())
    return max(1, min(good, share_of(len(ranked_fitness), elitism)))


def vote(voters: Mask, count: int, h: float, rng: Generator) -> Mask:
    """Up to `count` children: the bits with most votes (eq. 3.3-3.6), then those plus one more."""
    children, exist = vote_apart(voters[None], count, h, rng)
    return children[exist]


def vote_apart(voters: Mask, count: int, h: float, rng: Generator) -> tuple[Mask, Mask]:
    """`vote` in each of a stack of populations; and which children had a runner-up to add."""
    n_polls, n_voters, n_bits = voters.shape
    votes = tally(voters)
    size = np.maximum(1, (h * votes.sum(axis=1, keepdims=True) / n_voters + 0.5).astype(np.intp))
    merit = votes + rng.random(votes.shape)  # equal votes fall at random
    last = size - 1 + np.arange(count)
    bars = np.sort(merit)[np.arange(n_polls)[:, None], ~(last % n_bits), None]
    return (merit[:, None] >= bars[:, :1]) | (merit[:, None] == bars), last < n_bits


def tournaments(pool: int, count: int, rng: Generator) -> Indices:
    """Pairs of parents, each the better of two drawn from the best `pool`."""
    drawn = rng.integers(pool, size=(2, 2, count))
    pairs: Indices = np.minimum(drawn[0], drawn[1])
    return pairs


def cross(mothers: Mask, fathers: Mask, rate: float, rng: Generator) -> Mask:
    """Single-point crossover, or with probability `1 - rate` a copy of the mother."""
    count, n_bits = mothers.shape
    points = np.where(rng.random(count) < rate, rng.integers(1, max(2, n_bits), count), n_bits)
    return mothers ^ ((mothers ^ fathers) & (np.arange(n_bits) >= points[:, None]))


def toss(count: int, n_bits: int, rng: Generator) -> Mask:
    """A fair coin for each bit of `count` genomes."""
    words = rng.integers(2**32, size=-(-count * n_bits // 32), dtype=np.uint32).view(np.uint8)
    coins = np.unpackbits(words, count=count * n_bits, bitorder="little")
    return coins.view(bool).reshape(count, n_bits)


def mix(mothers: Mask, fathers: Mask, coins: Mask) -> Mask:
    """Uniform crossover: the father's bit wherever `coins` is set."""
    children: Mask = mothers ^ fathers
    children &= coins
    children ^= mothers
    return children


def flip(genomes: Mask, rate: float | Floats, rng: Generator) -> Mask:
    flipped: Mask = genomes ^ (rng.random(genomes.shape, np.float32) < rate)
    return flipped


def distances(a: Mask, b: Mask) -> Indices:
    """The Hamming distance from each of `a` to each of `b`."""
    total = np.zeros((len(a), len(b)), np.intp)
    for x, y in zip(_words(a).T, _words(b).T, strict=True):
        total += np.bitwise_count(x[:, None] ^ y)
    return total


def _words(genomes: Mask) -> Array:
    packed = np.zeros((len(genomes), -(-genomes.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-genomes.shape[1] // 8)] = np.packbits(genomes, axis=1)
    return packed.view(np.uint64)


def spaced(ranked: Mask, niche: int, count: int) -> list[int]:
    """Up to `count` positions, best first, of genomes more than `niche` bits from each other."""
    near = keys(distances(ranked, ranked) <= niche)
    # Python's integers make a row of flags cheap to merge; the first genome is the highest bit.
    top, crowded, chosen = 8 * len(near[0]) - 1, 0, list[int]()
    for position, neighbours in enumerate(near):
        if not crowded >> (top - position) & 1 and len(chosen) < count:
            chosen.append(position)
            crowded |= int.from_bytes(neighbours)
    return chosen


def keys(genomes: Mask) -> list[bytes]:
    """Something hashable for each genome."""
    packed = np.ascontiguousarray(np.packbits(genomes, axis=1))
    rows: list[bytes] = packed.view(f"V{packed.shape[1]}").ravel().tolist()
    return rows


def distinct(genomes: Mask) -> Indices:
    """The position of each genome's first copy, ascending."""
    first: dict[bytes, int] = {}
    for position, key in enumerate(keys(genomes)):
        first.setdefault(key, position)
    return np.fromiter(first.values(), np.intp)
