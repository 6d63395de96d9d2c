"""Where a line's headers and libraries are. Those from wheels are installed when they are first needed."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cudev.base import console, files
from cudev.project import platforms
from cudev.project.header_version import cuda_header
from cudev.project.platforms import NATIVE, Platform
from cudev.project.registry import DiskLine, Line
from cudev.project.repository import Repository
from cudev.workspace import wheel_pins
from cudev.workspace.environments import Environment, Workspace
from cudev.workspace.unpacked import UnpackedWheels, unpacked_root

NEWER_HEADERS = "CUDA_PYTHON_NEWER_HEADERS"


@dataclass(frozen=True)
class Toolkit:
    root: Path
    # Changes whenever the headers may have, unless the environment's pins already say so.
    digest: str = ""
    # For a toolkit outside the environment: the same files, laid out as conda would.
    prefix: Path | None = None
    newer_headers: Path | None = None

    def variables(self) -> dict[str, str]:
        """cuda-pathfinder looks in CONDA_PREFIX before anything but installed wheels, and would find the line's pin."""
        found = {"CONDA_PREFIX": self.prefix, "CUDA_PATH": self.prefix, "CUDA_HOME": self.prefix}
        return {name: str(path) for name, path in found.items() if path} | self.header_variables()

    def header_variables(self) -> dict[str, str]:
        return {NEWER_HEADERS: str(self.newer_headers)} if self.newer_headers else {}


def directory_name(line: Line) -> str:
    return f"cu{line.major}-dir" if isinstance(line, DiskLine) else f"cu{line.name}"


def toolkit(workspace: Workspace, line: Line, environment: Environment, platform: Platform = NATIVE) -> Toolkit:
    """`environment` is the line's. It has the conda pin, and the pip that downloads any other."""
    repository, root, states, newer = workspace.repository, environment.prefix, [], None
    if isinstance(line, DiskLine):
        root = line.directory
        states.append(_state_of_headers(root, platform))
    elif line.is_from_wheels(platform.name):
        wheels = of_wheels(repository, line, platform)
        root = wheels.install(environment)
        states.append(repr(wheels.pins))
    if line.newer_headers:
        wheels = of_newer_headers(repository, line)
        newer = wheels.install(environment) / "include"
        states.append(repr(wheels.pins))
    is_inside = line.is_conda_pin and platform == NATIVE
    prefix = None if is_inside else _as_conda_prefix(repository, root, environment, platform)
    return Toolkit(root, files.digest(repr(states))[:8] if states else "", prefix, newer)


def wheels_root(repository: Repository, line: Line, platform: Platform = NATIVE) -> Path:
    """Where a toolkit from wheels is, or would be."""
    return unpacked_root(repository, f"cu{line.series}" + ("" if platform == NATIVE else f"-{platform.name}"))


def of_wheels(repository: Repository, line: Line, platform: Platform = NATIVE) -> UnpackedWheels:
    pins = wheel_pins.pinned(repository, wheel_pins.toolkit_requirement(repository.registry, line, platform.name))
    title = f"CUDA {line.toolkit}{'' if platform == NATIVE else f' for {platform.name}'} from NVIDIA's wheels"
    name = wheels_root(repository, line, platform).name
    return UnpackedWheels(repository, name, title, pins, partial(_place, platform))


def needed_wheels(repository: Repository, line: Line, platform: Platform = NATIVE) -> list[UnpackedWheels]:
    own = [of_wheels(repository, line, platform)] if line.is_from_wheels(platform.name) else []
    return [*own, of_newer_headers(repository, line)] if line.newer_headers else own


def of_newer_headers(repository: Repository, line: Line) -> UnpackedWheels:
    pins = {name: digest for each in line.newer_headers for name, digest in wheel_pins.pinned(repository, each).items()}
    name, title = f"cu{line.series}-headers", ", ".join(line.newer_headers)
    return UnpackedWheels(repository, name, title, pins, partial(_place, NATIVE))


def _place(platform: Platform, wheel: str, member: tuple[str, ...]) -> Path | None:
    """CUDA 13's wheels share nvidia/cu13/, and each of CUDA 12's has its own nvidia/NAME/. Both become the root."""
    is_foreign = platforms.of_wheel(wheel) not in (platform, None)
    is_wanted = len(member) > 3 and member[0] == "nvidia" and (not is_foreign or member[2] == "include")
    return Path(*member[2:]) if is_wanted else None


def _state_of_headers(root: Path, platform: Platform) -> str:
    """An installer may put older times on newer files, which ninja would not notice."""
    header = cuda_header(root, platform.toolkit_targets)
    paths = [*(header.parent.rglob("*.h") if header else ()), *root.glob("nvvm/include/*.h")]
    return repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(paths) if path.is_file()])


def _as_conda_prefix(repository: Repository, root: Path, environment: Environment, platform: Platform) -> Path:
    key = str(root) if platform == NATIVE else f"{root} {platform.name}"
    prefix = repository.state_dir / "toolkits" / "prefixes" / files.digest(key)[:12]
    is_new = not prefix.exists()
    include = (cuda_header(root, platform.toolkit_targets) or root / "include/cuda.h").parent
    libraries = _first_directory(platform, include.parent, root) or include.parent / "lib"
    nvvm_libraries = _first_directory(platform, root / "nvvm") or libraries
    links = {
        "bin": libraries if platform.is_windows else root / "bin",
        "include": include,
        "lib": libraries,
        "lib64": libraries,
        "nvvm/bin": nvvm_libraries if platform.is_windows else root / "nvvm/bin",
        "nvvm/libdevice": root / "nvvm/libdevice",
        "nvvm/include": root / "nvvm/include" if (root / "nvvm/include").is_dir() else include,
        "nvvm/lib64": nvvm_libraries,
    }
    for name, target in links.items():
        if target.is_dir():
            files.point_link(prefix / name, target)
    if is_new and platform == NATIVE:
        _warn_of_missing_libraries(root, prefix, environment)
    elif is_new and not any(map(platform.can_load, sonames(prefix, platform).values())):
        console.note(f"warning: {root} has no library for {platform.name}, so a program that needs one will fail.")
    return prefix


def _first_directory(platform: Platform, *parents: Path) -> Path | None:
    places = (parent / name for parent in parents for name in platform.library_directories)
    return next((place for place in places if place.is_dir()), None)


def sonames(root: Path, platform: Platform = NATIVE) -> dict[str, Path]:
    """A toolkit's libraries, by the names that they are loaded by. conda also has each under its full version."""
    own = [path for name in platform.toolkit_targets for path in root.glob(f"targets/{name}/lib")]
    flat = [root / name for name in reversed(platform.library_directories)]
    places = [*(own or [*root.glob("targets/*/lib")] or flat), _first_directory(platform, root / "nvvm")]
    found = [path for place in places if place for path in place.glob(platform.library_pattern)]
    return {path.name: path for path in found if not any(path.name.startswith(f"{o.name}.") for o in found)}


def _warn_of_missing_libraries(root: Path, prefix: Path, environment: Environment) -> None:
    def stems(directory: Path) -> set[str]:
        return {name.partition(".")[0] for name in sonames(directory)}

    if lacking := sorted(stems(environment.prefix) - stems(prefix)):
        console.note(
            f"warning: {root} lacks {', '.join(lacking)}. A program that needs one gets the line's pinned one."
        )
