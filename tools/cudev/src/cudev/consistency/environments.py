"""The registry against pixi.toml and the pins."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from cudev.base import files, git
from cudev.base.tables import Table
from cudev.consistency.drift import MISSING, Drift, compare, differs
from cudev.project.registry import REGISTRY_PATH, Line
from cudev.project.repository import Repository
from cudev.workspace import pins
from cudev.workspace.cross_pins import CrossLockfile
from cudev.workspace.lockfile import Lockfile
from cudev.workspace.pixi import LOCK, MANIFEST, TOOLKIT, TOOLKIT_PARTS, line_of

_SERIES_PACKAGE = "cuda-version"
_WHOLE = {TOOLKIT, *TOOLKIT_PARTS}


def manifest(repository: Repository) -> Iterator[Drift]:
    registry = repository.registry
    values = Table.load(repository.root / MANIFEST, MANIFEST).values
    majors = [line.major for line in registry.lines]
    for table in ("tasks", "feature", "environments"):
        names = values.get(table, {})
        # Whatever one line has, each must have.
        shapes = {name.replace(str(major), "{major}", 1) for name in names if (major := line_of(name)) in majors}
        for name in names:
            if line_of(name) not in (None, *registry.all_majors):
                yield differs(MANIFEST, f"the CUDA major of {table}.{name}", line_of(name), f"only {majors}")
        for line in registry.lines:
            for name in sorted({line.expand(shape) for shape in shapes} - set(names)):
                yield differs(MANIFEST, f"{table}.{name}", MISSING, f"CUDA {line.major}")
    for line in registry.lines:
        yield from _line_in_manifest(line, values)
    needed = {f"wheel-py{python.replace('.', '')}": f"Python {python}" for python in registry.pythons}
    needed |= {suite.environment: f"the suite {suite.name} in it" for suite in registry.suites if suite.environment}
    needed |= {check.environment: f"the check {check.name} in it" for check in registry.checks}
    needed |= {line.environment(): f"CUDA {line.major}" for line in registry.lines}
    for name in sorted(needed.keys() - {"default", *values.get("environments", {})}):
        yield differs(MANIFEST, f"environments.{name}", MISSING, needed[name])


def _line_in_manifest(line: Line, values: Mapping[str, Any]) -> Iterator[Drift]:
    remedy = f"To move a line, undo the edit and run `pixi run cudev line bump {line.major} VERSION`."
    for name, feature in values.get("feature", {}).items():
        for package, spec in feature.get("dependencies", {}).items() if line_of(name) == line.major else ():
            version = str(spec.get("version") if isinstance(spec, dict) else spec).replace(" ", "")
            if (wanted := _version_for(package, line)) and version.lstrip("=").removesuffix(".*") != wanted:
                yield differs(MANIFEST, f"{package} in feature.{name}", version, line.toolkit, remedy=remedy)
    for table in ("tasks", "environments"):
        for name, value in values.get(table, {}).items():
            named = {int(major) for major in re.findall(r"(?:\bcu|--cuda[ =])(\d+)", str(value))}
            if line_of(name) == line.major and named - {line.major}:
                yield Drift(MANIFEST, f"{table}.{name} is for CUDA {line.major}, but uses {min(named - {line.major})}.")


def resolved(repository: Repository) -> tuple[str, dict[str, dict[str, str]]]:
    """The file that holds the pins, and each environment's packages with their versions."""
    name = LOCK if git.is_tracked(repository.root, LOCK) else pins.PINS_PATH
    environments = pins.environments(files.read_text(repository.root / name), name)
    split = {key: [stem.rsplit("-", 2) for stem in packages] for key, packages in environments.items()}
    return name, {key: {parts[0]: parts[1] for parts in stems if len(parts) == 3} for key, stems in split.items()}


def pinned_toolkits(repository: Repository) -> Iterator[Drift]:
    file, environments = resolved(repository)
    remedy = f"Run `pixi run cudev lock` once {MANIFEST} and {REGISTRY_PATH} agree."
    for line in repository.registry.lines:
        for name, packages in environments.items():
            for package, version in packages.items() if line_of(name) == line.major else ():
                if wanted := _version_for(package, line):
                    yield from compare(file, f"{package} in {name}", version, wanted, remedy=remedy)
        if (full := line.environment("-full")) in environments and _WHOLE.isdisjoint(environments[full]):
            yield differs(file, f"{TOOLKIT} in {full}", MISSING, line.toolkit, remedy=remedy)


def pins_satisfy_manifest(repository: Repository) -> Iterator[Drift]:
    """pixi is the judge, and raises an error that names both files."""
    Lockfile(repository).sync()
    CrossLockfile(repository).sync()
    yield from ()


def _version_for(package: str, line: Line) -> str:
    return line.series if package == _SERIES_PACKAGE else line.toolkit if package in _WHOLE else ""
