from pathlib import Path
from typing import Annotated

import typer

from cudev.base.report import Report
from cudev.ci import job_steps
from cudev.ci.job_steps import RunStore
from cudev.commands.ci_options import DEFAULT_RUN, DEFAULT_WORKFLOW, Commit, Run, Store, Tag, Workflow
from cudev.commands.common import command
from cudev.project.repository import Repository


@command('pixi run cudev row "py3.12, CTK 13.2.0" --targets bindings-13')
def row(
    repo: Repository,
    label: Annotated[str, typer.Argument(metavar="ROW", help="What follows the slash in the job's name.")],
    targets: Annotated[
        str, typer.Option(metavar="TARGET+...", help="What to install. Default: all that the row can test.")
    ] = "",
    tag: Tag = "",
    bundle: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write another platform's row as a bundle, and run nothing.")
    ] = None,
    commit: Commit = "",
    store: Store = "",
    run: Run = DEFAULT_RUN,
    workflow: Workflow = DEFAULT_WORKFLOW,
) -> Report:
    """Install wheels as one row of ci/matrix.toml says, and test them. Without a store, they are built first."""
    return job_steps.run_row(
        repo, label, targets, tag, RunStore(store, workflow, run, commit), bundle and bundle.resolve()
    )
