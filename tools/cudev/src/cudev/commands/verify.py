from typing import Annotated

import typer

from cudev.base.report import Report
from cudev.commands.common import Cuda, command
from cudev.commands.suite_options import Jobs
from cudev.project.repository import Repository
from cudev.testing import runs


@command("pixi run test")
def verify(
    repo: Repository,
    cuda: Cuda = "all",
    slow: Annotated[bool, typer.Option("--slow", help="Add the slow checks and suites.")] = False,
    tools: Annotated[bool, typer.Option("--tools", help="Leave out the suites that `cudev test` runs.")] = False,
    jobs: Jobs = None,
) -> Report:
    """Run the registry's checks (lint, types), the tools' own tests and every line's suites."""
    return runs.verify(repo, cuda, slow=slow, tools_only=tools, jobs=jobs)
