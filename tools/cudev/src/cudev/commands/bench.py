from dataclasses import asdict
from typing import Annotated

import typer

from cudev.base import console
from cudev.bench import cold_build
from cudev.bench.compare import Measure, compare
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.commands.common import Json, open_workspace, repository

app = typer.Typer()


@app.command(epilog="Example: pixi run cudev bench bindings --cold-build")
def bench(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="[BENCHMARK]...", help="Default: all.")] = None,
    cuda: Annotated[str, typer.Option("--cuda", metavar="N|all", help="Default: the newest major.")] = "",
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="How often each contender takes its turn.")] = 7,
    cold: Annotated[bool, typer.Option("--cold-build", help="Also measure a build from nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Measure our packages beside NVIDIA's, in one run, and print the ratios."""
    repo = repository(context)
    registry = repo.registry
    lines = registry.select_lines(cuda) if cuda else registry.lines[-1:]
    benches = [registry.bench(name) for name in names] if names else registry.benches
    packages = registry.with_dependencies(each.package for each in benches)
    workspace = open_workspace(repo)
    builds, measures = [], []
    for line in lines:
        configuration = Configuration.prepare(workspace, line)
        cold_builds = cold_build.measure(configuration, packages) if cold else []
        builds += [{"cuda": line.major, **asdict(each)} for each in cold_builds]
        builder.build(configuration, packages)
        for each in benches:
            found = compare(configuration, each, rounds)
            measures += [{"bench": each.name, "cuda": line.major, **measure.fields()} for measure in found]
            if not as_json:
                _print(f"{each.name}, CUDA {line.major}", found)
    if as_json:
        console.print_json({"measures": measures, "cold_builds": builds})
    elif builds:
        console.print_table(["CUDA", "cold build", "CPU s", "peak MiB"], [list(each.values()) for each in builds])


def _print(title: str, measures: list[Measure]) -> None:
    contenders = list(measures[0].best)
    rows = [
        [
            measure.name,
            *(f"{measure.best[name]:.1f} {measure.unit}" for name in contenders),
            f"{measure.ratio:.2f}",
            measure.target,
            "met" if measure.ratio <= measure.target else "missed",
        ]
        for measure in measures
    ]
    console.print_table([title, *contenders, "ratio", "target", ""], rows, numeric=[*contenders, "ratio", "target"])
