"""Building the distributions of some targets, and handing them over together."""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from cudev.base import console
from cudev.base.errors import UsageError
from cudev.base.registry import Target
from cudev.base.wheels import Wheel, stem
from cudev.distribution import delivery, merging
from cudev.distribution.backend import Backend
from cudev.distribution.sources import Sources
from cudev.workspace.environments import Workspace


class Format(StrEnum):
    WHEEL = "wheel"
    SDIST = "sdist"


def build_distributions(
    workspace: Workspace,
    targets: Sequence[Target],
    pythons: Sequence[str],
    out: Path,
    formats: Collection[Format] = (Format.WHEEL,),
    *,
    sources: Sources | None = None,
    prebuilt: Sequence[Path] = (),
) -> list[Path]:
    """Build into `out`, which gets no file unless all were built. `prebuilt` holds wheels of dependencies."""
    sources = sources or Sources(workspace.repository)
    packager = Packager(workspace, sources, prebuilt)
    projects = group(targets, sources)
    delivery.prepare(out)
    workspace.repository.build_dir.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="dist-", dir=workspace.repository.build_dir) as name:
        staging = Path(name)
        for project in projects:
            if Format.SDIST in formats:
                with console.step(f"Packing the sdist of {project[0].package.distribution}"):
                    Backend(workspace, pythons[0]).sdist(project[0], sources.tree(project[0]), staging)
            if Format.WHEEL in formats:
                for python in pythons[:1] if project[0].package.metapackage else pythons:
                    packager.merged(project, python).write(staging)
        return delivery.deliver(staging, out, sources, targets)


def group(targets: Sequence[Target], sources: Sources) -> list[list[Target]]:
    """Targets of one name and version are halves of one distribution."""
    projects: dict[tuple[str, str], list[Target]] = {}
    for target in targets:
        projects.setdefault((target.package.distribution, sources.version(target)), []).append(target)
    return list(projects.values())


class Packager:
    """Builds each wheel at most once."""

    def __init__(self, workspace: Workspace, sources: Sources, prebuilt: Sequence[Path] = ()) -> None:
        self._workspace = workspace
        self._sources = sources
        self._prebuilt = prebuilt
        self._built: dict[Target, dict[str, Wheel]] = {}

    def merged(self, halves: Sequence[Target], python: str) -> Wheel:
        wheels = {half.lines[0].major: self.wheel(half, python) for half in halves}
        whole = [each for each in self._sources.repository.registry.targets if each.package == halves[0].package]
        if sum(each.tag == halves[0].tag for each in whole) == 1:
            return wheels[halves[0].lines[0].major]
        merged = merging.merge(wheels)
        # A build number in its name keeps a part from passing for the whole.
        return merged if len(halves) == len(whole) else replace(merged, build="_".join(map(str, wheels)) + "only")

    def wheel(self, target: Target, python: str) -> Wheel:
        built = self._built.setdefault(target, {})
        if python not in built:
            backend, tree = Backend(self._workspace, python), self._sources.tree(target)
            if target.package.metapackage:
                with console.step(f"Building the wheel of {target.name}"):
                    built[python] = backend.pure_wheel(target, tree)
            else:
                needed = [self._any_wheel(each, python) for each in self.dependencies(target)]
                # Only declarations are read, and they are the same for every Python.
                declarations = {
                    name: data
                    for wheel in needed
                    for name, data in wheel.files.items()
                    if not name.endswith((".so", "/RECORD", "/WHEEL"))
                }
                with console.step(f"Building the wheel of {target.name} for Python {python}"):
                    built[python] = backend.compiled_wheel(target, tree, declarations)
        return built[python]

    def dependencies(self, target: Target) -> list[Target]:
        registry = self._sources.repository.registry
        packages = registry.with_dependencies(target.package.depends)
        return [each for each in registry.targets if each.package in packages and target.lines[0] in each.lines]

    def _any_wheel(self, target: Target, python: str) -> Wheel:
        if built := self._built.get(target):
            return next(iter(built.values()))
        if not self._prebuilt:
            return self.wheel(target, python)
        pattern = f"{stem(target.package.distribution)}-{self._sources.version(target)}-*.whl"
        for directory in self._prebuilt:
            for path in sorted(directory.rglob(pattern)):
                return Wheel.read(path)
        raise UsageError(f"--prebuilt holds no {pattern}.", f"Add it, or build {target.name} in this run too.")
