import sys
from pathlib import Path
from typing import Annotated

import typer

from cudev.base import actions, console, files
from cudev.base.errors import UsageError, suggest
from cudev.ci import jobs, planning
from cudev.ci.matrix_file import PLATFORMS, known_pythons, load_matrix
from cudev.ci.plan import for_everything
from cudev.commands.common import Cuda, Json, repository

app = typer.Typer()


@app.command(epilog="Example: pixi run cudev matrix --plan plan.json --no-gpu")
def matrix(
    context: typer.Context,
    plan: Annotated[
        str, typer.Option(metavar="FILE|-", help="The output of `cudev plan --json`. Default: everything.")
    ] = "",
    nightly: Annotated[bool, typer.Option("--nightly", help="Use the nightly rows.")] = False,
    cuda: Cuda = "all",
    platform: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Keep this platform's rows.")] = None,
    python: Annotated[list[str] | None, typer.Option(metavar="X.Y", help="Keep this Python's rows.")] = None,
    gpu: Annotated[bool | None, typer.Option("--gpu/--no-gpu", help="Keep the rows with, or without, a GPU.")] = None,
    as_json: Json = False,
) -> None:
    """Turn ci/matrix.toml and a plan into jobs. Exits 1 if a planned wheel is left without a row."""
    repo = repository(context)
    registry = repo.registry
    for kind, values, known in (("platform", platform, tuple(PLATFORMS)), ("Python", python, known_pythons(registry))):
        if unknown := [value for value in values or () if value not in known]:
            raise UsageError(f"unknown {kind} '{unknown[0]}'.", suggest(unknown[0], known))
    if plan not in ("", "-") and not Path(plan).exists():
        raise UsageError(f"there is no file {plan}.", "Write it with `cudev plan --json`.")
    if plan:
        text = sys.stdin.read() if plan == "-" else files.read_text(Path(plan))
        chosen = planning.parse_plan(registry, text, "standard input" if plan == "-" else plan)
    else:
        chosen = for_everything(registry, "no plan was given")
    only = jobs.Filter(registry.select_lines(cuda), platform or (), python or (), gpu)
    made = jobs.make_jobs(registry, load_matrix(repo), chosen, "nightly" if nightly else "pull-request", only)
    actions.set_output("jobs", made)
    if as_json:
        console.print_json({"jobs": made})
    elif rows := [(job, entry["name"], entry.get("runner", "")) for job, entries in made.items() for entry in entries]:
        console.print_table(("job", "name", "runner"), rows)
    else:
        console.say("The plan needs no job.")
