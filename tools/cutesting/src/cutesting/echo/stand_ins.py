"""Builds and loads echo libraries. A library cannot be unloaded, so a process loads each once."""

import functools
import hashlib
import json
import os
from collections.abc import Collection
from pathlib import Path

from cutesting import environment, native
from cutesting.echo.library import MANIFEST, Echo
from cutesting.host import on_host

loaded: dict[str, Echo] = {}


def soname(shared_library: str) -> str:
    return native.library_file(shared_library)


def load(library: str) -> Echo:
    if library not in loaded:
        loaded[library] = Echo(build(library))
    return loaded[library]


@on_host
def build(library: str, *, only: Collection[str] | None = None) -> Path:
    """The stand-in for one module's library, in a directory of its own. `only` names the functions to export."""

    def fill(directory: Path) -> None:
        # Not at the top: GPU tests import this module, and have no cubindgen.
        from cutesting import headers
        from cutesting.echo import source

        exports = source.exports(headers.api(library))
        chosen = [export for export in exports if only is None or export.function.name in only]
        (directory / "echo.c").write_text(source.source(library, chosen))
        (directory / MANIFEST).write_text(json.dumps(source.manifest(library, chosen)))
        flags = ["-w", "-O0", *(f"-I{each}" for each in headers.toolkit().include_dirs)]
        name = soname(headers.library(library).shared_library)
        native.shared_library([directory / "echo.c"], directory / name, flags)

    directory = native.cached(f"echo-{library}", (_inputs(), only if only is None else sorted(only)), fill)
    (built,) = (path for path in directory.iterdir() if path.name not in ("echo.c", MANIFEST))
    return built


@functools.cache
def _inputs() -> list[str]:
    """What decides a stand-in's source. Writing that source takes longer than most tests do.

    The test cache belongs to one build, and so to one toolkit.
    """
    import cubindgen

    generator, digest = Path(cubindgen.__file__).parent, hashlib.sha256()
    paths = [*generator.glob("*.py"), *generator.glob("headers/**/*.py"), *environment.COMMON.glob("shims/**/*.h")]
    paths += [*environment.SOURCE.glob("cutesting/*.py"), *Path(__file__).parent.glob("*.py")]
    for path in sorted([*paths, environment.COMMON / "libraries.toml"]):
        digest.update(path.name.encode() + path.read_bytes())
    return [digest.hexdigest(), str(environment.toolkit_root()), os.environ.get("CUDA_PYTHON_NEWER_HEADERS", "")]
