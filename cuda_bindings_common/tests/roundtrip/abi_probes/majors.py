"""Whether everything that a build loads belongs to its own line."""

import ctypes
import importlib
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from abi_probes.results import Mismatch, Result, expect, isolated
from cutesting import environment, extensions, native
from cutesting.host import local_path

_STAMP = "cuda_headers_version"


def run(request: dict[str, Any]) -> dict[str, Result]:
    """`foreign` lists the other lines' builds and environments."""
    foreign = [local_path(path) for path in request["foreign"]]
    return {"majors": isolated(partial(_check, request["toolkit"], request["imports"], foreign))}


def _check(toolkit: str, imports: Sequence[str], foreign: Sequence[Path], result: Result) -> None:
    major, minor = map(int, toolkit.split(".")[:2])
    headers = 1000 * major + 10 * minor
    site = environment.site()
    for path in sorted(site.rglob(f"*{EXTENSION_SUFFIXES[0]}")):
        with result.checking(str(path.relative_to(site)), "modules"):
            expect("its headers' version", ctypes.c_int.in_dll(ctypes.CDLL(str(path)), _STAMP).value, headers)
    for name in imports:
        with result.checking(name):
            _require_within(importlib.import_module(name).__file__, site)
    with result.checking("cuda.bindings"):
        from cuda.bindings import driver, nvrtc, runtime

        expect("driver.CUDA_VERSION", driver.CUDA_VERSION, headers)
        expect("runtime.CUDART_VERSION", runtime.CUDART_VERSION, headers)
        expect("the version of the NVRTC that it loads", nvrtc.nvrtcVersion()[1:], (major, minor))
        for path in (path for path in native.mapped_files() if path.name.startswith(native.library_file("nvrtc"))):
            _require_within(path, environment.toolkit_root())
    for source in sorted(environment.COMMON.glob("tests/fast/cython/*.pyx")):
        with result.checking(f"the test extension {source.name}", "test extensions"):
            client = extensions.load(source)
            _require_within(client.__file__, environment.cache())
            if hasattr(client, "header_version"):
                expect("its headers' version", client.header_version(), headers)
    search = [
        Path(entry) for entry in (*sys.path, *os.environ.get(native.SEARCH_VARIABLE, "").split(os.pathsep)) if entry
    ]
    for path in sorted({*search, *native.mapped_files(), *(path for path in site.rglob("*") if path.is_symlink())}):
        if any(path.resolve().is_relative_to(other.resolve()) for other in foreign):
            result.faults.append(f"{path}: it belongs to another line, and is on this one's path")


def _require_within(file: str | Path, directory: Path) -> None:
    if not Path(file).resolve().is_relative_to(directory.resolve()):
        raise Mismatch(f"{file} was loaded, which is outside {directory}")
