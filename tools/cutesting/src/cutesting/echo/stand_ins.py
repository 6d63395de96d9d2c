"""Builds and loads echo libraries. A library cannot be unloaded, so a process loads each once."""

import json
from collections.abc import Collection
from pathlib import Path

from cutesting import native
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
    # Not at the top: GPU tests import this module, and have no cubindgen.
    from cutesting import headers
    from cutesting.echo import source

    model = headers.api(library)
    chosen = [export for export in source.exports(model) if only is None or export.function.name in only]
    name = soname(headers.library(library).shared_library)
    code, manifest = source.source(library, chosen), json.dumps(source.manifest(library, chosen))
    flags = ["-w", "-O0", *(f"-I{directory}" for directory in headers.toolkit().include_dirs)]

    def fill(directory: Path) -> None:
        (directory / "echo.c").write_text(code)
        (directory / MANIFEST).write_text(manifest)
        native.shared_library([directory / "echo.c"], directory / name, flags)

    return native.cached(f"echo-{library}", (code, manifest, flags, model.header_hashes), fill) / name
