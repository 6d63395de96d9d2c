from typing import Annotated

import typer

from cudev.base.errors import UsageError
from cudev.base.report import Report
from cudev.bench import edit_loop, measuring
from cudev.commands.common import command
from cudev.project.repository import Repository


@command("pixi run cudev bench bindings --cold-build")
def bench(
    repo: Repository,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[BENCHMARK]...", help="Of those in the registry. Default: all.")
    ] = None,
    cuda: Annotated[
        str, typer.Option("--cuda", metavar="N|X.Y|all", help="The build to measure. Default: the newest major.")
    ] = "",
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="How often each contender takes its turn.")] = 7,
    cold: Annotated[bool, typer.Option("--cold-build", help="Also measure a build from nothing.")] = False,
    against: Annotated[
        str, typer.Option("--against", metavar="COMMIT", help="Measure cudev's own edit loop beside that commit's.")
    ] = "",
    test: Annotated[str, typer.Option("--test", metavar="NAME", help="The one test that --against runs.")] = "",
) -> Report:
    """Measure our packages beside NVIDIA's, in one run, and print the ratios."""
    registry = repo.registry
    lines = registry.select_lines(cuda) if cuda else registry.lines[-1:]
    if against or test:
        if names or not against:
            raise UsageError("--against is a benchmark of its own, and --test is part of it.", "Run it by itself.")
        return edit_loop.run(repo, against, lines, test, rounds, cold=cold)
    benches = [registry.bench(name) for name in names] if names else registry.benches
    return measuring.run(repo, lines, benches, rounds, cold=cold)
