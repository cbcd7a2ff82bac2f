"""Text, JSON, progress bars and files."""

import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import click

FORMAT = 1
CUT_SHORT = "The run was cut short; this is the best so far."


def printable(text: str) -> str:
    """Control characters in users' text are shown, not obeyed."""
    return "".join(
        c if c.isprintable() or (c.isspace() and c > "\x7f") else repr(c)[1:-1] for c in text
    )


def to_json(result: dict[str, Any]) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps(plain({"format": FORMAT} | result), indent=2)


def say(result: dict[str, Any], lines: list[str], as_json: bool) -> None:
    click.echo(to_json(result) if as_json else "\n".join(map(printable, lines)))


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[..., None]]:
    """Gives `update(done, total=None)`. There is a bar on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done, total=None: bar.update(task, completed=done, total=total)


def vacate(path: Path) -> Path:
    """`path`, once any file of that name has been moved aside to `name.1.ext` or the next free."""
    if path.exists():
        numbered = (path.with_suffix(f".{n}{path.suffix}") for n in count(1))
        path.rename(next(name for name in numbered if not name.exists()))
    return path


def save_plot(
    path: Path, draw: Callable[..., Any], *data: Any, size: tuple[float, float] = (6, 4)
) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, layout="constrained")
    draw(*data, ax=figure.subplots())
    figure.savefig(vacate(path), dpi=150)


def save_run(folder: Path, result: dict[str, Any], history: Any) -> None:
    from evobit import plot

    vacate(folder / "result.json").write_text(to_json(result) + "\n")
    history.to_frame().to_csv(vacate(folder / "history.csv"), index=False)
    save_plot(folder / "history.png", plot.history, history)


def save_table(path: Path, frame: Any) -> None:
    """As CSV, with an apostrophe before any text that a spreadsheet would take for a formula."""

    def inert(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    frame = frame.apply(lambda cells: cells.map(inert) if cells.dtype == object else cells)
    frame = frame.rename(columns=inert)
    needs_mark = not all(str(name).isascii() for name in frame.columns)  # or Excel garbles them
    frame.to_csv(vacate(path), index=False, encoding="utf-8-sig" if needs_mark else "utf-8")
