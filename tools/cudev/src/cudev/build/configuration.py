"""One way to build: a CUDA line and a flavour, on one set of pins."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cudev.base import files
from cudev.base.errors import UsageError
from cudev.project.flavours import USUAL, Flavour
from cudev.project.platforms import HOST, NATIVE, Platform
from cudev.project.registry import REGISTRY_PATH, Line, Package
from cudev.project.repository import Repository
from cudev.workspace import emulators, toolkits
from cudev.workspace.cross import Cross
from cudev.workspace.environments import Environment, Workspace, search_path
from cudev.workspace.toolkits import Toolkit

# The directories of a configuration that belong to no package.
_SHARED = ("site", "logs", "reports", "test-cache", "bench")
# In the site, for the programs of wheels. No import can find a directory of this name.
SCRIPTS = ".bin"


@dataclass(frozen=True)
class Configuration:
    repository: Repository
    line: Line
    environment: Environment
    flavour: Flavour
    directory: Path
    toolkit: Toolkit
    # For another platform. `environment` is then still this host's, in which the generator and Cython run.
    cross: Cross | None = None

    @classmethod
    def prepare(cls, workspace: Workspace, line: Line, flavour: Flavour = USUAL) -> "Configuration":
        """Install the line's environment and its toolkit if need be. Nothing is built."""
        python = _wanted_python(workspace.repository, flavour)
        if flavour.platform != HOST:
            return cls._prepare_cross(workspace, line, flavour, python)
        is_free = python.endswith("t") if python else flavour.free_threaded
        variant = "t" if is_free and (not python or line.environment("t") in workspace.names()) else ""
        own = environment = workspace.environment(line.environment(variant))
        # The pins are part of the name because conda keeps old file times, so ninja would miss a new toolkit.
        pins, usual = workspace.digest(own.name), _python_of(own) + variant
        if python not in ("", usual):
            environment = _with_python(workspace, own, python)
            pins = files.digest(pins + workspace.digest(environment.name))[: len(pins)]
        name = f"py{python or usual}-{'debug' if flavour.debug else 'release'}-{pins}"
        toolkit = toolkits.toolkit(workspace, line, own)
        directory = line_directory(workspace.repository, line) / "-".join(filter(None, (name, toolkit.digest)))
        return cls(workspace.repository, line, environment, flavour, directory, toolkit)

    @classmethod
    def _prepare_cross(cls, workspace: Workspace, line: Line, flavour: Flavour, python: str) -> "Configuration":
        repository, environment = workspace.repository, workspace.environment(line.environment())
        if flavour.free_threaded and not python:
            *_, python = "free-threaded", *(each for each in repository.registry.pythons if each.endswith("t"))
        cross = Cross.prepare(repository, flavour.platform, python or _python_of(environment))
        toolkit = toolkits.toolkit(workspace, line, environment, cross.platform)
        pins = files.digest(workspace.digest(environment.name) + cross.digest + toolkit.digest)[:12]
        name = f"py{cross.python}-{'debug' if flavour.debug else 'release'}-{flavour.platform}-{pins}"
        return cls(repository, line, environment, flavour, line_directory(repository, line) / name, toolkit, cross)

    @property
    def platform(self) -> Platform:
        return self.cross.platform if self.cross else NATIVE

    @property
    def title(self) -> str:
        return f"CUDA {self.line.name}" + (f" on {self.flavour.platform}" if self.cross else "")

    @cached_property
    def interpreter(self) -> Path:
        """The Python that can import this build. For another platform, it is a launcher that starts the emulator."""
        return emulators.launcher(self.cross, self.environment) if self.cross else self.environment.python

    def python_command(self) -> list[str]:
        """`interpreter`, without the current directory on sys.path, which 3.10 cannot do."""
        return [str(self.interpreter), *([] if self.python == "3.10" else ["-P"])]

    @property
    def site(self) -> Path:
        """The importable tree, shared by all packages."""
        return self.directory / "site"

    @property
    def python(self) -> str:
        """As the registry spells it."""
        return self.directory.name.partition("-")[0].removeprefix("py")

    @property
    def live_site(self) -> Path:
        """Where `cudev link` keeps a link to `site`, under a name that new pins do not change."""
        name = "-".join([self.directory.parent.name, *self.directory.name.split("-")[:2]])
        return self.repository.state_dir / "live" / name

    @property
    def bytecode_prefix(self) -> str:
        """Windows has its own, because pytest's bytecode spells out each test's path."""
        shared = self.environment.activation.get("PYTHONPYCACHEPREFIX", "")
        return f"{shared}-{self.platform.name}" if self.platform.is_windows else shared

    @property
    def test_cache(self) -> Path:
        return self.directory / "test-cache"

    @property
    def logs(self) -> Path:
        return self.directory / "logs"

    def work(self, package: Package) -> Path:
        """The package's own directory, which its build may empty."""
        return self.directory / (f"{package.name}.work" if package.name in _SHARED else package.name)

    def source(self, package: Package) -> Path:
        return self.repository.root / self.line.expand(package.root)

    def show_to_editors(self) -> None:
        """Give this build's stubs and its Python the fixed paths that pyrightconfig.json names.

        Not with another Python, whose environment does not tell a bare pytest which line to build.
        """
        if self.environment.name not in (self.line.environment(), self.line.environment("t")):
            return
        for name, target in (("site", self.site), ("env", self.environment.prefix)):
            files.point_link(self.repository.state_dir / "editor" / name, target)

    def paths(self, templates: Iterable[str]) -> list[Path]:
        """Where the registry's paths are, on this line."""
        return [self.repository.root / self.line.expand(template) for template in templates]

    def variables(self) -> dict[str, str]:
        """The process environment in which this build is importable."""
        native = self.environment.variables()
        if not self.cross:
            native["PATH"] = search_path(self.site / SCRIPTS, native["PATH"])
        return {
            **(self.cross.variables(native, self.environment.python) if self.cross else native),
            **self.toolkit.variables(),
            **({"PYTHONPYCACHEPREFIX": self.bytecode_prefix} if self.cross else {}),
            "PYTHONPATH": str(self.site),
            "CUDEV_CUDA_MAJOR": str(self.line.major),
            "CUDEV_CUDA_ROOT": str(self.toolkit.root),
            "CUDEV_SITE": str(self.site),
            "CUDEV_TEST_CACHE": str(self.test_cache),
        }


