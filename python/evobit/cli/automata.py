"""The commands `evolve`, `search`, `score` and `show`."""

import shutil
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evobit.cli import options, output

if TYPE_CHECKING:
    from evobit import ca
    from evobit.ca.rule import Automaton

TASKS = click.Choice(["density", "sync"], case_sensitive=False)
PLANS = ["random", "pca-rank", "mean-rank", "pca-kmeans", "harder", "coevolved"]
_RIVAL_UPDATES = 10**9

run_options = options.together(
    click.argument("task", type=TASKS, default="density"),
    options.max_time,
    options.radius,
    options.cells,
    options.steps,
    options.boundary,
    click.option("--phases", "n_phases", type=options.COUNT, default=1, help="Rules that run in turn."),
    click.option("--symmetric/--no-symmetric", default=None, help="Keep to rules with the task's symmetry."),
    click.option("--initial", metavar="RULE", multiple=True, help="Start from this rule; may be repeated."),
    options.checkpoint,
    options.out(),
    options.seed,
    options.jobs,
    options.as_json,
)


@click.command()
@click.option("--generations", "n_generations", type=options.COUNT, default=100)
@click.option("--population", "population_size", type=int, help="[default: the strategy's own]")
@click.option("--strategy", type=click.Choice(["elitist", "conventional", "voting", "crowding"]), default="elitist")
@click.option("--mutation-rate", type=float, help="[default: the strategy's own]")
@click.option("--plan", type=click.Choice(PLANS), default="random", help="How each generation's starts are picked.")
@click.option("--starts", "n_states", type=options.COUNT, default=100, help="Starts in a plan.")
@click.option("--distribution", type=click.Choice(["uniform", "unbiased"]), default="uniform")
@click.option("--paper", is_flag=True, help="Use Najafi and Beigy's settings.")
@click.option("--islands", type=options.COUNT, default=1, help="Populations that evolve apart.")
@click.option("--racing", is_flag=True, help="Give the whole plan only to promising rules.")
@click.option("--polish", is_flag=True, help="End with a local search.")
@run_options
def evolve(out: Path | None, as_json: bool, initial: tuple[str, ...], **settings: Any) -> None:
    """Evolve a rule with one run of the GA.

    \b
    Example:
      evobit evolve sync --plan pca-rank --seed 1
    """
    from evobit import ca

    rules = [parse_rule(text, settings["radius"]) for text in initial] or None
    with output.progress("Evolving", settings["n_generations"]) as update:
        result = ca.evolve(
            **settings, initial=rules, survive_interrupt=True, callbacks=lambda state: update(state.generation)
        )
    _report(result, settings, out, as_json)


@click.command()
@click.option("--generations", "n_generations", type=options.COUNT, help="Stop at this count, not after 60 s.")
@run_options
@options.scheduler
def search(out: Path | None, as_json: bool, initial: tuple[str, ...], **settings: Any) -> None:
    """Find the best rule that the time allows.

    \b
    Example:
      evobit search density --max-time 60 --checkpoint runs
    """
    from evobit import ca
    from evobit.ca.searching import DEFAULT_SECONDS

    rules = [parse_rule(text, settings["radius"]) for text in initial] or None
    began, count = time.monotonic(), settings["n_generations"]
    with output.progress("Searching", count or settings["max_time"] or DEFAULT_SECONDS) as update:
        result = ca.search(
            **settings,
            initial=rules,
            callback=lambda state: update(state.generation if count else time.monotonic() - began),
        )
    _report(result, settings, out, as_json)


