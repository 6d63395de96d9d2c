"""Bringing packages up to date in a configuration's importable tree. With nothing to do, no program is started."""

from collections.abc import Sequence
from dataclasses import dataclass

from cudev.base import console, files, process
from cudev.base.errors import FailedError
from cudev.build import freshness, open_declarations
from cudev.build.configuration import Configuration, lock_path
from cudev.build.job import ALL, Job
from cudev.build.job import parallel_jobs as jobs
from cudev.build.ledger import Ledger
from cudev.project.flavours import Flavour
from cudev.project.platforms import HOST
from cudev.project.registry import Line, Package
from cudev.workspace import integrity
from cudev.workspace.environments import Workspace

__all__ = ["Built", "build", "build_and_import", "build_lines", "check_imports", "jobs"]

_ATTEMPTS = 3


@dataclass(frozen=True)
class Built:
    package: str
    cuda: int
    version: str
    steps: int
    site: str
    toolkit: str
    # Of the package's files in `site`, with their paths, which name the configuration.
    digest: str
    platform: str = HOST


def build(configuration: Configuration, packages: Sequence[Package], *, target: str = ALL) -> list[Built]:
    """Bring `packages`, given in build order, up to date in the configuration's site directory."""
    lock = lock_path(configuration.repository, configuration.directory)
    with files.locked(lock, f"another build for {configuration.title}"):
        _discard_if_moved(configuration)
        ledger = Ledger(configuration)
        ledger.sweep()
        with integrity.blamed(configuration.environment.prefix):
            built = [_build_package(ledger, package, target) for package in packages if not package.metapackage]
        ledger.contents.save()
    if not configuration.cross:
        configuration.show_to_editors()
        if configuration.live_site.is_symlink():
            files.point_link(configuration.live_site, configuration.site)
    open_declarations.warn(configuration)
    return built


def build_lines(
    workspace: Workspace, lines: Sequence[Line], packages: Sequence[Package], flavour: Flavour
) -> list[Built]:
    prepared = (Configuration.prepare(workspace, line, flavour) for line in lines)
    return [built for configuration in prepared for built in build(configuration, packages)]


def build_and_import(configuration: Configuration, packages: Sequence[Package]) -> list[Built]:
    """The import is not tried again on the very files that have passed it."""
    built = build(configuration, packages)
    stamp = configuration.directory / "imported.json"
    passed = files.read_stamp(stamp)
    key, content = " ".join(each.package for each in built), [each.digest for each in built]
    content += [module for package in packages for module in package.imports]
    if passed.get(key) != content:
        check_imports(configuration, packages)
        files.write_stamp(stamp, passed | {key: content})
    return built


def check_imports(configuration: Configuration, packages: Sequence[Package]) -> None:
    """Import the packages in a bare Python, so that a broken build is one message and not a failure of every test."""
    modules = [module for package in packages for module in package.imports_on(configuration.flavour.platform)]
    if not modules:
        return
    command = [*configuration.python_command(), "-c", f"import {', '.join(modules)}"]
    result = process.capture(command, cwd=configuration.directory, env=configuration.variables())
    if result.status != 0:
        log = configuration.logs / "import.log"
        files.write_text(log, result.stderr)
        with integrity.blamed(configuration.environment.prefix):
            raise FailedError(
                f"the build for {configuration.title} does not import: {result.last_words}",
                f"The full log is {log}",
            )


def _discard_if_moved(configuration: Configuration) -> None:
    """CMake's cache, ninja's files and the built libraries all hold absolute paths."""
    stamp = configuration.directory / "location.json"
    location = {"directory": str(configuration.directory)}
    if files.read_stamp(stamp) != location:
        files.remove_tree(configuration.directory)
        files.write_stamp(stamp, location)
    for directory in (configuration.site, configuration.test_cache):
        directory.mkdir(exist_ok=True)


def _build_package(ledger: Ledger, package: Package, target: str) -> Built:
    job = freshness.last_job(ledger, package)
    if job.record.always_runs or job.why_stale(target):
        job = freshness.next_job(ledger, package)
        _run_until_settled(job, target)
    elif job.has_news:
        ledger.save(package)
    line, site = ledger.configuration.line, str(ledger.configuration.site)
    version, platform = job.record.package_version, ledger.configuration.flavour.platform
    return Built(package.name, line.major, version, job.steps, site, line.name, ledger.digest([package]), platform)


def _run_until_settled(job: Job, target: str) -> None:
    with console.step(f"Building {job.title}", quiet_if_idle=True) as show:
        for _ in range(_ATTEMPTS):
            if not (disturbed := job.run(target, show)):
                return
            show(f"{job.relative(disturbed[0])} changed during the build")
        raise FailedError(
            f"{job.relative(disturbed[0])} changed during each of {_ATTEMPTS} builds of {job.title}.",
            "Run this again once nothing writes to it. A build must not change its own sources.",
        )
