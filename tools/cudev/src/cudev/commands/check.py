from dataclasses import asdict
from typing import Annotated

import typer

from cudev.base import console
from cudev.base.errors import FailedError
from cudev.commands.common import Json, repository
from cudev.consistency import checking, copies

app = typer.Typer()


@app.command(epilog="Example: pixi run cudev check --base main")
def check(
    context: typer.Context,
    base: Annotated[
        str | None, typer.Option("--base", metavar="REF", help="Point out changes since REF to only one line's root.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Skip what needs the toolkits' headers.")] = False,
    as_json: Json = False,
) -> None:
    """Find drift between the registry and the files that must agree with it."""
    repo = repository(context)
    count = len(repo.registry.lines)
    hints = [] if base is None else list(copies.untouched_twins(repo, base))
    problems = checking.find_drift(repo, headers=not quick)
    if as_json:
        console.print_json({"problems": list(map(asdict, problems)), "hints": list(map(asdict, hints))})
    else:
        report = [*(f"hint: {hint}" for hint in hints), *map(str, problems)]
        console.say("\n".join([*report, f"Problems: {len(problems)}." if problems else f"No drift. Lines: {count}."]))
    raise typer.Exit(FailedError.exit_status if problems else 0)