def _report(result: "ca.Result", settings: dict[str, Any], out: Path | None, as_json: bool) -> None:
    from evobit import ca

    task, n_cells = settings["task"], settings["n_cells"]
    ring = {name: settings[name] for name in ("n_cells", "steps", "boundary", "n_jobs")}
    ring["steps"] = 2 * n_cells if ring["steps"] is None else ring["steps"]
    n_states = min(result.accuracy.n_states, max(32, _RIVAL_UPDATES // (n_cells * (ring["steps"] + 1))))
    rivals = {
        name: ca.accuracy(ca.published[name], task, n_states=n_states, random_state=result.seed, **ring)
        for name, source in ca.sources.items()
        if source.task == task
    }
    summary = {"task": task, "rule": result.rule.hex, "accuracy": asdict(result.accuracy)}
    summary |= {name: ring[name] for name in ("n_cells", "steps", "boundary")}
    summary |= {"seed": result.seed, "n_generations": result.n_generations, "stopped_by": result.stopped_by}
    summary |= {"published": {name: asdict(a) for name, a in rivals.items()}}
    summary |= {"archive": [rule.hex for rule in result.archive]}
    lines = [output.CUT_SHORT] if result.stopped_by == "interrupt" else []
    lines += [f"Rule      {result.rule.hex}", f"Accuracy  {result.accuracy}"]
    lines += [f"Run       seed {result.seed}, {result.n_generations:,} generations", ""]
    lines += [f"Among published rules ({n_cells} cells, {ring['steps']} steps, {n_states:,} starts each):"]
    standings = sorted([*rivals.items(), ("this rule", result.accuracy)], key=lambda pair: -pair[1].mean)
    for name, accuracy in standings:
        mark = ">" if name == "this rule" else " "
        lines.append(f"{mark} {name:14}{accuracy.mean:.3f} +- {(accuracy.high - accuracy.low) / 2:.3f}{_caveat(name)}")
    output.say(summary, lines, as_json)
    if out:
        from evobit import plot

        output.save_run(out, summary, result.history)
        start = ca.make_plan(n_states=1, n_cells=n_cells, distribution="unbiased", random_state=result.seed)[0]
        diagram = ca.spacetime(result.rule, start, min(ring["steps"], 2000), boundary=ring["boundary"])
        output.save_plot(out / "spacetime.png", plot.spacetime, diagram, size=(5, 7))
        few = max(1, min(500, n_states // 40))
        profile = ca.accuracy_by_density(result.rule, task, n_states=few, random_state=result.seed, **ring)
        output.save_plot(out / "accuracy_by_density.png", plot.accuracy_by_density, profile)


def _caveat(name: str) -> str:
    from evobit import ca

    unchecked = name in ca.sources and ca.sources[name].checked_against == "simulation only"
    return "  (table checked by simulation only)" if unchecked else ""


def parse_rule(text: str, radius: int | None) -> "Automaton":
    """A name, hex, `hex:DIGITS` or `wolfram:N`; or `RULE*STEPS,RULE*STEPS` for a sequence."""
    from evobit import ca

    if "*" in text:
        phases = [part.partition("*")[::2] for part in text.split(",")]
        if not all(steps.strip().isdecimal() for _, steps in phases):
            raise ValueError(f"a sequence is RULE*STEPS,RULE*STEPS; {text!r} is not")
        return ca.RuleSequence((parse_rule(rule, radius), int(steps)) for rule, steps in phases)  # type: ignore[misc]
    named = {**ca.published, **ca.evolved}
    name = text.strip().lower()
    kind, colon, value = name.partition(":")
    if name in named:
        return named[name]
    if colon and kind == "wolfram":
        if not value.strip().isdecimal():
            raise ValueError(f"a Wolfram number is a whole number, not {value!r}")
        return ca.Rule.from_wolfram(int(value), radius or 1)
    if name.isdecimal() and len(name) not in (32, 128, 512):
        raise ValueError(f"{text} is ambiguous: write wolfram:{name} (with --radius) or, for hex, 0x{name}")
    try:
        return ca.Rule.from_hex(value if kind == "hex" else name)
    except ValueError as error:
        raise ValueError(f"{text!r} is not a rule's name ({', '.join(named)}), and {error}") from None


@click.command()
@click.argument("rules", metavar="RULE...", nargs=-1, required=True)
@click.option("--task", type=TASKS, help="[default: a published rule's own, else density]")
@click.option("--cells", "sizes", multiple=True, default=["149"], help="Ring sizes: repeat it, or use commas.")
@click.option("--starts", "n_states", type=options.COUNT, default=100_000, help="Unbiased starts to try.")
@click.option("--against", metavar="RULE", help="Also give each rule's lead over this one, on the same starts.")
@options.together(options.rule_radius, options.steps, options.boundary, options.seed, options.jobs, options.as_json)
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
    cases = [(options.COUNT(size), *pair) for group in sizes for size in group.split(",") for pair in parsed]
    scores, lines = [], []
    with output.progress("Scoring", len(cases)) as update:
        for n_cells, text, rule in cases:
            own = task or (ca.sources[text.lower()].task if text.lower() in ca.sources else "density")
            accuracy = ca.accuracy(rule, own, n_cells=n_cells, **settings)
            steps = getattr(rule, "steps", 2 * n_cells) if settings["steps"] is None else settings["steps"]
            scores.append({"name": text, "rule": rule.hex, "task": own, "n_cells": n_cells, "steps": steps})
            scores[-1]["accuracy"] = asdict(accuracy)
            lines.append(f"{text:{max(map(len, rules))}}  {own}, {n_cells} cells, {steps} steps: {accuracy}{_caveat(text)}")
            if rival:
                lead = ca.compare(rule, rival, own, n_cells=n_cells, **settings)
                scores[-1]["lead"] = lead._asdict() | {"over": rival.hex}
                lines.append(f"  lead over {against}: {lead.mean:+.5f}, standard error {lead.error:.5f}")
            update(len(scores))
    output.say({"seed": settings["random_state"], "scores": scores}, lines, as_json)


@click.command()
@click.argument("rule")
@click.option("--cells", "n_cells", type=options.COUNT, help="[default: 149, or what fits the terminal]")
@click.option("--steps", type=click.IntRange(min=0), help="[default: as many as cells]")
@click.option("--density", type=click.FloatRange(0, 1), default=0.45, help="The start's share of 1s.")
@click.option("--start", help="The start itself, as 0s and 1s; or 'single' for one 1 in the middle.")
@click.option("--out", "-o", type=click.Path(dir_okay=False, path_type=Path), help="A .png or .svg file to draw to.")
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
    from evobit.ca.plans import with_counts

    automaton = parse_rule(rule, radius)
    if out and out.suffix.lower() not in (".png", ".svg"):
        raise ValueError(f"--out must end in .png or .svg, not {out.name!r}")
    n_cells = n_cells or (149 if out or as_json else min(149, shutil.get_terminal_size().columns - 1 | 1))
    _checks.integer("cells times steps", n_cells * (1 + (n_cells if steps is None else steps)), 1, 10**8)
    if start is None:
        state = with_counts(np.array([round(density * n_cells)]), n_cells, np.random.default_rng(random_state))[0]
    elif start == "single":
        state = (np.arange(n_cells) == n_cells // 2).astype(np.uint8)
    elif start and not start.strip("01"):
        state = np.array(list(start), np.uint8)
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
        pairs = np.pad(diagram, ((0, len(diagram) % 2), (0, 0))).reshape(-1, 2, len(state))
        blocks = np.array(list(" \u2580\u2584\u2588"))[pairs[:, 0] + 2 * pairs[:, 1]]
        click.echo("\n".join(blocks.view(f"U{len(state)}").ravel()))


COMMANDS = (evolve, search, score, show)
