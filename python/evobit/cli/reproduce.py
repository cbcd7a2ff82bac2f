"""The command `reproduce`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from evobit.cli import options, output


@click.group()
def reproduce() -> None:
    """Run a paper's experiments again. Finished runs are kept, so a study resumes.

    \b
    Example:
      evobit reproduce pca-plans --quick
    """


def study_options(folder: str) -> Callable[[options.Command], options.Command]:
    return options.together(
        click.option("--quick", is_flag=True, help="A small trial, in under a minute."),
        click.option("--seeds", "n_seeds", type=click.IntRange(min=2), help="Runs in each cell."),
        click.option("--seed", type=click.IntRange(min=0), default=0),
        options.out(folder),
        options.jobs,
        options.scheduler,
        options.as_json,
    )


@reproduce.command("pca-plans")
@study_options("pca-plans")
def pca_plans(**settings: Any) -> None:
    """Najafi and Beigy: do test plans picked by PCA evolve better rules?

    \b
    Example:
      evobit reproduce pca-plans --out results
    """
    from evobit.studies import pca_plans

    _run(pca_plans.run, **settings)


@reproduce.command("voting-ga")
@click.option("--data", type=options.FOLDER, default=".", help="The folder with the UCI files.")
@study_options("voting-ga")
def voting_ga(**settings: Any) -> None:
    """Jilahi and Unveren: does voting select better features?

    \b
    Example:
      evobit reproduce voting-ga --data uci --quick
    """
    from evobit.studies import voting_ga

    _run(voting_ga.run, **settings)


def _run(study: Any, out: Path, as_json: bool, n_jobs: int | None, **settings: Any) -> None:
    from evobit.studies.lab import Lab, markdown

    try:
        with output.progress("Running", None) as update:
            findings = study(Lab(out / "runs", n_jobs or -1, update), **settings)
    except KeyboardInterrupt:
        click.echo(
            f"The study was cut short. Its finished runs are in {out}, "
            "and the same command resumes it.",
            err=True,
        )
        raise click.exceptions.Exit(130) from None
    text = "\n\n".join(f"## {name}\n\n{markdown(table)}" for name, table in findings.tables.items())
    summary = {name: table.to_dict("records") for name, table in findings.tables.items()}
    output.vacate(out / "tables.md").write_text(text + "\n", "utf-8")
    output.vacate(out / "result.json").write_text(output.to_json(summary) + "\n")
    for name, table in findings.tables.items():
        table.to_csv(output.vacate(out / f"{name}.csv"), index=False)
    for name, figure in findings.figures.items():
        figure.savefig(output.vacate(out / f"{name}.png"), dpi=110)
    output.say(summary, [*text.split("\n"), "", f"Tables and figures are in {out}."], as_json)
