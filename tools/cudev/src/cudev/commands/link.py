from pathlib import Path
from typing import Annotated

import typer

from cudev.base.errors import UsageError
from cudev.base.report import Report
from cudev.build import entering, linking
from cudev.commands.common import OneCuda, command
from cudev.project.flavours import Flavour
from cudev.project.platforms import HOST
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace


@command("pixi run cudev link --cuda 13 ~/venvs/torch")
def link(
    repo: Repository,
    flavour: Flavour,
    path: Annotated[Path, typer.Argument(metavar="VENV", envvar="VIRTUAL_ENV", help="Your virtual environment.")],
    cuda: OneCuda = "all",
    undo: Annotated[bool, typer.Option("--undo", help="Remove the link.")] = False,
) -> Report:
    """Build, and make your own virtual environment import that build. Later builds show there at once."""
    if undo:
        removed = linking.unlink(repo, path)
        return Report({"removed": removed}, [f"Unlinked {path}." if removed else f"{path} was not linked."])
    if flavour.platform != HOST:
        remedy = f"Use `cudev run --platform {flavour.platform}`."
        raise UsageError(f"no virtual environment here can import a build for {flavour.platform}.", remedy)
    line, venv = entering.single_line(repo.registry, cuda), linking.Venv.open(path)
    built = linking.link(Workspace(repo), line, flavour, venv)
    options = f"{line.option} --python {venv.python}{' --debug' if flavour.debug else ''}"
    text = [f"{venv.prefix} now imports this checkout's build. After an edit, run `pixi run cudev build {options}`."]
    hidden = venv.other_copies(repo)
    text += [f"It hides {', '.join(hidden)}, until `cudev link --undo`."] if hidden else []
    return Report({"environment": venv.prefix, "python": venv.python, "site": built.site, "hidden": hidden}, text)
