"""The entry point: loads the command that was asked for, and turns every error into one message."""

import itertools
import signal
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from cudev import __version__
from cudev.base import actions, report
from cudev.base.errors import CudevError, UnavailableError, UsageError
from cudev.commands import COMMANDS, load
from cudev.project import platforms


def make_app(names: Collection[str] = COMMANDS) -> typer.Typer:
    app = load(names)
    app.callback()(_global_options)
    return app


def main() -> None:
    try:
        _run(sys.argv[1:])
    except SystemExit as stop:
        # The gate only relays the failures of other jobs.
        if stop.code and _needed_commands(sys.argv[1:]) != ["gate"]:
            actions.print_repeat_command(sys.argv[1:])
        raise


def _run(arguments: list[str]) -> None:
    # Unwind as for Ctrl-C, so that children are stopped when CI cancels a job.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # For an error that comes before the arguments are parsed.
    report.json_wanted.set("--json" in itertools.takewhile(lambda word: word != "--", arguments))
    try:
        platforms.require_host()
        make_app(_needed_commands(arguments))(arguments, prog_name="cudev")
    except SystemExit as stop:
        # typer reports a wrong argument itself, as text, and exits while it handles that exception.
        describe = getattr(stop.__context__, "format_message", None)
        if stop.code == UsageError.exit_status and describe and report.json_wanted.get():
            report.print_json({"error": UsageError(describe(), "See the command's --help.").fields()})
        raise
    except CudevError as error:
        _fail(error)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
        _fail(UnavailableError(cause, "Check the path, its permissions and the free disk space."))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cudev {__version__}")
        raise typer.Exit


def _global_options(
    context: typer.Context,
    directory: Annotated[Path, typer.Option("-C", metavar="DIR", help="Work on the repository at DIR.")] = Path(),
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show cudev's version and exit.")
    ] = False,
) -> None:
    """Build and test CUDA's Python packages, for each CUDA major.

    Exit status: 0 fine; 1 a build, test or check failed; 2 wrong usage or configuration; 3 could not check.
    """
    context.obj = directory


def _needed_commands(arguments: Sequence[str]) -> Collection[str]:
    """Importing only the command that runs keeps a build with nothing to do fast. Help and typos need them all."""
    rest = arguments[2:] if arguments and arguments[0] == "-C" else arguments
    return rest[:1] if rest and rest[0] in COMMANDS else COMMANDS


def _fail(error: CudevError) -> NoReturn:
    sys.exit(report.render(report.Report(error=error)))
