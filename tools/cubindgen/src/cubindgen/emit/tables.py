"""LIBRARY.c: the Python-level module, as tables for the runtime. The C compiler supplies every size and offset."""

import functools
import json
from collections.abc import Iterator, Mapping

from cubindgen.emit import help
from cubindgen.emit.c_calls import passed_as
from cubindgen.emit.symbols import symbol_table
from cubindgen.headers.c_syntax import declare, prototype
from cubindgen.headers.model import CType, Pointer, RecordRef, Void
from cubindgen.plan.model import Call, Field, Flag, Module, Role, Shape


def emit(module: Module, docstrings: Mapping[str, str] | None = None) -> str:
    """The direct convention gives its public functions' `docstrings`, which its rows do not tell."""
    return _Tables(module, docstrings or {}).text()


def with_signature(name: str, parameters: list[str], text: str) -> str:
    """CPython reads the signature from what stands before `--`."""
    return f"{name}({', '.join(['$module', '/', *parameters])})\n--\n\n{text}"


@functools.cache
def _spelled(flags: Flag) -> str:
    return " | ".join(f"CB_{flag.name}" for flag in Flag if flag and flag in flags)


def _initializer(**values: object) -> str:
    return "{" + ", ".join(f".{key} = {int(v) if v is True else v}" for key, v in values.items() if v) + "}"


