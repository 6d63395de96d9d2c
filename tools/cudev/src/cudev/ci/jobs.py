"""Turning a plan and the matrix into the jobs of a workflow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from cudev.base import files
from cudev.base.errors import FailedError, UsageError
from cudev.ci.matrix_file import MATRIX_PATH, Matrix, Row, Runner
from cudev.ci.plan import Plan, built_together
from cudev.project import shipping
from cudev.project.platforms import CROSS, HOST
from cudev.project.registry import Line, Registry, Target

_MOST_ENTRIES = 256

type Jobs = dict[str, list[Mapping[str, object]]]
"""For each job of the workflow, the entries of its matrix. A job with none is not planned."""


@dataclass(frozen=True)
class Filter:
    """Which rows may run. No platforms, or no Pythons, means any."""

    lines: Sequence[Line]
    platforms: Sequence[str] = ()
    pythons: Sequence[str] = ()
    gpu: bool | None = None

    def allows(self, row: Row) -> bool:
        wanted = ((row.line, self.lines), (row.platform, self.platforms), (row.python, self.pythons))
        return all(not choices or value in choices for value, choices in wanted) and self.gpu in (None, bool(row.gpu))


def can_test(row: Row, target: Target) -> bool:
    """A line's own packages exist for its registered toolkits alone. On another, the published ones stand in."""
    return target.serves(row.line) and (row.on_pin or not target.package.follows_line)


def make_jobs(registry: Registry, matrix: Matrix, plan: Plan, list_name: str, only: Filter) -> Jobs:
    jobs = _jobs(registry, matrix, plan, list_name, only)
    for job, entries in jobs.items():
        if len(entries) > _MOST_ENTRIES:
            raise UsageError(
                f"the job '{job}' would run {len(entries)} times, and GitHub allows at most {_MOST_ENTRIES}.",
                f"Remove rows from {MATRIX_PATH}, give packages one tag so that they are built together, "
                "or divide the run with --cuda, --platform or --python.",
            )
    return jobs


def rows_left_for_a_gpu(matrix: Matrix, list_name: str, only: Filter) -> list[str]:
    """The rows that only the want of a GPU keeps from running."""
    with_gpu = replace(only, gpu=True)
    return [row.label for row in matrix.rows[list_name] if only.gpu is False and with_gpu.allows(row)]


def _jobs(registry: Registry, matrix: Matrix, plan: Plan, list_name: str, only: Filter) -> Jobs:
    # Choosing lines narrows the plan itself; the other filters must leave each planned wheel a row.
    wanted = [target for target in registry.targets if any(map(target.serves, only.lines))]
    in_test, in_build, in_reuse = set(plan.test), set(plan.build), set(plan.reuse)
    tested = [target for target in wanted if target.name in in_test]
    rows = {row: [t for t in tested if _planned(plan, row, t)] for row in matrix.rows[list_name]}
    kept = {row: targets for row, targets in rows.items() if targets and only.allows(row)}
    _require_rows(tested, plan, rows, kept, list_name)
    in_lines = set(wanted)
    groups = {name: group for name, group in built_together(registry.targets).items() if not in_lines.isdisjoint(group)}
    builders = {row.platform: matrix.builders[row.platform] for row in kept}
    majors = list(dict.fromkeys(line.major for line in only.lines if line.major in plan.smoke))
    jobs: Jobs = {
        "wheels": [
            _wheel_job(name, platform, runner, plan.baseline, reused=group[0].name in in_reuse)
            for name, group in groups.items()
            for platform, runner in builders.items()
            if group[0].name in in_build or group[0].name in in_reuse
            if with_wheels(registry, group, platform)
        ],
        "bundles": [_bundle_job(row, targets, plan, builders) for row, targets in kept.items() if row.is_bundled],
        "tests": [_test_job(row, targets, plan) for row, targets in kept.items()],
    }
    if list_name == "nightly":
        return jobs | _instrumented_jobs(majors, list(kept)) | {"abi": _emulated_abi_jobs(list(kept))}
    # The halves of a package make one sdist.
    sdists = dict.fromkeys(t.name if t.package.follows_line else t.package.name for t in wanted if t.name in in_build)
    smoke = {"name": f"source smoke / CUDA {', '.join(map(str, majors))}", "base": plan.base, "tag": plan.tag}
    checks = [{"name": "checks", "cuda": str(majors[0]) if len(majors) == 1 else "all", "base": plan.base}]
    further = dict.fromkeys(line.name for target in tested for line in target.lines if not line.is_conda_pin)
    checks += [{"name": f"checks / CUDA {name}", "cuda": name, "base": plan.base} for name in further]
    has_checks = registry.checks or any(not suite.package for suite in registry.suites)
    return jobs | {
        "sdists": [{"name": f"sdist of {name}", "target": name} for name in sdists],
        "smoke": [smoke] if majors else [],
        "checks": [*checks] if tested and has_checks else [],
        "docs": [{"name": "docs"}] if plan.docs else [],
    }


