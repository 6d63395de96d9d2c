from typing import Annotated

import typer

from cudev.base import console
from cudev.base.errors import UsageError
from cudev.commands.common import Json, repository
from cudev.workspace.lockfile import Lockfile

app = typer.Typer()

_PACKAGES_SHOWN = 20


@app.command(epilog="Example: pixi add --feature lint codespell && pixi run cudev lock")
def lock(
    context: typer.Context,
    update: Annotated[bool, typer.Option("--update", help="Solve anew. Also settles a merge conflict.")] = False,
    restore: Annotated[bool, typer.Option("--restore", help="Discard unrecorded changes to pixi.lock.")] = False,
    as_json: Json = False,
) -> None:
    """Record a change to pixi.toml or pixi.lock in the pins, moving as few packages as possible."""
    if update and restore:
        raise UsageError("--update and --restore contradict each other.", "Pass one of them.")
    lockfile = Lockfile(repository(context))
    if restore:
        lockfile.restore()
    changes = {} if restore else lockfile.record(update=update)
    if as_json:
        console.print_json({"changes": changes})
        return
    for environment, change in changes.items():
        console.say(f"{environment}: {len(change['removed'])} removed, {len(change['added'])} added")
        moved = [f"  - {name}" for name in change["removed"]] + [f"  + {name}" for name in change["added"]]
        if len(moved) <= _PACKAGES_SHOWN:
            console.say("\n".join(moved))
    if not changes:
        console.say("No pin moved, and pixi.lock matches the pins.")
