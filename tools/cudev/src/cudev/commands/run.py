from typing import Annotated

import typer

from cudev.build import entering
from cudev.commands.common import Debug, FreeThreaded, OneCuda, open_workspace, repository

app = typer.Typer()


@app.command(
    context_settings={"allow_interspersed_args": False},
    epilog="Example: pixi run cudev run --cuda 13 -- python my_script.py",
)
def run(
    context: typer.Context,
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The program and its arguments.")],
    cuda: OneCuda,
    debug: Debug = False,
    free_threaded: FreeThreaded = False,
) -> None:
    """Build, then run a command in the current directory with that build importable."""
    repo = repository(context)
    line = entering.single_line(repo.registry, cuda)
    workspace = open_workspace(repo)
    env = entering.built_variables(workspace, line, debug=debug, free_threaded=free_threaded)
    entering.enter(workspace, command, env)
