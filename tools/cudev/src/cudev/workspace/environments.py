"""Installing pixi environments on demand, and entering them without starting pixi."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cudev.base import console, files, process
from cudev.base.errors import FailedError, UsageError
from cudev.project.registry import REGISTRY_PATH
from cudev.project.repository import Repository
from cudev.workspace import integrity, odd_prefixes, pins, pixi, toolchain
from cudev.workspace.cross_pins import CrossLockfile
from cudev.workspace.lockfile import Lockfile

# These would let another Python package or toolkit stand in for the pinned one.
SHADOWING = (
    *("PYTHONPATH", "PYTHONHOME", "CUDA_HOME", "CUDA_PATH", "CUDA_PYTHON_NEWER_HEADERS"),
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"),
)
# An enclosing `cudev run --platform` has set these.
_CROSS = ("CUDEV_PLATFORM", "CUDEV_EMULATOR", "CUDEV_HOST_PYTHON", "CUDEV_TARGET_PYTHON_")


@dataclass(frozen=True)
class Environment:
    name: str
    prefix: Path
    activation: Mapping[str, str]

    @property
    def python(self) -> Path:
        return self.prefix / "bin" / "python"

    def variables(self) -> dict[str, str]:
        """The caller's variables, with this environment active, and without those that would steer a build."""
        names = (name for name in os.environ if name not in SHADOWING and not toolchain.steers(name))
        inherited = {name: os.environ[name] for name in names if not name.startswith(_CROSS)}
        path = search_path(self.activation["PATH"], os.environ.get("PATH", os.defpath))
        return {**inherited, **self.activation, "PATH": path}


def without_directory(python: Path) -> list[str]:
    """The command that starts `python` without the current directory on sys.path, which 3.10 cannot do."""
    return [str(python)] if python.resolve().name == "python3.10" else [str(python), "-P"]


def search_path(*entries: str | Path) -> str:
    return os.pathsep.join(str(entry) for entry in entries if entry)


