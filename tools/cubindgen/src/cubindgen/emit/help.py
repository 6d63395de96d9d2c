"""What `help()` shows for a function. It is a literal in the generated module, so it costs no time at import."""

import ast
import hashlib
import re
import textwrap
from dataclasses import replace

from cubindgen.errors import GeneratorError
from cubindgen.headers import comments
from cubindgen.headers.c_syntax import describe, prototype
from cubindgen.headers.model import CType, Function, Pointer
from cubindgen.plan.model import STRING, Call, Field, Flag, Kind, Module, Role, Shape

# The stubs' private aliases, in the words of a program that has not seen those.
_SPELLED = {
    "SupportsIndex": "int",
    "_Bytes": "bytes",
    "_KernelParams": "tuple[values, types] | int | Buffer | None",
    "_Sequence": "Sequence",
    "_Buffer": "Buffer",
    "_Numbers": "array[int]",
}
_ALIAS = re.compile(r"\bSupportsIndex\b|\b_[A-Z]\w+|\b_shared\b")
# A line of a wrapper's docstring that is about one parameter.
_DESCRIBED = re.compile(r"^(\w+) \((in|out|in, out)\): (.+)$", re.MULTILINE)


def docstring(module: Module, call: Call) -> str:
    """For a call of the public plan, in either convention."""
    types, result = _types(module, call)
    fields = _passed_on(call, types) if call.definition else {param.name: param for param in call.taken}
    written = (ast.get_docstring(call.definition) or "") if call.definition else ""
    lines = {name: _parameter(module, call, name, fields.get(name), text) for name, text in types.items()}
    for name, direction, remark in _DESCRIBED.findall(written):
        if name not in types:
            raise GeneratorError(f"the docstring of {call.wrapper} describes {name}. Use one of: {', '.join(types)}.")
        lines[name] = f"{name} ({direction}): {types[name]}. {remark}"
    taken = list(lines.values())
    sections = [
        [_DESCRIBED.sub("", written).strip()],
        ["Parameters:", *map(_indented, taken)] if taken else [],
        [f"Returns {result}", *map(_indented, _outputs(module, call, result))],
        [f"Raises {module.library.error} if the call fails."] * (module.library.is_direct and _can_fail(call)),
        [f"C: {prototype(call.function, call.function.name)}", link(module, call.function)],
    ]
    return "\n\n".join(filter(None, ("\n".join(filter(None, lines)) for lines in sections)))


def link(module: Module, function: Function) -> str:
    """NVIDIA's page for a function, from the pattern in libraries.toml."""
    pattern, place, name = module.library.documentation, function.place, function.name
    group = ""
    if "{group}" in pattern and place:
        group = comments.group(place, module.api.header_hashes[place.path.name]).replace("_", "__")
    if "{group}" in pattern and not group:
        return pattern.partition("group__")[0] + "index.html"
    # Doxygen's anchor is a digest of the declaration.
    params = ", ".join(describe(param.type, param.name) for param in function.params) or "void"
    declared = f"{describe(function.result, module.library.declared_with + name)}{name}({params})"
    anchor = hashlib.md5(declared.encode(), usedforsecurity=False).hexdigest()
    return pattern.format(group=group, anchor=anchor, name=name, lower=name.lower())


def _types(module: Module, call: Call) -> tuple[dict[str, str], str]:
    """The type of each parameter, with its default, and of the result."""
    from cubindgen.emit import direct, tuple_convention  # They import this module.

    convention = direct if module.library.is_direct else tuple_convention
    address = "int" if module.library.is_direct else "int | Buffer | None"
    words = _SPELLED | {"_Address": address, "_shared": module.library.shares_handles_with}
    # A stub leaves a wrapper's pointers untyped, but most are taken as any other function takes them.
    whole = convention.signature(module, call)
    typed = whole if call.definition else convention.signature(module, replace(call, wrapper=""))
    params, result = typed[1:].rpartition(") -> ")[0], whole.rpartition(") -> ")[2]
    params, result = (_ALIAS.sub(lambda alias: words.get(alias[0], alias[0]), text) for text in (params, result))
    named = re.split(r"(?:^|, )(\w+): ", params)
    types = dict(zip(named[1::2], named[2::2], strict=True))
    for param, declared in zip(call.params, call.function.params, strict=False):
        if param.note and param.name in types and not call.definition:
            types[param.name] = _converted(module, declared.type)
    return types, result


def _passed_on(call: Call, types: dict[str, str]) -> dict[str, Field]:
    """The parameters of a hand-written function that are C's own numbers, enums and handles."""
    return {
        param.name: Field(param.name, param.shape, flags=Flag.TAKEN)
        for param in call.params
        if param.role is Role.IN and param.shape.kind in (Kind.ENUM, Kind.HANDLE) and types.get(param.name) == "int"
    }


