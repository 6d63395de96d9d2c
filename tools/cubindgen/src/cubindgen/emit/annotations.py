"""The Python types of what the tables take and return, for stubs, docstrings and snapshots."""

from cubindgen.plan.model import Call, Field, Flag, Kind, Module, Role, Shape

_RETURNED = {Kind.BOOL: "bool", Kind.FLOAT: "float", Kind.STRING: "_Bytes", Kind.BYTES: "_Bytes", Kind.TEXT: "_Bytes"}
_ACCEPTED = {
    Kind.INTEGER: "SupportsIndex",
    Kind.ADDRESS: "_Address",
    Kind.STRING: "_Bytes | bytearray",
    Kind.BYTES: "Buffer | Sequence[int]",
    Kind.TEXT: "Buffer",
    Kind.KERNEL_PARAMS: "_KernelParams",
}


def signature(module: Module, call: Call) -> str:
    params = (
        f"{p.name}: {'Any' if call.wrapper and p.shape.kind is Kind.ADDRESS else _parameter(p)}"
        + " = 0" * (Flag.OPTIONAL in p.flags)
        for p in call.taken
    )
    return f"({', '.join(params)}) -> {result_annotation(module, call)}"


def result_annotation(module: Module, call: Call) -> str:
    """Outputs are None after a failure. The types leave that out, or every use would need a cast."""
    if call.wrapper and any(Flag.OPTIONAL in p.flags and p.shape.kind is Kind.ADDRESS for p in call.taken):
        return "tuple[Any, ...]"
    outputs = ["Any" if call.wrapper and p.shape.kind is Kind.ADDRESS else _output(p) for p in call.returned]
    text = outputs[0] if call.bare_result else f"tuple[{', '.join([module.status.name, *outputs])}]"
    return text.replace("_Bytes", "bytes")


def returned(shape: Shape) -> str:
    if shape.element and shape.kind in (Kind.ARRAY, Kind.LIST):
        return f"list[{returned(shape.element)}]"
    return shape.name if shape.is_class else _RETURNED.get(shape.kind, "int")


def accepted(shape: Shape) -> str:
    if shape.element and shape.kind in (Kind.ARRAY, Kind.LIST):
        return f"Sequence[{accepted(shape.element)}]" + " | None" * (shape.kind is Kind.LIST)
    if shape.kind is Kind.HANDLE:
        return f"{f'_shared.{shape.foreign_base}' if shape.foreign_base else shape.name} | int | None"
    if shape.kind is Kind.ENUM:
        return f"{shape.name} | int"
    return shape.family.name if shape.kind is Kind.RECORD else _ACCEPTED.get(shape.kind) or _RETURNED[shape.kind]


def _parameter(param: Field) -> str:
    one = accepted(param.shape)
    if param.role is Role.IN_LIST:
        return f"Sequence[{one}] | None"
    if param.role is Role.REF and Flag.RETURNED in param.flags:
        return f"{param.shape.name} | None"
    if param.role is Role.REF:
        return one.removesuffix(" | None") + f" | Sequence[{one}]" * bool(param.count) + " | None"
    return "Buffer" if param.role is Role.BUFFER and param.shape.kind is not Kind.ADDRESS else one


def _output(param: Field) -> str:
    if param.role is Role.OUT_TEXT:
        return "bytes"
    if Flag.ALWAYS in param.flags and param.shape.kind is Kind.STRING:
        return "bytes | None"
    return (
        f"list[{returned(param.shape)}]" if param.role in (Role.OUT_LIST, Role.OUT_BORROWED) else returned(param.shape)
    )
