"""The commands `evolve` and `search`."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evobit.cli import options, output
from evobit.cli.rules import caveat, parse_rule

if TYPE_CHECKING:
    from evobit import ca

PLANS = ["random", "pca-rank", "mean-rank", "pca-kmeans", "harder", "coevolved"]
_RIVAL_UPDATES = 10**9

run_options = options.together(
    click.argument("task", type=options.TASKS, default="density"),
    options.max_time,
    options.radius,
    options.cells,
    options.steps,
    options.boundary,
    click.option(
        "--phases", "n_phases", type=options.COUNT, default=1, help="Rules that run in turn."
    ),
    click.option(
        "--symmetric/--no-symmetric", default=None, help="Keep to rules with the task's symmetry."
    ),
    click.option(
        "--initial", metavar="RULE", multiple=True, help="Start from this rule; may be repeated."
    ),
    options.checkpoint,
    options.out(),
    options.seed,
    options.jobs,
    options.as_json,
)


@click.command()
@click.option("--generations", "n_generations", type=options.COUNT, default=100)
@click.option("--population", "population_size", type=int, help="[default: the strategy's own]")
@click.option(
    "--strategy",
    type=click.Choice(options.STRATEGIES),
    default="elitist",
)
@click.option("--mutation-rate", type=float, help="[default: the strategy's own]")
@click.option(
    "--plan",
    type=click.Choice(PLANS),
    default="random",
    help="How each generation's starts are picked.",
)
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
            **settings,
            initial=rules,
            survive_interrupt=True,
            callbacks=lambda state: update(state.generation),
        )
    _report(result, settings, out, as_json)


@click.command()
@click.option(
    "--generations", "n_generations", type=options.COUNT, help="Stop at this count, not after 60 s."
)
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
    n_states = min(
        result.accuracy.n_states, max(32, _RIVAL_UPDATES // (n_cells * (ring["steps"] + 1)))
    )
    rivals = {
        name: ca.accuracy(
            ca.published[name], task, n_states=n_states, random_state=result.seed, **ring
        )
        for name, source in ca.sources.items()
        if source.task == task
    }
    summary = {"task": task, "rule": result.rule.hex, "accuracy": asdict(result.accuracy)}
    summary |= {name: ring[name] for name in ("n_cells", "steps", "boundary")}
    summary |= {
        "seed": result.seed,
        "n_generations": result.n_generations,
        "stopped_by": result.stopped_by,
    }
    summary |= {"published": {name: asdict(a) for name, a in rivals.items()}}
    summary |= {"archive": [rule.hex for rule in result.archive]}
    lines = [output.CUT_SHORT] if result.stopped_by == "interrupt" else []
    lines += [f"Rule      {result.rule.hex}", f"Accuracy  {result.accuracy}"]
    lines += [f"Run       seed {result.seed}, {result.n_generations:,} generations", ""]
    lines += [
        f"Among published rules ({n_cells} cells, {ring['steps']} steps, {n_states:,} starts each):"
    ]
    standings = sorted(
        [*rivals.items(), ("this rule", result.accuracy)], key=lambda pair: -pair[1].mean
    )
    for name, accuracy in standings:
        mark = ">" if name == "this rule" else " "
        reach = (accuracy.high - accuracy.low) / 2
        lines.append(f"{mark} {name:14}{accuracy.mean:.3f} +- {reach:.3f}{caveat(name)}")
    output.say(summary, lines, as_json)
    if out:
        from evobit import plot

        output.save_run(out, summary, result.history)
        start = ca.make_plan(
            n_states=1, n_cells=n_cells, distribution="unbiased", random_state=result.seed
        )[0]
        diagram = ca.spacetime(
            result.rule, start, min(ring["steps"], 2000), boundary=ring["boundary"]
        )
        output.save_plot(out / "spacetime.png", plot.spacetime, diagram, size=(5, 7))
        few = max(1, min(500, n_states // 40))
        profile = ca.accuracy_by_density(
            result.rule, task, n_states=few, random_state=result.seed, **ring
        )
        output.save_plot(out / "accuracy_by_density.png", plot.accuracy_by_density, profile)
