"""Where the table is in a sheet: titles, the header, blank rows, totals."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from typing import Any

from evobit.cli.cells import Gaps, is_number, tidy
from evobit.cli.files import Sheet

_LOOK_AT = 200
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def find_table(sheet: Sheet, header: bool | None, skip: int, gaps: Gaps) -> Sheet:
    """The same sheet with `names` set, and with nothing but data in `rows`, all of one length."""
    kept = [i for i, row in enumerate(sheet.rows) if sheet.lines[i] > skip and any(map(tidy, row))]
    rows, lines, notes = (
        [sheet.rows[i] for i in kept],
        [sheet.lines[i] for i in kept],
        list(sheet.notes),
    )
    names = sheet.names
    if names is None and rows:
        usual = Counter(map(len, rows[:_LOOK_AT])).most_common(1)[0][0]
        head = rows[:_LOOK_AT]
        widest = usual if any(_filled(row) >= usual for row in head) else max(map(_filled, head))
        if widest < 2:
            raise ValueError(
                "the file has only one column; if its separator is unusual, give --sep"
            )
        first = next(i for i, row in enumerate(rows) if not _is_caption(row, widest))
        last = next(i for i in range(len(rows), 0, -1) if not _is_footnote(rows[i - 1], gaps))
        openings = [
            next(filter(None, map(tidy, row))) for row in rows[max(0, last - _LOOK_AT) : last]
        ]
        last -= bool(_TOTAL.fullmatch(openings[-1])) and openings.count(openings[-1]) == 1
        if aside := lines[:first] + lines[last:]:
            notes.append(f"Skipped as titles, notes or totals: {numbered('row', aside)}.")
        rows, lines = rows[first:last], lines[first:last]
        if rows and (_is_header(rows[0], rows[1:_LOOK_AT], gaps) if header is None else header):
            names, rows, lines = list(map(tidy, rows[0])), rows[1:], lines[1:]
        elif rows:
            names = [f"column {i + 1}" for i in range(len(rows[0]))]
            notes.append("No header found, so columns go by position; --header overrules that.")
    if not rows or names is None:
        raise ValueError("the file has no rows of data")
    usual = Counter(map(len, rows)).most_common(1)[0][0]
    if usual == len(names) + 1 and all(tidy(row[-1]) for row in rows[:_LOOK_AT]):
        names = ["", *names]  # R writes no name over its row names
    named = max(i + 1 for i, name in enumerate(["", *names]) if tidy(name) or not i) - 1
    width = max(len(names), usual)
    for index, row in enumerate(rows):
        if len(row) != width:
            if len(row) < min(named, usual) or usual < named or any(map(tidy, row[width:])):
                raise ValueError(
                    f"row {lines[index]} has {len(row)} cells, "
                    f"and the table has {len(names)} columns; mend the row, or give --sep or --skip"
                )
            rows[index] = [*row, *[""] * width][:width]
    names = [*map(tidy, names), *[""] * width][:width]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(f"two columns are named {twice[0]!r}; rename one")
    return replace(sheet, rows=rows, lines=lines, names=names, notes=notes)


def numbered(noun: str, numbers: list[int]) -> str:
    more = f" and {len(numbers) - 10:,} more" if len(numbers) > 10 else ""
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:10]))}{more}"


def _filled(row: list[Any]) -> int:
    return sum(bool(tidy(cell)) for cell in row)


def _is_caption(row: list[Any], widest: int) -> bool:
    """A few words: a title, or a key and its value."""
    cells = [text for text in map(tidy, row) if text]
    is_short = 2 * len(cells) <= widest or len(row) < widest - 1
    return len(row) == 1 or (is_short and len(cells) <= 4 and not is_number(cells[0]))


def _is_footnote(row: list[Any], gaps: Gaps) -> bool:
    cells = [text for text in map(tidy, row) if text]
    return len(cells) == 1 and not is_number(cells[0]) and cells[0] not in gaps


def _is_header(row: list[Any], below: list[list[Any]], gaps: Gaps) -> bool:
    """A header has words that do not come again, over columns of numbers or of categories."""
    cells = list(map(tidy, row))
    counting = [str(i) for i in range(len(cells) - 1)]  # as pandas names columns that have none
    if len(cells) > 3 and counting in (cells[:-1], cells[1:]):
        return True
    for_header = against = 0
    for position, cell in enumerate(cells):
        texts = [tidy(other[position]) for other in below if position < len(other)]
        known = (text for text in texts if not gaps.among_numbers(text))
        column = list(islice(known, 20))
        if not column or gaps.among_numbers(cell):
            continue
        if sum(map(is_number, column)) > len(column) / 2:
            if not is_number(cell):
                return True
            against += cell in texts
        elif 2 * len(set(column := [*column, *known])) <= len(column):
            for_header, against = for_header + (cell not in column), against + (cell in column)
    return for_header > against or not (against or any(map(is_number, cells)))
