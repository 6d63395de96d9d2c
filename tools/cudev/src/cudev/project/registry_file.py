"""Reading ci/registry.toml, and the rules that span several of its keys."""

import graphlib
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from cudev.base.errors import UsageError, suggest
from cudev.base.tables import Table, keys_of, one_of
from cudev.project import texts
from cudev.project.header_version import first_development
from cudev.project.platforms import CROSS
from cudev.project.registry import (
    REGISTRY_PATH,
    Bench,
    BranchLine,
    Check,
    CrossBuilds,
    Line,
    Package,
    Paths,
    Registry,
    ReleaseBranch,
    Suite,
    WheelLine,
    Wheels,
)

FORMAT_VERSION = 1


def load_registry(root: Path) -> Registry:
    top = Table.load(root / REGISTRY_PATH, REGISTRY_PATH)
    registry, tables = _registry(top), top.named("packages")
    packages = (
        package if "distribution" in tables[package.name].values else _as_it_names_itself(root, package, registry)
        for package in registry.packages
    )
    return replace(registry, packages=tuple(packages))


def _as_it_names_itself(root: Path, package: Package, registry: Registry) -> Package:
    """A pyproject.toml that cannot be read is reported by whatever needs the rest of it."""
    try:
        name = package.pyproject(registry.lines[-1])
        return replace(package, distribution=Table.load(root / name, name).table("project").get("name", str))
    except (UsageError, OSError):
        return package


def parse_registry(text: str) -> Registry:
    return _registry(Table.parse(text, REGISTRY_PATH))


def parse_lines(text: str) -> list[Line]:
    """The lines of a registry of any age. Empty if not even their majors and roots can be read."""
    try:
        tables = Table.parse(text, REGISTRY_PATH).array("lines")
        tables = [table for table in tables if "branch" not in table.values]
        return [Line(t.get("major", int), t.get("root", str), t.get("toolkit", str, ""), "") for t in tables]
    except UsageError:
        return []


def _registry(top: Table) -> Registry:
    top.require_format(FORMAT_VERSION, *keys_of(Registry))
    packages = _packages(top)
    names = [package.name for package in packages]
    lines, on_branches = _lines(top)
    return top.without("version").decode(
        Registry,
        lines=lines,
        on_branches=on_branches,
        toolkits=_toolkits(top, lines, on_branches),
        wheels=_wheels(top),
        cross=_cross(top),
        packages=packages,
        suites=tuple(_suites(top, names)),
        checks=tuple(table.decode(Check, name) for name, table in _named(top, "checks").items()),
        paths=top.table("paths").decode(Paths),
        url=top.get("url", str, "").rstrip("/"),
        branches=tuple(table.decode(ReleaseBranch, name) for name, table in top.named("branches").items()),
        benches=tuple(_bench(name, table, names) for name, table in _named(top, "benches").items()),
    )


def _named(top: Table, key: str) -> dict[str, Table]:
    return {table.check(texts.name, name): table for name, table in top.named(key).items()}


def _lines(top: Table) -> tuple[tuple[Line, ...], tuple[BranchLine, ...]]:
    lines: list[Line] = []
    on_branches: list[BranchLine] = []
    for table in top.array("lines"):
        table.allow("branch", *keys_of(Line))
        major = table.get("major", int)
        if major in [other.major for other in lines] + [other.major for other in on_branches]:
            raise table.error(f"major {major} is listed twice.", "Give each line its own major.")
        if "branch" in table.values:
            on_branches.append(BranchLine(major, table.check(texts.branch, table.get("branch", str))))
            continue
        line = _versioned(table, table.decode(Line))
        # The repository itself is no line's own.
        line = replace(line, shared_root=line.shared_root or line.root == ".")
        if any(other.root == line.root and not (other.shared_root and line.shared_root) for other in lines):
            raise table.error(
                f"root {line.root} is listed twice.", "Give each line its own root, or set shared-root = true on each."
            )
        lines.append(line)
    if not lines:
        cause = "every CUDA line lives on a branch." if on_branches else "no CUDA line is listed."
        raise top.error(cause, "Add a [[lines]] table with major, root, toolkit and status.")
    return tuple(sorted(lines, key=lambda line: line.major)), tuple(on_branches)


def _toolkits(top: Table, lines: Collection[Line], on_branches: Collection[BranchLine]) -> tuple[WheelLine, ...]:
    toolkits: list[WheelLine] = []
    for table in top.array("toolkits"):
        table.allow("toolkit", "dev-version", "published", "newer-headers", "platforms")
        version = table.get("toolkit", str)
        if any(version.startswith(f"{line.major}.") for line in on_branches):
            continue
        line = next((line for line in lines if version.partition(".")[0] == line.name), None)
        if line is None:
            raise table.error(f"toolkit '{version}' belongs to no line.", "Correct it, or add its line first.")
        inherited = {name: getattr(line, name) for name in ("major", "root", "status", "shared_root", "wheel_extras")}
        toolkit = _versioned(table, table.decode(WheelLine, **inherited))
        if any(other.series == toolkit.series for other in (line, *toolkits)):
            raise table.error(f"CUDA {toolkit.series} is listed twice.", "A minor has one toolkit; remove the other.")
        toolkits.append(toolkit)
    return tuple(sorted(toolkits, key=lambda each: [*map(int, each.toolkit.split("."))]))


