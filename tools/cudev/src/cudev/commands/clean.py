from typing import Annotated

import typer

from cudev.base.report import Report
from cudev.build import cleaning
from cudev.commands.common import Cuda, command
from cudev.project import platforms
from cudev.project.repository import Repository


@command("pixi run cudev clean --cuda 13")
def clean(
    repo: Repository,
    cuda: Cuda = "all",
    platform: Annotated[
        str, typer.Option("--platform", metavar="NAME", help="Only the builds for this platform.")
    ] = "",
) -> Report:
    """Remove build outputs. The environments stay; `pixi clean` removes those."""
    lines = (
        None if cuda == "all" else repo.registry.select_lines(cuda, platforms.named(platform or platforms.HOST).name)
    )
    removed = cleaning.clean(repo, lines, platform and platforms.named(platform).name)
    names = [str(path.relative_to(repo.root)) for path in removed]
    return Report({"removed": names}, [f"Removed {', '.join(names)}" if names else "Nothing to remove."])
