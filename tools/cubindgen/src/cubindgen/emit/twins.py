"""cyLIBRARY.c: each function's `nogil` twin, which finds its symbol and calls it.

It is the C that cyLIBRARY.pxd promises. Having Cython write that would double the time of the whole build.
"""

import json
import re
from dataclasses import replace

from cubindgen.emit.c_calls import passed_as
from cubindgen.emit.capsules import capsule_name
from cubindgen.emit.declarations import failure_value
from cubindgen.emit.symbols import symbol_table
from cubindgen.headers.c_syntax import declare
from cubindgen.headers.model import Void
from cubindgen.plan.model import Call, Module


def emit(module: Module) -> str:
    library = module.library
    table, indexes = symbol_table(library, module.twins)
    functions = (call.function for call in module.twins if call.function.symbol)
    symbols = ";".join([library.shared_library, *dict.fromkeys(f"{f.symbol} {f.ptds_symbol}" for f in functions)])
    doc = f'"The functions of {library.headers[0]}, for `cimport`."'
    lines = [
        '#include "twin_module.h"',
        library.includes,
        *table,
        *(_twin(module, call, indexes.get(call.name)) for call in module.twins),
        "static const cb_twin twins[] = {",
        *(f'    {{"{call.name}", "{capsule_name(module, call)}", twin_{call.name}}},' for call in module.twins),
        "    {0},",
        "};",
        f"CB_TWIN_MODULE(cy{library.name}, {doc}, twins, {json.dumps(symbols)})",
    ]
    return "\n".join(lines) + "\n"


def _twin(module: Module, call: Call, index: int | None) -> str:
    """`index` is its symbol's, unless the header defines it. Without the symbol it fails, with an exception set."""
    api, function = module.api, call.function
    result = declare(api, replace(passed_as(api, function.result), const=False))
    types = [passed_as(api, param.type) for param in function.params]
    params = ", ".join(declare(api, ctype, f"a{at}") for at, ctype in enumerate(types)) or "void"
    arguments = ", ".join(f"a{at}" for at in range(len(types)))
    header = f"static {result} twin_{call.name}({params})"
    is_void = isinstance(api.resolve(function.result), Void)
    if index is None:
        return f"{header} {{ {'' if is_void else f'return ({result})'}{function.name}({arguments}); }}"
    found = f"{result} (*found)({params}) = CB_FIND({index});"
    if is_void:
        return f"{header} {{ {found} if (found) found({arguments}); }}"
    return f"{header} {{ {found} return found ? found({arguments}) : {_failure(module, call, result)}; }}"


def _failure(module: Module, call: Call, result: str) -> str:
    is_pair = module.returns_status_struct(call)
    declared = failure_value(module, call)
    # libraries.toml spells a status as Cython does, where a cast is `<type>`.
    value = re.sub(r"^<\w+>", "", module.library.failure_status if is_pair else declared or "0")
    return value if declared else f"({result}){{{value}}}"
