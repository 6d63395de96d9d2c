"""Opens a CUDA library at the first call that needs it. native/symbols.h is the caller."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import re
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from cuda.bindings import __version__, _platform
from cuda.bindings._platform import library_path as _path
from cuda.pathfinder import (  # type: ignore[import-untyped, unused-ignore]
    DynamicLibNotFoundError,
    load_nvidia_dynamic_lib,
)

PER_THREAD_VARIABLE = "CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM"
PRIVATE_CUDART_VARIABLE = "CUDA_PYTHON_PRIVATE_CUDART"
_MAJOR = __version__.partition(".")[0]
_DRIVER_LIBRARIES = ("cuda", "nvml")
_CONCEIVABLE_MAJORS = range(11, 40)
_lock = threading.RLock()


class FunctionNotFoundError(RuntimeError):
    """The loaded library is older than the headers that these bindings were built from."""


@functools.cache
def _is_on(variable: str) -> bool:
    """Read once, so that every library of a process means the same by stream 0."""
    text = os.environ.get(variable, "").strip()
    try:
        return bool(text) and int(text) != 0
    except ValueError:
        raise ValueError(f"{variable} is {text!r}. Set it to 1 for on, or 0 for off.") from None


def open_library(name: str) -> tuple[int, bool]:
    """The system's handle of the library, and whether to use its per-thread default stream symbols."""
    with _lock:
        per_thread = _is_on(PER_THREAD_VARIABLE)
        return _library(name)._handle, per_thread


@functools.cache
def _library(name: str) -> ctypes.CDLL:
    if name in _DRIVER_LIBRARIES:
        return _driver_library(name)
    library = _toolkit_library(name)
    return _private_copy(library) if name == "cudart" and _is_on(PRIVATE_CUDART_VARIABLE) else library


def _driver_library(name: str) -> ctypes.CDLL:
    soname = _platform.library_file(name, _MAJOR)
    try:
        return _platform.open_library(load_nvidia_dynamic_lib(name).abs_path or soname)
    except DynamicLibNotFoundError as error:
        raise DynamicLibNotFoundError(
            f"The NVIDIA driver's library {soname} was not found. "
            f"Install the driver, or add the library's directory to {_platform.SEARCH_VARIABLE}."
        ) from error


def _toolkit_library(name: str) -> ctypes.CDLL:
    """cuda-pathfinder takes any major's, such as the one that PyTorch loaded. Another's cudart has the same symbols for
    other arguments and layouts, and another's compiler makes code that this major's linker refuses."""
    soname = _platform.library_file(name, _MAJOR)
    is_common = soname == _platform.library_file(name, "another")
    found, failure = None, None
    _platform.load_undeclared_needs(name)
    if not (loaded := _platform.loaded_library(soname)):
        try:
            found = load_nvidia_dynamic_lib(name).abs_path
        except DynamicLibNotFoundError as error:
            failure = error
        loaded = _platform.loaded_library(soname)

    def is_ours(path: Path) -> bool:
        return not is_common or _MAJOR in (_majors_beside(path) or {_MAJOR})

    if loaded and is_ours(_path(loaded)):
        return loaded
    for candidate in _candidates(soname):
        # A bare soname is only known by its place once it is open.
        library = _open(candidate) if candidate == soname or is_ours(Path(candidate)) else None
        if library and is_ours(_path(library)):
            return library
    if loaded:  # One soname promises one interface, so another major's is better than none.
        return loaded
    problem = f"These bindings need {soname}, but only {found} was found." if found else f"{soname} was not found."
    raise DynamicLibNotFoundError(
        f"{problem} Install CUDA {_MAJOR}'s {name} library, with conda or through this package's `all` extra, "
        "or set CUDA_PATH to a toolkit."
    ) from failure


def _open(file: str) -> ctypes.CDLL | None:
    with contextlib.suppress(OSError):
        return _platform.open_library(file)
    return None


def _candidates(soname: str) -> Iterator[str]:
    """In cuda-pathfinder's order: wheels, conda, the system, and a toolkit that the environment names."""

    def under(root: str | None, prefix: str = "") -> list[str]:
        files = _platform.names_on_disk(soname)
        patterns = [str(Path(prefix, directory, file)) for file in files for directory in _platform.LIBRARY_DIRECTORIES]
        return [str(path) for pattern in patterns for path in sorted(Path(root).glob(pattern))] if root else []

    for directory in sys.path:
        yield from under(directory, "nvidia/*")
    yield from under(os.environ.get("CONDA_PREFIX"), _platform.CONDA_TOOLKIT)
    yield soname
    yield from under(os.environ.get("CUDA_PATH"))
    yield from under(os.environ.get("CUDA_HOME"))


def _majors_beside(library: Path) -> set[str]:
    """Which toolkits a library is installed with. Empty if its place does not tell."""
    depths = [len(Path(each).parts) for each in _platform.LIBRARY_DIRECTORIES if library.parent.match(each)]
    root = library.parents[max(depths, default=0)]
    if depths and root.parent.name == "nvidia":
        # Before CUDA 13, each wheel had a directory of its own.
        return {wheel[1] if (wheel := re.fullmatch(r"cu(\d+)", root.name)) else "12"}
    directories = [library.parent]
    if depths and "nvvm" in library.relative_to(root).parts:
        directories = [root / each for each in _platform.LIBRARY_DIRECTORIES]
    names = {path.name for directory in directories for path in directory.glob("*")}
    return {
        str(major)
        for major in _CONCEIVABLE_MAJORS
        if any(_platform.library_file(name, major) in names for name in ("cudart", "nvrtc"))
    }


def _private_copy(library: ctypes.CDLL) -> ctypes.CDLL:
    try:
        return _platform.private_copy(library)
    except OSError as error:
        raise RuntimeError(f"Cannot load a private cudart: {error}. Unset {PRIVATE_CUDART_VARIABLE}.") from None


def raise_missing_symbol(name: str, symbol: str) -> NoReturn:
    provider = "NVIDIA driver" if name in _DRIVER_LIBRARIES else "CUDA toolkit"
    raise FunctionNotFoundError(
        f'Function "{symbol}" not found in {_path(_library(name))}. It needs a newer {provider}.'
    )
