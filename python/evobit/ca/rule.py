"""Rules, and sequences of rules."""

import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from evobit import _checks
from evobit._types import Bits

MAX_RADIUS = 5
MAX_STEPS = 10**12
RADIUS_BY_SIZE = {2 ** (2 * radius + 1): radius for radius in range(1, MAX_RADIUS + 1)}


def table_size(radius: int) -> int:
    return 2 << 2 * _checks.integer("radius", radius, 1, MAX_RADIUS)


def check_tables(name: str, tables: object, ndims: tuple[int, ...]) -> Bits:
    shape = "(2**(2r+1),)" if ndims == (1,) else "(n_rules, 2**(2r+1))"
    checked = _checks.bits(name, tables, shape, ndims)
    if checked.shape[-1] not in RADIUS_BY_SIZE:
        raise ValueError(
            f"{name} must have 8, 32, 128, 512 or 2048 entries a rule (radius 1 to 5), "
            f"not {checked.shape[-1]}"
        )
    return checked


class Rule:
    """The next value of a cell for each neighbourhood of `2 * radius + 1` cells.

    `table[i]` is the output for the neighbourhood that spells `i` in binary, leftmost cell first.

    Examples
    --------
    >>> Rule.from_wolfram(30, radius=1)
    Rule.from_hex('78')
    """

    __slots__ = ("_entries",)

    def __init__(self, table: ArrayLike) -> None:
        self._entries = check_tables("table", table, (1,)).tobytes()

    @classmethod
    def from_hex(cls, text: str) -> "Rule":
        """The table in hex, whose first bit is the output for all 0s. Spaces and `0x` may stay."""
        if not isinstance(text, str):
            raise TypeError(f"hex must be a string, not {text!r}")
        digits = "".join(group.removeprefix("0x") for group in text.lower().split())
        if wrong := [digit for digit in digits if digit not in string.hexdigits]:
            raise ValueError(f"hex must hold only 0-9 and a-f, but {text!r} has {wrong[0]!r}")
        if 4 * len(digits) not in RADIUS_BY_SIZE:
            raise ValueError(
                "hex must have 2, 8, 32, 128 or 512 digits (radius 1 to 5), "
                f"but {text!r} has {len(digits)}"
            )
        return cls(np.unpackbits(np.frombuffer(bytes.fromhex(digits), np.uint8)))

    @classmethod
    def from_wolfram(cls, number: int, radius: int = 1) -> "Rule":
        """From the number whose bit `i` is `table[i]`."""
        size = table_size(radius)
        number = _checks.integer("Wolfram number", number)
        if number >= 2**size:
            limit = 255 if radius == 1 else f"2**{size} - 1"
            raise ValueError(
                f"a Wolfram number at radius {radius} is from 0 to {limit}, not {number}"
            )
        return cls([number >> bit & 1 for bit in range(size)])

    @classmethod
    def from_function(
        cls, function: Callable[[tuple[int, ...]], object], radius: int = 1
    ) -> "Rule":
        """From a function that takes the neighbourhood as a tuple, and returns 0 or 1."""
        table = []
        for cells in product((0, 1), repeat=table_size(radius).bit_length() - 1):
            if (output := function(cells)) not in (0, 1):
                raise ValueError(f"function must return 0 or 1, but gave {output!r} for {cells}")
            table.append(output == 1)
        return cls(table)

    @property
    def table(self) -> Bits:
        return np.frombuffer(self._entries, np.uint8)

    @property
    def radius(self) -> int:
        return RADIUS_BY_SIZE[len(self._entries)]

    @property
    def hex(self) -> str:
        return np.packbits(self.table).tobytes().hex()

    @property
    def wolfram(self) -> int:
        return int.from_bytes(np.packbits(self.table, bitorder="little").tobytes(), "little")

    @property
    def lambda_(self) -> float:
        """Langton's lambda: the share of neighbourhoods that give 1."""
        return float(self.table.mean())

    def mirror(self) -> "Rule":
        """The rule with left and right swapped."""
        return Rule(mirrored(self.table))

    def complement(self) -> "Rule":
        """The rule with 0 and 1 swapped, in the neighbourhood and in the output."""
        return Rule(1 - self.table[::-1])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and self._entries == other._entries

    def __hash__(self) -> int:
        return hash(self._entries)

    def __repr__(self) -> str:
        return f"Rule.from_hex({self.hex!r})"


def mirrored(entries: np.ndarray) -> np.ndarray:
    """With one axis a cell, a transpose reads every neighbourhood backwards."""
    return entries.reshape((2,) * (len(entries).bit_length() - 1)).T.ravel()


class RuleSequence:
    """A rule-changing automaton: `(rule, steps)` pairs that run one after another.

    By default it runs for the sum of its steps. Given fewer it stops early; given more, its last
    rule goes on. Tasks judge it by its last rule.
    """

    def __init__(self, phases: Iterable[tuple[Rule, int]]) -> None:
        pairs = list(phases)
        if not pairs or not all(map(is_phase, pairs)):
            raise TypeError(f"phases must be one or more (Rule, steps) pairs, not {pairs!r}")
        self.phases = tuple((rule, _checks.integer("steps", n, 0, MAX_STEPS)) for rule, n in pairs)

    @property
    def steps(self) -> int:
        return sum(steps for _, steps in self.phases)

    @property
    def radius(self) -> int:
        return max(rule.radius for rule, _ in self.phases)

    @property
    def hex(self) -> str:
        """`hex*steps` for each phase, with commas between."""
        return ",".join(f"{rule.hex}*{steps}" for rule, steps in self.phases)

    def __iter__(self) -> Iterator[tuple[Rule, int]]:
        return iter(self.phases)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSequence) and self.phases == other.phases

    def __hash__(self) -> int:
        return hash(self.phases)

    def __repr__(self) -> str:
        return f"RuleSequence({list(self.phases)!r})"


def is_phase(value: object) -> bool:
    return (
        isinstance(value, tuple | list)
        and len(value) == 2
        and isinstance(value[0], Rule)
        and not isinstance(value[1], Rule | RuleSequence)
    )


Automaton: TypeAlias = Rule | RuleSequence
Rules: TypeAlias = Automaton | Sequence[Automaton] | ArrayLike
