"""Compiles the suites' Cython clients into the test cache, as a downstream project would."""

import hashlib
import importlib.util
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from types import ModuleType

from bindings_support import environment, headers


def build(source: Path, site: Path | None = None, compiler: str = "cc") -> Path:
    """Each build of the bindings has its own cache, so an extension of another major is never picked up.

    `site` holds the .pxd files of another release to compile against.
    """
    variables = {**os.environ, "PYTHONPATH": str(site)} if site else None
    declarations = sorted(((site or environment.site()) / "cuda").rglob("*.pxd"))
    key = hashlib.sha256(b"\0".join(path.read_bytes() for path in [source, *declarations])).hexdigest()[:16]
    name = source.stem + sysconfig.get_config_var("EXT_SUFFIX")
    extension = environment.cache() / "extensions" / key / name
    if not extension.exists():
        extension.parent.mkdir(parents=True, exist_ok=True)
        # In an empty directory, so that Cython can find the bindings through sys.path alone.
        with tempfile.TemporaryDirectory(dir=extension.parent) as scratch:
            cython = [sys.executable, "-m", "cython", "-3", "-X", "freethreading_compatible=True"]
            subprocess.run([*cython, source, "-o", "client.c"], cwd=scratch, env=variables, check=True)
            # No graphics shims: a client has only the toolkit's headers.
            includes = [sysconfig.get_path("include"), *headers.toolkit().include_dirs[1:]]
            flags = ["-shared", "-fPIC", "-O0", "-Wno-deprecated-declarations", *(f"-I{each}" for each in includes)]
            subprocess.run([compiler, *flags, "client.c", "-o", name], cwd=scratch, check=True)
            Path(scratch, name).replace(extension)
    return extension


def load(source: Path, site: Path | None = None, compiler: str = "cc") -> ModuleType:
    spec = importlib.util.spec_from_file_location(source.stem, build(source, site, compiler))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
