from typing import Annotated

import typer

from cudev.base.report import Report
from cudev.branches import reconcile as reconciling
from cudev.branches.history import History
from cudev.commands.common import command
from cudev.project.repository import Repository


@command("pixi run cudev reconcile release/12.9.x")
def reconcile(
    repo: Repository,
    name: Annotated[str, typer.Argument(metavar="BRANCH", help="A release branch.")],
    main: Annotated[
        str, typer.Option("--main", metavar="BRANCH", help="The branch to compare with. Default: main, or else master.")
    ] = "",
    remote: Annotated[str, typer.Option("--remote", metavar="NAME", help="Where the branches are.")] = "origin",
) -> Report:
    """List the fixes on a release branch that main lacks. Exits 1 while there are any, or backports to confirm."""
    history = History(repo.root, remote)
    history.require_complete()
    branch, trunk = history.branch(name), history.branch(main or history.main_name())
    return reconciling.reconcile(history, repo.registry, branch, trunk).report()
