from typing import Annotated

import typer

from cudev.base import actions
from cudev.base.errors import UsageError
from cudev.base.report import Report
from cudev.commands.common import command
from cudev.project.repository import Repository
from cudev.workspace import wheel_locking
from cudev.workspace.cross_pins import CrossLockfile
from cudev.workspace.environments import Workspace
from cudev.workspace.lockfile import Lockfile

_PACKAGES_SHOWN = 20


@command("pixi add --feature lint codespell && pixi run cudev lock")
def lock(
    repo: Repository,
    update: Annotated[bool, typer.Option("--update", help="Solve anew. Also settles a merge conflict.")] = False,
    restore: Annotated[bool, typer.Option("--restore", help="Discard unrecorded changes to pixi.lock.")] = False,
) -> Report:
    """Record a change to pixi.toml or pixi.lock in the pins, moving as few packages as possible."""
    if update and restore:
        raise UsageError("--update and --restore contradict each other.", "Pass one of them.")
    lockfile = Lockfile(repo)
    if restore:
        lockfile.restore()
        changes = {}
    else:
        changes = lockfile.record(update=update) | CrossLockfile(repo).record(update=update)
        changes |= wheel_locking.record(Workspace(repo))
    text = [] if changes else ["No pin moved, and pixi.lock matches the pins."]
    for environment, change in changes.items():
        text.append(f"{environment}: {len(change['removed'])} removed, {len(change['added'])} added")
        moved = [f"  - {name}" for name in change["removed"]] + [f"  + {name}" for name in change["added"]]
        if len(moved) <= _PACKAGES_SHOWN:
            text += moved
    rows = [(name, change["removed"], change["added"]) for name, change in changes.items()]
    actions.summarize("Fresher pins", ("environment", "from", "to"), rows, "" if rows else text[0])
    return Report({"changes": changes}, text)
