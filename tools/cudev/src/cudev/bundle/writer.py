"""Putting a bundle together, and in place."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cudev.base import console, files
from cudev.base.errors import FailedError, UsageError
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.bundle import contents
from cudev.bundle.bundle_machine import FORMAT, MANIFEST
from cudev.distribution import delivery
from cudev.distribution.packager import build_distributions
from cudev.distribution.sources import Sources
from cudev.project.flavours import USUAL, Flavour
from cudev.project.platforms import HOST
from cudev.project.registry import REGISTRY_PATH, Line, Package, Registry, Suite, When
from cudev.testing import sanitizer
from cudev.workspace.environments import Workspace

MEBIBYTE = 1 << 20
SIZE_LIMIT = 64 * MEBIBYTE


@dataclass(frozen=True)
class Bundle:
    directory: Path
    size: int
    wheels: list[str]
    suites: list[str]


@dataclass(frozen=True)
class Order:
    """What a bundle is to hold."""

    line: Line
    python: str
    platform: str
    suites: Sequence[Suite]
    packages: Sequence[Package]
    with_toolkit: bool
    # Without them, the packages' wheels are built.
    wheels: Sequence[Path] = ()


def order_for_gpu(registry: Registry, line: Line, python: str, platform: str, *, with_toolkit: bool) -> Order:
    """Another platform also gets the suites that need no driver, as no workstation runs those on it natively."""
    suites = [suite for suite in registry.suites_up_to(When.TEST) if suite.package]
    if not any(suite.gpu for suite in suites):
        raise UsageError(f"{REGISTRY_PATH} has no GPU suite.", "Set gpu = true on a package's suite.")
    suites = [each for each in suites if (each.gpu or each.simulator if platform == HOST else not each.host_only)]
    packages = registry.with_dependencies(suite.package for suite in suites)
    return Order(line, python, platform, suites, packages, with_toolkit)


def write(workspace: Workspace, order: Order, out: Path) -> Bundle:
    """`out` gets the whole bundle, or stays as it was."""
    delivery.prepare(out)
    refuse_foreign_files(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as scratch:
        staged = Path(scratch, "bundle")
        wheels = _stage(workspace, order, staged)
        size = sum(path.stat().st_size for path in _files(staged).values())
        if size >= SIZE_LIMIT and not order.with_toolkit:
            raise FailedError(
                f"the bundle would take {size / MEBIBYTE:.1f} MiB, and the limit is {SIZE_LIMIT // MEBIBYTE}.",
                "Look for large files in the tests' directories.",
            )
        refuse_foreign_files(out)
        if out.exists():
            out.rename(Path(scratch, "replaced"))
        staged.rename(out)
    return Bundle(out, size, wheels, [suite.name for suite in order.suites])


def refuse_foreign_files(out: Path) -> None:
    """An earlier bundle is replaced, but never a report or anything else that it did not bring."""
    listed = files.read_stamp(out / MANIFEST).get("files")
    ours = {*listed, MANIFEST} if isinstance(listed, dict) else set()
    if foreign := sorted(_files(out).keys() - ours):
        raise UsageError(
            f"{out} holds {foreign[0]}, which is no part of a bundle.", "Move it away, or give --out another directory."
        )


def _stage(workspace: Workspace, order: Order, staged: Path) -> list[str]:
    sources, line, is_native = Sources(workspace.repository), order.line, order.platform == HOST
    built = Configuration.prepare(
        workspace, line, USUAL if is_native else Flavour(python=order.python, platform=order.platform)
    )
    wheels = _gather_wheels(workspace, order, staged / "wheels")
    with console.step("Gathering the suites"):
        benchmarks = (_for_this_platform if is_native else _for_another_platform)(built, order, staged)
        described = [contents.describe_suite(built, suite) for suite in order.suites]
        contents.copy_suites(built, order.suites, staged / "suites")
        contents.copy_dependencies(built, staged / "vendor")
        for suite in order.suites:
            if suite.simulator:
                contents.copy_simulator(built, suite, staged / "simulator")
        libraries = contents.copy_libraries(built, staged / "toolkit") if order.with_toolkit else []
    contents.copy_scripts(staged)
    manifest = {
        "version": FORMAT,
        "cuda": line.major,
        "toolkit": line.toolkit,
        "python": order.python,
        "platform": contents.describe_platform(built.platform),
        "commit": sources.commit() + ("+modified" if sources.modified() else ""),
        "imports": [module for package in order.packages for module in package.imports_on(order.platform)],
        "sanitizer": [sanitizer.PROGRAM, *sanitizer.OPTIONS],
        "suites": described,
        "benchmarks": benchmarks,
        "libraries": [path.relative_to(staged).as_posix() for path in libraries],
        "files": {name: files.sha256(path) for name, path in _files(staged).items()},
    }
    files.write_stamp(staged / MANIFEST, manifest)
    return [wheel.name for wheel in wheels]


def _gather_wheels(workspace: Workspace, order: Order, destination: Path) -> list[Path]:
    if order.wheels:
        destination.mkdir(parents=True)
        return [Path(shutil.copy(path, destination)) for path in order.wheels]
    targets = [t for t in workspace.repository.registry.targets if t.package in order.packages and t.serves(order.line)]
    return build_distributions(workspace, targets, [order.python], destination, platforms=[order.platform])


def _for_this_platform(built: Configuration, order: Order, staged: Path) -> list[dict[str, object]]:
    """Returns the benchmarks, whose preparation runs the build."""
    registry = built.repository.registry
    builder.build(built, order.packages)
    benches = [bench for bench in registry.benches if registry.package(bench.package) in order.packages]
    return [contents.prepare_benchmark(built, bench, staged / "benchmarks" / bench.name) for bench in benches]


def _for_another_platform(built: Configuration, order: Order, staged: Path) -> list[dict[str, object]]:
    """Nothing here runs that platform's code, so no emulator is needed, and there are no benchmarks."""
    contents.copy_test_tools(built, staged / "tools")
    contents.copy_headers(built, staged / "toolkit")
    for suite in {suite.prebuild: suite for suite in order.suites if suite.prebuild}.values():
        contents.prebuild(built, suite, staged / "prebuilt")
    return []


def _files(directory: Path) -> dict[str, Path]:
    return {path.relative_to(directory).as_posix(): path for path in sorted(directory.rglob("*")) if not path.is_dir()}
