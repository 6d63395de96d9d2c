"""cyLIBRARY.pxd: what a Cython client cimports."""

import keyword
import re
from collections.abc import Iterator
from dataclasses import replace

from cubindgen.headers import model
from cubindgen.headers.c_syntax import describe
from cubindgen.headers.model import Array, CType, EnumRef, Pointer, RecordRef, Signature, TypedefRef
from cubindgen.plan.model import Call, Module

_RESERVED = {*keyword.kwlist, "include", "cdef", "cimport", "ctypedef", "print", "exec"}
_PREAMBLE = """\
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, intptr_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libcpp cimport bool
"""
# Cython knows these typedefs without a declaration.
_KNOWN = re.compile(r"(u?int(\d+|ptr)|s?size)_t")


def emit(module: Module) -> str:
    extern: list[str] = []
    local: list[str] = []
    for name, lines in _Types(module.api).declarations():
        (local if is_declared_here(module, name) else extern).extend(lines)
    # Not taken from the client's headers, which may be older than these.
    constants = [
        f"cdef enum: {name} = {value}"
        for name, value in module.macros.items()
        if isinstance(value, int) and -(2**31) <= value < 2**32
    ]
    lines = [
        _PREAMBLE,
        f'cdef extern from "{module.library.headers[0]}":',
        *(f"    {line}" for line in extern),
        "",
        "# Declared here in full, so that a client needs no graphics headers.",
        *local,
        *(f"ctypedef {target} {name}" for name, target in module.api.type_macros.items()),
        "",
        *constants,
        "",
        *(prototype(module, call) for call in module.twins),
    ]
    return "\n".join(lines) + "\n"


def is_declared_here(module: Module, name: str) -> bool:
    """Whether a type is the .pxd's own, and not the header's."""
    if name in module.api.type_macros:
        return True
    origin, record = module.api.origins.get(name), module.api.records.get(name)
    if origin is None or _KNOWN.fullmatch(name):
        return False
    if record and record.members is None:
        return False  # C needs no declaration to point at a struct.
    return origin.name in module.library.extra_headers or "shims" in origin.parts[-3:]


def identifier(name: str) -> str:
    return f"{name}_" if name in _RESERVED else name


def cython_type(ctype: CType) -> CType:
    """Without constant pointers, which Cython takes only in some places, and without `_Bool`."""
    if isinstance(ctype, Pointer):
        return Pointer(cython_type(ctype.to))
    if isinstance(ctype, Array):
        return replace(ctype, of=cython_type(ctype.of))
    if isinstance(ctype, model.Number) and ctype.name == "_Bool":
        return replace(ctype, name="bool")
    return ctype


def failure_value(module: Module, call: Call) -> str | None:
    """What the twin returns along with an exception; None for a struct, which has no spare value."""
    result = module.api.resolve(call.function.result)
    if isinstance(result, EnumRef):
        return module.library.failure_status
    if isinstance(result, model.Number):
        return "-1"
    return "NULL" if isinstance(result, Pointer) else None


def parameter_types(module: Module, call: Call) -> list[CType]:
    """Cython counts a pointer's own `const` in a capsule's signature, and only NVIDIA's direct modules keep it."""

    def spelled(ctype: CType) -> CType:
        return replace(cython_type(ctype), const=ctype.const) if module.library.is_direct else cython_type(ctype)

    return [
        _respelled(field.cython) if field.cython else spelled(param.type)
        for param, field in zip(call.function.params, call.params, strict=False)
    ]


def _respelled(text: str) -> CType:
    """An override's `cython`, such as "const void **"."""
    ctype: CType = TypedefRef(text.removeprefix("const ").rstrip("* "), text.startswith("const "))
    for _ in range(text.count("*")):
        ctype = Pointer(ctype)
    return ctype


def prototype(module: Module, call: Call) -> str:
    function = call.function
    params = ", ".join(map(describe, parameter_types(module, call), (identifier(p.name) for p in function.params)))
    failure = failure_value(module, call)
    exception = f"except ?{failure}" if failure else "except *"
    return f"cdef {describe(function.result, f'{call.name}({params})')} {exception} nogil"


class _Types:
    """Orders the declarations so that each follows those that it uses."""

    def __init__(self, api: model.Api) -> None:
        self.api = api
        self.seen: set[tuple[type, str]] = set()

    def declarations(self) -> Iterator[tuple[str, list[str]]]:
        for name in self.api.enums:
            yield from self.visit(EnumRef(name))
        for name in self.api.records:
            yield from self.visit(RecordRef(name))
        for name in self.api.typedefs:
            yield from self.visit(TypedefRef(name))

    def visit(self, ctype: CType) -> Iterator[tuple[str, list[str]]]:
        if isinstance(ctype, Pointer):
            yield from self.visit(ctype.to)
        elif isinstance(ctype, Array):
            yield from self.visit(ctype.of)
        elif isinstance(ctype, Signature):
            for part in (ctype.result, *(param.type for param in ctype.params)):
                yield from self.visit(part)
        elif isinstance(ctype, EnumRef | RecordRef | TypedefRef) and (type(ctype), ctype.name) not in self.seen:
            self.seen.add((type(ctype), ctype.name))
            if isinstance(ctype, EnumRef):
                yield ctype.name, self.enum(self.api.enums[ctype.name])
            elif isinstance(ctype, RecordRef):
                yield from self.record(self.api.records[ctype.name])
            elif not _KNOWN.fullmatch(ctype.name):
                yield from self.typedef(ctype.name)

    def opening(self, kind: str, name: str) -> str:
        return f"{'ctypedef' if name in self.api.typedefs else 'cdef'} {kind} {name}"

    def enum(self, enum: model.Enum) -> list[str]:
        return [f"{self.opening('enum', enum.name)}:", *(f"    {name} = {value}" for name, value in enum.values)]

    def record(self, record: model.Record) -> Iterator[tuple[str, list[str]]]:
        body = []
        for member in record.members or ():
            yield from self.visit(member.type)
            name = f'{member.name}_ "{member.name}"' if member.name in _RESERVED else member.name
            body.append(f"    {describe(cython_type(member.type), name)}")
        opening = self.opening("union" if record.is_union else "struct", record.name)
        yield record.name, [f"{opening}:", *(body or ["    pass"])]

    def typedef(self, name: str) -> Iterator[tuple[str, list[str]]]:
        target = self.api.typedefs[name]
        yield from self.visit(target)
        if name not in self.api.records and name not in self.api.enums:
            is_function = isinstance(target.to if isinstance(target, Pointer) else target, Signature)
            yield name, [f"ctypedef {describe(cython_type(target), name)}{' noexcept' * is_function}"]
