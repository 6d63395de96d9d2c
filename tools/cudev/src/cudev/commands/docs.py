from typing import Annotated

import typer

from cudev.base.report import Report
from cudev.commands import COMMANDS, load
from cudev.commands.common import command
from cudev.manual import command_pages, site
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace


@command("pixi run docs")
def docs(
    repo: Repository,
    context: typer.Context,
    pinned: Annotated[
        bool, typer.Option("--pinned", help="Describe each major's conda pin, so that no further toolkit is built.")
    ] = False,
) -> Report:
    """Build the manual as a site, with the command and API references, and check its internal links."""
    workspace = Workspace(repo)
    commands = command_pages.reference(context.find_root().command, typer.main.get_group(load(COMMANDS)))
    index = site.build_site(workspace, commands, pinned=pinned) / "index.html"
    return Report({"index": index}, [f"The manual is {index}"])
