"""cyLIBRARY.pyx: each function's `nogil` twin, which finds its symbol and calls it."""

from __future__ import annotations

from cubindgen.binding import Call, Module
from cubindgen.c_syntax import describe
from cubindgen.emit.declarations import failure_value, identifier, parameters, prototype
from cubindgen.emit.symbols import symbol_indexes, symbol_table
from cubindgen.model import TypedefRef, Void


def emit(module: Module) -> str:
    verbatim = ['#include "symbols.h"', *symbol_table(module), "#define cb_find(index) cb_address(&symbols, index)"]
    lines = [
        f'"""The functions of {module.library.headers[0]}, for `cimport`."""',
        "",
        "from libc.string cimport memset",
        "",
        "cdef extern from *:",
        '    """',
        *(f"    {line}" for line in verbatim),
        '    """',
        "    # A failure leaves its exception set. Not declaring that spares every twin Cython's error path.",
        "    void *cb_find(int index) noexcept nogil",
        "    void *symbol_addresses[1]",
    ]
    indexes = symbol_indexes(module)
    for call in module.calls:
        lines += ["", *_twin(module, call, indexes.get(call.name))]
    return "\n".join(lines) + "\n"


def _twin(module: Module, call: Call, index: int | None) -> list[str]:
    function = call.function
    types = parameters(call, named=False)
    arguments = ", ".join(identifier(param.name) for param in function.params)
    header = f"{prototype(module, call)}:"
    returns = "" if isinstance(function.result, Void) else "return "
    if index is None:
        inline = describe(function.result, f'inline_{call.name} "{call.name}"({types})')
        return [
            *(f'cdef extern from "{name}":\n    pass' for name in module.library.headers),
            "cdef extern from *:",
            f"    {inline} noexcept nogil",
            header,
            f"    {returns}inline_{call.name}({arguments})",
        ]
    invocation = (
        f"(<{describe(function.result, f'(*)({types})')} noexcept nogil>symbol_addresses[{index}])({arguments})"
    )
    if failure := failure_value(module, call):
        return [header, f"    return {invocation} if cb_find({index}) else {failure}"]
    if function.result == TypedefRef(module.library.status_type):  # A struct that starts with the status.
        status = module.status.name
        return [
            header,
            f"    cdef {module.library.status_type} failure",
            "    memset(&failure, 0, sizeof(failure))",
            f"    (<{status} *>&failure)[0] = {module.library.failure_status}",
            f"    return {invocation} if cb_find({index}) else failure",
        ]
    return [header, f"    if cb_find({index}):", f"        {returns}{invocation}"]
