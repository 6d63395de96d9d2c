"""Whether a package imports on the oldest release of a dependency that its metadata allows."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from cudev.abi.roundtrip.results import CheckResult
from cudev.abi.surface import snapshots
from cudev.base import process
from cudev.base.errors import UnavailableError
from cudev.base.wheels import stem
from cudev.build.configuration import Configuration
from cudev.project import backends
from cudev.project.registry import Package
from cudev.workspace import peers


def check(configuration: Configuration) -> Iterator[CheckResult]:
    registry = configuration.repository.registry
    for package in snapshots.covered(registry, configuration.line):
        for dependency in map(registry.package, package.depends):
            row = CheckResult.on("floor", configuration.line)
            floor = configuration.repository.floor(package, dependency, configuration.line)
            if floor is None and backends.has_own(configuration.repository.root, package, configuration.line):
                continue
            if floor is None:
                row.faults.append(f"{package.name} declares no oldest {dependency.distribution} for this major")
            else:
                _import_on(configuration, package, f"{dependency.distribution}=={floor}", row)
            yield row


def _import_fault(configuration: Configuration, package: Package, oldest: Path) -> str:
    """Empty if the package imports with `oldest` in place of the rest of the build."""
    with tempfile.TemporaryDirectory(prefix="cudev-abi-") as name:
        # One tree, as an installer would make it: an old release may claim the namespace that the two share.
        site = Path(name)
        own = [Path(*namespace.split(".")) for namespace in snapshots.namespaces(package)]
        metadata = configuration.site.glob(f"{stem(package.distribution)}-*.dist-info")
        for path in (*own, *(Path(path.name) for path in metadata)):
            (site / path.parent).mkdir(exist_ok=True)
            (site / path).symlink_to(configuration.site / path)
        _link(oldest, site)
        # An __init__.py there would hide the environment's packages in that namespace, which pip would put beside it.
        for path in own:
            (site / path.parent / "__init__.py").unlink(missing_ok=True)
        modules = package.imports_on(configuration.flavour.platform)
        command = [*configuration.python_command(), "-c", f"import {', '.join(modules)}"]
        done = process.capture(command, cwd=site, env={**configuration.variables(), "PYTHONPATH": str(site)})
    return "" if done.status == 0 else done.last_words


def _link(source: Path, target: Path) -> None:
    for entry in source.iterdir():
        if (target / entry.name).is_dir():
            _link(entry, target / entry.name)
        else:
            (target / entry.name).symlink_to(entry)


def _import_on(configuration: Configuration, package: Package, requirement: str, row: CheckResult) -> None:
    row.against = f"{package.name} on the published {requirement}"
    try:
        oldest = peers.fetch(configuration.repository, configuration.environment, requirement, configuration.cross)
    except UnavailableError as error:
        row.unavailable = f"{error.cause} {error.remedy}"
        return
    if fault := _import_fault(configuration, package, oldest):
        row.faults.append(f"{package.name} does not import on {requirement}: {fault}")
