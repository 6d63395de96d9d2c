from typing import Annotated, NoReturn

import typer

from cudev.build import entering
from cudev.commands.common import OneCuda, Simulated, command
from cudev.project.flavours import Flavour
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace


@command("pixi run cudev run --cuda 13 -- python my_script.py", context_settings={"allow_interspersed_args": False})
def run(
    repo: Repository,
    flavour: Flavour,
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The program and its arguments.")],
    cuda: OneCuda = "all",
    simulated: Simulated = False,
) -> NoReturn:
    """Build, then run a command in the current directory with that build importable."""
    line = entering.single_line(repo.registry, cuda, flavour.platform)
    workspace = Workspace(repo)
    env = entering.built_variables(workspace, line, flavour, simulated=simulated)
    entering.enter(workspace, command, env)
