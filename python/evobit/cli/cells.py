"""Cells, as numbers, text or gaps. A number is never silently taken as text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from fastnumbers import try_array

from evobit._types import Floats

MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "-nan", "+nan", "null")
# Gaps among numbers, but possible categories among text.
NO_NUMBER = ("none", "-", "--", ".", "\u2013", "\u2014")
_AMOUNT = re.compile(
    r"([+-]?)([$\u20ac\u00a3\u00a5]?) ?([+-]?(?:\d[\d.,' ]*|[.,]\d+)(?:e[+-]?\d+)?) ?(\D{0,8})"
)
_DATE = re.compile(r"\d+\.\d\d?\.\d+")
_STYLES = {
    point: re.compile(rf"[+-]?(\d*|[1-9]\d{{0,2}}([{mark}' ]\d{{3}})+)([{point}]\d*)?(e[+-]?\d+)?")
    for point, mark in (".,", ",.")
}


def tidy(cell: object) -> str:
    """As text, without the differences that cannot be seen."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else unicodedata.normalize("NFC", str(cell)).strip()


def _amount(cell: object) -> tuple[str, str] | None:
    """The signed digits and the unit of something that is written like a number."""
    text = unicodedata.normalize("NFKC", str(cell)).replace("\u2212", "-").strip().lower()
    text = re.sub(r"^\((.*)\)$|^(\d.*)-$", lambda negative: f"-{negative[1] or negative[2]}", text)
    match = _AMOUNT.fullmatch(text)
    if not match or _DATE.fullmatch(text):
        return None
    return match[1] + match[3].strip(), match[2] + match[4]


def is_number(cell: object) -> bool:
    amount = _amount(cell)
    return (
        amount is not None
        and not amount[1]
        and any(s.fullmatch(amount[0]) for s in _STYLES.values())
    )


class Gaps:
    """The marks of a missing value."""

    def __init__(self, marks: Sequence[str], usual: Sequence[str] = MISSING) -> None:
        self.extra = marks
        self._marks = {*usual, *(tidy(mark).casefold() for mark in marks)}
        self.numbers = [float(mark) for mark in marks if re.fullmatch(r"[+-]?\d+(\.\d+)?", mark)]

    def __contains__(self, cell: object) -> bool:
        with suppress(ValueError):
            if self.numbers and float(tidy(cell)) in self.numbers:
                return True
        return tidy(cell).casefold() in self._marks

    def among_numbers(self, cell: object) -> bool:
        """Whether `cell` would be a gap in a column of numbers."""
        return cell in self or tidy(cell).lower() in NO_NUMBER


