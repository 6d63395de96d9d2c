"""The whole run: check the toolkit, analyse every library, then write what changed."""

from __future__ import annotations

import json
from pathlib import Path

from cubindgen import direct
from cubindgen.analysis import analyse
from cubindgen.binding import Module
from cubindgen.direct.rules import DirectOverrides
from cubindgen.emit import declarations, snapshot, stubs, tables, twins
from cubindgen.errors import GeneratorError
from cubindgen.libraries import load_libraries
from cubindgen.overrides import Overrides, load_overrides
from cubindgen.toml_file import suggest
from cubindgen.toolkit import Toolkit


def generate(toolkit: Toolkit, common: Path, root: Path, toolkit_version: str = "") -> dict[str, str]:
    """The text of every generated file, by its name. `root` is one CUDA line's directory."""
    libraries = load_libraries(common)
    toolkit.headers(libraries.values())
    for directory in (common, root):
        for path in directory.glob("overrides/*.toml"):
            if path.stem not in libraries:
                raise GeneratorError(f"{path} is named after no library. {suggest(path.stem, libraries)}")

    version = toolkit_version or "{}.{}".format(*toolkit.version())
    modules: dict[str, Module] = {}
    files: dict[str, str] = {}
    unused: set[str] = set()
    for name, library in libraries.items():
        paths = [directory / "overrides" / f"{name}.toml" for directory in (common, root)]
        if library.convention == "direct":
            direct_overrides = DirectOverrides(paths)
            files |= direct.generate(library, toolkit.parse(library), direct_overrides, (common, root), version)
            unused |= _unused(direct_overrides)
            continue
        overrides = load_overrides(paths)
        shared = modules.get(library.shares_handles_with)
        module = modules[name] = analyse(library, toolkit.parse(library), overrides, shared)
        unused |= _unused(overrides)
        files |= {
            f"{name}.c": tables.emit(module),
            f"{name}.pyi": stubs.emit(module),
            f"cy{name}.pxd": declarations.emit(module),
            f"cy{name}.pyx": twins.emit(module),
            f"api/{name}.toml": snapshot.emit(module, version),
        }
    # A common pattern may serve another line, so judging these is left to whoever sees all the lines.
    files["unused_overrides.json"] = json.dumps(sorted(unused), indent=1) + "\n"
    return files


def _unused(overrides: Overrides) -> set[str]:
    return {f"{path.parents[1].name}/overrides/{path.name}: {pattern}" for path, pattern in overrides.unused()}


def write_if_changed(path: Path, text: str) -> None:
    """An untouched file is not recompiled, and an interrupted run leaves no half-written one."""
    if path.is_file() and path.read_text(encoding="utf-8") == text:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
