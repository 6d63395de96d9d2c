from typing import Annotated

import typer

from cudev.base.report import Report
from cudev.build import builder
from cudev.commands.common import Cuda, command
from cudev.project.flavours import Flavour
from cudev.project.platforms import HOST
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace


@command("pixi run cudev build --cuda 13 bindings")
def build(
    repo: Repository,
    flavour: Flavour,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[PACKAGE]...", help="Such as bindings or core. Default: all.")
    ] = None,
    cuda: Cuda = "all",
) -> Report:
    """Build packages and their dependencies from source. Only what changed is rebuilt."""
    lines = repo.registry.select_lines(cuda, flavour.platform)
    packages = repo.registry.with_dependencies(names) if names else repo.registry.packages
    builds = builder.build_lines(Workspace(repo), lines, packages, flavour)
    where = "" if flavour.platform == HOST else f" on {flavour.platform}"
    text = [
        f"{b.package} {b.version} for CUDA {b.toolkit}{where}: {'built' if b.steps else 'up to date'}" for b in builds
    ]
    return Report({"builds": builds}, text)
