"""The command `show`."""

import codecs
import shutil
from pathlib import Path

import click

from evobit.cli import options, output
from evobit.cli.rules import parse_rule


@click.command()
@click.argument("rule")
@click.option(
    "--cells", "n_cells", type=options.COUNT, help="[default: 149, or what fits the terminal]"
)
@click.option("--steps", type=click.IntRange(min=0), help="[default: as many as cells]")
@click.option(
    "--density", type=click.FloatRange(0, 1), default=0.45, help="The start's share of 1s."
)
@click.option(
    "--start", help="The start itself, as 0s and 1s; or 'single' for one 1 in the middle."
)
@click.option(
    "--out",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .png or .svg file to draw to.",
)
@options.together(options.rule_radius, options.boundary, options.seed, options.as_json)
def show(
    rule: str,
    n_cells: int | None,
    steps: int | None,
    density: float,
    start: str | None,
    out: Path | None,
    radius: int | None,
    boundary: str,
    random_state: int | None,
    as_json: bool,
) -> None:
    """Draw a rule's space-time diagram.

    \b
    Example:
      evobit show wolfram:30 --start single --out rule30.png
    """
    import numpy as np

    from evobit import _checks, ca

    automaton = parse_rule(rule, radius)
    if out and out.suffix.lower() not in (".png", ".svg"):
        raise ValueError(f"--out must end in .png or .svg, not {out.name!r}")
    n_cells = n_cells or (
        149 if out or as_json else min(149, shutil.get_terminal_size().columns - 1 | 1)
    )
    _checks.integer(
        "cells times steps", n_cells * (1 + (n_cells if steps is None else steps)), 1, 10**8
    )
    if start is None:
        state = np.random.default_rng(random_state).permutation(n_cells) < round(density * n_cells)
    elif start == "single":
        state = np.arange(n_cells) == n_cells // 2
    elif start and not start.strip("01"):
        state = np.array(list(start)) == "1"
    else:
        raise ValueError(f"--start must be 0s and 1s, or 'single'; not {start!r}")
    steps = getattr(automaton, "steps", len(state)) if steps is None else steps
    diagram = ca.spacetime(automaton, state, steps, boundary=boundary)
    if out:
        from evobit import plot

        out.parent.mkdir(parents=True, exist_ok=True)
        output.save_plot(out, plot.spacetime, diagram, size=(6, 6))
    if as_json:
        rows = [(row + ord("0")).tobytes().decode() for row in diagram]
        output.say({"rule": automaton.hex, "diagram": rows}, [], as_json)
    elif not out:
        # Half blocks put two steps on a line, which keeps cells about square.
        pairs = np.zeros((-(-len(diagram) // 2), len(state) + 1), np.uint8)
        pairs[:, :-1], pairs[:, -1] = diagram[::2], 4
        pairs[: len(diagram) // 2, :-1] += 2 * diagram[1::2]
        text, _ = codecs.charmap_decode(pairs.tobytes(), "strict", " \u2580\u2584\u2588\n")
        click.echo(text, nl=False)
