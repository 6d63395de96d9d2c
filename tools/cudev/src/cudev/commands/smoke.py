import typer

from cudev.base.registry import When
from cudev.commands.common import Cuda, Json, open_workspace, repository
from cudev.testing import report
from cudev.testing.runner import Runner

app = typer.Typer()


@app.command(epilog="Example: pixi run smoke")
def smoke(context: typer.Context, cuda: Cuda = "all", as_json: Json = False) -> None:
    """Build and import each line, and run the suites that need no GPU."""
    repo = repository(context)
    lines = repo.registry.select_lines(cuda)
    suites = [suite for suite in repo.registry.suites_up_to(When.TEST) if not suite.gpu]
    results = Runner(open_workspace(repo), to_stderr=as_json).suites(suites, lines)
    raise typer.Exit(report.finish(results, as_json=as_json))
