"""One module for each command. It exports `app`, a Typer that holds the command or its subcommands."""

import importlib
from collections.abc import Iterable

import typer

COMMANDS = (
    "bootstrap",
    "build",
    "test",
    "run",
    "shell",
    "doctor",
    "docs",
    "smoke",
    "verify",
    "plan",
    "matrix",
    "artifacts",
    "row",
    "gate",
    "compiler-cache",
    "dist",
    "gpu-bundle",
    "abi",
    "release",
    "lock",
    "clean",
    "check",
    "line",
    "backport",
    "reconcile",
    "bench",
)


def load(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
    for name in names:
        app.add_typer(importlib.import_module(f"{__name__}.{name.replace('-', '_')}").app)
    return app
