"""Compiles the suites' Cython clients into the test cache, as a downstream project would."""

import importlib.util
import os
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from cutesting import environment, headers, native
from cutesting.host import on_host

# Cython's trees live until the end, so looking for garbage among them only costs time.
_CYTHON = "import gc; gc.disable(); from Cython.Compiler.Main import setuptools_main; setuptools_main()"


@on_host
def compile_module(
    sources: Sequence[Path], output: Path, includes: Sequence[Path], compiler: str = native.COMPILER
) -> None:
    """An extension module for the Python under test."""
    python = os.environ.get("CUDEV_TARGET_PYTHON_INCLUDE") or sysconfig.get_path("include")
    flags = ["-O0", "-Wno-deprecated-declarations", "-Wno-cpp", *(f"-I{each}" for each in (*includes, python))]
    if library := os.environ.get("CUDEV_TARGET_PYTHON_LIBRARY"):
        flags += [library, "-DMS_WIN64=", *["-DPy_GIL_DISABLED=1"] * library.endswith("t.dll")]
    native.shared_library(sources, output, flags, compiler)


@on_host
def build(source: Path, site: Path | None = None, compiler: str = native.COMPILER) -> Path:
    """Each build of the bindings has its own cache, so an extension of another major is never picked up.

    `site` holds the .pxd files of another release to compile against.
    """
    # Resolved, because Wine's links to its drives have a colon in their names.
    site = (site or environment.site()).resolve()
    variables = {**os.environ, "PYTHONPATH": str(site)}
    declarations = sorted((site / "cuda").rglob("*.pxd"))
    name = f"{source.stem}{os.environ.get('CUDEV_TARGET_PYTHON_SUFFIX') or sysconfig.get_config_var('EXT_SUFFIX')}"

    # In an empty directory, so that Cython can find the bindings through sys.path alone.
    def fill(directory: Path) -> None:
        cython = [sys.executable, "-c", _CYTHON, "-3", "-X", "freethreading_compatible=True"]
        subprocess.run([*cython, source, "-o", "client.c"], cwd=directory, env=variables, check=True)
        # No graphics shims: a client has only the toolkit's headers.
        compile_module([directory / "client.c"], directory / name, headers.toolkit().include_dirs[1:], compiler)

    return native.cached(source.stem, [path.read_bytes() for path in (source, *declarations)], fill) / name


def load(source: Path, site: Path | None = None, compiler: str = native.COMPILER) -> ModuleType:
    spec = importlib.util.spec_from_file_location(source.stem, build(source, site, compiler))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