class Workspace:
    """The environments of one repository, as its pins describe them."""

    ABSENT = "not installed"

    def __init__(self, repository: Repository, lockfile: CrossLockfile | None = None) -> None:
        self.repository = repository
        self._lockfile = lockfile or Lockfile(repository)
        self._directory = lockfile.directory if lockfile else repository.root

    @cached_property
    def _digests(self) -> dict[str, str]:
        return self._lockfile.sync()

    def digest(self, name: str) -> str:
        """Changes whenever a pin of this environment does."""
        if name not in self._digests:
            raise UsageError(
                f"{pixi.MANIFEST} has no environment '{name}'.",
                "Add it under [environments] and run `pixi run cudev lock`, or correct the name in the registry.",
            )
        return self._digests[name]

    def names(self) -> list[str]:
        return list(self._digests)

    def condition(self, name: str) -> str:
        """Why the environment would have to be installed. Empty when it holds the pinned packages."""
        self.digest(name)
        if damage := self._damage(name):
            return damage
        installed = _installed_packages(self._prefix(name))
        return (
            "" if installed == self._lockfile.packages(name) else "differs from the pins" if installed else self.ABSENT
        )

    def environment(self, name: str) -> Environment:
        """Install the environment, unless it already holds the pinned packages."""
        return self._ensure(name)[0]

    def damages(self, name: str) -> list[integrity.Damage]:
        """The installed files that differ from their packages'. This takes most of a second, so builds do not ask."""
        return integrity.damages(self._prefix(name))

    def repair(self, name: str) -> bool:
        """Install the environment again if any of its files is damaged, and return whether one was."""
        if not (found := self.damages(name)):
            return False
        files.write_text(self._unfinished(name), "")
        # pixi would link the damaged file again.
        for directory in {damage.cached for damage in found if damage.cached}:
            files.remove_tree(directory)
        self._ensure(name)
        if left := self.damages(name):
            raise FailedError(
                f"the {name} environment was installed again, and still {integrity.describe(left)}.",
                "Run `pixi clean cache --conda`, and then this again.",
            )
        return True

    def _prefix(self, name: str) -> Path:
        return self._directory / ".pixi" / "envs" / name

    def _activation(self, name: str) -> dict[str, str]:
        return pixi.activation(self._directory, name)

    def _installer_variables(self, name: str) -> dict[str, str]:
        return {}

    def _ensure(self, name: str) -> tuple[Environment, bool]:
        stamp_path = self.repository.state_dir / "environments" / f"{name}.json"
        stamp = files.read_stamp(stamp_path)
        installed = False
        if stamp.get("state") != self._state(name) or self._unfinished(name).exists():
            with files.locked(self.repository.lock_path(f"install-{name}"), f"another install of {name}"):
                installed = self._install(name)
                odd_prefixes.escape_in_specs(self._prefix(name))
                stamp = {"state": self._state(name), "activation": self._activation(name)}
                files.write_stamp(stamp_path, stamp)
        ours = {
            "PYTHONNOUSERSITE": "1",
            "PYTHONPYCACHEPREFIX": str(self.repository.state_dir / "pycache"),
            # With a prefix, Python ignores the bytecode that packages ship, so it must be allowed to write its own.
            "PYTHONDONTWRITEBYTECODE": "",
        }
        activation = odd_prefixes.quote_in_flags(self._prefix(name), stamp["activation"])
        return Environment(name, self._prefix(name), activation | ours), installed

    def _state(self, name: str) -> list[str]:
        """All that the cached activation, and the knowledge that nothing needs installing, depend on."""
        records = self._prefix(name) / "conda-meta"
        return [
            self.digest(name),
            str(records),
            files.digest(files.read_text(self.repository.root / pixi.MANIFEST)),
            files.digest(repr(sorted(record.name for record in records.glob("*.json")))),
        ]

    def _unfinished(self, name: str) -> Path:
        return self.repository.state_dir / "environments" / f"{name}.unfinished"

    def _damage(self, name: str) -> str:
        prefix = self._prefix(name)
        # Installed files spell out their prefix, so a moved environment is as unusable as a half-installed one.
        installed_at = files.read_text(prefix / "conda-meta" / "pixi_env_prefix").strip()
        if installed_at and Path(installed_at).resolve() != (prefix / "conda-meta").resolve():
            return "was installed before the checkout moved"
        return "its installation was interrupted" if self._unfinished(name).exists() else ""

    def _install(self, name: str) -> bool:
        if not self.condition(name):
            return False
        prefix, unfinished, damaged = self._prefix(name), self._unfinished(name), self._damage(name)
        files.write_text(unfinished, "")
        with console.step(f"Installing the {name} environment"):
            # pixi trusts these records of its own over what the prefix holds.
            for record in ("pixi", "pixi_env_prefix"):
                (prefix / "conda-meta" / record).unlink(missing_ok=True)
            env = pixi.variables() | self._installer_variables(name)
            pixi.run(self._directory, "reinstall" if damaged else "install", "--frozen", "--environment", name, env=env)
        unfinished.unlink()
        return True


def restart_on_own_pins() -> None:
    """If cudev runs from an unpinned `default`, as in a fresh clone, install the pinned one and start again.

    That checkout need not be the one that cudev works on.
    """
    prefix = Path(sys.prefix)
    if prefix.parts[-3:] == (".pixi", "envs", "default") and (prefix.parents[2] / REGISTRY_PATH).is_file():
        environment, installed = Workspace(Repository(prefix.parents[2]))._ensure("default")
        if installed:
            process.become([environment.python, *sys.orig_argv[1:]], cwd=Path.cwd(), env=os.environ)


def _installed_packages(prefix: Path) -> pins.Packages:
    return {record.stem: files.read_stamp(record).get("sha256", "") for record in prefix.glob("conda-meta/*.json")}
