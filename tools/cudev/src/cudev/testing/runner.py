"""Building what suites need, and handing them and the checks to a pool as they become ready."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from cudev.base import actions, process
from cudev.base.errors import UsageError
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.project.flavours import USUAL, Flavour
from cudev.project.platforms import HOST
from cudev.project.registry import REGISTRY_PATH, Check, Line, Suite, When
from cudev.project.repository import Repository
from cudev.testing import imports, sanitizer
from cudev.testing.coverage import Coverage
from cudev.testing.history import History
from cudev.testing.inputs import Reads, Tree
from cudev.testing.output import Output
from cudev.testing.pool import Job, Pool, cores
from cudev.testing.results import Result
from cudev.testing.selection import Selection, only_in
from cudev.testing.suite_run import Scope, SuiteRun
from cudev.workspace import emulators, peers, suite_tools
from cudev.workspace.environments import Workspace, search_path, without_directory

# The longest start first. These stand for the seconds of what has never run.
_NEW_CHECK, _NEW_SUITE, _NEW_LONG_SUITE = 30, 10, 120
_FAILED_LAST_TIME = 1e6
_COMPILE_AHEAD = Path(__file__).with_name("plugin") / "compile_ahead.py"

type Batch = tuple[Sequence[Suite], Sequence[Line]]


def suite_variables(suite: Suite, line: Line, root: Path, variables: dict[str, str]) -> dict[str, str]:
    env = {name: value for name, value in actions.outside_job(variables).items() if name not in suite.unset}
    env |= suite.env
    extra_path = [root / line.expand(path) for path in suite.python_path]
    ahead = [variables.get(name, "") for name in suite.peers if suite.import_peers]
    return env | {"PYTHONPATH": search_path(*ahead, env.get("PYTHONPATH", ""), *extra_path)}


@dataclass(frozen=True)
class Runner:
    workspace: Workspace
    selection: Selection = field(default_factory=Selection)
    flavour: Flavour = USUAL
    coverage: Coverage | None = None
    sanitize: sanitizer.Tool | None = None
    # How many run at once. The default is one for each core.
    jobs: int | None = None
    # Whether a suite that passed on the same inputs is left out.
    cached: bool = False
    # For --watch: the files that were saved. Only what they affect runs, after what failed.
    saved: Collection[str] | None = None
    trust_index: bool = True

    def run(
        self, batches: Sequence[Batch], checks: Sequence[Check] = (), emulated: Mapping[str, Batch] | None = None
    ) -> tuple[list[Result], list[Result]]:
        """The suites' results and the checks'.

        A suite without a package runs once, on its batch's newest line. The others run on each, after its build.
        `emulated` has a further batch for each of some other platforms.
        """
        results, outcomes = [], {check: Result(check.name) for check in checks}
        # cudev's own checks would build too, or wait for the builds.
        late = [check for check in checks if check.command[0] == "cudev"]
        with self._pool() as pool:
            for suites, lines in batches:
                results += [self._tool_suite(pool, suite, lines[-1]) for suite in suites if not suite.package]
            pool.submit([self._check(check, outcomes[check]) for check in checks if check not in late])
            for suites, lines in batches:
                for line in lines:
                    results += self._package_suites(pool, [suite for suite in suites if suite.package], line)
            for platform, (suites, lines) in (emulated or {}).items():
                there = replace(self, flavour=replace(self.flavour, platform=platform))
                results += [result for line in lines for result in there._package_suites(pool, suites, line)]
            pool.submit([self._check(check, outcomes[check]) for check in late])
        return results, list(outcomes.values())

    def suites(self, suites: Sequence[Suite], lines: Sequence[Line]) -> list[Result]:
        return self.run([(suites, lines)])[0]

    def on_wheels(self, suites: Sequence[Suite], installed: Configuration) -> list[Result]:
        """Run the suites on packages that are already there, and build nothing."""
        scopes = {suite: self._scope(suite, installed.line, installed.directory) for suite in suites}
        runs = [self._on_build(suite, scope, installed, {}, "") for suite, scope in scopes.items()]
        with self._pool() as pool:
            self._submit(pool, runs)
        return [run.result for run in runs]

    @property
    def _repository(self) -> Repository:
        return self.workspace.repository

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self._repository)

    @cached_property
    def _listing(self) -> list[str]:
        return self._tree.listing()

    def _pool(self) -> Pool:
        return Pool(self.jobs or cores(), on_terminal=self.selection.needs_terminal)

    def _check(self, check: Check, result: Result) -> Job:
        env = actions.outside_job(self.workspace.environment(check.environment).variables())
        history = History(self._repository.build_dir / "reports/checks", check.name)
        output = Output(result, history.file("log"))

        def run(crew: process.Crew | None) -> None:
            if (status := output.run(crew, check.command, self._repository.root, env)) == 0:
                result.passed = 1
                history.update(seconds=result.seconds)
            else:
                result.fail(f"{' '.join(check.command)}: {process.describe_status(status)}")
            # A check that passes may still say what it could not look at.
            output.show("failed" if status else "passed", whole=True)

        return Job(result.label, run, _NEW_CHECK if history.seconds is None else history.seconds)

    def _tool_suite(self, pool: Pool, suite: Suite, line: Line) -> Result:
        directory = self._repository.build_dir
        if not (scope := self._scope(suite, line, directory)).targets:
            return _not_run(suite, line)
        environment = self.workspace.environment(suite.environment or line.environment())
        # Such a suite may test a clone of HEAD, which a commit changes although it changes no file.
        head = self._tree.head()
        python = without_directory(environment.python)
        run = self._prepare(suite, scope, line, python, environment.variables(), directory, head)
        self._submit(pool, [run])
        return run.result

    def _package_suites(self, pool: Pool, suites: Sequence[Suite], line: Line) -> list[Result]:
        results = {suite: _not_run(suite, line, self.flavour.platform) for suite in suites}
        if asked := [suite for suite in suites if self.selection.within(self._paths(suite, line))]:
            built = Configuration.prepare(self.workspace, line, self.flavour)
            scopes = {suite: scope for suite in asked if (scope := self._scope(suite, line, built.directory)).targets}
            needs = {suite: [suite.package, *self._imported(suite, built.directory)] for suite in scopes}
            if packages := self._repository.registry.with_dependencies(chain(*needs.values())):
                digests = {each.package: each.digest for each in builder.build_and_import(built, packages)}
                runs = [
                    self._on_build(suite, scope, built, suite.peers, self._digest(needs[suite], digests))
                    for suite, scope in scopes.items()
                ]
                for run in runs:
                    run.imports = imports.Imports(built, run.suite)
                _compile_ahead(built, runs)
                self._submit(pool, runs)
                results |= {run.suite: run.result for run in runs}
        return list(results.values())

    def _imported(self, suite: Suite, directory: Path) -> list[str]:
        return imports.known(self._repository.registry, History(directory / "reports", suite.name))

    def _digest(self, packages: Sequence[str], digests: Mapping[str, str]) -> str:
        return repr([digests.get(each.name) for each in self._repository.registry.with_dependencies(packages)])

    def _paths(self, suite: Suite, line: Line) -> list[Path]:
        names, root = [line.expand(path) for path in suite.paths], self._repository.root
        # A line need not have tests of its own.
        if paths := [root / name for name in names if (root / name).exists()]:
            return paths
        raise UsageError(
            f"the suite '{suite.name}' has no tests in {' or '.join(names)}.", f"Correct its paths in {REGISTRY_PATH}."
        )

    def _scope(self, suite: Suite, line: Line, directory: Path) -> Scope:
        root, history = self._repository.root, History(directory / "reports", suite.name)
        paths = self._paths(suite, line)
        targets = self.selection.within(paths)
        if self.selection.last_failed and not history.crashed_on:
            return Scope(only_in(targets, history.failed_paths(root)), whole=False, only_failed=True)
        if self.saved is not None and not history.crashed_on:
            reads = Reads(self._repository.registry, suite, line, self._imported(suite, directory))
            saved = [root / name for name in filter(reads, self.saved)]
            tests = [root / line.expand(path) for each in self._repository.registry.suites for path in each.paths]
            if all(path.match("test_*.py") and any(map(path.is_relative_to, tests)) for path in saved):
                again = dict.fromkeys([*history.failed_paths(root), *filter(Path.exists, saved)])
                return Scope(only_in(targets, again), whole=False)
        return Scope(targets, whole=[*map(str, targets)] == [*map(str, paths)])

    def _on_build(
        self, suite: Suite, scope: Scope, built: Configuration, wheels: Mapping[str, str], digest: str
    ) -> SuiteRun:
        """Each variable of `wheels` names the place where those published wheels are installed."""
        variables = built.variables() | {
            variable: str(
                peers.fetch(built.repository, built.environment, built.line.expand(requirements), built.cross)
            )
            for variable, requirements in wheels.items()
        }
        return self._prepare(suite, scope, built.line, built.python_command(), variables, built.directory, digest)

    def _prepare(
        self,
        suite: Suite,
        scope: Scope,
        line: Line,
        python: Sequence[str],
        variables: dict[str, str],
        directory: Path,
        digest: str,
    ) -> SuiteRun:
        env = suite_variables(suite, line, self._repository.root, variables)
        if self.coverage:
            env |= self.coverage.variables(env)
        env.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(self._repository.build_dir / "cache/hypothesis"))
        run = SuiteRun(
            suite,
            _not_run(suite, line, self.flavour.platform),
            History(directory / "reports", suite.name),
            self.selection,
            scope,
            python,
            env,
            self._tree.of_suite(suite, line, self._listing, self._imported(suite, directory)),
            digest,
            launcher=sanitizer.launcher(self.workspace, line, self.sanitize) if self.sanitize else (),
            options=() if self.saved is None else ("--failed-first",),
        )
        if self.cached and (earlier := run.earlier_pass()):
            run.result = earlier
        return run

    def _submit(self, pool: Pool, runs: Sequence[SuiteRun]) -> None:
        runs = [run for run in runs if not run.result.cached]
        jobs = [
            Job(run.result.label, run.run, self._priority(run, runs[:number]), run.suite.gpu)
            for number, run in enumerate(runs)
        ]
        # Of the suites that differ only in their markers, the likeliest go first, and what they find settles the rest.
        for family in {run.family for run in runs if run.asks_index}:
            members = [(run, job) for run, job in zip(runs, jobs, strict=True) if run.family == family]
            leaders = [job for run, job in members if run.holders(guess=True)] or [members[0][1]]
            for run, job in members:
                if job in leaders:
                    job.run = partial(run.run, trust_index=self.trust_index)
                else:
                    job.after = leaders
        pool.submit(jobs)

    def _priority(self, run: SuiteRun, earlier: Sequence[SuiteRun]) -> float:
        suite, history = run.suite, run.history
        if self.selection.needs_terminal:
            return 0
        bonus = _FAILED_LAST_TIME if self.saved is not None and history.failed_paths(self._repository.root) else 0
        if history.seconds is not None:
            return bonus + history.seconds
        # The first of the suites with the same tests and driver compiles the helpers that the others find ready.
        repeats = sum((each.suite.paths, each.suite.simulator) == (suite.paths, suite.simulator) for each in earlier)
        return bonus + (_NEW_SUITE if suite.when == When.TEST else _NEW_LONG_SUITE) / (1 + repeats)


def _compile_ahead(built: Configuration, runs: Sequence[SuiteRun]) -> None:
    """Nothing depends on its success: whatever it leaves, the emulated Python compiles, and reports if it cannot."""
    if built.cross and emulators.host_can_compile(built.cross, built.environment):
        tools = suite_tools.of(built.repository, built.platform, built.python).root
        paths = [built.site, *(target.path for run in runs for target in run.scope.targets)]
        paths += [path for run in runs for path in built.paths(run.suite.python_path)]
        command: process.Command = [built.environment.python, "-P", _COMPILE_AHEAD, *dict.fromkeys(paths)]
        process.capture(command, cwd=built.directory, env=built.variables() | {"PYTHONPATH": str(tools)})


def _not_run(suite: Suite, line: Line, platform: str = HOST) -> Result:
    """A tool's suite with an environment of its own belongs to no major."""
    if suite.environment and not suite.package:
        return Result(suite.name, gpu=suite.gpu, selected=False)
    result = Result(suite.name, line.major, suite.gpu, selected=False, platform=platform, emulated=platform != HOST)
    return replace(result, toolkit=None if line.is_conda_pin else line.name)
