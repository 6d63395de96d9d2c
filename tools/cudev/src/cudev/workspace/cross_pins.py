"""ci/platforms.lock: the conda packages that build for another platform, and that platform's Pythons.

They have a pixi workspace of their own, which follows from the registry. In pixi.toml, every fresh clone would have to
solve them before its first command.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from cudev.base import console, files
from cudev.base.errors import UsageError
from cudev.project import platforms
from cudev.project.registry import REGISTRY_PATH
from cudev.project.repository import Repository
from cudev.workspace import pins, pixi

CROSS_PINS_PATH = "ci/platforms.lock"
# Every pixi workspace has this environment.
_UNUSED = "default"
_CONFIG = ".pixi/config.toml"


def tools_environment(platform: str) -> str:
    return f"{platform}-tools"


def python_environment(platform: str, python: str) -> str:
    return f"{platform}-py{python.replace('.', '')}"


class CrossLockfile:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._path = repository.root / CROSS_PINS_PATH
        self.directory = repository.state_dir / "platforms"

    @cached_property
    def environments(self) -> dict[str, tuple[str, list[str]]]:
        """The platform of each, and the packages that it asks for."""
        registry, found = self._repository.registry, {}
        for platform in map(platforms.named, registry.cross_platforms):
            found[tools_environment(platform.name)] = platforms.HOST, list(platform.tools)
            for python in registry.pythons_on(platform.name):
                specs = [f"python {python.removesuffix('t')}.*", f"python_abi * *_cp{python.replace('.', '')}"]
                found[python_environment(platform.name, python)] = platform.name, [*specs, *platform.libraries]
        return found

    def sync(self) -> dict[str, str]:
        """Write the workspace, and return a digest of each environment's packages."""
        if not self.environments:
            return {}
        stamp_path, recorded = self.directory / "lock.json", files.read_text(self._path)
        settings = [files.read_text(self._repository.root / name) for name in (pixi.MANIFEST, _CONFIG)]
        inputs = files.digest(repr([self.environments, recorded, settings]))
        if (stamp := files.read_stamp(stamp_path)).get("inputs") == inputs and (self.directory / pixi.LOCK).exists():
            return dict(stamp["digests"])
        with files.locked(self._repository.lock_path("cross-pins"), f"another check of {CROSS_PINS_PATH}"):
            stamp_path.unlink(missing_ok=True)
            pinned = self._parsed(recorded)
            self._write(self.directory, recorded)
            tools = next(iter(self.environments))
            if pinned.keys() != self.environments.keys() or not pixi.lock_is_current(self.directory, tools):
                raise UsageError(
                    f"{CROSS_PINS_PATH} does not pin the platforms and the Pythons that {REGISTRY_PATH} lists.",
                    "Run `pixi run cudev lock`.",
                )
            digests = {name: pins.digest(packages) for name, packages in pinned.items()}
            files.write_stamp(stamp_path, {"inputs": inputs, "digests": digests})
        return digests

    def packages(self, environment: str) -> pins.Packages:
        return self._parsed(files.read_text(self._path))[environment]

    def record(self, *, update: bool) -> dict[str, dict[str, list[str]]]:
        """Solve, moving as little as possible unless `update`, and write the pins. Returns what moved."""
        recorded, solved = files.read_text(self._path), ""
        try:
            before = self._parsed(recorded)
        except UsageError:
            if not update:
                raise
            before = {}
        if self.environments:
            with self._scratch("" if update else recorded) as directory:
                self._solve(directory)
                lock = pins.restricted(files.read_text(directory / pixi.LOCK), [_UNUSED, *self.environments])
            solved = pins.from_lock(lock, self._channels)
        moved = pins.changes(before, self._parsed(solved))
        if not solved:
            self._path.unlink(missing_ok=True)
        elif moved:
            files.write_text(self._path, solved)
        return moved

    def _solve(self, directory: Path) -> None:
        with console.step("Solving for the other platforms"):
            try:
                pixi.run(directory, "lock", "--no-install")
            except UsageError as error:
                remedy = f"If a platform lacks a Python, list it in 'without-pythons' under [cross] in {REGISTRY_PATH}."
                raise UsageError(error.cause, remedy) from error

    def _parsed(self, text: str) -> dict[str, pins.Packages]:
        found = pins.environments(text, CROSS_PINS_PATH) if text else {}
        return {name: packages for name, packages in found.items() if name != _UNUSED}

    @cached_property
    def _channels(self) -> dict[str, str]:
        return pixi.channels(self._repository.root)

    @contextmanager
    def _scratch(self, recorded: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="cudev-") as name:
            self._write(Path(name), recorded)
            yield Path(name)

    def _write(self, directory: Path, recorded: str) -> None:
        # Imported late, because a build with nothing to do should not wait for it.
        import tomlkit

        features = {
            name: {"platforms": [platform], "dependencies": dict(map(_dependency, specs))}
            for name, (platform, specs) in self.environments.items()
        }
        manifest = {
            "workspace": {"name": "platforms", "channels": list(self._channels), "platforms": [platforms.HOST]},
            "feature": features,
            "environments": {name: {"features": [name], "no-default-feature": True} for name in features},
        }
        files.write_text(directory / pixi.MANIFEST, tomlkit.dumps(manifest))
        (directory / _CONFIG).unlink(missing_ok=True)
        if (config := self._repository.root / _CONFIG).is_file():
            (directory / _CONFIG).parent.mkdir(exist_ok=True)
            shutil.copyfile(config, directory / _CONFIG)
        if recorded:
            files.write_text(directory / pixi.LOCK, pins.to_lock(recorded, self._channels))


def _dependency(spec: str) -> tuple[str, dict[str, str]]:
    name, *rest = spec.split()
    return name, dict(zip(("version", "build"), rest, strict=False))
