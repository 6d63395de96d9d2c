from typing import Annotated

import typer

from cudev.abi.diff import report
from cudev.base.errors import UsageError
from cudev.base.report import Report, Text
from cudev.commands.common import command
from cudev.lines import life, transaction
from cudev.project.registry import Line
from cudev.project.repository import Repository

line = typer.Typer(
    name="line", help="Add, move or retire a CUDA line, or a line's further toolkit.", no_args_is_help=True
)

Major = Annotated[str, typer.Argument(metavar="N|X.Y", help="A CUDA major, or a further toolkit.")]
Toolkit = Annotated[str, typer.Argument(metavar="VERSION", help="The exact version of cuda-toolkit.")]
Published = Annotated[
    str, typer.Option("--published", metavar="VERSION", help="NVIDIA's bindings to compare with. Default: X.Y.0.")
]
Keep = Annotated[bool, typer.Option("--keep", help="On failure, keep the edits, to work on the overrides.")]


@command("pixi run cudev line bump 13 13.1.1", line)
def bump(
    repo: Repository,
    major: Major,
    toolkit: Toolkit,
    published: Published = "",
    keep: Keep = False,
    in_full: Annotated[bool, typer.Option("--all", help="List every API change.")] = False,
) -> Report:
    """Move a line or a further toolkit, rebuild it, and print the API changes. On failure every file is as it was."""
    with transaction.exclusive(repo):
        change = life.bump(repo, _registered(repo, major), toolkit, published=published, keep=keep)
    api = report.describe(change.changes, in_full=in_full) if change.changes else ()
    return _report(change, f"CUDA {major} is on {toolkit}. {_next_step(change.line)}", api)


@command("pixi run cudev line add 13.4.3", line)
def add(
    repo: Repository,
    toolkit: Toolkit,
    ref: Annotated[
        str | None, typer.Option("--from", metavar="REF", help="Copy a new line's root from this commit.")
    ] = None,
    published: Published = "",
    keep: Keep = False,
) -> Report:
    """Give a registered major a further toolkit from NVIDIA's wheels, or create the line of a new major."""
    with transaction.exclusive(repo):
        change = life.add(repo, toolkit, ref=ref, published=published, keep=keep)
    added = f"{change.line.root}, seeded from {change.seed}" if change.seed else f"CUDA {toolkit}, from NVIDIA's wheels"
    if change.line.is_conda_pin and not change.seed:
        added = f"CUDA {toolkit}, on the shared root {change.line.root}"
    api = report.describe(change.changes, in_full=False) if change.changes else ()
    return _report(change, f"Added {added}. {_next_step(change.line)}", api)


@command("pixi run cudev line retire 12", line)
def retire(repo: Repository, major: Major) -> Report:
    """Remove a line or a further toolkit, with all that the repository holds for it."""
    with transaction.exclusive(repo):
        change = life.retire(repo, _registered(repo, major))
    return _report(change, f"Retired CUDA {major}. The files as they were are in {change.backup}.")


@command("pixi run cudev line undo", line)
def undo(repo: Repository) -> Report:
    """Put back the files of a `line` command that was killed before it could."""
    with transaction.locked(repo):
        restored = transaction.undo(repo)
    return Report({"restored": restored}, [] if restored else ["No change to a line is unfinished."])


def _next_step(line: Line) -> str:
    command = f"test-{line.major}" if line.is_conda_pin else f"cudev test {line.option}"
    return f"Run `pixi run {command}`, review and commit."


def _registered(repo: Repository, major: str) -> Line:
    repo.registry.require_built_here(major)
    known = {each.name: each for each in repo.registry.all_lines}
    if major not in known:
        raise UsageError(
            f"'{major}' is not a registered CUDA major or further toolkit.", f"Choose from {', '.join(known)}."
        )
    return known[major]


def _report(change: life.LineChange, summary: str, api: Text = ()) -> Report:
    fields = {"line": change.line, "seed": change.seed, "backup": change.backup}
    fields |= change.changes.fields() if change.changes else {}
    to_do = [f"to do: {each}" for each in change.follow_ups]
    return Report({**fields, "follow_ups": change.follow_ups}, [*api, *to_do, summary])
