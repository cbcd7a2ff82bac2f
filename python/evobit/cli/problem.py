"""From a sheet to a problem: the target, the candidates, and what is set aside."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evobit._types import Array, Floats, Table
from evobit.cli.cells import Column, Gaps, tidy, typed
from evobit.cli.files import Sheet, read
from evobit.cli.garbage import uncollected
from evobit.cli.layout import find_table, numbered

MOST_CLASSES = 20
MOST_LEVELS = 20
_ID_NAME = re.compile(
    r"(.*[ _.-])?(id|index|idx|key|uuid|row|rowid|no|nr|#)|unnamed.*", re.IGNORECASE
)


@dataclass
class Problem:
    frame: Table
    target: str
    features: list[str]
    classify: bool
    groups: str | None = None
    keep: list[str] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)
    """Column to reason: "empty", "constant" or "row ids"."""
    no_target: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def y(self) -> Array:
        # Classes are numbered in sorted order, so that a binary scorer takes the second.
        column = self.frame[self.target]
        return np.asarray(pd.factorize(column, sort=True)[0] if self.classify else column)

    def encoded(self) -> tuple[Floats, list[list[int]]]:
        """A numeric table, and each feature's columns in it. Text gets one column a level."""
        parts = []
        for name in self.features:
            column = self.frame[name]
            if column.dtype == float:
                parts.append(column.to_numpy()[:, None])
            else:
                codes = pd.factorize(column, use_na_sentinel=False)[0]
                commonest = np.argsort(-np.bincount(codes), kind="stable")
                parts.append(
                    codes[:, None] == commonest[: 1 if len(commonest) == 2 else MOST_LEVELS]
                )
        ends = np.cumsum([0] + [part.shape[1] for part in parts]).tolist()
        return np.hstack(parts, dtype=float), [
            list(range(*ends[i : i + 2])) for i in range(len(parts))
        ]


@uncollected()
def load(
    file: Path | None,
    *,
    target: str | None,
    sep: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    na: Sequence[str] = (),
    **posing: Any,
) -> Problem:
    """The problem in `file`, or the demo's."""
    if file:
        found = read(file, sep=sep, encoding=encoding, sheet=sheet)
    else:
        from sklearn.datasets import load_breast_cancer

        frame = load_breast_cancer(as_frame=True).frame
        found = Sheet(frame.to_numpy().tolist(), list(frame.index + 1), list(frame.columns))
    gaps = Gaps(na)
    target = "target" if target is None else target
    return _pose(find_table(found, header, skip, gaps), gaps, target=target, **posing)


def find_column(option: str, wanted: str, names: list[str]) -> str:
    """By name, in any letter case; or by position, from 1, or from -1 at the end."""
    wanted = tidy(wanted)
    for same in (str, str.casefold, lambda text: re.sub(r"[\s_]", "", text).casefold()):
        matches = [name for name in names if same(name) == same(wanted)]
        if len(matches) > 1:
            raise ValueError(f"{option} {wanted!r} could be any of {matches}; type it exactly")
        if matches:
            return matches[0]
    position = {"first": "1", "last": "-1"}.get(wanted.lower(), wanted)
    if re.fullmatch(r"-?\d+", position):
        if not 1 <= abs(int(position)) <= len(names):
            raise ValueError(
                f"{option} {wanted}: positions run from 1 to {len(names)}, and -1 is the last"
            )
        return names[int(position) - (int(position) > 0)]
    close = difflib.get_close_matches(wanted, names)
    shown = close or (names if len(names) <= 12 else [*names[:6], "...", *names[-5:]])
    raise ValueError(
        f"{option} {wanted!r} is not a column (--skip passes over titles); try {', '.join(shown)}"
    )


