import os
from typing import NoReturn

from cudev.base import console
from cudev.build import entering
from cudev.commands.common import OneCuda, Simulated, command
from cudev.project.flavours import Flavour
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace


@command("pixi run cudev shell --cuda 13")
def shell(repo: Repository, flavour: Flavour, cuda: OneCuda = "all", simulated: Simulated = False) -> NoReturn:
    """Build, then start your shell with that build importable and the line's compilers on PATH."""
    line = entering.single_line(repo.registry, cuda, flavour.platform)
    workspace = Workspace(repo)
    env = entering.built_variables(workspace, line, flavour, simulated=simulated)
    console.note(f"CUDA {line.series}. After an edit, run `cudev build {line.option}`. `exit` leaves.")
    entering.enter(workspace, [os.environ.get("SHELL") or "sh"], env)
