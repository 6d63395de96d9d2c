"""Maps C types to conversions and Python classes."""

from collections.abc import Sequence
from dataclasses import replace

from cubindgen.errors import GeneratorError
from cubindgen.headers import model
from cubindgen.headers.c_syntax import declare, describe, is_standard
from cubindgen.headers.model import Array, CType, EnumRef, Number, Pointer, RecordRef, Signature, TypedefRef, is_char
from cubindgen.libraries import Library
from cubindgen.plan.model import ADDRESS, INT, KERNEL_PARAMS, STRING, Field, Flag, Kind, Shape, number_shape
from cubindgen.plan.names import Names, ShortNames
from cubindgen.plan.unsettled import Unsettled, keys_of, sentence
from cubindgen.rules.overrides import Overrides, matches
from cubindgen.rules.reviewed import Reviewed, member_key
from cubindgen.rules.vocabulary import MemberRule, ValueRule

_NAMED = {"void *": ADDRESS, "text": STRING, "kernel-params": KERNEL_PARAMS, "int": number_shape(INT)}
# An unsettled pointer member takes no buffer or list, whose length could not be checked.
_RAW_ADDRESS = number_shape(Number("uintptr_t", 8, False))


def position_of(wanted: Sequence[str], names: Sequence[str], where: str) -> int:
    """The position, from 1, of the first wanted name that is there; 0 if none is wanted."""
    for name in wanted:
        if name in names:
            return names.index(name) + 1
    if any(wanted):
        raise GeneratorError(f"the override for {where} names {' or '.join(wanted)}. Use one of: {', '.join(names)}.")
    return 0