def artifact_name(group: str, platform: str) -> str:
    return f"wheels-{group}-{platform}"


def bundle_name(row: Row) -> str:
    """As an artifact. A label may hold characters that GitHub refuses there."""
    return f"bundle-{row.platform}-{files.digest(row.label)[:8]}"


def with_wheels(registry: Registry, targets: Iterable[Target], platform: str) -> list[Target]:
    """A platform that no toolkit lists builds everything, on its own runner."""
    return shipping.targets_on(registry, targets, platform) if platform in registry.cross_platforms else list(targets)


def _planned(plan: Plan, row: Row, target: Target) -> bool:
    return can_test(row, target) and row.platform in plan.only_on.get(target.name, [row.platform])


def _require_rows(
    tested: list[Target], plan: Plan, rows: dict[Row, list[Target]], kept: dict[Row, list[Target]], list_name: str
) -> None:
    covered = {target for targets in kept.values() for target in targets}
    for target in (target for target in tested if target not in covered):
        if dropped := [row.label for row, targets in rows.items() if target in targets]:
            raise FailedError(
                f"the filter drops the last row that tests {target.name}.", f"Widen it to keep '{dropped[0]}'."
            )
        # A platform's test infrastructure may change while the platform has no rows.
        if target.name not in plan.only_on:
            raise FailedError(
                f"no {list_name} row in {MATRIX_PATH} tests {target.name}.",
                f'Add a [[{list_name}]] row with toolkit = "{target.lines[0].toolkit}".',
            )


def _wheel_job(group: str, platform: str, runner: Runner, baseline: str, *, reused: bool) -> dict[str, object]:
    return {
        "name": f"{'reuse' if reused else 'build'} {group} / {platform}",
        "runner": runner,
        "targets": group,
        "platform": platform,
        "artifact": artifact_name(group, platform),
        "baseline": baseline if reused else "",
    }


def _instrumented_jobs(majors: list[int], rows: list[Row]) -> Jobs:
    """The sanitizer needs a GPU, so it borrows the runner of each line's first GPU row."""
    runners = {row.line.major: row.runner for row in reversed(rows) if row.gpu and row.platform == HOST}
    return {
        "coverage": [{"name": f"coverage / CUDA {major}", "cuda": major} for major in majors],
        "sanitizer": [
            {"name": f"sanitizer / CUDA {major}", "cuda": major, "runner": runners[major]}
            for major in majors
            if major in runners
        ],
    }


def _emulated_abi_jobs(rows: list[Row]) -> list[Mapping[str, object]]:
    """A bundle has no compiler, so it can check neither a platform's snapshots nor its round trip."""
    return [
        {
            "name": f"ABI / CUDA {series}, {platform} (emulated)",
            "cuda": series,
            "platform": platform,
            "wine": CROSS[platform].is_windows,
        }
        for series, platform in dict.fromkeys((row.line.series, row.platform) for row in rows if row.is_bundled)
    ]


def _bundle_job(row: Row, targets: list[Target], plan: Plan, builders: Mapping[str, Runner]) -> dict[str, object]:
    return _test_job(row, targets, plan) | {"name": f"bundle / {row.label}", "runner": builders[row.platform]}


def _test_job(row: Row, targets: list[Target], plan: Plan) -> dict[str, object]:
    short = "+".join(t.package.name + (str(row.line.major) if t.package.per_line else "") for t in targets)
    return {
        "name": f"{short} / {row.label}",
        "runner": row.runner,
        "row": row.label,
        "targets": "+".join(target.name for target in targets),
        "tag": plan.tag,
        "platform": row.platform,
        "python": row.python,
        "cuda": row.line.major,
        "toolkit": row.toolkit,
        "source": row.source,
        "floor": not row.on_pin,
        "gpu": row.gpu,
        "gpu_count": row.gpu_count,
        "driver": row.driver,
        "ptds": row.ptds,
        "env": dict(row.env),
        "packages": row.packages,
        "bundle": bundle_name(row) if row.is_bundled else "",
    }