def line_directory(repository: Repository, line: Line) -> Path:
    return repository.build_dir / toolkits.directory_name(line)


def lock_path(repository: Repository, directory: Path) -> Path:
    """The lock of the configuration that is built in `directory`."""
    return repository.lock_path(f"build-{directory.parent.name}-{directory.name}")


def _wanted_python(repository: Repository, flavour: Flavour) -> str:
    python = flavour.python and flavour.python.removesuffix("t") + "t" if flavour.free_threaded else flavour.python
    if python and python not in (known := repository.registry.pythons):
        remedy = f"Choose from {', '.join(known)}, or add it to 'pythons'." if known else "List it under 'pythons'."
        raise UsageError(f"Python {python} is not in {REGISTRY_PATH}.", remedy)
    return python


def _with_python(workspace: Workspace, line: Environment, python: str) -> Environment:
    """Another Python and its packages, with the compilers and the toolkit of `line`."""
    full, bare = (f"{kind}-py{python.replace('.', '')}" for kind in ("dev", "wheel"))
    other = workspace.environment(bare if full not in workspace.names() and bare in workspace.names() else full)
    path = search_path(other.activation["PATH"], line.activation["PATH"])
    return Environment(other.name, other.prefix, {**line.activation, "PATH": path})


def _python_of(environment: Environment) -> str:
    """`3.12`, from the file that bin/python links to, which is cheaper than starting it."""
    return environment.python.resolve().name.removeprefix("python").removesuffix("t")
