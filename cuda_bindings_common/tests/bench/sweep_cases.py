"""A statement for every function of a library, and for a sample of each kind of member, from the generator's plan.

A case is `(kind, name, setup, statement)`. In its code `m` is the module, and `room` the address of zeroed memory.
"""

import ast
import keyword
from collections import defaultdict
from collections.abc import Iterator

from cubindgen.emit.direct.function import table_row
from cubindgen.plan.model import Call, Field, Flag, Kind, Module, Role, Shape
from cutesting.idle.libraries import ADDRESS, ITEMS

Case = tuple[str, str, str, str]

_MEMBERS_OF_EACH_KIND = 8
_KERNEL_PARAMS = f"(({ADDRESS}, 5, 1.5), (ctypes.c_void_p, ctypes.c_int, ctypes.c_float))"
_PLAIN = {Kind.BOOL: "True", Kind.FLOAT: "1.5", Kind.KERNEL_PARAMS: _KERNEL_PARAMS, Kind.TEXT: "b'text'"}
_JIT_OPTIONS = "[*map(getattr(m, 'CUjit_option', None) or m.cudaJitOption, (0, 7))]"
# What hand-written functions take, by the name of the parameter, or of the function and the parameter.
_BY_NAME = {
    "options": _JIT_OPTIONS,
    "jitOptions": _JIT_OPTIONS,
    "optionValues": "[32, 3]",
    "jitOptionsValues": "[32, 3]",
    "numOptions": "2",
    "numJitOptions": "2",
    "libraryOptions": "[]",
    "libraryOptionValues": "[]",
    "numLibraryOptions": "0",
    "dataSize": "4",
    "dataSizes": "[4, 4]",
    "value": "1",
    "cuDeviceSetGraphMemAttribute.value": "m.cuuint64_t(1)",
    "cuPointerSetAttribute.attribute": "m.CUpointer_attribute.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS",
    "cudaDeviceSetGraphMemAttribute.value": "driver.cuuint64_t(1)",
    "cuMemGetLocationInfo.location_out": "m.CUmemLocation()",
    "cudaMemGetLocationInfo.location_out": "m.cudaMemLocation()",
    "profile_id": "0",
    "values": "m.FieldValue(2)",
    "nonce": "bytes(32)",
    "uuid": "b'G' * 40",
    "type": "1",
    "in_data": "bytes(16)",
    "hostname": "'host'",
    "p_scheduler": "room",
    "set_bw_mode": "room",
}
# A function is of the first kind that one of its parameters has.
_KINDS = {
    "kernel arguments": lambda param: param.shape.kind is Kind.KERNEL_PARAMS,
    "returns a list": lambda param: param.role in (Role.OUT_LIST, Role.OUT_BORROWED),
    "takes a list": lambda param: param.role is Role.IN_LIST,
    "takes a buffer": lambda param: param.role is Role.BUFFER,
    "returns a struct": lambda param: param.shape.kind is Kind.RECORD and Flag.RETURNED in param.flags,
    "takes a struct": lambda param: param.shape.kind is Kind.RECORD,
    "text": lambda param: param.role is Role.OUT_TEXT or param.shape.kind is Kind.STRING,
}


def _value(module: Module, shape: Shape) -> str:
    is_direct = module.library.is_direct
    if shape.kind is Kind.RECORD:
        return f"m.{shape.name}()"
    if shape.kind is Kind.ENUM and not is_direct:
        return f"m.{shape.name}.{shape.enumerators[0][0]}"
    if shape.kind is Kind.HANDLE or shape.kind is Kind.ADDRESS:
        number = str(1 if shape.number and shape.number.size < 8 else ADDRESS)
        return number if is_direct or shape.kind is Kind.ADDRESS else f"m.{shape.name}({number})"
    if shape.kind is Kind.STRING:
        return "'-option'" if is_direct else "b'-option'"
    if shape.kind is Kind.BYTES and shape.element:
        return "'text'" if is_direct and shape.element.name == "char" else f"bytes({shape.length})"
    if shape.element and shape.kind is not Kind.TEXT:
        item, count = _value(module, shape.element), shape.length or ITEMS
        if is_direct and shape.element.kind is Kind.RECORD:
            cls = shape.element.family
            return f"m.{cls.name}({count})" if cls.is_array else f"m.{cls.name}()"
        return f"[{item}] * {count}"
    return "'text'" if is_direct and shape.kind is Kind.TEXT else _PLAIN.get(shape.kind, "64")


def _argument(module: Module, call: Call, param: Field) -> str:
    if call.name.startswith("cuLaunchHostFunc") and param.name == "fn":  # The idle driver calls it.
        return "m.CUhostFn(ctypes.cast(ctypes.pythonapi.Py_IsInitialized, ctypes.c_void_p).value)"
    if param.shape.name == "cudaLaunchAttributeValue":  # NVIDIA's take only the typedef that the function names.
        return "m.cudaStreamAttrValue()" if "Stream" in call.name else "m.cudaKernelNodeAttrValue()"
    counted = [each for each in call.params if each.count and call.params[each.count - 1] is param]
    if call.name == "cuKernelGetParamInfo" and param.name == "paramIndex":  # The idle driver's kernel has eight.
        return "1"
    if call.wrapper and (given := _BY_NAME.get(f"{call.name}.{param.name}") or _BY_NAME.get(param.name)):
        return given
    if counted:
        return "1" if counted[0].role is Role.REF else str(ITEMS)
    if param.role is Role.BUFFER:
        # NVIDIA's direct modules take an input only if its length is exactly the count.
        is_exact = module.library.is_direct and param.count and Flag.WRITTEN not in param.flags
        return f"bytes({ITEMS})" if is_exact else "bytearray(8192)"
    if param.role is Role.IN_LIST or param.name == "groupParams":
        return f"[{_value(module, param.shape)}] * {max(param.extra, ITEMS)}"
    return "room" if param.role is Role.REF and module.library.is_direct else _value(module, param.shape)