def _pose(
    sheet: Sheet,
    gaps: Gaps,
    *,
    target: str,
    task: str | None = None,
    groups: str | None = None,
    keep: Sequence[str] = (),
    drop: Sequence[str] = (),
    text: Sequence[str] = (),
    decimal: str | None = None,
) -> Problem:
    cells, unnamed = {}, set()
    for position, (name, column) in enumerate(
        zip(sheet.names or [], zip(*sheet.rows, strict=True), strict=True)
    ):
        if name or any(map(tidy, column)):  # not just a separator at the end of each line
            cells[name or f"column {position + 1}"] = column
            unnamed |= set() if name else {f"column {position + 1}"}
    names = list(cells)

    def find_all(option: str, wanted: Sequence[str]) -> list[str]:
        parts = [part for w in wanted for part in ([w] if tidy(w) in cells else w.split(","))]
        return [find_column(option, part, names) for part in parts]

    target = find_column("--target", target, names)
    groups = groups and find_column("--groups", groups, names)
    kept, dropped = find_all("--keep", keep), set(find_all("--drop", drop))
    if clash := {target, groups} & {*kept, *dropped} or set(kept) & dropped or {target} & {groups}:
        raise ValueError(
            f"column {clash.pop()!r} is in two of --target, --groups, --keep and --drop"
        )
    # --text makes NA a value like any other.
    literal = dict.fromkeys(find_all("--text", text), Gaps(gaps.extra, usual=[""]))
    target_gaps = literal.get(target, gaps)
    lacking = {cell for cell in set(cells[target]) if cell in target_gaps}
    rows = [row for row, cell in enumerate(cells[target]) if cell not in lacking]
    no_target = [
        line for line, cell in zip(sheet.lines, cells[target], strict=True) if cell in lacking
    ]
    if len(rows) < 2:
        raise ValueError(f"the target {target!r} has {len(rows)} value(s), which is too few")

    def with_target(column: Sequence[Any]) -> Sequence[Any]:
        return [column[row] for row in rows] if no_target else column

    lines = with_target(sheet.lines)
    columns = [
        Column(name, with_target(cells[name]), lines, literal.get(name, gaps))
        for name in names
        if name not in dropped
    ]
    as_text = {*literal, *sheet.nominal, *([groups] if groups else [])}
    frame = typed(
        columns, as_text - ({target} if task == "regression" else set()), decimal, sheet.european
    )
    if (absent := frame[[target, groups or target]].isna().any(axis=1)).any():
        raise ValueError(
            f"row {lines[absent.argmax()]} lacks a group or a target; if it has one, give --text"
        )
    candidates = [name for name in frame.columns if name not in (target, groups)]
    reasons = {
        name: _useless(frame[name], name in unnamed) for name in candidates if name not in kept
    }
    set_aside = {name: reason for name, reason in reasons.items() if reason}
    features = [name for name in candidates if name not in set_aside]
    if not features:
        raise ValueError(
            "no feature is left to select from; --keep brings back a column that was set aside"
        )
    notes = list(sheet.notes)
    for reason in dict.fromkeys(set_aside.values()):
        notes.append(
            f"Set aside ({reason}): {', '.join(n for n in set_aside if set_aside[n] == reason)}"
        )
    if no_target:
        notes.append(f"Left out for lack of a target: {numbered('row', no_target)}.")
    classify = _is_classification(frame[target], task)
    return Problem(frame, target, features, classify, groups, kept, set_aside, no_target, notes)


def _useless(column: Any, unnamed: bool) -> str | None:
    cells = column.to_numpy()
    present, is_text = cells[pd.notna(cells)], cells.dtype != float
    if not len(present):
        return "empty"
    # Among text, a gap is a level of its own.
    if (present == present[0]).all() and not (is_text and len(present) < len(cells)):
        return "constant"
    if not is_text:
        named_so = (
            unnamed or _ID_NAME.fullmatch(column.name) or re.search("[a-z]I[dD]$", column.name)
        )
        if not ((cells == cells.round()).all() and (named_so or (np.diff(cells) == 1).all())):
            return None
    return "row ids" if len(pd.unique(present)) == len(cells) >= 5 else None


def _is_classification(target: Any, task: str | None) -> bool:
    distinct, numeric = target.nunique(), target.dtype == float
    if distinct < 2:
        raise ValueError(f"the target {target.name!r} has the same value in every row")
    if task == "regression" and not numeric:
        raise ValueError(f"--task regression needs numbers, and the target {target.name!r} is text")
    few = distinct == 2 or (
        numeric and distinct <= min(MOST_CLASSES, len(target) / 4) and (target % 1 == 0).all()
    )
    classify = task == "classification" if task else bool(few or not numeric)
    if classify and 2 * distinct > len(target):
        raise ValueError(
            f"the target {target.name!r} has {distinct} classes in {len(target)} rows; "
            "check --target and --task"
        )
    return classify
