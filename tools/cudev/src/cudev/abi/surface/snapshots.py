"""The committed snapshots: where they lie, what a build says that they should hold, and how they differ from that."""

import tempfile
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from cudev.abi.surface import platform_differences, snapshot_file
from cudev.abi.surface.inspection import Inspector
from cudev.abi.surface.model import Scope, Surface
from cudev.abi.surface.trees import Tree
from cudev.base import files
from cudev.base.errors import UsageError
from cudev.build import builder, freshness
from cudev.build.configuration import Configuration
from cudev.project import backends, platforms
from cudev.project.flavours import Flavour
from cudev.project.platforms import HOST
from cudev.project.registry import DiskLine, Line, Package, Registry
from cudev.project.repository import Repository
from cudev.workspace import emulators
from cudev.workspace.environments import Workspace
from cudev.workspace.toolkits import directory_name


def directory(package: Package, line: Line) -> str:
    """From the repository's root. Where lines or toolkits share a root, each has a directory in it."""
    if isinstance(line, DiskLine):
        # Nobody has reviewed this toolkit, so its snapshot is kept out of the source.
        return f"build/{directory_name(line)}/api/{package.name}"
    api = line.expand(f"{package.root}/api")
    return api if package.has_own_root(line) and line.is_conda_pin else f"{api}/{directory_name(line)}"


def load(root: Path, directory: str, platform: str, label: str = "") -> Surface | None:
    """The snapshot that lies in `directory`, as it is for a platform. None if there is none."""
    if platform == HOST:
        is_there = any((root / directory).glob("*.toml"))
        return snapshot_file.load(root / directory, f"{label}{directory}") if is_there else None
    if not platform_differences.path(root / directory, platform).is_file():
        return None
    with tempfile.TemporaryDirectory(prefix="cudev-abi-") as scratch:
        platform_differences.restore(root / directory, platform, Path(scratch), f"{label}{directory}")
        return snapshot_file.load(Path(scratch), f"{label}{directory} for {platform}")


def covered(registry: Registry, line: Line | None = None) -> list[Package]:
    """The packages that have modules of their own, in build order. On a further toolkit, those released for it."""
    is_further = line is not None and not line.is_conda_pin
    return [
        package for package in registry.packages if package.imports and (package.has_line_versions or not is_further)
    ]


def namespaces(package: Package) -> tuple[str, ...]:
    """`cuda.bindings.driver` stands for all of `cuda.bindings`."""
    return tuple(sorted({".".join(module.split(".")[:2]) for module in package.imports}))


@dataclass(frozen=True)
class Snapshot:
    """What a build says that one directory should hold."""

    package: Package
    line: Line
    texts: dict[str, str]
    platform: str = HOST

    @property
    def directory(self) -> str:
        return directory(self.package, self.line)

    def stale(self, root: Path) -> list[str]:
        """The files that differ, are missing, or have no place there."""
        if self.platform != HOST:
            path = platform_differences.path(self.directory, self.platform)
            return [path.as_posix()] if files.read_text(root / path) != self._differences(root) else []
        names = {*self.texts, *(path.name for path in (root / self.directory).glob("*.toml"))}
        paths = {name: f"{self.directory}/{name}" for name in sorted(names)}
        return [path for name, path in paths.items() if files.read_text(root / path) != self.texts.get(name)]

    def commit(self, root: Path) -> None:
        if self.platform == HOST:
            self.write(root / self.directory)
        else:
            files.write_text(root / platform_differences.path(self.directory, self.platform), self._differences(root))

    def _differences(self, root: Path) -> str:
        if not (root / self.directory / snapshot_file.NAME).is_file():
            raise UsageError(
                f"{self.directory} has no snapshot of {HOST}, from which that of {self.platform} differs.",
                "Run `cudev abi snapshot` without --platform first.",
            )
        return platform_differences.dump(root / self.directory, self.texts, self.platform)

    def write(self, target: Path) -> None:
        for path in target.glob("*.toml"):
            if path.name not in self.texts:
                path.unlink()
        for name, text in self.texts.items():
            if files.read_text(target / name) != text:
                files.write_text(target / name, text)


def take(configuration: Configuration) -> list[Snapshot]:
    """Build, and inspect each package."""
    registry = configuration.repository.registry
    packages = covered(registry, configuration.line) + _found_by_building(configuration)
    builder.build_and_import(configuration, registry.with_dependencies(package.name for package in packages))
    inspector = Inspector.of(configuration)
    tree = Tree.scan(configuration.site, whole=True)
    snapshots = []
    for package in packages:
        surface = inspector.inspect(tree, f"{package.name} for {configuration.title}", Scope(namespaces(package)))
        generated = sorted(configuration.work(package).glob("generated/api/*.toml"))
        texts = {path.name: files.read_text(path) for path in generated}
        descriptions = {path.stem: tomllib.loads(texts[path.name]) for path in generated}
        texts[snapshot_file.NAME] = snapshot_file.dump(surface, descriptions)
        snapshots.append(Snapshot(package, configuration.line, texts, configuration.platform.name))
    return snapshots


def _found_by_building(configuration: Configuration) -> list[Package]:
    """The packages whose modules the registry leaves to their own back end, with `imports` filled in."""
    repository, line = configuration.repository, configuration.line
    candidates = (package for package in repository.registry.packages if not package.imports and line.is_conda_pin)
    packages = [package for package in candidates if backends.has_own(repository.root, package, line)]
    if packages:
        builder.build(configuration, repository.registry.with_dependencies(package.name for package in packages))
    named = (replace(package, imports=freshness.modules(configuration, package)) for package in packages)
    return [package for package in named if any(not module.startswith("_") for module in package.imports)]


def take_all(repository: Repository, cuda: str, platform: str = HOST) -> list[Snapshot]:
    lines = repository.registry.select_lines(cuda, platform)
    emulators.require(platforms.named(platform))
    workspace, flavour = Workspace(repository), Flavour(platform=platform)
    return [each for line in lines for each in take(Configuration.prepare(workspace, line, flavour))]


def update(repository: Repository, cuda: str, platform: str = HOST) -> list[str]:
    """Rewrite the committed snapshots, and return the files that changed."""
    changed = []
    for built in take_all(repository, cuda, platform):
        changed += built.stale(repository.root)
        built.commit(repository.root)
    return changed
