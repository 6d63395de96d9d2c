import os
from pathlib import Path
from typing import Annotated

import typer

from cudev.base import process
from cudev.base.errors import UsageError
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.commands.common import Debug, FreeThreaded, open_workspace, repository
from cudev.workspace.environments import search_path

app = typer.Typer()


@app.command(
    context_settings={"allow_interspersed_args": False},
    epilog="Example: pixi run cudev run --cuda 13 -- python my_script.py",
)
def run(
    context: typer.Context,
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    cuda: Annotated[str, typer.Option("--cuda", metavar="N", help="A CUDA major from the registry.")],
    debug: Debug = False,
    free_threaded: FreeThreaded = False,
) -> None:
    """Build, then run a command in the current directory with that build importable."""
    repo = repository(context)
    line, *others = repo.registry.select_lines(cuda)
    if others:
        raise UsageError("a command runs on one CUDA major at a time.", f"Name one, as in --cuda {line.major}.")
    configuration = Configuration.prepare(open_workspace(repo), line, debug=debug, free_threaded=free_threaded)
    builder.build(configuration, repo.registry.packages)
    env = configuration.variables()
    # An enclosing `cudev run` has put its own build on the path, perhaps that of another major.
    callers = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    callers = [entry for entry in callers if entry != os.environ.get("CUDEV_SITE")]
    env["PYTHONPATH"] = search_path(*callers, env["PYTHONPATH"])
    process.become(command, cwd=Path.cwd(), env=env)
