"""Independent random streams: one for each purpose and count, all from one seed.

No generator lives longer than a generation, so a seed and a count are all the state to save.
"""

import zlib

import numpy as np

from evobit import _checks
from evobit._types import Seed


def seed_from(random_state: Seed) -> int:
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4), "little")
    return _checks.integer("random_state", random_state)


def stream(seed: int, purpose: str, *counts: int) -> np.random.Generator:
    key = (zlib.crc32(purpose.encode()), *counts)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def derive(seed: int, purpose: str, *counts: int) -> int:
    """A seed for a library that wants an integer."""
    return seed_from(stream(seed, purpose, *counts))
