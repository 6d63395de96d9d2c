"""Maps C types to conversions and Python classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from cubindgen import model
from cubindgen.analysis.unsettled import Unsettled
from cubindgen.binding import Field, Flag, Kind, Module, Shape
from cubindgen.c_syntax import declare, describe, is_standard
from cubindgen.errors import GeneratorError
from cubindgen.libraries import Library
from cubindgen.model import Array, CType, EnumRef, Number, Pointer, RecordRef, Signature, TypedefRef
from cubindgen.overrides import Overrides


def position_of(wanted: Sequence[str], names: Sequence[str], where: str) -> int:
    """The position, from 1, of the first wanted name that is there; 0 if none is wanted."""
    for name in wanted:
        if name in names:
            return names.index(name) + 1
    if any(wanted):
        raise GeneratorError(f"the override for {where} names {' or '.join(wanted)}. Use one of: {', '.join(names)}.")
    return 0


def is_char(ctype: CType) -> bool:
    return isinstance(ctype, Number) and ctype.name in ("char", "unsigned char")


class Shapes:
    def __init__(
        self, library: Library, api: model.Api, overrides: Overrides, unsettled: Unsettled, shared: Module | None
    ) -> None:
        self.api, self.overrides, self.unsettled = api, overrides, unsettled
        self.shared, self.shared_handles = shared, library.shared_handles
        self._made: dict[object, Shape] = {}
        self.address = Shape(Kind.ADDRESS, "void *", "void *")
        self.string = Shape(Kind.STRING, "const char *", "const char *")
        self.kernel_params = Shape(Kind.KERNEL_PARAMS, "void **", "void **")

    def classes(self) -> dict[str, Shape]:
        """Every class, under each name that C knows it by."""
        api = self.api
        found = {name: self.of(RecordRef(name)) for name, record in api.records.items() if record.members is not None}
        named = {name: self.of(TypedefRef(name)) for name in api.typedefs if not self.is_opaque(TypedefRef(name))}
        found |= {name: shape for name, shape in named.items() if shape.is_class}
        enums = [self.of(EnumRef(name)) for name in api.enums]
        found |= {shape.name: shape for shape in enums}
        found |= {name: found[target] for name, target in api.type_macros.items() if target in found}
        return found

    def is_opaque(self, ctype: CType) -> bool:
        """Only pointers to it exist."""
        ctype = self.api.resolve(ctype)
        if isinstance(ctype, RecordRef):
            return self.api.records[ctype.name].members is None
        return isinstance(ctype, model.Void)

    def named(self, name: str, where: str) -> Shape:
        """The shape that an override's `type` asks for."""
        if name in self.api.typedefs:
            return self.of(TypedefRef(name))
        known = {"void *": self.address, "kernel-params": self.kernel_params, "int": self.of(Number("int", 4, True))}
        if name not in known:
            raise GeneratorError(f"the override for {where} has the type {name}. Use a typedef, {', '.join(known)}.")
        return known[name]

    def of(self, ctype: CType) -> Shape:
        ctype = replace(ctype, const=False)
        if ctype not in self._made:
            self._made[ctype] = self._make(ctype)
        return self._made[ctype]

    def _make(self, ctype: CType) -> Shape:
        if isinstance(ctype, Number):
            kind = Kind.FLOAT if ctype.floating else Kind.BOOL if "bool" in ctype.name.lower() else Kind.INTEGER
            return Shape(kind, ctype.name, ctype.name, ctype.signed)
        if isinstance(ctype, TypedefRef):
            return self._typedef(ctype.name)
        if isinstance(ctype, RecordRef):
            return self._record(self.api.records[ctype.name])
        if isinstance(ctype, EnumRef):
            enum = self.api.enums[ctype.name]
            name = self._first_typedef(ctype) or enum.name
            return Shape(Kind.ENUM, name, enum.c_spelling, enum.signed, enumerators=enum.values)
        if isinstance(ctype, Array):
            kind = Kind.BYTES if is_char(ctype.of) else Kind.ARRAY
            return Shape(
                kind, describe(ctype), declare(self.api, ctype), length=ctype.length, element=self.of(ctype.of)
            )
        if isinstance(ctype, Pointer):
            handle = self._first_typedef(Pointer(replace(ctype.to, const=False)))
            if handle and isinstance(ctype.to, RecordRef):
                return self.of(TypedefRef(handle))
            return self.string if is_char(ctype.to) else self.address
        raise GeneratorError(f"a value of type `{describe(ctype)}` cannot cross to Python. Exclude what uses it.")

    def _first_typedef(self, target: CType) -> str | None:
        return next((name for name, ctype in self.api.typedefs.items() if ctype == target), None)

    def _typedef(self, name: str) -> Shape:
        target = self.api.typedefs[name]
        resolved = self.api.resolve(target)
        if isinstance(resolved, RecordRef):
            base = self.of(target)
            if base.name == name:
                return base
            return Shape(Kind.RECORD, name, name, base=base, members=base.members)
        if isinstance(resolved, Signature):
            return Shape(Kind.HANDLE, name, "void *", is_pointer=True)
        if isinstance(resolved, Pointer):
            return Shape(Kind.HANDLE, name, name, is_pointer=True, foreign_base=self._shared_handle(name, resolved))
        if isinstance(resolved, Number) and not resolved.floating and not is_standard(name):
            return Shape(Kind.HANDLE, name, name, resolved.signed)
        return self.of(resolved)

    def _shared_handle(self, name: str, pointer: Pointer) -> str:
        if self.shared is None or name not in self.shared_handles:
            return ""
        return next((other for other, ctype in self.shared.api.typedefs.items() if ctype == pointer), "")

    def _record(self, record: model.Record) -> Shape:
        if record.members is None:
            raise GeneratorError(f"the incomplete type {record.name} is used by value. Exclude what uses it.")
        # Registered first, because a member may point back at the record.
        shape = self._made[RecordRef(record.name)] = Shape(Kind.RECORD, record.name, record.c_spelling)
        names = [member.name for member in record.members]
        shape.members.extend(self._member(record.name, member, names) for member in record.members)
        return shape

    def _member(self, owner: str, member: model.Member, siblings: list[str]) -> Field:
        where, ctype = f"{owner}.{member.name}", member.type
        rule = self.overrides.find(self.overrides.member, where)
        field = Field(member.name, self.of(ctype), offset_bits=member.offset_bits, bit_width=member.bit_width or 0)
        field.initial = rule.initial if rule else 0
        if rule and rule.type:
            field.shape = replace(field.shape, kind=Kind.TEXT) if rule.type == "text" else self.named(rule.type, where)
        elif field.shape is self.string:
            field.flags = Flag.NULLABLE
        elif field.shape is self.address and isinstance(ctype, Pointer) and self.points_at_data(ctype):
            if rule is None:
                self.unsettled.member(where, describe(ctype, member.name))
            else:
                field.shape = Shape(Kind.LIST, describe(ctype), "void *", element=self.of(ctype.to))
                field.count, field.extra = position_of(rule.count, siblings, where), rule.extra
        return field

    def points_at_data(self, pointer: Pointer) -> bool:
        return not self.is_opaque(pointer.to) and not isinstance(self.api.resolve(pointer.to), Signature)
