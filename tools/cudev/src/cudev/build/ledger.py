"""What each package of one configuration was built from, and which files of the importable tree are its own."""

import glob
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cudev.base import files
from cudev.base.contents import Contents, files_under
from cudev.build.configuration import Configuration
from cudev.project.registry import Package

_FORMAT_VERSION = 1
# In place of a digest, for a file that nothing vouches for. It equals no file's.
UNKNOWN = "?"


@dataclass
class Record:
    """Each table maps a path to the digest that it had when the build read or wrote it."""

    by_backend: bool = False
    # A digest of all that is no file: the command, the version and the compilers' variables.
    settings: str = ""
    package_version: str = ""
    # The files that say how to build, and those that CMake makes of them.
    definition: dict[str, str] = field(default_factory=dict)
    # For each pattern that a new file could match, a digest of the names that do.
    patterns: dict[str, str] = field(default_factory=dict)
    # For a back end, which may read any source file: a digest of the names in each directory.
    directories: dict[str, str] = field(default_factory=dict)
    # For each environment variable that a build script names, a digest of its value.
    variables: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    # Written by the build, but by no step that declares it.
    side_effects: dict[str, str] = field(default_factory=dict)
    # The targets that are finished.
    targets: list[str] = field(default_factory=list)
    # Whether a step must run in every build, as its inputs are not declared.
    always_runs: bool = False


class Ledger:
    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        self.contents = Contents(configuration.directory / "contents.json")
        self._records: dict[str, Record] = {}
        self._site = f"{configuration.site}/"

    def directory(self, package: Package) -> Path:
        return self.configuration.work(package)

    def record(self, package: Package) -> Record:
        """One that is missing or damaged is empty, and so vouches for nothing."""
        if package.name not in self._records:
            stamp = files.read_stamp(self._path(package))
            is_sound, empty = stamp.pop("version", None) == _FORMAT_VERSION, vars(Record())
            is_sound &= all(key in empty and type(value) is type(empty[key]) for key, value in stamp.items())
            self._records[package.name] = Record(**stamp) if is_sound else Record()
        return self._records[package.name]

    def save(self, package: Package) -> None:
        files.write_text(self._path(package), json.dumps({"version": _FORMAT_VERSION, **vars(self.record(package))}))
        self.contents.save()

    def start_afresh(self, package: Package, record: Record) -> Record:
        self._records[package.name] = record
        files.remove_tree(self.directory(package))
        self.save(package)
        self.sweep()
        return record

    def digests(self, paths: Iterable[str]) -> dict[str, str]:
        return {path: self.contents.digest(path) for path in paths}

    def changed(self, table: Mapping[str, str]) -> list[str]:
        return [path for path, digest in table.items() if self.contents.digest(path) != digest]

    def in_site(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path.startswith(self._site)]

    def owned(self, package: Package) -> dict[str, str]:
        """The package's part of the importable tree."""
        record = self.record(package)
        written = record.outputs | record.side_effects
        return {path: written[path] for path in self.in_site(written)}

    def digest(self, packages: Iterable[Package]) -> str:
        """Changes whenever what the packages put in the importable tree does."""
        return files.digest(repr([sorted(self.owned(package).items()) for package in packages]))[:32]

    def strays(self) -> list[str]:
        """The files of the importable tree that no package has a claim to."""
        names = {package.name: package for package in self.configuration.repository.registry.packages}
        owned = {path for package in names.values() for path in self.owned(package)}
        return [path for path in files_under(self.configuration.site) if path not in owned]

    def sweep(self) -> None:
        """Remove the strays, and every directory without a file, which would import as a namespace package."""
        for path in self.strays():
            os.unlink(path)
        for parent, _, names in os.walk(self.configuration.site, topdown=False):
            is_bare = not names and os.path.basename(parent) != "__pycache__" and parent.startswith(self._site)
            if is_bare and set(os.listdir(parent)) <= {"__pycache__"}:
                files.remove_tree(Path(parent))

    def forget_bytecode(self, paths: Iterable[str]) -> None:
        """Python takes two versions of a file for one if they have the same size and were saved in the same second."""
        prefix = self.configuration.bytecode_prefix
        for path in paths:
            if path.endswith(".py"):
                parent, name = os.path.split(path.removesuffix(".py"))
                for place in [prefix + parent, *self.in_site([f"{parent}/__pycache__"])]:
                    for cached in Path(place).glob(f"{glob.escape(name)}.*.pyc"):
                        cached.unlink(missing_ok=True)

    def _path(self, package: Package) -> Path:
        return self.directory(package) / "cudev-record.json"
