from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from evobit._types import Bits, Errand, Floats, Indices, Mask

__all__ = [
    "Automata",
    "Measure",
    "Memo",
    "Scorer",
    "Shelf",
    "backends",
    "cores",
    "count_ones",
    "draw_fair",
]

_Unsigned: TypeAlias = NDArray[np.uintp]

def backends() -> list[str]: ...
def cores() -> int: ...
def count_ones(rows: Bits, out: Indices) -> None: ...
def draw_fair(seed: int, first: int, out: Bits) -> None: ...

@final
class Automata:
    def __new__(
        cls, tables: Bits, steps: NDArray[np.uint64], boundary: str, backend: str, threads: int
    ) -> Self: ...
    def run(self, starts: Bits, finals: Bits, following: Bits | None = None) -> None: ...
    def spacetime(self, history: Bits) -> None: ...
    def settling_times(self, starts: Bits, times: Floats) -> None: ...
    def solved(self, task: str, starts: Bits, out: Mask) -> None: ...
    def count(self, task: str, starts: Bits) -> list[int]: ...
    def count_fair(
        self, task: str, seed: int, first: int, count: int, n_cells: int
    ) -> list[int]: ...

@final
class Measure:
    def __new__(cls, metric: str, n_classes: int, positive: int) -> Self: ...
    def of(self, truth: Floats, classes: list[int], outputs: Floats) -> list[float]: ...

@final
class Memo:
    def __new__(cls, width: int) -> Self: ...
    def recall(self, batch: tuple[Mask, Indices], out: Floats) -> list[int]: ...
    def learn(self, batch: tuple[Mask, Indices], scores: Floats) -> None: ...

@final
class Shelf:
    def __new__(cls) -> Self: ...

@final
class Scorer:
    def __new__(
        cls,
        data: tuple[Floats, Floats, _Unsigned, Shelf],
        draws: list[list[tuple[Indices, Indices]]],
        imputer: tuple[str, float, float],
        scalers: list[tuple[str, float, float]],
        model: tuple[str, float, float],
        measure: Measure,
        crew: tuple[int, Errand],
    ) -> Self: ...
    def complete(
        self, memo: Memo, batch: tuple[Mask, Indices], out: Floats, errand: Errand
    ) -> tuple[int, list[int]]: ...
