import typer

from cudev.base import console
from cudev.commands import COMMANDS, load
from cudev.commands.common import Json, open_workspace, repository
from cudev.manual import command_pages, site

app = typer.Typer()


@app.command(epilog="Example: pixi run docs")
def docs(context: typer.Context, as_json: Json = False) -> None:
    """Build the manual as a site, with the command and API references, and check its internal links."""
    workspace = open_workspace(repository(context))
    commands = command_pages.reference(context.find_root().command, typer.main.get_group(load(COMMANDS)))
    index = site.build_site(workspace, commands) / "index.html"
    if as_json:
        console.print_json({"index": str(index)})
    else:
        console.say(f"The manual is {index}")
