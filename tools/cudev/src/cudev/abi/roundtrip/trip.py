"""`abi roundtrip`: builds each line, and runs the probes of the bindings' own directory in its environment."""

import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cudev.abi.roundtrip import floors
from cudev.abi.roundtrip.results import CHECKS, CheckResult, RoundTrip
from cudev.abi.surface import snapshots, trees
from cudev.base import console, files, process
from cudev.base.errors import UnavailableError, UsageError
from cudev.build import builder
from cudev.build.configuration import Configuration, line_directory
from cudev.project import platforms
from cudev.project.flavours import Flavour
from cudev.project.platforms import HOST
from cudev.project.registry import REGISTRY_PATH, Line, Suite
from cudev.workspace import emulators, peers, toolkits
from cudev.workspace.environments import Workspace, search_path

# The registry's suite that plants faults in the probes. Its package and its Python path are theirs too.
_SUITE = "roundtrip"
_DRIVER_VARIANT = "-driver"


def run(workspace: Workspace, lines: Sequence[Line], baseline: Path | None = None, platform: str = HOST) -> RoundTrip:
    """`baseline` is a wheel or an installed tree of an earlier release. The default is the line's published one."""
    registry = workspace.repository.registry
    if not any(suite.name == _SUITE for suite in registry.suites):
        raise UsageError(f"{REGISTRY_PATH} has no suite '{_SUITE}'.", "Add it: its python-path locates the probes.")
    emulators.require(platforms.named(platform))
    trip = _Trip(workspace, registry.suite(_SUITE), platform)
    with tempfile.TemporaryDirectory(prefix="cudev-abi-") as scratch:
        given = _open_baseline(baseline, Path(scratch), lines) if baseline else None
        # From the newest line to the oldest, and back.
        steps = [*reversed(lines), *lines[1:]]
        rows = trip.across_majors(steps)
        needs = [trip.prepare(line, given) for line in lines]
        with console.step("Crossing to C and back"), ThreadPoolExecutor() as pool:
            rows += [row for found in pool.map(trip.boundary, lines, needs) for row in found]
    rows += [row for line in lines for row in floors.check(trip.configuration(line))]
    rows.sort(key=lambda row: (CHECKS.index(row.check), row.cuda))
    return RoundTrip(rows, [line.major for line in steps], platform)


def _open_baseline(path: Path, scratch: Path, lines: Sequence[Line]) -> Path:
    if len(lines) > 1:
        raise UsageError(
            "the release in --baseline belongs to one line.", f"Name that line, as in --cuda {lines[-1].major}."
        )
    tree = path.resolve() if path.is_dir() else trees.unpack(path, scratch) if path.is_file() else None
    if tree is None or not any(tree.rglob("*.pxd")):
        raise UsageError(f"there is no .pxd file in {path}.", "Give --baseline a wheel or an installed tree.")
    return tree


class _Trip:
    def __init__(self, workspace: Workspace, suite: Suite, platform: str) -> None:
        self.workspace, self.suite, self.platform = workspace, suite, platform
        self.repository = workspace.repository
        self.packages = snapshots.covered(self.repository.registry)

    def configuration(self, line: Line) -> Configuration:
        return Configuration.prepare(self.workspace, line, Flavour(platform=self.platform))

    def across_majors(self, steps: Sequence[Line]) -> list[CheckResult]:
        rows: dict[Line, CheckResult] = {}
        for line in steps:
            configuration = self.configuration(line)
            again = line in rows
            row = rows.setdefault(line, CheckResult.on("majors", line, against=f"toolkit {line.toolkit}"))
            for built in builder.build(configuration, self.packages):
                if again and built.steps:
                    row.faults.append(f"{built.package}: the way back ran {built.steps} build steps, and needs none")
            request = {
                "toolkit": line.toolkit,
                "imports": [module for package in self.packages for module in package.imports_on(self.platform)],
                "foreign": [str(path) for path in self._foreign(line)],
            }
            self._probe(configuration, "majors", request, [row])
            row.against += "; nothing rebuilt on the way back" if again and not row.faults else ""
        return list(rows.values())

    def prepare(self, line: Line, baseline: Path | None) -> dict[str, tuple[CheckResult, Path | None]]:
        """Fetch what two of the checks need. Without a network, the others still run."""
        symbols, client = (
            CheckResult.on("symbols", line),
            CheckResult.on("baseline", line, against="the given release"),
        )
        driver = None
        try:
            # Only this host's driver comes as a package.
            if self.platform == HOST:
                driver = self.workspace.environment(line.environment(_DRIVER_VARIANT)).prefix
        except UnavailableError as error:
            symbols.unavailable = f"{error.cause} {error.remedy}"
        if baseline is None:
            distribution = self.repository.registry.package(self.suite.package).distribution
            requirement = line.expand(f"{distribution}=={{published}}")
            client.against = f"the .pxd files of the published {requirement}"
            try:
                built = self.configuration(line)
                baseline = peers.fetch(self.repository, built.environment, requirement, built.cross)
            except UnavailableError as error:
                client.unavailable = f"{error.cause} {error.remedy}"
        return {"driver": (symbols, driver), "baseline": (client, baseline)}

    def boundary(self, line: Line, needs: Mapping[str, tuple[CheckResult, Path | None]]) -> list[CheckResult]:
        configuration = self.configuration(line)
        request = {name: str(path) for name, (_, path) in needs.items() if path}
        request["root"] = str(self.repository.root / line.root)
        request["conda_pin"] = str(configuration.environment.prefix)
        rows = [
            CheckResult.on("layouts", line),
            CheckResult.on("calls", line),
            *(row for row, _ in needs.values()),
        ]
        self._probe(configuration, "boundary", request, [row for row in rows if not row.unavailable])
        return rows

    def _foreign(self, line: Line) -> list[Path]:
        others = [other for other in self.repository.registry.all_lines if other != line]
        environments = self.workspace.environment(line.environment()).prefix.parent
        return [
            *(line_directory(self.repository, other) for other in others),
            *(path for other in others if other.major != line.major for path in environments.glob(f"cu{other.major}*")),
            *(toolkits.wheels_root(self.repository, other, platforms.named(self.platform)) for other in others),
        ]

    def _probe(
        self, configuration: Configuration, name: str, request: Mapping[str, object], rows: list[CheckResult]
    ) -> None:
        env = {key: value for key, value in configuration.variables().items() if key not in self.suite.unset}
        extra = (self.repository.root / configuration.line.expand(path) for path in self.suite.python_path)
        env["PYTHONPATH"] = search_path(env["PYTHONPATH"], *extra)
        log = configuration.logs / f"roundtrip-{name}.log"
        with tempfile.TemporaryDirectory(prefix="cudev-abi-") as scratch:
            asked, answered = Path(scratch, "request.json"), Path(scratch, "answer.json")
            files.write_stamp(asked, request)
            command: process.Command = [*configuration.python_command(), "-m", "abi_probes", name, asked, answered]
            status = process.logged(command, cwd=Path(scratch), env=env, log=log, on_line=lambda line: None)
            answer = files.read_stamp(answered)
        for row in rows:
            if row.check not in answer:
                reason = (files.read_text(log).strip() or process.describe_status(status)).splitlines()[-1]
                row.faults.append(f"the probe did not finish: {reason}. The full log is {log}")
                continue
            row.add(answer[row.check])
            if not row.faults and not any(row.counts.values()):
                row.faults.append("the probe found nothing to check")
