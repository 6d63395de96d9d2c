from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from cudev.base import console
from cudev.base.errors import UsageError
from cudev.branches import backport as backports
from cudev.branches import pull_requests
from cudev.branches.history import History
from cudev.commands.common import Json, repository

app = typer.Typer()


@app.command(epilog="Example: pixi run cudev backport 1a2b3c4 --to release/12.9.x --open-pr")
def backport(
    context: typer.Context,
    to: Annotated[str, typer.Option("--to", metavar="BRANCH", help="An existing release branch, or main.")],
    names: Annotated[
        list[str] | None, typer.Argument(metavar="COMMIT...", help="Commits, or ranges as OLD..NEW, in order.")
    ] = None,
    pr: Annotated[
        int | None, typer.Option("--pr", metavar="NUMBER", min=1, help="Take the commits of a merged pull request.")
    ] = None,
    open_pr: Annotated[bool, typer.Option("--open-pr", help="Push the new branch and open a pull request.")] = False,
    emergency: Annotated[
        str | None, typer.Option("--emergency", metavar="REASON", help="Why a frozen branch needs this.")
    ] = None,
    resolve_in: Annotated[
        Path | None, typer.Option("--resolve-in", metavar="DIR", help="At a conflict, stop in a new worktree here.")
    ] = None,
    remote: Annotated[str, typer.Option("--remote", metavar="NAME", help="Where the branches are.")] = "origin",
    as_json: Json = False,
) -> None:
    """Cherry-pick commits onto a new branch from a release branch, without touching that or your working tree."""
    repo = repository(context)
    if bool(names) == bool(pr):
        raise UsageError("a backport takes either commits or --pr.", "Name the commits, or pass --pr NUMBER.")
    if resolve_in and resolve_in.exists() and (resolve_in.is_file() or any(resolve_in.iterdir())):
        raise UsageError(f"{resolve_in} exists already.", "Give --resolve-in a new directory.")
    history = History(repo.root, remote)
    history.require_complete()
    target = history.branch(to)
    backports.require_open(history, repo.registry, target.name, emergency)
    if pr or open_pr:
        pull_requests.require_gh()
    if open_pr:
        target = pull_requests.published_branch(history, target.name)
    commits = pull_requests.merged_commits(history, pr) if pr else history.commits(names or [])
    result = backports.backport(
        history, repo.registry, commits, target, emergency=emergency, resolve_in=resolve_in and resolve_in.absolute()
    )
    if open_pr and result.branch:
        result.pull_request = pull_requests.open_pull_request(history, result, emergency)
    if as_json:
        console.print_json(asdict(result))
    else:
        _describe(result)


def _describe(result: backports.Backport) -> None:
    for entry in result.picked:
        console.say(f"Picked {entry['source'][:10]} {entry['subject']}")
    for entry in result.skipped:
        console.say(f"Skipped {entry['source'][:10]} {entry['subject']}: {entry['reason']}")
    for path in result.left_out:
        console.say(f"Left out {path}: {result.to} does not hold that line")
    if result.pull_request:
        console.say(f"Opened {result.pull_request}")
    elif result.branch:
        console.say(f"The local branch is {result.branch}. With --open-pr, this also opens a pull request.")
    else:
        console.say("Nothing to pick, so no branch was made.")
