"""The `evobit` command. Commands import what they need when they run, so that help is quick."""

import atexit
import gc
import os
import sys
import warnings

import click

from evobit.cli import evolve, reproduce, score, select, show
from evobit.cli.output import printable


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="evobit")
def evobit() -> None:
    """Evolve cellular automaton rules, and select features.

    \b
    Examples:
      evobit evolve density
      evobit select --demo
    """


for _command in (
    evolve.evolve,
    evolve.search,
    score.score,
    show.show,
    select.select,
    reproduce.reproduce,
):
    evobit.add_command(_command)


def main() -> None:
    """A user's error is one line, never a traceback."""
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # libraries' advice to programmers
        os.environ["PYTHONWARNINGS"] = "ignore"  # for worker processes
    atexit.register(gc.freeze)  # a last search for garbage would take a tenth of a short command
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(evobit(standalone_mode=False, prog_name="evobit"))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.Abort:
        _fail("interrupted before there was a result", 130)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except (ValueError, TypeError, OSError, MemoryError) as error:
        _fail(str(error), 1)


def _fail(message: str, status: int) -> None:
    click.echo(
        f"Error: {printable(' '.join(filter(None, map(str.strip, message.splitlines()))))}",
        err=True,
    )
    sys.exit(status)
