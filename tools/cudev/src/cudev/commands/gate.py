from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from cudev.base import actions, console, git
from cudev.base.errors import FailedError
from cudev.ci import stores
from cudev.ci.gate import judge
from cudev.commands.ci_options import DEFAULT_RUN, DEFAULT_WORKFLOW, Run, Store, Workflow
from cudev.commands.common import Json, repository

app = typer.Typer()


@app.command(epilog='Example: pixi run cudev gate --needs "$(cat needs.json)"')
def gate(
    context: typer.Context,
    needs: Annotated[str, typer.Option(metavar="JSON", envvar="CUDEV_NEEDS", help="GitHub's `needs` context.")],
    event: Annotated[str, typer.Option(envvar="GITHUB_EVENT_NAME", help="What started the run.")] = "pull_request",
    store: Store = "",
    run: Run = DEFAULT_RUN,
    workflow: Workflow = DEFAULT_WORKFLOW,
    as_json: Json = False,
) -> None:
    """Fail unless every planned job succeeded. A directory store is told the verdict."""
    outcomes = judge(needs)
    bad = [f"{outcome.job} ({outcome.result})" for outcome in outcomes if not outcome.ok]
    # GitHub knows how its own runs end.
    if store not in ("", stores.GITHUB):
        commit = git.require_commit(repository(context).root, "HEAD")
        stores.DirectoryStore(Path(store), workflow).conclude(run, commit, event, success=not bad)
    headings = ("job", "planned", "result", "verdict")
    rows = [(o.job, "yes" if o.planned else "no", o.result, "fine" if o.ok else "FAILS THE GATE") for o in outcomes]
    actions.summarize("Gate", headings, rows)
    error = FailedError(
        f"these jobs did not succeed: {', '.join(bad)}.", "A failed job's log ends with the command that repeats it."
    )
    if as_json:
        jobs = [asdict(outcome) | {"ok": outcome.ok} for outcome in outcomes]
        console.print_json({"ok": not bad, "jobs": jobs} | ({"error": error.fields()} if bad else {}))
    else:
        console.print_table(headings, rows)
    if bad:
        console.note(f"error: {error}")
        raise typer.Exit(error.exit_status)
