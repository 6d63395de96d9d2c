"""Reads headers with libclang into the plain model. libclang's types do not leave this module."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Type, TypeKind

from cubindgen.headers import model
from cubindgen.headers.libclang import evaluate, translate

_SIGNED = {TypeKind.CHAR_S, TypeKind.SCHAR, TypeKind.SHORT, TypeKind.INT, TypeKind.LONG, TypeKind.LONGLONG}
_UNSIGNED = {
    TypeKind.BOOL,
    TypeKind.CHAR_U,
    TypeKind.UCHAR,
    TypeKind.USHORT,
    TypeKind.UINT,
    TypeKind.ULONG,
    TypeKind.ULONGLONG,
}
_FLOATING = {TypeKind.FLOAT, TypeKind.DOUBLE}
_IDENTIFIER = re.compile(rb"\w+")
# What macros such as CUDAAPI stand for on Windows, where they are not empty. On x64 there is one calling convention.
_WINDOWS_LINKAGE = re.compile(r"__stdcall|__cdecl|__declspec\(dll(im|ex)port\)")
_PROBE = "cubindgen_value_of_"
_PTDS = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"


def parse(source: str, own_headers: Sequence[Path], flags: Sequence[str]) -> model.Api:
    """Model what `own_headers` declare, and the types that those use, when `source` is compiled."""
    reader = _Reader(own_headers)
    for cursor in reader.own(translate(source, flags, macros=True)):
        try:
            reader.read(cursor)
        except _UnsupportedError as error:
            reader.api.unsupported[cursor.spelling] = str(error)
    # A second pass answers two questions at once: each function's per-thread symbol, and each macro's value.
    probes = "".join(f"static const __auto_type {_PROBE}{name} = {name};\n" for name in reader.macros)
    reader.read_second_pass(translate(f"{source}\n{probes}", [*flags, _PTDS], tolerate_errors=True))
    return reader.api


class _UnsupportedError(Exception):
    """The model has no words for a declaration."""


def _place(cursor: Cursor) -> model.Place:
    location = cursor.location
    return model.Place(Path(str(location.file)), location.line)


class _Reader:
    def __init__(self, own_headers: Sequence[Path]) -> None:
        self.texts = {str(path): path.read_bytes() for path in own_headers}
        # Windows' headers are mostly Linux's with other line ends.
        plain = {Path(path).name: text.replace(b"\r\n", b"\n") for path, text in self.texts.items()}
        self.api = model.Api(header_hashes={name: hashlib.sha256(text).hexdigest() for name, text in plain.items()})
        self.macros: dict[str, list[str]] = {}
        self.names: dict[int, str] = {}
        self.anonymous_count = {"struct": 0, "union": 0}

    def is_own(self, cursor: Cursor) -> bool:
        file = cursor.location.file
        return file is not None and file.name in self.texts

    def own(self, cursors: Sequence[Cursor]) -> Iterator[Cursor]:
        return (c for c in cursors if c.kind != CursorKind.MACRO_INSTANTIATION and self.is_own(c))

    def read(self, cursor: Cursor) -> None:
        kind = cursor.kind
        if kind == CursorKind.FUNCTION_DECL:
            self.function(cursor)
        elif kind == CursorKind.TYPEDEF_DECL:
            self.typedef(cursor)
        elif kind in (CursorKind.STRUCT_DECL, CursorKind.UNION_DECL):
            self.record(cursor)
        elif kind == CursorKind.ENUM_DECL:
            self.enum(cursor)
        elif kind == CursorKind.MACRO_DEFINITION:
            self.macro(cursor)
        elif kind == CursorKind.VAR_DECL:
            self.api.unbindable.append(cursor.spelling)

    def written_name(self, cursor: Cursor) -> str:
        """The name in the header's text, before `#define cuMemAlloc cuMemAlloc_v2` applies."""
        location = cursor.location
        match = _IDENTIFIER.match(self.texts[location.file.name], location.offset)
        written = match.group().decode() if match else ""
        return written if written in self.macros or written in self.api.functions else str(cursor.spelling)

    def function(self, cursor: Cursor) -> None:
        name = self.written_name(cursor)
        if cursor.type.kind == TypeKind.FUNCTIONPROTO and cursor.type.is_function_variadic():
            raise _UnsupportedError("It takes a varying number of arguments.")
        symbol = "" if cursor.is_definition() else cursor.spelling
        result, params = self.type(cursor.result_type), self.params(list(cursor.get_arguments()))
        self.api.functions[name] = model.Function(name, symbol, symbol, result, params, _place(cursor))

    def params(self, cursors: Sequence[Cursor]) -> tuple[model.Param, ...]:
        params = []
        for index, cursor in enumerate(cursors):
            name, ctype = cursor.spelling or f"arg{index}", self.type(cursor.type)
            if isinstance(array := self.api.resolve(ctype), model.Array):
                item = replace(array.of, const=ctype.const or array.of.const)
                params.append(model.Param(name, model.Pointer(item), model.Array(item, array.length)))
            else:
                params.append(model.Param(name, ctype))
        return tuple(params)

    def macro(self, cursor: Cursor) -> None:
        name, extent = cursor.spelling, cursor.extent
        text = self.texts[cursor.location.file.name][extent.start.offset : extent.end.offset]
        body = text[len(name) :].decode(errors="replace")
        if body.startswith("("):
            self.api.unbindable.append(name)
        elif body.strip() and not _WINDOWS_LINKAGE.fullmatch(body.strip()):
            self.macros[name] = body.split()

    def read_second_pass(self, cursors: Sequence[Cursor]) -> None:
        api = self.api
        for cursor in cursors:
            # An inline function of the same name may follow, which only forwards to the per-thread symbol.
            if cursor.kind == CursorKind.FUNCTION_DECL and self.is_own(cursor) and not cursor.is_definition():
                name = self.written_name(cursor)
                if name in api.functions and api.functions[name].symbol:
                    api.functions[name] = replace(api.functions[name], ptds_symbol=cursor.spelling)
            elif cursor.kind == CursorKind.VAR_DECL and cursor.spelling.startswith(_PROBE):
                value = evaluate(cursor)
                if value is not None:
                    api.constants[cursor.spelling.removeprefix(_PROBE)] = value
        for name, body in self.macros.items():
            if name in api.constants or name in api.functions:
                continue
            if len(body) == 1 and (body[0] in api.typedefs or body[0] in api.enums or body[0] in api.records):
                api.type_macros[name] = body[0]
            else:
                api.unbindable.append(name)

    def typedef(self, cursor: Cursor) -> str:
        name = str(cursor.spelling)
        if name not in self.api.typedefs:
            ctype = self.type(cursor.underlying_typedef_type)
            if isinstance(ctype, model.Pointer) and isinstance(ctype.to, model.Signature):
                # Only the declaration, not its type, knows the parameters' names.
                named = [c for c in cursor.get_children() if c.kind == CursorKind.PARM_DECL]
                ctype = model.Pointer(replace(ctype.to, params=self.params(named) or ctype.to.params))
            self.api.typedefs[name] = ctype
            self.note_origin(name, cursor)
        return name

    def note_origin(self, name: str, cursor: Cursor) -> None:
        self.api.origins[name] = Path(str(cursor.location.file))

    def record(self, cursor: Cursor, member_expression: str = "") -> str:
        cursor = cursor.get_definition() or cursor.canonical
        if cursor.hash in self.names:
            return self.names[cursor.hash]
        keyword = "union" if cursor.kind == CursorKind.UNION_DECL else "struct"
        anonymous, name = bool(cursor.is_anonymous()), str(cursor.spelling)
        spelling = f"__typeof__({member_expression})" if anonymous else str(cursor.type.spelling)
        # Known before the members are read, because they may point back at this record.
        self.names[cursor.hash] = name
        members = tuple(self.members(cursor, spelling, 0)) if cursor.is_definition() else None
        if anonymous:
            name = self.names[cursor.hash] = self.number_anonymous(keyword)
        size = max(cursor.type.get_size(), 0)
        self.api.records[name] = model.Record(name, keyword == "union", spelling, members, size, anonymous)
        self.note_origin(name, cursor)
        return name

    def number_anonymous(self, keyword: str) -> str:
        self.anonymous_count[keyword] += 1
        return f"anon_{keyword}{self.anonymous_count[keyword] - 1}"

    def members(self, record: Cursor, owner: str, base_bits: int) -> Iterator[model.Member]:
        for cursor in record.type.get_fields():
            offset = base_bits + cursor.get_field_offsetof()
            if cursor.spelling.isidentifier():
                try:
                    ctype = self.type(cursor.type, f"(({owner} *)0)->{cursor.spelling}")
                except _UnsupportedError as error:
                    name = "anonymous" if record.is_anonymous() else record.spelling
                    self.api.unsupported[f"{name}.{cursor.spelling}"] = str(error)
                    continue
                place = _place(cursor) if isinstance(self.api.resolve(ctype), model.Pointer) else None
                width = cursor.get_bitfield_width() if cursor.is_bitfield() else None
                yield model.Member(cursor.spelling, ctype, offset, width, place)
            elif not cursor.is_bitfield():
                inner = cursor.type.get_declaration()
                yield from self.members(inner, owner, offset)
                # It takes a number although it gets no class, which keeps the others' names as clients know them.
                self.number_anonymous("union" if inner.kind == CursorKind.UNION_DECL else "struct")

    def enum(self, cursor: Cursor) -> str:
        cursor = cursor.get_definition() or cursor
        if cursor.hash not in self.names:
            constants = (c for c in cursor.get_children() if c.kind == CursorKind.ENUM_CONSTANT_DECL)
            values = tuple((c.spelling, c.enum_value) for c in constants)
            if cursor.is_anonymous():
                self.api.constants.update(values)
                self.names[cursor.hash] = ""
            else:
                name = self.names[cursor.hash] = cursor.spelling
                signed = cursor.enum_type.get_canonical().kind in _SIGNED
                self.api.enums[name] = model.Enum(name, cursor.type.spelling, values, signed)
                self.note_origin(name, cursor)
        return self.names[cursor.hash]

    def type(self, ctype: Type, member_expression: str = "") -> model.CType:
        kind, const = ctype.kind, ctype.is_const_qualified()
        if kind == TypeKind.ELABORATED:
            return replace(self.type(ctype.get_named_type(), member_expression), const=const)
        if kind == TypeKind.TYPEDEF:
            return model.TypedefRef(self.typedef(ctype.get_declaration()), const)
        if kind == TypeKind.POINTER:
            return model.Pointer(self.type(ctype.get_pointee(), f"*{member_expression}"), const)
        if kind == TypeKind.VOID:
            return model.Void(const)
        if kind in _SIGNED or kind in _UNSIGNED or kind in _FLOATING:
            name = ctype.spelling.replace("const ", "").replace("volatile ", "")
            return model.Number(name, ctype.get_size(), kind not in _UNSIGNED, kind in _FLOATING, const)
        if kind == TypeKind.RECORD:
            return model.RecordRef(self.record(ctype.get_declaration(), member_expression), const)
        if kind == TypeKind.ENUM:
            name = self.enum(ctype.get_declaration())
            return model.EnumRef(name, const) if name else self.type(ctype.get_declaration().enum_type)
        if kind in (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY):
            element = self.type(ctype.get_array_element_type(), f"({member_expression})[0]")
            return model.Array(replace(element, const=const or element.const), max(ctype.get_array_size(), 0))
        if kind in (TypeKind.FUNCTIONPROTO, TypeKind.FUNCTIONNOPROTO):
            types = ctype.argument_types() if kind == TypeKind.FUNCTIONPROTO else ()
            params = tuple(model.Param(f"arg{i}", self.type(each)) for i, each in enumerate(types))
            return model.Signature(self.type(ctype.get_result()), params)
        canonical = ctype.get_canonical()
        if canonical.kind != kind:
            return self.type(canonical, member_expression)
        raise _UnsupportedError(f"The generator does not know the C type `{ctype.spelling}`.")