def _enum_class(module: Module, shape: Shape) -> str:
    """In the direct convention an enum crosses as an int, so no annotation names its class."""
    if not module.library.is_direct or shape.kind is not Kind.ENUM:
        return ""
    classes = (name for name, cls in module.classes.items() if cls.kind is Kind.ENUM and cls.c_type == shape.c_type)
    return next(classes, "")


def _handle_remark(module: Module, param: Field) -> str:
    return f"A handle, C's {param.shape.name}." * (module.library.is_direct and param.shape.kind is Kind.HANDLE)


def _converted(module: Module, ctype: CType) -> str:
    """What a wrapper takes for a pointer: a list of what that points at, if C says what it is."""
    item = ctype.to if isinstance(ctype, Pointer) else None
    if isinstance(item, Pointer):
        return "Sequence[int | Buffer]"
    name = describe(item, "").split()[-1] if item else ""
    return f"Sequence[{name}]" if name in module.classes else "Any"


def _parameter(module: Module, call: Call, name: str, param: Field | None, annotation: str) -> str:
    if param is None:
        return f"{name} (in): {annotation}"
    if module.library.is_direct and param.role is Role.REF and param.shape.kind is Kind.RECORD:
        annotation = f"{param.shape.family.name} | {annotation}"
    if param.role is Role.IN and (cls := _enum_class(module, param.shape)):
        annotation = f"{cls} | {annotation}"
    direction = "in"
    if (param.note and Flag.OPTIONAL in param.flags) or (param.role is Role.BUFFER and Flag.WRITTEN in param.flags):
        direction = "out"
    elif param.flags & (Flag.WRITTEN | Flag.RETURNED):
        direction = "in, out"
    return ". ".join(filter(None, [f"{name} ({direction}): {annotation}", _remark(module, call, param)]))


def _remark(module: Module, call: Call, param: Field) -> str:
    if param.note:
        return param.note + " Leave it out to get it as a last result." * (Flag.OPTIONAL in param.flags)
    if call.definition:
        return _handle_remark(module, param)
    if length := _length(call, param):
        unit = "bytes" if param.role is Role.BUFFER else "items"
        return f"At least {length} {unit}{', or None' * (Flag.NULLABLE in param.flags)}."
    position = call.params.index(param) + 1
    if counted := [each.name for each in call.params if each.count == position and each.flags and not each.rows]:
        return f"The length of {', '.join(counted)}."
    if param.role is Role.REF and module.library.is_direct and param.shape.kind is not Kind.RECORD:
        declared = call.function.params[position - 1].type
        return f"An address, which C takes as `{describe(declared, '').strip()}`. Its length is not checked."
    if param.role is Role.REF and param.shape.kind is not Kind.ADDRESS:
        return "One, passed by pointer."
    if param.shape is STRING:
        return "Text, of any length."
    is_memory = param.shape.kind is Kind.ADDRESS and param.role is not Role.INOUT
    return "An address: its length is not checked." if is_memory else _handle_remark(module, param)


def _length(call: Call, param: Field) -> str:
    """In terms of what the caller passes or receives."""
    count, pitch, rows = (call.params[each - 1] if each else None for each in (param.count, param.pitch, param.rows))
    length = f"{param.sizer}()" if param.sizer else count.name if count and count.flags else ""
    if length and param.extra:
        length += f" {'+' if param.extra > 0 else '-'} {abs(param.extra)}"
    if pitch and rows:
        length = f"({rows.name} - 1) * {pitch.name} + {length}"
    return length or str(param.extra or "")


def _outputs(module: Module, call: Call, result: str) -> list[str]:
    if call.definition or call.bare_result:
        return []
    whole = ast.parse(result, mode="eval").body
    parts = whole.slice if isinstance(whole, ast.Subscript) and result.startswith("tuple[") else whole
    types = [ast.unparse(each) for each in (parts.elts if isinstance(parts, ast.Tuple) else [parts])]
    lines = [_output(module, call, *pair) for pair in zip(call.returned, types[-len(call.returned) :], strict=False)]
    if module.library.is_direct:
        return lines
    remark = ". Unless it is success, the rest is None." if lines and not call.wrapper else ""
    return [f"status (out): {module.status.name}{remark if _can_fail(call) else '. Always success.'}", *lines]


def _output(module: Module, call: Call, param: Field, annotation: str) -> str:
    length, remark = _length(call, param), param.note or _handle_remark(module, param)
    if param.role is Role.OUT_TEXT:
        remark = f"Text of up to {length} bytes, with its terminator." if length else "Text, as long as it is."
    elif param.role in (Role.OUT_LIST, Role.OUT_BORROWED):
        remark = f"{length} items." if length else "As many items as the library has."
    elif Flag.ALWAYS in param.flags:
        remark = "It is returned after a failure too."
    elif cls := _enum_class(module, param.shape):
        remark = f"A value of {cls}."
    return ". ".join(filter(None, [f"{param.name} (out): {annotation}", remark]))


def _can_fail(call: Call) -> bool:
    return len(call.params) == len(call.function.params) or bool(call.definition)


def _indented(line: str) -> str:
    return textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="      ") if len(line) > 98 else f"  {line}"
