"""What `cudev test` tells a suite about the build under test."""

import os
import platform
import re
import sys
from pathlib import Path

from cutesting.host import local_path

# The directory from which this package is imported.
SOURCE = Path(__file__).resolve().parents[1]
REPOSITORY = SOURCE.parents[2]
COMMON = REPOSITORY / "cuda_bindings_common"
STREAM_VARIABLE = "CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM"
CACHE_VARIABLE = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"


def required(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise RuntimeError(f"{name} is not set. Use `pixi run cudev test`, or pytest in .pixi/envs/cuNN.")
    return value


def target_platform() -> str:
    """That of the build under test, which is not this process's when the host works for an emulator."""
    if named := os.environ.get("CUDEV_PLATFORM"):
        return named
    return "win-64" if sys.platform == "win32" else "linux-aarch64" if platform.machine() == "aarch64" else "linux-64"


def is_windows() -> bool:
    return target_platform() == "win-64"


def major() -> int:
    return int(required("CUDEV_CUDA_MAJOR"))


def toolkit_root() -> Path:
    return local_path(required("CUDEV_CUDA_ROOT"))


def cuda_header() -> Path:
    """A toolkit for cross builds has one for this host and one for Arm."""
    root, is_arm = toolkit_root(), target_platform() == "linux-aarch64"
    found = sorted(root.glob("targets/*/include/cuda.h"), reverse=True)
    return next((path for path in found if path.parts[-3].startswith("x86_64") != is_arm), root / "include/cuda.h")


def header_version() -> int:
    """The toolkit's CUDA_VERSION, which is not that of the bindings when they are NVIDIA's."""
    [version] = re.findall(rb"#define CUDA_VERSION (\d+)", cuda_header().read_bytes())
    return int(version)


def site() -> Path:
    return local_path(required("CUDEV_SITE"))


def python_path_without_build() -> list[str]:
    """For a child that is to import other packages of the same names."""
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return [entry for entry in entries if local_path(entry) != site()]


def cache() -> Path:
    return local_path(required("CUDEV_TEST_CACHE"))


def per_thread_stream() -> bool:
    return int(os.environ.get(STREAM_VARIABLE) or 0) != 0
