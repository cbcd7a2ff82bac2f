"""What each generation looked like."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, overload

import numpy as np

from evobit._types import Array, Floats, Mask, Table
from evobit.ga.operators import tally


class Record(NamedTuple):
    """One generation. Its fitness figures chose the genomes, so they are not accuracy."""

    generation: int
    best: float
    mean: float
    worst: float
    best_size: int
    """The bits that are set in the best genome."""
    diversity: float
    """The share of bits in which two genomes differ, on average."""

    @classmethod
    def of(cls, generation: int, population: Mask, fitness: Floats, best: int) -> "Record":
        scored = fitness[np.isfinite(fitness)]
        figures = (np.nan,) * 3
        if scored.size:  # `max`, `mean` and `min` have twice the overhead
            figures = scored[scored.argmax()], scored.sum() / scored.size, scored[scored.argmin()]
        n, n_bits = population.shape
        ones = tally(population)
        diversity = 2 * int(ones.dot(n - ones)) / max(1, n * (n - 1) * n_bits)
        top, mean, worst = map(float, figures)
        return cls(generation, top, mean, worst, int(np.count_nonzero(population[best])), diversity)


class History(Sequence[Record]):
    """A `Record` for each generation. `history.best`, and so on, give a field as an array."""

    _pending: Record | Callable[[], Record] | None = None

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._records = list(records)
        self._length = len(self._records)

    def extended(self, record: Record | Callable[[], Record]) -> "History":
        """This history and one more record, or a function that makes it when first needed.

        The two share a list, so this takes constant time.
        """
        self.settle()
        longer = History()
        longer._records, longer._length, longer._pending = self._records, len(self) + 1, record
        return longer

    def settle(self) -> None:
        """Put the newest record in the list, if it is not there yet."""
        if (pending := self._pending) is not None:
            if len(self._records) >= len(self):  # another history has taken its place
                self._records = self._records[: len(self) - 1]
            self._records.append(pending() if callable(pending) else pending)
            self._pending = None

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Record]:
        self.settle()
        return islice(self._records, self._length)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> "History": ...
    @overload
    def __getitem__(self, index: str) -> Array: ...
    def __getitem__(self, index: int | slice | str) -> "Record | History | Array":
        if isinstance(index, str):
            if index not in Record._fields:
                raise KeyError(f"a history has {', '.join(Record._fields)}; not {index!r}")
            return np.array([getattr(record, index) for record in self])
        if isinstance(index, slice):
            return History(list(self)[index])
        self.settle()
        return self._records[range(self._length)[index]]

    def __getattr__(self, name: str) -> Array:
        if name not in Record._fields:
            raise AttributeError(f"a history has {', '.join(Record._fields)}; not {name!r}")
        return self[name]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, History) and np.array_equal(self, other, equal_nan=True)

    def __repr__(self) -> str:
        ends = f", best fitness {self[0].best:.4g} to {self[-1].best:.4g}" if self else ""
        return f"History({len(self)} generations{ends})"

    def to_frame(self) -> Table:
        """A pandas DataFrame with one row a generation."""
        import pandas as pd

        return pd.DataFrame(list(self), columns=Record._fields)