def _wheels(top: Table) -> Wheels:
    table = top.table("wheels")
    wheels = table.decode(Wheels)
    has_platforms = any(line.values.get("platforms") for line in top.array("lines"))
    if (top.array("toolkits") or has_platforms) and not (wheels.distribution and wheels.extras):
        listed = "[[toolkits]]" if top.array("toolkits") else "toolkits for other platforms"
        raise table.error(
            f"{listed} are listed, but not the wheels that they are made of.",
            'Add distribution = "cuda-toolkit", and its extras that a build needs.',
        )
    for kind, names in (("suite", wheels.suites), ("check", wheels.checks)):
        for name in names:
            table.check(one_of(kind, top.named(f"{kind}s")), name)
    return wheels


def _cross(top: Table) -> CrossBuilds:
    table = top.table("cross")
    cross = table.decode(CrossBuilds)
    for platform, pythons in cross.without_pythons.items():
        table.check(one_of("platform", CROSS), platform)
        for python in pythons:
            table.check(one_of("Python", top.get("pythons", tuple[str, ...], ())), python)
    for name in cross.checks:
        table.check(one_of("check", top.named("checks")), name)
    return cross


def _versioned[T: Line](table: Table, line: T) -> T:
    major, toolkit = line.major, line.toolkit
    if not re.fullmatch(rf"{major}\.\d+\.\d+", toolkit):
        raise table.error(
            f"toolkit '{toolkit}' is not an exact CUDA {major} version.", f'Write three parts, as in "{major}.1.0".'
        )
    _, minor, patch = map(int, toolkit.split("."))
    lowest = first_development(toolkit, line.published)
    dev_version = line.dev_version or lowest
    parts = re.fullmatch(rf"{major}\.(\d+)\.(\d+)\.dev\d+", dev_version)
    if parts is None or (int(parts[1]), int(parts[2])) <= (minor, patch):
        raise table.error(
            f"dev-version '{dev_version}' is not a development version above toolkit {toolkit}.",
            f'Write "{lowest}" or higher.',
        )
    return replace(line, dev_version=dev_version)


def _packages(top: Table) -> tuple[Package, ...]:
    tables = _named(top, "packages")
    packages = {name: _package(name, table, tables) for name, table in tables.items()}
    sorter = graphlib.TopologicalSorter({name: package.depends for name, package in packages.items()})
    try:
        return tuple(packages[name] for name in sorter.static_order())
    except graphlib.CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise top.error(f"packages depend on each other: {cycle}.", "Remove one of these from 'depends'.") from error


def _package(name: str, table: Table, known: Collection[str]) -> Package:
    package = table.decode(Package, name)
    for dependency in package.depends:
        if dependency not in known:
            raise table.error(f"depends on the unknown package '{dependency}'.", suggest(dependency, known))
    for platform, modules in package.without_imports.items():
        table.check(one_of("platform", CROSS), platform)
        for module in modules:
            table.check(one_of("import", package.imports), module)
    if not package.per_line and package.follows_line:
        raise table.error("'per-line' is false, but 'root' or 'tag' names a line.", "Remove the placeholder.")
    tests = (*package.usual_tests, *package.tests)
    return replace(package, distribution=package.distribution or name, tests=tests)


def _suites(top: Table, packages: Collection[str]) -> Iterator[Suite]:
    tables: dict[str, Table] = {}
    for name, own in _named(top, "suites").items():
        own.allow("like", *keys_of(Suite, 1))
        like = own.get("like", str, "")
        if like and like not in tables:
            raise own.error(f"'like' names '{like}', which is not a suite above this one.", suggest(like, tables))
        table = tables[name] = Table({**(tables[like].values if like else {}), **own.values}, own.where)
        suite = table.without("like").decode(Suite, name)
        table.check(texts.optional(one_of("package", packages)), suite.package)
        if suite.simulator and suite.gpu:
            raise table.error("both 'simulator' and 'gpu' are set.", "Remove one: a simulated test is no GPU test.")
        if suite.package and suite.environment:
            remedy = "Remove 'environment': a package is tested where it is built."
            raise table.error("both 'package' and 'environment' are set.", remedy)
        yield suite


def _bench(name: str, table: Table, packages: Collection[str]) -> Bench:
    bench = table.decode(Bench, name)
    table.check(one_of("package", packages), bench.package)
    return bench
