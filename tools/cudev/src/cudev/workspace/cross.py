"""What builds for another platform: its compilers, which run here, and its Python, which is only read."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cudev.base import files
from cudev.base.errors import UsageError
from cudev.project import platforms
from cudev.project.platforms import Platform, PythonLayout
from cudev.project.registry import REGISTRY_PATH
from cudev.project.repository import Repository
from cudev.workspace import cross_pins, toolchain
from cudev.workspace.cross_pins import CrossLockfile
from cudev.workspace.environments import Workspace, search_path

_TOOLS = {"CC": "gcc", "CXX": "g++", "AR": "ar", "RANLIB": "ranlib", "STRIP": "strip", "NM": "nm"}


class CrossWorkspace(Workspace):
    """The environments of the other platforms."""

    def __init__(self, repository: Repository) -> None:
        self._cross_lockfile = CrossLockfile(repository)
        super().__init__(repository, self._cross_lockfile)

    def _installer_variables(self, name: str) -> dict[str, str]:
        platform = self._cross_lockfile.environments[name][0]
        return {} if platform == platforms.HOST else platforms.named(platform).installer_variables

    def _activation(self, name: str) -> dict[str, str]:
        """None of these is entered: their programs are called by their paths."""
        return {}


@dataclass(frozen=True)
class Cross:
    repository: Repository
    platform: Platform
    # As the registry spells it.
    python: str
    # The prefixes of the compilers and of the platform's Python.
    tools: Path
    prefix: Path
    # Changes whenever a pin of either does.
    digest: str

    @classmethod
    def prepare(cls, repository: Repository, platform: str, python: str) -> "Cross":
        """Install the compilers and that Python if need be."""
        registry = repository.registry
        if platform not in registry.cross_platforms:
            raise UsageError(f"no toolkit in {REGISTRY_PATH} is built for {platform}.", "Add it to one's 'platforms'.")
        if python not in (known := registry.pythons_on(platform)):
            raise UsageError(
                f"{REGISTRY_PATH} has no Python {python} for {platform}.", f"Give --python one of {', '.join(known)}."
            )
        workspace = CrossWorkspace(repository)
        names = cross_pins.tools_environment(platform), cross_pins.python_environment(platform, python)
        tools, prefix = (workspace.environment(name).prefix for name in names)
        digest = files.digest("".join(map(workspace.digest, names)))[:12]
        return cls(repository, platforms.named(platform), python, tools, prefix, digest)

    @property
    def layout(self) -> PythonLayout:
        return self.platform.python_layout(self.python)

    def tool(self, name: str) -> Path:
        """One of the compilers or the binutils, by its usual name."""
        return self.tools / "bin" / f"{self.platform.triple}-{name}"

    def cmake_definitions(self) -> dict[str, str]:
        """Python_EXECUTABLE stays this host's, because the generator and Cython run on it."""
        return {
            "CMAKE_SYSTEM_NAME": self.platform.system,
            "CMAKE_SYSTEM_PROCESSOR": self.platform.machine,
            "CMAKE_C_COMPILER": str(self.tool("gcc")),
            **self._target_python(),
            "TARGET_PYTHON_FREE_THREADED": "ON" if self.python.endswith("t") else "OFF",
        }

    def variables(self, native: Mapping[str, str], host_python: Path) -> dict[str, str]:
        """`native`, with these compilers in place of this host's compilers and their flags."""
        kept = {name: value for name, value in native.items() if not toolchain.steers(name)}
        return {
            **kept,
            **{name: str(self.tool(tool)) for name, tool in _TOOLS.items()},
            **{f"CUDEV_{name}": value for name, value in self._target_python().items()},
            "PATH": search_path(native["PATH"], self.tools / "bin"),
            "CUDEV_PLATFORM": self.platform.name,
            "CUDEV_EMULATOR": self.platform.emulator,
            "CUDEV_HOST_PYTHON": str(host_python),
        }

    def _target_python(self) -> dict[str, str]:
        layout = self.layout
        return {
            "TARGET_PYTHON_INCLUDE": str(self.prefix / layout.include),
            "TARGET_PYTHON_SUFFIX": layout.extension_suffix,
            "TARGET_PYTHON_LIBRARY": str(self.prefix / layout.library) if layout.library else "",
        }
