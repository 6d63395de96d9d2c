"""Compiles echo libraries into the test cache."""

import hashlib
import json
import subprocess
import tempfile
from collections.abc import Collection
from pathlib import Path

from bindings_support import echo_source, environment, headers
from bindings_support.echo import MANIFEST

_SONAMES = {
    "cuda": "libcuda.so.1",
    "cudart": "libcudart.so.{major}",
    "nvrtc": "libnvrtc.so.{major}",
    "nvJitLink": "libnvJitLink.so.{major}",
    "nvvm": "libnvvm.so.4",
    "nvfatbin": "libnvfatbin.so.{major}",
    "nvml": "libnvidia-ml.so.1",
    "cufile": "libcufile.so.0",
}


def build(library: str, *, only: Collection[str] | None = None, optimize: bool = False) -> Path:
    """The stand-in for one module's library, in a directory of its own. `only` names the functions to export."""
    model = headers.api(library)
    chosen = [export for export in echo_source.exports(model) if only is None or export.function.name in only]
    soname = _SONAMES[headers.library(library).shared_library].format(major=environment.major())
    source = echo_source.source(library, chosen)
    manifest = json.dumps(echo_source.manifest(library, chosen))
    flags = ["-shared", "-fPIC", "-w", "-O2" if optimize else "-O0", f"-Wl,-soname,{soname}", "-Wl,-Bsymbolic"]
    flags += [f"-I{directory}" for directory in headers.toolkit().include_dirs]

    key = hashlib.sha256(repr((source, manifest, flags, model.header_hashes)).encode()).hexdigest()[:16]
    directory = environment.cache() / f"echo-{library}-{key}"
    if not directory.exists():
        directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
            staged = Path(scratch, "staged")
            staged.mkdir()
            (staged / "echo.c").write_text(source)
            (staged / MANIFEST).write_text(manifest)
            subprocess.run(["cc", *flags, "echo.c", "-o", soname], cwd=staged, check=True)
            try:
                staged.rename(directory)
            except OSError:
                if not directory.exists():  # Otherwise another run built the same thing first.
                    raise
    return directory / soname
