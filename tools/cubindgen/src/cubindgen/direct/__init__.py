"""The direct convention: snake_case names, results without a status, exceptions, `str`, and numpy-backed structs.

Such a library is two modules. `_LIBRARY` is tables for the runtime, like any other, and converts numbers and buffers.
`LIBRARY` is generated Python that gives those calls their public form, and so costs no compile time.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from cubindgen.direct import python_module
from cubindgen.direct.analysis import analyse
from cubindgen.direct.rules import DirectOverrides
from cubindgen.emit import declarations, snapshot, tables, twins
from cubindgen.libraries import Library
from cubindgen.model import Api


def generate(
    library: Library, api: Api, overrides: DirectOverrides, roots: Sequence[Path], version: str
) -> dict[str, str]:
    """`roots` are the common directory and the line's, either of which may hold hand-written functions."""
    name = library.name
    module = analyse(library, api, overrides, [root / "src/cuda/bindings/_irregular" for root in roots])
    signatures = {function.name: function.signature for function in module.functions}
    return {
        f"_{name}.c": tables.emit(module.tables),
        f"{name}.py": python_module.emit(module),
        f"{name}.pyi": python_module.emit_stub(module),
        f"cy{name}.pxd": declarations.emit(module.twins),
        f"cy{name}.pyx": twins.emit(module.twins),
        f"api/{name}.toml": snapshot.emit(module.twins, version, signatures),
    }