def _hand_written_arguments(call: Call, definition: ast.FunctionDef) -> Iterator[str]:
    for each in definition.args.args[1 : len(definition.args.args) - len(definition.args.defaults)]:
        module, _, cls = ast.unparse(each.annotation).rpartition(".") if each.annotation else ("", "", "")
        yield _BY_NAME.get(each.arg) or (f"m.{cls}()" if module else "1")


def _irregular_kind(module: Module, call: Call) -> str:
    if module.library.is_direct:
        row = table_row(module, call)
        return "hand-written Python" if row.wrapper and not row.shortcut else "request in a struct"
    return {"attributes": "attribute", "options": "JIT options"}.get(
        call.wrapper.partition(".")[0], "hand-written Python"
    )


def functions(module: Module) -> Iterator[Case]:
    for call in module.calls:
        if call.definition:
            arguments = list(_hand_written_arguments(call, call.definition))
        else:
            arguments = [_argument(module, call, param) for param in call.taken]
        kinds = (kind for kind, is_one in _KINDS.items() if any(map(is_one, call.params)))
        kind = _irregular_kind(module, call) if call.wrapper else next(kinds, "numbers and handles")
        setup = "".join(f"a{index} = {argument}\n" for index, argument in enumerate(arguments))
        yield kind, call.name, setup, f"m.{call.name}({', '.join(f'a{index}' for index in range(len(arguments)))})"


def _member_kind(struct: Shape, member: Field) -> str:
    shape = member.shape
    name = "bit field" if member.bit_width else shape.kind.name.lower().replace("_", " ")
    of_structs = " of structs" * bool(shape.element and shape.element.kind is Kind.RECORD)
    return name + of_structs + " in an array class" * struct.is_array


def members(module: Module) -> Iterator[Case]:
    by_kind: dict[str, list[Case]] = defaultdict(list)

    def add(kind: str, name: str, setup: str, statement: str) -> None:
        by_kind[kind].append((kind, f"{name}: {statement}", setup, statement))

    for name, struct in module.classes.items():
        if struct.kind is Kind.HANDLE and not module.library.is_direct:
            add("make a handle", name, "", f"m.{name}(1)")
            add("int of a handle", name, f"s = m.{name}(1)", "int(s)")
        if struct.kind is Kind.ENUM and struct.enumerators:
            number = struct.enumerators[0][1]
            add("find an enum's member", name, "", f"m.{name}({number})")
            for part in ("name", "value"):
                add("name or value of an enum's member", name, f"s = m.{name}({number})", f"s.{part}")
        if struct.kind is not Kind.RECORD or name.startswith(("_", "anon_")):
            continue
        add("make a struct", name, "", f"m.{name}()")
        add("address of a struct", name, f"s = m.{name}()", "s.ptr" if module.library.is_direct else "s.getPtr()")
        if module.library.is_direct:
            add("compare structs", name, f"s, v = m.{name}(), m.{name}()", "s == v")
            add("struct from an address", name, "", f"m.{name}.from_ptr(room)")
            add("struct from a buffer", name, f"v = bytearray({struct.size})", f"m.{name}.from_buffer(v)")
            add("struct from numpy", name, f"v = numpy.zeros(1, m.{struct.dtype})", f"m.{name}.from_data(v)")
        if struct.is_array:
            add("index an array", name, f"s = m.{name}({ITEMS})", "s[1]")
        for member in struct.members:
            if keyword.iskeyword(member.name) or member.name.startswith("reserved"):
                continue
            kind, place, made = _member_kind(struct, member), f"s.{member.name}", f"s = m.{name}()\n"
            value = (
                place if member.shape.kind is Kind.RECORD else "1" if member.bit_width else _value(module, member.shape)
            )
            setup = f"{made}v = {value}\n{place} = v"
            add(f"get {kind}", name, setup, place)
            add(f"set {kind}", name, setup, f"{place} = v")
            for inner in member.shape.members * (not struct.is_array):
                if inner.shape.kind is Kind.INTEGER and not keyword.iskeyword(inner.name):
                    add("set a nested integer", name, made, f"{place}.{inner.name} = 1")
                for deep in inner.shape.members:
                    if deep.shape.kind is Kind.INTEGER and not any(map(keyword.iskeyword, (inner.name, deep.name))):
                        add("set a twice nested integer", name, made, f"{place}.{inner.name}.{deep.name} = 1")
    for cases in by_kind.values():
        yield from cases[:: -(-len(cases) // _MEMBERS_OF_EACH_KIND)]
