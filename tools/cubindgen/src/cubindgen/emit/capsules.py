"""The name of a twin's capsule: its signature, spelled as Cython spells what cyLIBRARY.pxd declares.

A client compares the two texts when it is imported. Compiled clients hold theirs, so Cython keeps this spelling stable.
"""

from cubindgen.emit.declarations import cython_type, is_declared_here, parameter_types
from cubindgen.headers.model import Array, CType, Number, Pointer, Signature, Void
from cubindgen.plan.model import Call, Module


def capsule_name(module: Module, call: Call) -> str:
    types = parameter_types(module, call)
    return _spelled(module, call.function.result, _parameters(module, types))


def _parameters(module: Module, types: list[CType]) -> str:
    return f"({', '.join(_spelled(module, each) for each in types) or 'void'})"


def _spelled(module: Module, ctype: CType, inner: str = "") -> str:
    if ctype.const:
        inner = f"const {inner}"
    if isinstance(ctype, Pointer):
        return _spelled(module, ctype.to, f"(*{inner})" if isinstance(ctype.to, Array | Signature) else f"*{inner}")
    if isinstance(ctype, Array):
        return _spelled(module, ctype.of, f"{inner}[{ctype.length}]")
    if isinstance(ctype, Signature):
        return _spelled(module, ctype.result, inner + _parameters(module, [cython_type(p.type) for p in ctype.params]))
    if isinstance(ctype, Void | Number):
        name = "void" if isinstance(ctype, Void) else ctype.name
        name = name.replace("long long", "PY_LONG_LONG").replace("_Bool", "bool")
    else:
        name = _named(module, ctype.name)
    return f"{name} {inner}" if inner else name


def _named(module: Module, name: str) -> str:
    if name == "ssize_t":
        return "Py_ssize_t"
    api, record = module.api, module.api.records.get(name)
    keyword = "enum " if name in api.enums else "" if not record else "union " if record.is_union else "struct "
    package = "".join(f"{len(part)}{part}_" for part in ("cuda", "bindings", f"cy{module.library.name}"))
    prefix = f"__pyx_t_{package}" if is_declared_here(module, name) else ""
    return keyword * (name not in api.typedefs) + prefix + name
