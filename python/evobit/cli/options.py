"""Options that several commands share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])
COUNT = click.IntRange(min=1)
# Names are spelt out again here so that help need not import NumPy; a test keeps them in step.
STRATEGIES = ["elitist", "conventional", "voting", "crowding"]
TASKS = click.Choice(["density", "sync"], case_sensitive=False)
FOLDER = click.Path(file_okay=False, path_type=Path)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _join_cluster(context: click.Context, _: click.Parameter, address: str | None) -> None:
    """Points joblib at the cluster until the command ends."""
    if address is None:
        return
    try:
        from distributed import Client
    except ImportError:
        raise click.UsageError("--scheduler needs Dask; install evobit's dask extra") from None
    from joblib import parallel_config

    client: AbstractContextManager[object] = Client(address, timeout=10)
    context.with_resource(client)
    context.with_resource(parallel_config(backend="dask"))


def _make_folder(_: click.Context, __: click.Parameter, folder: Path | None) -> Path | None:
    """Before the run, so that a folder that cannot be made costs no work."""
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    return folder


as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object and nothing else."
)
seed = click.option(
    "--seed",
    "random_state",
    type=click.IntRange(min=0),
    help="Repeat a run.  [default: a new seed]",
)
jobs = click.option("--jobs", "n_jobs", type=int, help="Cores to use.  [default: all]")
max_time = click.option(
    "--max-time", "--time", type=click.FloatRange(min=0), help="Seconds to search for."
)
checkpoint = click.option(
    "--checkpoint", type=FOLDER, help="Save the run in this folder, and resume from it."
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    callback=_join_cluster,
    expose_value=False,
    help="Run on this Dask cluster.",
)
radius = click.option(
    "--radius", type=click.IntRange(1, 5), default=3, help="Neighbours on each side."
)
rule_radius = click.option(
    "--radius", type=click.IntRange(1, 5), help="The radius of wolfram:N rules.  [default: 1]"
)
cells = click.option("--cells", "n_cells", type=COUNT, default=149, help="Cells in the ring.")
steps = click.option(
    "--steps", type=click.IntRange(min=0), help="Updates.  [default: twice the cells]"
)
boundary = click.option(
    "--boundary",
    type=click.Choice(["periodic", "fixed-0", "fixed-1", "reflecting"]),
    default="periodic",
)


def out(default: str | None = None) -> Callable[[Command], Command]:
    return click.option(
        "--out",
        type=FOLDER,
        default=default,
        callback=_make_folder,
        help="Write results and plots to this folder.",
    )
