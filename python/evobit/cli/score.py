"""The command `score`."""

from dataclasses import asdict
from typing import Any

import click

from evobit.cli import options, output
from evobit.cli.rules import caveat, parse_rule


@click.command()
@click.argument("rules", metavar="RULE...", nargs=-1, required=True)
@click.option("--task", type=options.TASKS, help="[default: a published rule's own, else density]")
@click.option(
    "--cells", "sizes", multiple=True, default=["149"], help="Ring sizes: repeat it, or use commas."
)
@click.option(
    "--starts", "n_states", type=options.COUNT, default=100_000, help="Unbiased starts to try."
)
@click.option(
    "--against",
    metavar="RULE",
    help="Also give each rule's lead over this one, on the same starts.",
)
@options.together(
    options.rule_radius,
    options.steps,
    options.boundary,
    options.seed,
    options.jobs,
    options.as_json,
)
def score(
    rules: tuple[str, ...],
    task: str | None,
    sizes: tuple[str, ...],
    against: str | None,
    radius: int | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Measure rules on fresh starts. A RULE is a name, hex, or wolfram:N.

    \b
    Example:
      evobit score gkl coevolution2 --cells 149,599
    """
    from evobit import ca
    from evobit._random import seed_from

    settings["random_state"] = seed_from(settings["random_state"])
    parsed = [(text, parse_rule(text, radius)) for text in rules]
    rival = None if against is None else parse_rule(against, radius)
    cases = [
        (options.COUNT(size), *pair)
        for group in sizes
        for size in group.split(",")
        for pair in parsed
    ]
    scores, lines = [], []
    with output.progress("Scoring", len(cases)) as update:
        for n_cells, text, rule in cases:
            own = task or (
                ca.sources[text.lower()].task if text.lower() in ca.sources else "density"
            )
            accuracy = ca.accuracy(rule, own, n_cells=n_cells, **settings)
            steps = (
                getattr(rule, "steps", 2 * n_cells)
                if settings["steps"] is None
                else settings["steps"]
            )
            scores.append(
                {"name": text, "rule": rule.hex, "task": own, "n_cells": n_cells, "steps": steps}
            )
            scores[-1]["accuracy"] = asdict(accuracy)
            lines.append(
                f"{text:{max(map(len, rules))}}  {own}, {n_cells} cells, {steps} steps: "
                f"{accuracy}{caveat(text)}"
            )
            if rival:
                lead = ca.compare(rule, rival, own, n_cells=n_cells, **settings)
                scores[-1]["lead"] = lead._asdict() | {"over": rival.hex}
                lines.append(
                    f"  lead over {against}: {lead.mean:+.5f}, standard error {lead.error:.5f}"
                )
            update(len(scores))
    output.say({"seed": settings["random_state"], "scores": scores}, lines, as_json)
