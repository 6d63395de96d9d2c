"""Whole runs: choosing the suites and checks of `test` and `verify`, running them, and reporting."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from cudev.base import console
from cudev.base.errors import UnavailableError, UsageError
from cudev.base.report import Report
from cudev.doctor import driver
from cudev.project import platforms
from cudev.project.platforms import HOST
from cudev.project.registry import REGISTRY_PATH, Check, Line, Registry, Suite, Target, When
from cudev.project.repository import Repository
from cudev.testing import report, sanitizer
from cudev.testing.runner import Batch, Runner
from cudev.testing.selection import PytestPath, Selection
from cudev.workspace import emulators
from cudev.workspace.environments import Workspace


def choose(registry: Registry, cuda: str, names: Sequence[str], platform: str = HOST) -> Batch:
    lines, named = registry.select_lines(cuda, platform), [registry.suite(name) for name in dict.fromkeys(names)]
    for suite in (suite for suite in named if suite.platform not in ("", platform)):
        raise UsageError(f"the suite {suite.name} is for {suite.platform} alone.", f"Give --platform {suite.platform}.")
    if platform == HOST:
        return named or registry.suites_up_to(When.TEST), lines
    for suite in named:
        if suite.gpu:
            raise _no_gpu(f"the suite {suite.name}", platform)
        if not _can_be_emulated(suite):
            raise UsageError(f"the suite {suite.name} runs on this host's Python alone.", "Leave out --platform.")
    return named or [*filter(_can_be_emulated, registry.suites_up_to(When.TEST, platform))], lines


def _can_be_emulated(suite: Suite) -> bool:
    return bool(suite.package) and not suite.gpu and not suite.host_only


def _no_gpu(what: str, platform: str) -> UnavailableError:
    return UnavailableError(
        f"{what} needs a GPU, and the emulator of {platform} has none.",
        f"Take `cudev gpu-bundle --platform {platform}` to a machine of that kind.",
    )


def _require_emulation(runner: Runner, *, require_gpu: bool) -> None:
    """Before anything is built."""
    platform = runner.flavour.platform
    if runner.sanitize or require_gpu:
        raise _no_gpu("--sanitize" if runner.sanitize else "--require-gpu", platform)
    if runner.coverage:
        raise UsageError("--coverage measures this host's Python alone.", "Leave out --coverage or --platform.")
    emulators.require(platforms.named(platform))
    console.note(f"{platform} is emulated. The GPU suites are left out, as an emulator has no GPU.")


def run_suites(
    runner: Runner,
    cuda: str,
    names: Sequence[str] = (),
    *,
    only: Collection[Target] | None = None,
    require_gpu: bool = False,
) -> Report:
    """With `only`, a suite runs just on the lines where it tests one of those targets."""
    suites, lines = choose(runner.workspace.repository.registry, cuda, names, runner.flavour.platform)
    if runner.flavour.platform != HOST:
        _require_emulation(runner, require_gpu=require_gpu)
    if runner.sanitize:
        suites, require_gpu = sanitizer.gpu_suites(suites, named=bool(names)), True
    batches: list[Batch] = [(suites, lines)]
    if only is not None:
        batches = [(some, (line,)) for line in lines if (some := _testing(only, suites, line))]
    if not batches:
        return report.of_nothing("Nothing that these suites test has changed.")
    if runner.sanitize:
        # Asked first, because the sanitizer comes with a download of over 2 GB.
        driver.require_gpu(runner.workspace.repository, "--sanitize")
    if runner.coverage:
        runner.coverage.start(suites)
    results, _ = runner.run(batches)
    if not any(result.selected or result.failed for result in results):
        if runner.selection.last_failed:
            return report.of_nothing("No test failed last time, among those asked for.")
        if runner.saved is not None:
            return report.of_nothing("No test is affected.")
        if runner.selection.is_plain and not any(result.junit for result in results):
            # Only pytest may say that a test does not exist: its name could come from outside the checkout.
            results, _ = replace(runner, trust_index=False).run(batches)
    _warn_of_unheld(runner, suites, lines)
    more = {"coverage": runner.coverage.finish()} if runner.coverage else {}
    return report.of_run(results, (), require_gpu=require_gpu, brief=runner.selection.narrows, **more)


def verify(repo: Repository, cuda: str, *, slow: bool, tools_only: bool, jobs: int | None = None) -> Report:
    registry = repo.registry
    lines = registry.select_lines(cuda)
    runner = Runner(Workspace(repo), jobs=jobs)
    checks = [check for check in registry.checks if slow or not check.slow]
    if not lines[0].is_conda_pin:
        checks = [_on(lines[0], each) if _takes_toolkit(each, registry, slow=True) else each for each in checks]
    left_out = [suite for suite in registry.suites_up_to(When.TEST) if tools_only and suite.package]
    chosen = [suite for suite in registry.suites_up_to(When.SLOW if slow else When.VERIFY) if suite not in left_out]
    batches: list[Batch] = [(chosen, lines)]
    for toolkit in registry.toolkits if cuda == "all" else ():
        suites, repeated = _repeated_on(toolkit, registry, slow=slow)
        batches.append(([suite for suite in suites if suite not in left_out], [toolkit]))
        checks += repeated
    emulated = {}
    for platform in registry.cross_platforms if slow and not tools_only else ():
        if having := [line for line in registry.all_lines if platform in line.platforms and _is_named(line, cuda)]:
            emulators.require(platforms.named(platform))
            own = [suite for suite in registry.suites_up_to(When.SLOW, platform) if suite.platform]
            emulated[platform] = list(dict.fromkeys([*choose(registry, "all", (), platform)[0], *own])), having
            repeated = [check for check in registry.checks if check.name in registry.cross.checks]
            checks += [_emulated(_on(line, check), platform) for line in having for check in repeated]
    return report.of_run(*runner.run(batches, checks, emulated))


def _is_named(line: Line, cuda: str) -> bool:
    return cuda in ("all", str(line.major), line.series, line.toolkit)


def _emulated(check: Check, platform: str) -> Check:
    return replace(check, name=f"{check.name}-{platform}-emulated", command=(*check.command, "--platform", platform))


def _warn_of_unheld(runner: Runner, suites: Sequence[Suite], lines: Sequence[Line]) -> None:
    """A path that was not run must not pass with those that were."""
    repository = runner.workspace.repository
    for target in runner.selection.targets:
        if not _holders(repository, target, suites, lines):
            where = _where_to_find(repository, target)
            console.note(console.printable(f"warning: {target} was not run, as it is in none of these suites. {where}"))


def _holders(
    repository: Repository, target: PytestPath, suites: Sequence[Suite], lines: Sequence[Line]
) -> list[tuple[Suite, Line]]:
    return [
        (suite, line)
        for suite in suites
        for line in lines
        if Selection((target,)).within([repository.root / line.expand(path) for path in suite.paths])
    ]


def _where_to_find(repository: Repository, target: PytestPath) -> str:
    registry = repository.registry
    if not (holders := _holders(repository, target, registry.suites, registry.lines)):
        return f"Give it a suite in {REGISTRY_PATH}, with 'package' and 'paths'."
    suite, line = holders[0]
    return f"Run `cudev test {f'{line.option} ' if suite.package else ''}--suite {suite.name}`."


def _repeated_on(toolkit: Line, registry: Registry, *, slow: bool) -> tuple[list[Suite], list[Check]]:
    """What `verify` runs again on a toolkit from wheels."""
    usual = [suite for suite in registry.suites_up_to(When.VERIFY) if slow and suite.package]
    checks = [_on(toolkit, check) for check in registry.checks if _takes_toolkit(check, registry, slow=slow)]
    return [suite for suite in registry.suites if suite.name in registry.wheels.suites or suite in usual], checks


def _takes_toolkit(check: Check, registry: Registry, *, slow: bool) -> bool:
    return check.name in registry.wheels.checks or (slow and check.smoke == "lines")


def _on(toolkit: Line, check: Check) -> Check:
    return replace(check, name=f"{check.name}-{toolkit.name}", command=(*check.command, "--cuda", toolkit.name))


def _testing(targets: Collection[Target], suites: Sequence[Suite], line: Line) -> list[Suite]:
    packages = {target.package.name for target in targets if target.serves(line)}
    return [suite for suite in suites if suite.package in packages]
