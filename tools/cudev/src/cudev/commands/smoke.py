import typer

from cudev.base import console
from cudev.ci import planning
from cudev.ci.smoke import run_smoke
from cudev.commands.ci_options import Base, Tag
from cudev.commands.common import Cuda, Json, open_workspace, repository
from cudev.testing import report
from cudev.testing.runner import Runner

app = typer.Typer()


@app.command(epilog="Example: pixi run smoke --base origin/main")
def smoke(context: typer.Context, base: Base = "", tag: Tag = "", cuda: Cuda = "all", as_json: Json = False) -> None:
    """Build and import each planned line, run its CPU suites, then the ABI round trip and the manual's build.

    Without --base or --tag, everything is planned. Uncommitted edits count.
    """
    repo = repository(context)
    event = planning.Event.PULL_REQUEST if base else planning.Event.PUSH
    plan = planning.select(repo, event, base, tag, uncommitted=True)
    lines = [line for line in repo.registry.select_lines(cuda) if line.major in plan.smoke]
    if not lines and not plan.docs:
        report.finish_empty("The plan is empty: the change needs no source smoke.", as_json=as_json)
        return
    runner = Runner(open_workspace(repo), to_stderr=as_json)
    console.note(f"Planned: {', '.join([f'CUDA {line.major}' for line in lines] + ['the manual'] * plan.docs)}")
    suites, checks = run_smoke(runner, lines, docs=plan.docs)
    if not suites and not checks:
        report.finish_empty("Only the manual is planned, and no check builds it.", as_json=as_json)
        return
    raise typer.Exit(report.finish(suites, checks, as_json=as_json))
