import typer

from cudev.base import console
from cudev.build import cleaning
from cudev.commands.common import Cuda, Json, repository

app = typer.Typer()


@app.command(epilog="Example: pixi run cudev clean --cuda 13")
def clean(context: typer.Context, cuda: Cuda = "all", as_json: Json = False) -> None:
    """Remove build outputs. The environments stay; `pixi clean` removes those."""
    repo = repository(context)
    removed = cleaning.clean(repo, None if cuda == "all" else repo.registry.select_lines(cuda))
    names = [str(path.relative_to(repo.root)) for path in removed]
    if as_json:
        console.print_json({"removed": names})
    else:
        console.say(f"Removed {', '.join(names)}" if names else "Nothing to remove.")
