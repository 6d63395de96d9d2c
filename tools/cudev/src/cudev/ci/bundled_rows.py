"""A row of another platform: its bundle, which CI takes to a real runner and a workstation runs emulated."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from cudev.base import actions, process
from cudev.base.errors import FailedError
from cudev.bundle import writer
from cudev.ci import rows
from cudev.ci.matrix_file import Row
from cudev.project.registry import Target
from cudev.testing.results import Result
from cudev.workspace import emulators
from cudev.workspace.cross import Cross
from cudev.workspace.environments import Workspace

# An emulator is slow, and a workstation has no clock to beat.
_LIMITS = ("--minutes=60", "--test-seconds=300")


def write(workspace: Workspace, row: Row, tested: Sequence[Target], wheels: Sequence[Path], out: Path) -> writer.Bundle:
    registry, ours = workspace.repository.registry, rows.for_python(row, wheels)
    suites = [suite for suite in rows.suites(registry, row, tested) if not suite.host_only]
    order = writer.Order(row.line, row.python, row.platform, suites, rows.packages_in(registry, ours), True, ours)
    return writer.write(workspace, order, out)


def emulate(workspace: Workspace, row: Row, bundle: writer.Bundle) -> list[Result]:
    """The steps of the real runner, but for those that need a GPU."""
    host = workspace.environment(row.line.environment())
    cross = Cross.prepare(workspace.repository, row.platform, row.python)
    (report := bundle.directory.with_name("report.xml")).unlink(missing_ok=True)
    env = {**actions.outside_job(host.variables()), "CUDEV_EMULATOR": cross.platform.emulator}
    command: process.Command = [emulators.launcher(cross, host), bundle.directory / "run.py", "--no-gpu", *_LIMITS]
    status = process.attached([*command, "--report", report], cwd=report.parent, env=env, to_stderr=True)
    if not report.exists():
        raise FailedError(f"the bundle did not start: {process.describe_status(status)}.", "Its reason is above.")

    def result(name: str) -> Result:
        toolkit = None if row.line.is_conda_pin else row.line.name
        return Result(name, row.line.major, toolkit=toolkit, platform=row.platform, emulated=True)

    results = [result("install")]
    results[0].passed = len(bundle.wheels)
    for suite in ElementTree.parse(report).iter("testsuite"):
        results.append(result(suite.attrib["name"]))
        results[-1].add_cases(cases := list(suite.iter("testcase")))
        results[-1].seconds = sum(float(case.attrib["time"]) for case in cases)
    if status and not any(each.failed for each in results):
        results[0].fail(f"run.py: {process.describe_status(status)}")
    return results
