from dataclasses import asdict

import typer

from cudev.base import console
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.commands.common import Json, open_workspace, repository

app = typer.Typer()


@app.command(epilog="Example: pixi run bootstrap")
def bootstrap(context: typer.Context, as_json: Json = False) -> None:
    """Install, build and import every registered CUDA line."""
    repo = repository(context)
    registry = repo.registry
    workspace = open_workspace(repo)
    builds = []
    for line in registry.lines:
        configuration = Configuration.prepare(workspace, line)
        builds += builder.build(configuration, registry.packages)
        builder.check_imports(configuration, registry.packages)
    if as_json:
        console.print_json({"builds": [asdict(built) for built in builds]})
        return
    newest = registry.lines[-1].major
    console.say(f"Ready: CUDA {', '.join(line.toolkit for line in registry.lines)}. Try next:")
    suggestions = {
        f"test-{newest}": "run that major's tests",
        f"cudev shell --cuda {newest}": "work with that build importable",
        "cudev doctor": "see what this machine can run",
        "docs": "build the manual",
    }
    for command, purpose in suggestions.items():
        console.say(f"  pixi run {command:{max(map(len, suggestions))}}    # {purpose}")