@dataclass
class Column:
    name: str
    cells: Sequence[Any]
    lines: Sequence[int]
    gaps: Gaps

    def as_text(self) -> Any:
        """A word typed in several letter cases gets its commonest. Short codes keep their case."""
        texts, spellings = {}, dict[str, str]()
        for cell, _ in Counter(self.cells).most_common():
            text = tidy(cell)
            word = (
                unicodedata.normalize("NFKC", text).casefold()
                if text.isalpha() and len(text) > 2
                else text
            )
            texts[cell] = None if cell in self.gaps else spellings.setdefault(word, text)
        return pd.Series([texts[cell] for cell in self.cells], dtype=object)

    def readings(self) -> dict[str, Floats]:
        """The numbers under each decimal mark that fits every cell; none if the column is text."""
        return self._plain_readings() or self._written_readings()

    def _plain_readings(self) -> dict[str, Floats]:
        """A quick way for columns of bare numbers and gaps. What is in doubt gives no reading."""
        for point, mark in (".,", ",."):
            cells = _with_points(self.cells, point)
            values = _parse(cells)
            values[np.isin(values, _parse(_with_points(self.gaps.extra, point)))] = np.nan
            is_read = ~np.isnan(values)
            others = {self.cells[row] for row in np.flatnonzero(~is_read).tolist()}
            if not is_read.any() or not all(map(self.gaps.among_numbers, others)):
                continue
            written = [cell for cell in compress(cells, is_read.tolist()) if isinstance(cell, str)]
            if not (text := "".join(written)).isascii():  # the library reads words for numbers
                break
            if "." not in text:
                return {point: values, mark: values}
            if any("." in cell and not _could_group(cell) for cell in written):
                return {point: values}
        return {}

    def _written_readings(self) -> dict[str, Floats]:
        """For numbers as people write them, with units and marks between the thousands."""
        distinct = [cell for cell in dict.fromkeys(self.cells) if cell not in self.gaps]
        typed = {cell: float(cell) for cell in distinct if isinstance(cell, Number)}  # type: ignore[arg-type]
        amounts = {
            c: _amount(c) for c in distinct if c not in typed and tidy(c).lower() not in NO_NUMBER
        }
        counts = pd.Series(self.cells, dtype=object).value_counts()
        units = pd.Series(
            {c: a[1] for c, a in amounts.items() if a} | dict.fromkeys(typed, ""), dtype=object
        )
        by_unit = (
            counts[units.index].groupby(units.to_numpy()).sum() if len(units) else pd.Series([0])
        )
        unit, filled = by_unit.idxmax(), counts[[*typed, *amounts]].sum()
        by_rows = 2 * by_unit.max() >= filled > 0 and not (unit and (units == unit).sum() < 3)
        by_values = len(units) >= max(10, (len(typed) + len(amounts)) / 2)
        if not (by_rows or by_values):
            return {}
        readings, misfits = {}, []
        for point, style in _STYLES.items():
            wrong = [
                c for c, a in amounts.items() if not (a and a[1] == unit and style.fullmatch(a[0]))
            ]
            misfits.append(wrong)
            if not wrong:
                digits = str.maketrans(point, ".", "' " + ".,".replace(point, ""))
                values = typed | {c: float(a[0].translate(digits)) for c, a in amounts.items() if a}
                readings[point] = np.array([values.get(cell, np.nan) for cell in self.cells])
        if not readings:
            raise self.fault(min(misfits, key=len)[0], "is not a number like the others")
        return readings

    def fault(self, cell: object, problem: str) -> ValueError:
        return ValueError(
            f"row {self.lines[self.cells.index(cell)]}: {cell!r} in column {self.name!r} "
            f"{problem}; give --na {str(cell)!r} if it means missing, "
            f"or --text {self.name!r} if the column is text"
        )


def _with_points(cells: Sequence[Any], point: str) -> Sequence[Any]:
    """The cells with `point` turned into a full stop, and the other mark into no number."""
    if point == ".":
        return cells
    return [c.replace(".", "?").replace(",", ".") if isinstance(c, str) else c for c in cells]


def _parse(cells: Sequence[Any]) -> Floats:
    values: Floats = try_array(cells, on_fail=np.nan, on_type_error=np.nan)
    return values


def _could_group(cell: object) -> bool:
    return isinstance(cell, str) and bool(re.fullmatch(r"\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*", cell))


def typed(columns: list[Column], text: set[str], decimal: str | None, european: bool) -> Any:
    """A DataFrame of numbers and text. A column that fits both decimal marks follows the others."""
    readings = [{} if column.name in text else column.readings() for column in columns]
    sure = {point for reading in readings if len(reading) == 1 for point in reading}
    frame = {}
    for column, reading in zip(columns, readings, strict=True):
        if not reading:
            frame[column.name] = column.as_text()
            continue
        point = (
            next(iter(reading))
            if len(reading) == 1
            else decimal or (min(sure) if len(sure) == 1 else None)
        )
        if point is None and not np.array_equal(reading["."], reading[","], equal_nan=True):
            doubtful = next(
                (c for c in column.cells if "," in str(c) and c not in column.gaps), None
            )
            if doubtful or sure or european:
                doubtful = doubtful or next(c for c in column.cells if _could_group(c))
                raise ValueError(
                    f"{doubtful!r} in column {column.name!r} could hold decimals or thousands; "
                    "give --decimal . or --decimal ,"
                )
        values = reading[point or "."]
        if np.isinf(values).any():
            cell = column.cells[int(np.isinf(values).argmax())]
            if cell not in column.gaps:
                raise column.fault(cell, "is not finite")
        frame[column.name] = np.where(
            np.isin(values, column.gaps.numbers) | np.isinf(values), np.nan, values
        )
    return pd.DataFrame(frame)
