"""LIBRARY.pyi: the Python-level module, for type checkers and editors."""

from __future__ import annotations

import keyword

from cubindgen.binding import Call, Field, Flag, Kind, Module, Role, Shape

_PREAMBLE = """\
import enum
from collections.abc import Sequence
from typing import Any, SupportsIndex

from typing_extensions import Buffer, TypeAlias

from cuda.bindings._runtime import Handle, Record
{shared}
_Address: TypeAlias = int | Handle | Record | Buffer | None
_KernelParams: TypeAlias = tuple[Sequence[Any], Sequence[Any]] | _Address
# A struct may have a member of this name.
_Bytes: TypeAlias = bytes

def sizeof(objType: type[Handle] | type[Record]) -> int: ...
"""
_RETURNED = {Kind.BOOL: "bool", Kind.FLOAT: "float", Kind.STRING: "_Bytes", Kind.BYTES: "_Bytes", Kind.TEXT: "_Bytes"}
_ACCEPTED = {
    Kind.INTEGER: "SupportsIndex",
    Kind.ADDRESS: "_Address",
    Kind.STRING: "_Bytes | bytearray",
    Kind.BYTES: "Buffer | Sequence[int]",
    Kind.TEXT: "Buffer",
    Kind.KERNEL_PARAMS: "_KernelParams",
}


def emit(module: Module) -> str:
    shared = module.library.shares_handles_with
    lines = [_PREAMBLE.format(shared=f"from cuda.bindings import {shared} as _shared\n" if shared else "")]
    lines += [f"{name}: {type(value).__name__}" for name, value in module.constants.items()]
    for name, shape in module.classes.items():
        lines += _class(shape) if name == shape.name else [f"{name} = {shape.name}"]
    lines += [f"def {call.name}{signature(module, call)}: ..." for call in module.calls]
    return "\n".join(lines) + "\n"


def signature(module: Module, call: Call) -> str:
    params = (
        f"{p.name}: {'Any' if call.wrapper and p.shape.kind is Kind.ADDRESS else _parameter(p)}"
        + " = 0" * (Flag.OPTIONAL in p.flags)
        for p in call.taken
    )
    return f"({', '.join(params)}) -> {result_annotation(module, call)}"


def result_annotation(module: Module, call: Call) -> str:
    """Outputs are None after a failure. The types leave that out, or every use would need a cast."""
    outputs = ["Any" if call.wrapper and p.shape.kind is Kind.ADDRESS else _output(p) for p in call.returned]
    text = outputs[0] if call.bare_result else f"tuple[{', '.join([module.status.name, *outputs])}]"
    return text.replace("_Bytes", "bytes")


def _class(shape: Shape) -> list[str]:
    if shape.kind is Kind.ENUM:
        return [f"class {shape.name}(enum.IntEnum):", *(f"    {name} = {value}" for name, value in shape.enumerators)]
    if shape.base:
        return [f"class {shape.name}({shape.base.name}): ..."]
    if shape.name == "CUstream" and not shape.foreign_base:
        return ["class CUstream(Handle):", "    def __cuda_stream__(self) -> tuple[int, int]: ..."]
    if shape.kind is Kind.HANDLE:
        return [f"class {shape.name}({f'_shared.{shape.foreign_base}' if shape.foreign_base else 'Handle'}): ..."]
    lines = [f"class {shape.name}(Record):"]
    for member in shape.members:
        if not keyword.iskeyword(member.name):
            lines += [
                "    @property",
                f"    def {member.name}(self) -> {_returned(member.shape)}: ...",
                f"    @{member.name}.setter",
                f"    def {member.name}(self, value: {_accepted(member.shape)}) -> None: ...",
            ]
    return lines if len(lines) > 1 else [*lines, "    ..."]


def _returned(shape: Shape) -> str:
    if shape.element and shape.kind in (Kind.ARRAY, Kind.LIST):
        return f"list[{_returned(shape.element)}]"
    return shape.name if shape.is_class else _RETURNED.get(shape.kind, "int")


def _accepted(shape: Shape) -> str:
    if shape.element and shape.kind in (Kind.ARRAY, Kind.LIST):
        return f"Sequence[{_accepted(shape.element)}]" + " | None" * (shape.kind is Kind.LIST)
    if shape.kind is Kind.HANDLE:
        return f"{f'_shared.{shape.foreign_base}' if shape.foreign_base else shape.name} | int | None"
    if shape.kind is Kind.ENUM:
        return f"{shape.name} | int"
    return shape.family.name if shape.kind is Kind.RECORD else _ACCEPTED.get(shape.kind) or _RETURNED[shape.kind]


def _parameter(param: Field) -> str:
    one = _accepted(param.shape)
    if param.role is Role.IN_LIST:
        return f"Sequence[{one}] | None"
    if param.role is Role.REF and Flag.RETURNED in param.flags:
        return f"{param.shape.name} | None"
    if param.role is Role.REF:
        return one.removesuffix(" | None") + f" | Sequence[{one}]" * bool(param.count) + " | None"
    return "Buffer" if param.role is Role.BUFFER and param.shape.kind is not Kind.ADDRESS else one


def _output(param: Field) -> str:
    if param.role is Role.OUT_CHARS:
        return "bytes"
    return (
        f"list[{_returned(param.shape)}]"
        if param.role in (Role.OUT_LIST, Role.OUT_BORROWED)
        else _returned(param.shape)
    )
