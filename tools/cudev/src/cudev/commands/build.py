from dataclasses import asdict
from typing import Annotated

import typer

from cudev.base import console
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.commands.common import Cuda, Debug, FreeThreaded, Json, open_workspace, repository

app = typer.Typer()


@app.command(epilog="Example: pixi run cudev build --cuda 13 bindings")
def build(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="[PACKAGE]...", help="Default: all.")] = None,
    cuda: Cuda = "all",
    debug: Debug = False,
    free_threaded: FreeThreaded = False,
    as_json: Json = False,
) -> None:
    """Build packages and their dependencies from source. Only what changed is rebuilt."""
    repo = repository(context)
    lines = repo.registry.select_lines(cuda)
    packages = repo.registry.with_dependencies(names) if names else repo.registry.packages
    workspace = open_workspace(repo)
    builds = []
    for line in lines:
        configuration = Configuration.prepare(workspace, line, debug=debug, free_threaded=free_threaded)
        builds += builder.build(configuration, packages)
    if as_json:
        console.print_json({"builds": [asdict(built) for built in builds]})
        return
    for built in builds:
        state = "built" if built.steps else "up to date"
        console.say(f"{built.package} {built.version} for CUDA {built.cuda}: {state}")