class Shapes:
    def __init__(
        self,
        library: Library,
        api: model.Api,
        overrides: Overrides,
        shared: model.Api | None,
        reviewed: Reviewed | None,
    ) -> None:
        self.library, self.api, self.overrides, self.shared = library, api, overrides, shared
        self.names = ShortNames(library, api, overrides) if library.is_direct else Names()
        self.unsettled = Unsettled(reviewed)
        # Each name that an override excludes, and why.
        self.exclusions: dict[str, str] = {}
        # By their names in the model. Each follows those that it holds.
        self.records: dict[str, Shape] = {}
        self._made: dict[object, Shape] = {}

    def is_excluded(self, name: str) -> bool:
        if rule := self.overrides.find(self.overrides.exclude, name):
            self.exclusions[name] = rule.reason
        return rule is not None

    def named(self, name: str, where: str) -> Shape:
        """The shape that an override's `type` asks for."""
        if name in self.api.typedefs:
            return self.of(TypedefRef(name))
        if name not in _NAMED:
            raise GeneratorError(f"the override for {where} has the type {name}. Use a typedef, {', '.join(_NAMED)}.")
        return _NAMED[name]

    def library_flags(self, where: str) -> Flag:
        """What libraries.toml says of a parameter or a member."""
        flags = Flag.NONE
        for patterns, flag in (
            (self.library.truncated, Flag.TRUNCATED),
            (self.library.replaced, Flag.REPLACED),
            (self.library.terminated, Flag.TERMINATED),
        ):
            if matches(patterns, where):
                flags |= flag
        return flags

    @staticmethod
    def set_length(field: Field, rule: ValueRule, siblings: list[str], where: str, hides_count: bool = False) -> None:
        if rule.size < 0 or (rule.size and rule.count and not hides_count):
            raise GeneratorError(f"the override for {where} has a `size` that is negative or beside a count. Mend it.")
        field.count, field.extra = position_of(rule.count, siblings, where), rule.size + rule.extra

    def of(self, ctype: CType) -> Shape:
        ctype = replace(ctype, const=False) if ctype.const else ctype
        if ctype not in self._made:
            self._made[ctype] = self._make(ctype)
        return self._made[ctype]

    def _make(self, ctype: CType) -> Shape:
        if isinstance(ctype, Number):
            return number_shape(ctype)
        if isinstance(ctype, TypedefRef):
            return self._typedef(ctype.name)
        if isinstance(ctype, RecordRef):
            return self._record(self.api.records[ctype.name])
        if isinstance(ctype, EnumRef):
            enum = self.api.enums[ctype.name]
            name = self.api.typedef_of(ctype) or enum.name
            return Shape(Kind.ENUM, name, enum.c_spelling, enum.signed, enumerators=enum.values)
        if isinstance(ctype, Array):
            kind = Kind.BYTES if is_char(ctype.of) else Kind.ARRAY
            return Shape(
                kind, describe(ctype), declare(self.api, ctype), length=ctype.length, element=self.of(ctype.of)
            )
        if isinstance(ctype, Pointer):
            handle = isinstance(ctype.to, RecordRef) and self.api.typedef_of(Pointer(replace(ctype.to, const=False)))
            return self.of(TypedefRef(handle)) if handle else STRING if is_char(ctype.to) else ADDRESS
        raise GeneratorError(f"a value of type `{describe(ctype)}` cannot cross to Python. Exclude what uses it.")

    def _typedef(self, name: str) -> Shape:
        target = self.api.typedefs[name]
        resolved = self.api.resolve(target)
        if isinstance(resolved, RecordRef):
            base = self.of(target)
            return base if base.name == name else Shape(Kind.RECORD, name, name, base=base, members=base.members)
        if isinstance(resolved, Signature):
            return Shape(Kind.HANDLE, name, "void *", is_pointer=True)
        if isinstance(resolved, Pointer):
            foreign = self.shared.typedef_of(resolved) if self.shared and name in self.library.shared_handles else ""
            is_stream = name == self.library.stream_type
            return Shape(Kind.HANDLE, name, name, is_pointer=True, is_stream=is_stream, foreign_base=foreign)
        if isinstance(resolved, Number) and not resolved.floating and not is_standard(name):
            return Shape(Kind.HANDLE, name, name, resolved.signed, resolved)
        return self.of(resolved)

    def _record(self, record: model.Record) -> Shape:
        if record.members is None:
            raise GeneratorError(f"the incomplete type {record.name} is used by value. Exclude what uses it.")
        # Registered first, because a member may point back at the record.
        shape = Shape(Kind.RECORD, self.names.type(record.name), record.c_spelling, size=record.size)
        self._made[RecordRef(record.name)] = shape
        owner = self.names.owner(record.name)
        members = [member for member in record.members if self._can_hold(owner, member)]
        siblings = [member.name for member in members]
        shape.members.extend(self._settled_member(record, member, siblings) for member in members)
        self.records[record.name] = shape
        return shape

    def _can_hold(self, owner: str, member: model.Member) -> bool:
        """The direct convention's structs are numpy's too."""
        where, ctype = f"{owner}.{member.name}", self.api.resolve(member.type)
        is_odd = isinstance(ctype, Array) and (not ctype.length or isinstance(self.api.resolve(ctype.of), Array))
        if not self.library.is_direct or not (member.bit_width or is_odd):
            return True
        if not self.is_excluded(where):
            problem = "The direct convention has no bit fields, arrays of arrays, or arrays without a length."
            self.unsettled.unbindable(where, problem)
        return False

    def _settled_member(self, record: model.Record, member: model.Member, siblings: list[str]) -> Field:
        owner, ctype = self.names.owner(record.name), self.api.resolve(member.type)
        where, shape = f"{owner}.{member.name}", self.of(member.type)
        review = self.unsettled.review(member_key(record.name, member.name), describe(member.type, member.name))
        rule = self.overrides.find(self.overrides.member, where, review.declaration)
        points_at_data = isinstance(ctype, Pointer) and self.api.points_at_data(ctype)
        # The tuple convention has conversions of its own for strings and for handles to structs.
        needs_rule = points_at_data and (shape is ADDRESS or self.library.is_direct)
        is_risky = needs_rule or shape is STRING or bool(rule and (rule.type or rule.count or rule.size))
        problem = ""
        if (rule or not needs_rule) and (not is_risky or review.settles(rule, where)):
            try:
                return self._member(owner, member, rule, siblings, is_list=needs_rule)
            except GeneratorError as error:
                problem = sentence(error)
        guess = keys_of(rule, siblings) if rule else 'type = "text"\n' * (shape is STRING and not needs_rule)
        self.unsettled.member(where, member, review, guess, problem)
        field = self._member(owner, member, None, siblings, is_list=False)
        return replace(field, shape=_RAW_ADDRESS, flags=Flag.NONE) if isinstance(ctype, Pointer) else field

    def _member(
        self, owner: str, member: model.Member, rule: MemberRule | None, siblings: list[str], *, is_list: bool
    ) -> Field:
        where, ctype = f"{owner}.{member.name}", self.api.resolve(member.type)
        field = Field(self.names.member(owner, member.name), self.of(member.type), flags=self.library_flags(where))
        field.offset_bits, field.bit_width = member.offset_bits, member.bit_width or 0
        field.former = self.names.former(owner, member.name)
        field.initial = rule.initial if rule else 0
        if rule and rule.type == "text" and isinstance(ctype, Array):
            field.shape = replace(field.shape, kind=Kind.TEXT)
        elif rule and rule.type:
            field.shape = self.named(rule.type, where)
        elif rule and is_list and isinstance(ctype, Pointer):
            field.shape = Shape(Kind.LIST, describe(ctype), "void *", element=self.of(ctype.to))
            self.set_length(field, rule, siblings, where)
        elif rule and isinstance(ctype, Array) and self.library.is_direct:
            self.set_length(field, rule, siblings, where)
        field.flags |= Flag.NULLABLE if field.shape is STRING else Flag.NONE
        return field
