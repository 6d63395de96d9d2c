"""Asking about a build without building. Nothing here writes to it."""

import os
from collections.abc import Sequence
from pathlib import Path

from cudev.base.errors import UsageError
from cudev.build import globs
from cudev.build.configuration import Configuration
from cudev.build.job import Job
from cudev.build.ledger import Ledger
from cudev.build.own_backend import OwnBackendJob
from cudev.build.staged import StagedJob
from cudev.project import backends
from cudev.project.registry import REGISTRY_PATH, Package


def last_job(ledger: Ledger, package: Package) -> Job:
    """The way that the package was built."""
    return (OwnBackendJob if ledger.record(package).by_backend else StagedJob)(ledger, package)


def next_job(ledger: Ledger, package: Package) -> Job:
    """The way that its source now asks to be built."""
    configuration = ledger.configuration
    if backends.has_own(configuration.repository.root, package, configuration.line):
        return OwnBackendJob(ledger, package)
    if not ((source := configuration.source(package)) / backends.CMAKE_LISTS).is_file():
        other = "" if (source / backends.PYPROJECT).exists() else f" and no {backends.PYPROJECT}"
        raise UsageError(
            f"{source} has no {backends.CMAKE_LISTS}{other}.",
            f"Restore it, or correct the root of {package.name} in {REGISTRY_PATH}.",
        )
    return StagedJob(ledger, package)


def why_stale(configuration: Configuration, package: Package) -> str:
    """Empty when the package's build, and that of all it depends on, is up to date."""
    ledger = Ledger(configuration)
    if reason := last_job(ledger, package).why_stale():
        return reason
    for dependency in configuration.repository.registry.with_dependencies(package.depends):
        if not dependency.metapackage and last_job(ledger, dependency).why_stale():
            return f"out of date: it depends on {dependency.name}, which is"
    if strays := ledger.strays():
        return f"out of date: no package builds {last_job(ledger, package).relative(strays[0])}"
    return ""


def modules(configuration: Configuration, package: Package) -> tuple[str, ...]:
    """The outermost modules that the package's build has. A namespace package, such as `cuda`, is looked into."""
    paths = {Path(path).relative_to(configuration.site) for path in Ledger(configuration).owned(package)}
    homes = {path.parent for path in paths if path.name.startswith("__init__.")}
    tops = set()
    for path in (path for path in paths if path.suffix in (".py", ".so", ".pyd")):
        outermost = next((parent for parent in reversed(path.parents) if parent in homes), None)
        tops.add((outermost or path.with_name(path.name.partition(".")[0])).parts)
    return tuple(sorted(".".join(parts) for parts in tops if all(map(str.isidentifier, parts))))


def inputs(configuration: Configuration, packages: Sequence[Package]) -> set[Path]:
    """The source files that the last build read, and the directories under which a new file may matter."""
    ledger, names = Ledger(configuration), set()
    for record in map(ledger.record, packages):
        names |= {*record.inputs, *record.definition, *map(globs.base, record.patterns)}
        names |= {os.path.dirname(path) for path in record.inputs if record.by_backend}
    ours = (f"{configuration.directory}/", f"{configuration.repository.root}/.pixi/")
    return {Path(name) for name in names if not name.startswith(ours)}
