"""Opens a CUDA library at the first call that needs it. native/symbols.h is the caller."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import sys
import threading
from pathlib import Path
from typing import NoReturn

from cuda.bindings import __version__
from cuda.pathfinder import (  # type: ignore[import-untyped, unused-ignore]
    DynamicLibNotFoundError,
    load_nvidia_dynamic_lib,
)

PER_THREAD_VARIABLE = "CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM"
_DRIVER_LIBRARIES = {"cuda": "libcuda.so.1", "nvml": "libnvidia-ml.so.1"}
_lock = threading.RLock()


class FunctionNotFoundError(RuntimeError):
    """The loaded library is older than the headers that these bindings were built from."""


@functools.cache
def _per_thread_default_stream() -> bool:
    """Read once, so that every library of a process means the same by stream 0."""
    text = os.environ.get(PER_THREAD_VARIABLE, "").strip()
    try:
        return bool(text) and int(text) != 0
    except ValueError:
        raise ValueError(f"{PER_THREAD_VARIABLE} is {text!r}. Set it to 1 for on, or 0 for off.") from None


def open_library(name: str) -> tuple[int, bool]:
    """The library's `dlopen` handle, and whether to use its per-thread default stream symbols."""
    with _lock:
        per_thread = _per_thread_default_stream()
        try:
            found = load_nvidia_dynamic_lib(name)
        except DynamicLibNotFoundError as error:
            raise DynamicLibNotFoundError(_not_found(name)) from error
        return _own_cudart(found.abs_path) if name == "cudart" else found._handle_uint, per_thread


def _own_cudart(found: str | None) -> int:
    """cuda-pathfinder takes any major's cudart, such as the one that PyTorch loaded. Majors use the same symbols for
    different arguments and layouts, so calling another's would corrupt memory."""
    major = __version__.partition(".")[0]
    soname = f"libcudart.so.{major}"
    with contextlib.suppress(OSError):
        return ctypes.CDLL(soname, os.RTLD_NOLOAD)._handle
    roots = [*filter(None, map(os.environ.get, ("CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH")))]
    candidates = [
        *(path for directory in sys.path for path in Path(directory).glob(f"nvidia/*/lib/{soname}")),
        soname,
        *(Path(root, directory, soname) for root in roots for directory in ("lib", "lib64")),
    ]
    for candidate in candidates:
        with contextlib.suppress(OSError):
            return ctypes.CDLL(str(candidate))._handle
    raise DynamicLibNotFoundError(
        f"These bindings need {soname}, but only {found} was found. "
        f"Install CUDA {major}'s cudart, with conda or through this package's `all` extra."
    )


def _not_found(name: str) -> str:
    if name in _DRIVER_LIBRARIES:
        return (
            f"The NVIDIA driver's library {_DRIVER_LIBRARIES[name]} was not found. "
            "Install the driver, or add the library's directory to LD_LIBRARY_PATH."
        )
    return (
        f"The CUDA toolkit's {name} library was not found. "
        "Install it with conda or through this package's `all` extra, or set CUDA_PATH to a toolkit."
    )


def raise_missing_symbol(name: str, symbol: str) -> NoReturn:
    found = load_nvidia_dynamic_lib(name)
    library = found.abs_path if found.abs_path and found._handle_uint == open_library(name)[0] else name
    provider = "NVIDIA driver" if name in _DRIVER_LIBRARIES else "CUDA toolkit"
    raise FunctionNotFoundError(f'Function "{symbol}" not found in {library}. It needs a newer {provider}.')