class _Tables:
    def __init__(self, module: Module, docstrings: Mapping[str, str]) -> None:
        self.module, self.api, self.docstrings = module, module.api, docstrings
        self.symbol_table, self.symbols = symbol_table(module.library, module.calls)
        self.positions = {call.name: index for index, call in enumerate(module.calls)}
        # The runtime stops at the nameless entry; what follows it is reached only through another row.
        self.rows = [*module.calls, None, *(row for call in module.calls for row in _further_rows(call))]
        self.row_indexes = {id(row): index for index, row in enumerate(self.rows)}
        self.shapes: dict[Shape, int] = {}
        self.thunks: dict[str, str] = {}
        self.fields: list[str] = []
        self.member_tables: dict[Shape, str] = {}
        self.enumerators: list[str] = []

    def text(self) -> str:
        module, library = self.module, self.module.library
        exports = [f'{{"{name}", {self.type_address(shape)}}}' for name, shape in module.classes.items()]
        functions = [self.function(call, index) if call else "{}" for index, call in enumerate(self.rows)]
        types: list[str] = []
        while len(types) < len(self.shapes):
            types += [self.type(shape) for shape in list(self.shapes)[len(types) :]]
        constants = [self.constant(name, value) for name, value in module.constants.items()]
        shared = library.shares_handles_with and f'"cuda.bindings.{library.shares_handles_with}"'
        description = _initializer(
            symbols="&symbols",
            status=self.type_address(module.status),
            exports="exports",
            constants="constants",
            functions="functions",
            shares_handles_with=shared,
            too_small=library.too_small_status or -1,
        )
        methods = "direct_methods" if library.is_direct else "NULL"
        lines = [
            '#include "table_module.h"',
            library.includes,
            *self.symbol_table,
            f"static cb_type types[{len(types)}];",
            f"static cb_function functions[{len(functions)}];",
            *(f"static int {name}(void *address, cb_slot *slots) {{ {body} }}" for body, name in self.thunks.items()),
            *(f"CB_ENTRY(entry_{index}, functions[{index}])" for index, call in enumerate(self.rows) if call),
            *_array("const cb_enumerator enumerators", self.enumerators),
            *_array("cb_field fields", self.fields),
            *_array("cb_type types", types),
            *_array("cb_function functions", functions),
            *_array("const cb_export exports", [*exports, "{}"]),
            *_array("const cb_constant constants", [*constants, "{}"]),
            f"static cb_library library = {description};",
            f'CB_MODULE({library.name}, "The functions, types and constants of {library.headers[0]}.", {methods})',
        ]
        return "\n".join(lines) + "\n"

    def type_address(self, shape: Shape | None) -> str:
        return f"&types[{self.shapes.setdefault(shape, len(self.shapes))}]" if shape else ""

    def type(self, shape: Shape) -> str:
        members = self.members_of(shape.family) if shape.members else ""
        enumerators = ""
        if shape.enumerators:
            enumerators = f"&enumerators[{len(self.enumerators)}]"
            self.enumerators += [f'{{"{name}", {name}}}' for name, _ in shape.enumerators]
        name = f"cuda.bindings.{self.module.library.name}.{shape.name}" if shape.is_class else shape.name
        rest = _initializer(
            kind=f"CB_{shape.kind.name}",
            is_signed=shape.signed,
            is_pointer=shape.is_pointer,
            is_stream=shape.is_stream,
            length=shape.length or len(shape.members) or len(shape.enumerators),
            name=f'"{name}"',
            element=self.type_address(shape.element),
            base=self.type_address(shape.base),
            foreign_base=shape.foreign_base and f'"{shape.foreign_base}"',
            members=members,
            enumerators=enumerators,
            initial=(values := ", ".join(self.initial_values(shape))) and f"&(const {shape.c_type}){{{values}}}",
        )
        return f"{{CB_LAYOUT({shape.c_type}), {rest[1:]}"

    def initial_values(self, shape: Shape, path: str = "") -> Iterator[str]:
        for member in shape.members:
            if member.initial and member.shape.members:
                yield from self.initial_values(member.shape, f"{path}.{member.name}")
            elif member.initial:
                yield f"{path}.{member.name} = {member.initial}"

    def members_of(self, record: Shape) -> str:
        if record not in self.member_tables:
            self.member_tables[record] = f"&fields[{len(self.fields)}]"
            for member in record.members:
                # Bit fields have no `offsetof`, so theirs come from the parser.
                offset = member.offset_bits // 8 if member.bit_width else f"offsetof({record.c_type}, {member.name})"
                self.fields.append(self.field(record.name, member, offset))
        return self.member_tables[record]

    def field(self, owner: str, field: Field, offset: int | str = 0) -> str:
        return _initializer(
            owner=f'"{owner}"',
            name=f'"{field.name}"',
            former=field.former and f'"{field.former}"',
            type=self.type_address(field.shape),
            offset=offset,
            bit_offset=field.bit_width and field.offset_bits % 8,
            bit_width=field.bit_width,
            role=f"CB_{field.role.name}",
            flags=_spelled(field.flags),
            count=field.count,
            extra=field.extra,
            pitch=field.pitch,
            rows=field.rows,
            sizer=field.sizer and f"&functions[{self.positions[field.sizer]}]",
        )

    def function(self, call: Call, index: int) -> str:
        params = f"&fields[{len(self.fields)}]"
        self.fields += [self.field(f"{call.name}()", param, param.offset_bits // 8) for param in call.params]
        is_public = index < len(self.module.calls)
        docstring = self.docstrings[call.name] * is_public if call.raises else self.docstring(call, is_public)
        # Only the plain binding of a hand-written function reaches C.
        thunk = self.thunk_body(call.plain if call.plain and call.wrapper else call)
        return _initializer(
            method=f'CB_METHOD("{call.name}", entry_{index}, {json.dumps(docstring)})',
            thunk=self.thunks.setdefault(thunk, f"thunk_{len(self.thunks)}"),
            params=params,
            param_count=len(call.params),
            taken=len(call.taken),
            returned=len(call.returned),
            has_lengths=any(map(_has_length, call.params)),
            bare_result=call.bare_result,
            raises=call.raises,
            grown=next((at for at, param in enumerate(call.params, 1) if Flag.GROWN in param.flags), 0),
            failure=call.failure and f"CB_BY_{call.failure}",
            symbol=self.symbols.get(call.name, -1),
            library="&library",
            wrapper=call.wrapper and f'"{call.wrapper}"',
            keeps_gil=call.keeps_gil,
            plain=self.row_address(call.plain),
            shortcut=self.row_address(call.shortcut),
            older=self.row_address(call.older),
            outdated=call.outdated,
        )

    def row_address(self, row: Call | None) -> str:
        return f"&functions[{self.row_indexes[id(row)]}]" if row else ""

    def docstring(self, call: Call, is_public: bool) -> str:
        names = [p.name + "=0" * (Flag.OPTIONAL in p.flags) for p in call.taken]
        text = help.docstring(self.module, call) if is_public else f"C: {prototype(call.function, call.function.name)}"
        return with_signature(call.name, names, text)

    def thunk_body(self, call: Call) -> str:
        """Functions that differ only in what their pointers point at share a thunk."""
        function = call.function
        types = [passed_as(self.api, param.type) for param in function.params]
        arguments = ", ".join(self.argument(ctype, index) for index, ctype in enumerate(types))
        has_result = any(param.role is Role.OUT for param in call.params[len(types) :])
        returns_status = not has_result and not isinstance(function.result, Void)
        result = "int" if returns_status else declare(self.api, passed_as(self.api, function.result))
        params = ", ".join(declare(self.api, ctype) for ctype in types) or "void"
        callee = f"(({result} (*)({params}))address)" if function.symbol else function.name
        if returns_status:
            return f"return {callee}({arguments});"
        target = f"*({result} *)slots[{len(types)}].p = " if has_result else ""
        return f"{target}{callee}({arguments}); return 0;"

    def argument(self, ctype: CType, index: int) -> str:
        place = f"slots[{index}].p" if isinstance(ctype, RecordRef) else f"&slots[{index}]"
        return f"*({declare(self.api, Pointer(ctype))}){place}"

    @staticmethod
    def constant(name: str, value: int | str) -> str:
        if isinstance(value, str):
            return _initializer(name=f'"{name}"', text=json.dumps(value))
        return _initializer(name=f'"{name}"', value=f"{value % 2**64}ULL", is_signed=value < 0)


def _further_rows(call: Call) -> Iterator[Call]:
    for row in filter(None, (call.plain, call.shortcut, call.older)):
        yield row
        yield from _further_rows(row)


def _has_length(param: Field) -> bool:
    """As `cb_has_length` in tables.h."""
    if param.flags & (Flag.TERMINATED | Flag.GROWN):
        return Flag.TERMINATED in param.flags
    is_plain = param.role in (Role.IN, Role.INOUT, Role.MEMBER, Role.OUT_BORROWED)
    return not is_plain and bool(param.count or param.extra or param.sizer)


def _array(declaration: str, items: list[str]) -> list[str]:
    return [f"static {declaration}[] = {{", *(f"    {item}," for item in items), "};"]
