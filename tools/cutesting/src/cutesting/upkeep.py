"""Prints `FILE: WHAT` for each hand-written table that the bindings' toolkit has outgrown. `cudev line` runs it."""

import importlib.util
import pkgutil
from collections.abc import Iterator
from types import ModuleType

from cuda.bindings import _help, _irregular, nvrtc
from cuda.bindings._irregular.cells import Selector
from cuda.bindings.utils import _ptx_utils

from cutesting import calls


def tables_behind() -> Iterator[str]:
    libraries = {entry.name for entry in pkgutil.iter_modules(_help.__path__)}
    absent = {name for name in libraries if not importlib.util.find_spec(f"cuda.bindings.{name}")}
    yield from _ptx_versions()
    yield from _attributes(absent)
    for name in sorted(libraries - absent):
        lines = importlib.import_module(f"{_help.__name__}.{name}")
        statuses = getattr(importlib.import_module(f"cuda.bindings.{name}"), lines.STATUS_CLASS)
        if names := _help.undescribed_statuses(statuses):
            yield f"{_file(lines)}: these statuses have no line of help: {', '.join(names)}."


def _ptx_versions() -> Iterator[str]:
    with calls.program(b"__global__ void nothing() {}") as program:
        if status := calls.compile_program(program):
            raise RuntimeError(f"NVRTC cannot compile an empty kernel: {status!r}")
        version = _ptx_utils.get_ptx_ver(calls.output(program, "PTX").decode())
    try:
        _ptx_utils.get_minimal_required_cuda_ver_from_ptx_ver(version)
    except ValueError:
        _, major, minor = nvrtc.nvrtcVersion()
        yield f"{_file(_ptx_utils)}: CUDA {major}.{minor} writes PTX {version}, which the table of PTX versions lacks."


def _attributes(absent: set[str]) -> Iterator[str]:
    """A module that serves one library alone starts with its name, and cannot be imported if that is `absent`."""
    seen = set()
    for entry in pkgutil.iter_modules(_irregular.__path__):
        if entry.name.partition("_")[0] in absent:
            continue
        module = importlib.import_module(f"{_irregular.__name__}.{entry.name}")
        for table in vars(module).values():
            if isinstance(table, Selector) and table not in seen:
                seen.add(table)
                # A last member named MAX counts the others.
                names = [m.name for m in table.members if table.types[m] is None and not m.name.endswith("_MAX")]
                if names:
                    yield f"{_file(module)}: these attributes have no type: {', '.join(names)}."


def _file(module: ModuleType) -> str:
    return f"cuda_bindings_common/src/{module.__name__.replace('.', '/')}.py"


if __name__ == "__main__":
    for line in tables_behind():
        print(line)
