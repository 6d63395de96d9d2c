"""One suite on one build: whether pytest has to start, its command, and what its end means."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from cudev.base import files, process
from cudev.base.errors import UsageError
from cudev.project.registry import Suite
from cudev.testing import report, sanitizer
from cudev.testing.history import History
from cudev.testing.imports import Imports
from cudev.testing.index import Index
from cudev.testing.inputs import Inputs
from cudev.testing.output import Output
from cudev.testing.results import Result
from cudev.testing.selection import PytestPath, Selection, only_in
from cudev.workspace.environments import search_path

_PLUGIN = Path(__file__).with_name("plugin") / "cudev_pytest.py"
# These differ between two starts of one command, and no test should care.
_VOLATILE = ("_", "PWD", "OLDPWD", "INIT_CWD", "SHLVL", "COLUMNS", "LINES", "PYTEST_CURRENT_TEST")


class _PytestStatus(IntEnum):
    OK = 0
    TESTS_FAILED = 1
    USAGE_ERROR = 4
    NOTHING_SELECTED = 5


@dataclass(frozen=True)
class Scope:
    """The part of a suite that is to run."""

    targets: Sequence[PytestPath]
    # Whether the targets are all of the suite's paths.
    whole: bool
    only_failed: bool = False


@dataclass
class SuiteRun:
    suite: Suite
    result: Result
    history: History
    selection: Selection
    scope: Scope
    # The command that starts Python.
    python: Sequence[str]
    env: Mapping[str, str]
    inputs: Inputs
    # What the suite imports, which its source files do not wholly decide.
    build_digest: str
    # Words before and after pytest's own.
    launcher: Sequence[str] = ()
    options: Sequence[str] = ()
    # None where the suite does not run on a build.
    imports: Imports | None = None
    output: Output = field(init=False)

    def __post_init__(self) -> None:
        self.output = Output(self.result, self.history.file("log"))

    @cached_property
    def family(self) -> str:
        """The same for the suites that collect the same tests, and select among them by their markers."""
        return files.digest(repr(replace(self.suite, name="", markers="", gpu=False, simulator="", when="")))[:12]

    @cached_property
    def index(self) -> Index:
        variables = sorted((name, value) for name, value in self.env.items() if name not in _VOLATILE)
        # Tests may be parametrized by the GPUs that there are.
        devices = sorted(Path("/dev").glob("nvidia[0-9]*"))
        state = (self.family, self.inputs.digest, self.build_digest, self.python, variables, devices)
        return Index(self.history.directory / "index" / self.family, files.digest(repr(state)))

    @property
    def asks_index(self) -> bool:
        return self.selection.narrows and self.selection.is_plain and not self.selection.last_failed

    def holders(self, *, guess: bool = False) -> list[Path] | None:
        markers = "".join(self.selection.marker_arguments(self.suite.markers)[1:])
        return self.index.holders(self.scope.targets, markers, self.selection.keywords, guess=guess)

    def earlier_pass(self) -> Result | None:
        return self.history.passed(self._pass_key) if self._may_be_cached else None

    def run(self, crew: process.Crew | None, *, trust_index: bool = True) -> None:
        known = self.holders() if self.asks_index and trust_index else None
        targets = self.scope.targets if known is None else only_in(self.scope.targets, known)
        if not targets:
            return
        # Named by process until they are read, so that two runs at once do not count each other's tests.
        junit, found, loaded = (self.history.file(f"{os.getpid()}.{end}") for end in ("xml", "json", "imports"))
        indexing = known is None and self.selection.is_plain and not self.scope.only_failed
        command = self._command(targets, junit, found if indexing else None, loaded)
        env = {**self.env, "PYTHONPATH": search_path(self.env.get("PYTHONPATH", ""), _PLUGIN.parent)}
        if prefix := env.get("PYTHONPYCACHEPREFIX"):
            self.inputs.forget_old_bytecode(prefix)
        try:
            status = self.output.run(crew, command, self.inputs.root, env)
            untouched = self._had_its_imports(loaded) and self.inputs.untouched()
            if untouched:
                self.index.keep(found, targets, whole=self.scope.whole)
        finally:
            found.unlink(missing_ok=True)
            loaded.unlink(missing_ok=True)
            if junit.exists():
                self.result.add_junit(junit)
                self.result.junit = str(junit.replace(self.history.file("xml")))
        # Where pytest's cache is turned off, nothing says which tests failed.
        named_failures = self.result.failed and self.history.failed_paths(self.inputs.root)
        self._judge(status)
        self._remember(crashed=self.result.failed > 0 and not named_failures, untouched=untouched)
        whole = self.result.failed > 0 or (self.selection.wants_output and self.result.selected)
        if whole or (self.result.selected and not self.selection.narrows):
            self.output.show(report.totals([self.result]), whole=whole)

    def _had_its_imports(self, loaded: Path) -> bool:
        """Whether every package that the tests imported was an input of this run. The others are from now on."""
        if not self.imports:
            return True
        found = self.imports.owners(set(files.read_stamp(loaded).get("files", ())))
        if new := [package for package in found if package.name not in self.history.imported]:
            self.history.update(imported=[*self.history.imported, *(package.name for package in new)])
        for package in filter(self.imports.is_stale, new):
            self.result.fail(f"it imported an old build of {package.name}, which the next run builds first")
        return not new

    def _command(self, targets: Sequence[PytestPath], junit: Path, index: Path | None, loaded: Path) -> list[str]:
        command = [*self.launcher, *self.python, "-m", "pytest", "-q", "-p", _PLUGIN.stem]
        command += ["--import-mode=importlib", f"--rootdir={self.inputs.root}", f"--junitxml={junit}"]
        command += ["-o", f"cache_dir={self.history.pytest_cache}"]
        command += ["--color=yes"] if self.output.takes_colour else []
        command += [f"--cudev-index={index}"] if index else []
        command += [f"--cudev-imports={loaded}"] if self.imports else []
        command += [f"--cudev-only={self.history.failures_file}"] if self.scope.only_failed else []
        command += self.selection.marker_arguments(self.suite.markers)
        return [*command, *map(str, targets), *self.options, *self.selection.options]

    def _judge(self, status: int) -> None:
        result, sanitized = self.result, bool(self.launcher)
        if sanitized and result.junit and status == sanitizer.NO_CUDA_CALL and not (result.passed or result.failed):
            status = _PytestStatus.NOTHING_SELECTED
        result.selected = status != _PytestStatus.NOTHING_SELECTED or result.skipped > 0
        unfiltered = self.selection == Selection() and self.scope.whole
        if status == _PytestStatus.USAGE_ERROR and (
            self.selection.targets or self.selection.markers or self.selection.options
        ):
            self.output.show("refused", whole=True)
            raise UsageError(f"pytest refused to start {result.label}.", "Its reason is above; check the arguments.")
        if not result.selected and unfiltered:
            result.fail("the suite holds no tests")
        elif sanitized and status == sanitizer.FOUND_ERRORS:
            result.fail(f"{sanitizer.PROGRAM}'s {sanitizer.tool_of(self.launcher)} found errors, which are shown above")
        elif status not in (_PytestStatus.OK, _PytestStatus.NOTHING_SELECTED) and not result.failed:
            result.fail(f"pytest ended abnormally: {process.describe_status(status)}")

    def _remember(self, *, crashed: bool, untouched: bool) -> None:
        selection = self.selection
        narrowed = not self.scope.whole or self.scope.only_failed or selection.markers or selection.keywords
        whole = selection.is_plain and not narrowed
        if self.result.failed:
            self.history.update(passes={}, **({"crashed_on": self._asked} if crashed else {}))
        elif whole:
            self.history.update(seconds=self.result.seconds)
        # With -x, the test that crashed may not have been reached.
        if not self.result.failed and self.history.crashed_on and (whole or self.history.crashed_on == self._asked):
            self.history.update(crashed_on="")
        if self._may_be_cached and untouched and self.result.passed and not self.result.failed:
            self.history.remember_pass(self._pass_key, self.result, whole=whole)

    @property
    def _may_be_cached(self) -> bool:
        return not self.suite.gpu and self.selection.is_plain and not self.selection.last_failed

    @property
    def _asked(self) -> str:
        return repr((self.scope.targets, self.suite.markers, self.selection.markers, self.selection.keywords))

    @property
    def _pass_key(self) -> str:
        return files.digest(self.index.fingerprint + self._asked)
