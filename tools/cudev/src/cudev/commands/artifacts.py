from pathlib import Path
from typing import Annotated

import typer

from cudev.base import git
from cudev.base.report import Report
from cudev.ci import job_steps
from cudev.ci.artifacts import find_run
from cudev.ci.job_steps import RunStore
from cudev.ci.stores import open_store
from cudev.commands.ci_options import DEFAULT_RUN, DEFAULT_WORKFLOW, Commit, Platform, Run, Store, Targets, Workflow
from cudev.commands.common import command
from cudev.project.platforms import HOST
from cudev.project.repository import Repository

artifacts = typer.Typer(
    name="artifacts",
    help="Store, find and fetch wheels, in GitHub Actions or in a directory.",
    epilog="Example: pixi run cudev artifacts find main --store /tmp/store",
    no_args_is_help=True,
)


@command("pixi run cudev artifacts store bindings-13 --from dist --store /tmp/store", artifacts, name="store")
def store_wheels(
    repo: Repository,
    targets: Targets,
    directory: Annotated[Path, typer.Option("--from", metavar="DIR", help="What `cudev dist` wrote.")],
    platform: Platform = HOST,
    store: Store = "",
    run: Run = DEFAULT_RUN,
) -> Report:
    """Check the wheels of targets that are built together, and store them for a run."""
    return job_steps.store(repo, targets, platform, directory, RunStore(store, DEFAULT_WORKFLOW, run))


@command("pixi run cudev artifacts find origin/main --store /tmp/store", artifacts)
def find(
    repo: Repository,
    commit: Annotated[str, typer.Argument(metavar="REF", help="A commit, or a branch for its tip.")],
    store: Store = "",
    workflow: Workflow = DEFAULT_WORKFLOW,
) -> Report:
    """Name the successful push run at a commit that still has the full set of wheels. Exits 1 if there is none."""
    commit = git.require_commit(repo.root, commit)
    run = find_run(repo, open_store(store, workflow), commit)
    return Report({"run": run, "commit": commit}, [run])


@command("pixi run cudev artifacts fetch core-13 --commit main --out wheels --store /tmp/store", artifacts)
def fetch(
    repo: Repository,
    targets: Targets,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Each artifact gets a directory in it.")],
    commit: Commit = "",
    platform: Platform = HOST,
    store: Store = "",
    run: Run = DEFAULT_RUN,
    workflow: Workflow = DEFAULT_WORKFLOW,
) -> Report:
    """Download and check the wheels of some targets."""
    return job_steps.fetch(repo, targets, platform, out, RunStore(store, workflow, run, commit))


@command("pixi run cudev artifacts make bindings-13+meta-13", artifacts)
def make(
    repo: Repository,
    targets: Targets,
    baseline: Annotated[str, typer.Option(metavar="ID", help="Reuse this run's wheels.")] = "",
    platform: Platform = HOST,
    store: Store = "",
    run: Run = DEFAULT_RUN,
) -> Report:
    """Reuse or build one artifact, in build/artifacts, and store it. Any doubt about reuse means a build."""
    return job_steps.make(repo, targets, platform, baseline, RunStore(store, DEFAULT_WORKFLOW, run))
