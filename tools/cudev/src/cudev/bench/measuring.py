"""A whole run of `cudev bench`. Each table is shown as soon as it is measured."""

from collections.abc import Sequence
from dataclasses import asdict

from cudev.base.report import Report, TextTable, show
from cudev.bench import cold_build, sweep
from cudev.bench.compare import Measure, Overall, compare
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.project.registry import Bench, Line
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace


def run(repo: Repository, lines: Sequence[Line], benches: Sequence[Bench], rounds: int, *, cold: bool) -> Report:
    packages = repo.registry.with_dependencies(each.package for each in benches)
    workspace = Workspace(repo)
    builds, measures, overall, sweeps = [], [], [], []
    for line in lines:
        configuration = Configuration.prepare(workspace, line)
        cold_builds = cold_build.measure(configuration, packages) if cold else []
        builds += [{"cuda": line.major, **asdict(each)} for each in cold_builds]
        builder.build(configuration, packages)
        for each in benches:
            found, swept = compare(configuration, each, rounds)
            where = {"bench": each.name, "cuda": line.major, "toolkit": line.name}
            measures += [{**where, **measure.fields()} for measure in found]
            overall.append({**where, **asdict(summary := Overall.of(found))})
            show([_table(f"{each.name}, CUDA {line.name}", found), str(summary)])
            if swept:
                sweeps.append({**where, **asdict(swept)})
                show(sweep.tables(swept))
    table = TextTable(["CUDA", "cold build", "CPU s", "peak MiB"], [list(each.values()) for each in builds])
    fields = {"measures": measures, "overall": overall, "sweeps": sweeps, "cold_builds": builds}
    return Report(fields, [table] if builds else [])


def _table(title: str, measures: list[Measure]) -> TextTable:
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
    return TextTable([title, *contenders, "ratio", "target", ""], rows, numeric=[*contenders, "ratio", "target"])
