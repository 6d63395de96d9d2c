import shlex
from typing import Annotated

import typer

from cudev.base import console
from cudev.base.errors import FailedError
from cudev.branches import reconcile as reconciling
from cudev.branches.history import History
from cudev.commands.common import Json, repository

app = typer.Typer()


@app.command(epilog="Example: pixi run cudev reconcile release/12.9.x")
def reconcile(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="BRANCH", help="A release branch.")],
    main: Annotated[str, typer.Option("--main", metavar="BRANCH", help="The default is main, or else master.")] = "",
    remote: Annotated[str, typer.Option("--remote", metavar="NAME", help="Where the branches are.")] = "origin",
    as_json: Json = False,
) -> None:
    """List the fixes on a release branch that main lacks. Exits 1 while there are any."""
    repo = repository(context)
    history = History(repo.root, remote)
    history.require_complete()
    branch, trunk = history.branch(name), history.branch(main or history.main_name())
    result = reconciling.reconcile(history, repo.registry, branch, trunk)
    if as_json:
        console.print_json({"missing": [commit.hash for commit in result.missing], "settled": result.settled})
    elif result.missing:
        console.say("\n".join(commit.label for commit in result.missing))
        console.note(
            f"{trunk.name} lacks these commits of {branch.name}. Bring each back with "
            f"`cudev backport COMMIT --to {shlex.quote(trunk.name)}`, or list it under `branch-only` in the registry."
        )
    else:
        console.say(f"{trunk.name} has every fix of {branch.name}.")
    raise typer.Exit(FailedError.exit_status if result.missing else 0)
