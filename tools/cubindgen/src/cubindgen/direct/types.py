"""Decides the enums, constants and struct classes of a library in the direct convention."""

from __future__ import annotations

import re

from cubindgen import model
from cubindgen.analysis.shapes import Shapes
from cubindgen.c_syntax import describe
from cubindgen.direct.names import Names, snake_case
from cubindgen.direct.plan import Member, Struct
from cubindgen.direct.rules import DirectOverrides
from cubindgen.errors import GeneratorError
from cubindgen.model import Array, CType, EnumRef, Number, Pointer, RecordRef


class Types:
    def __init__(self, shapes: Shapes, names: Names, overrides: DirectOverrides) -> None:
        self.api, self.shapes, self.names, self.overrides = shapes.api, shapes, names, overrides
        # By the record's name in the model.
        self.structs: dict[str, Struct] = {}
        self._typedefs: dict[str, list[str]] = {}
        for name, ctype in self.api.typedefs.items():
            if isinstance(target := self.api.resolve(ctype), RecordRef | EnumRef):
                names_so_far = self._typedefs.setdefault(target.name, [])
                names_so_far.insert(0 if ctype == target else len(names_so_far), name)
        for name, record in self.api.records.items():
            if record.members is not None and not record.anonymous and self.is_own(name):
                self.struct(name)

    def is_own(self, name: str) -> bool:
        return self.api.origins[name].name in self.api.header_hashes

    def c_name(self, name: str) -> str:
        """A struct or enum goes by the last name in its own declaration. Typedefs of that are aliases."""
        return self._typedefs.get(name, [name])[0]

    def aliases(self) -> dict[str, str]:
        return {
            self.names.type(alias): struct.name
            for name, struct in self.structs.items()
            for alias in self._typedefs.get(name, [])[1:]
        }

    def enums(self, macros: dict[str, int | str]) -> tuple[dict[str, dict[str, int]], dict[str, int | str]]:
        """The classes, and the constants that none of them took."""
        names, found = self.names, {}
        for enum in self.api.enums.values():
            if self.is_own(enum.name):
                name = names.type(self.c_name(enum.name))
                rule = self.overrides.find(self.overrides.enum, self.c_name(enum.name))
                usual = f"{names.library.prefix}_{snake_case(name)}_".upper()
                strip = rule.strip if rule else (usual,)
                found[name] = {names.member_of_enum(member, strip): value for member, value in enum.values}
        left = dict(macros)
        values = {**macros, **dict(pair for enum in self.api.enums.values() for pair in enum.values)}
        for rule in (rule for rule in self.overrides.enum if rule.name):
            for macro in self.overrides.matching(rule, values):
                if isinstance(value := values[macro], int):
                    found.setdefault(rule.name, {})[names.member_of_enum(macro, rule.strip)] = value
                    left.pop(macro, None)
        for addition in self.overrides.addition:
            found[addition.enum] = found.get(addition.enum, {}) | addition.members
        return found, {names.member_of_enum(macro, ()): value for macro, value in left.items()}

    def _version(self, name: str) -> int:
        """NVML pairs the struct `nvmlX_v2_t` with the macro `nvmlX_v2`, the value for its `version` member."""
        value = self.api.constants.get(name.removesuffix("_t"), 0) if re.search(r"_v\d+_t$", name) else 0
        return value if isinstance(value, int) else 0

    def item(self, ctype: CType, place: str = "") -> str:
        """A struct's class or a numpy type code. `place` names a struct that has no name of its own."""
        ctype = self.api.resolve(ctype)
        if isinstance(ctype, RecordRef):
            return self.struct(ctype.name, place).name
        if isinstance(ctype, Number):
            return f"{'f' if ctype.floating else 'i' if ctype.signed else 'u'}{ctype.size}"
        if isinstance(ctype, Array):
            raise GeneratorError(f"{place} is an array of arrays. Teach cubindgen/direct/types.py about it.")
        return "i4" if isinstance(ctype, EnumRef) else "i8"

    def struct(self, name: str, place: str = "") -> Struct:
        if name not in self.structs:
            record = self.api.records[name]
            owner = place if record.anonymous else self.c_name(name)
            class_name = "_" + re.sub(r"_t\b|\W", "_", self.names.bare(owner)) if record.anonymous else ""
            class_name = class_name or self.names.type(owner)
            members = [self._member(owner, member) for member in record.members or ()]
            for member in members:
                if member.count and member.count not in [each.name for each in members]:
                    raise GeneratorError(f"the override for {owner} names the count {member.count}. Name a member.")
            is_array = self.overrides.find(self.overrides.array, owner) is not None
            version = self._version(owner) if "version" in [each.name for each in members] else 0
            dtype_name = self.names.dtype(class_name)
            self.structs[name] = Struct(class_name, dtype_name, record.size, members, is_array, version)
        return self.structs[name]

    def _member(self, owner: str, member: model.Member) -> Member:
        where, ctype = f"{owner}.{member.name}", self.api.resolve(member.type)
        if member.bit_width:
            raise GeneratorError(
                f"{where} is a bit field, which numpy lacks. Teach cubindgen/direct/types.py about it."
            )
        rule = self.overrides.find(self.overrides.field, where)
        result = Member(self.names.part(owner, member.name), member.offset_bits // 8, "")
        result.count = self.names.part(owner, rule.count) if rule and rule.count else ""
        if isinstance(ctype, Array):
            result.length, ctype = ctype.length, self.api.resolve(ctype.of)
            result.is_text = isinstance(ctype, Number) and ctype.name == "char"
        elif isinstance(ctype, Pointer) and self.shapes.points_at_data(ctype):
            if rule is None:
                self.shapes.unsettled.member(where, describe(member.type, member.name), "field")
            elif rule.count:
                result.is_pointer, ctype = True, self.api.resolve(ctype.to)
        result.item, result.is_struct = self.item(ctype, where), isinstance(ctype, RecordRef)
        return result
