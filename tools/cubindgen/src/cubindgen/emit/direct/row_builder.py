"""Assembles the row that inlining.py reads from a hand-written function. Each value of its body is a field."""

from dataclasses import replace
from typing import Literal

from cubindgen.emit.direct.parameters import hidden_count, in_tables, is_text
from cubindgen.headers.model import Number
from cubindgen.plan.model import ADDRESS, INT, STRING, Call, Field, Flag, Kind, Module, Role, Shape, number_shape

_UINTPTR = number_shape(Number("uintptr_t", 8, False))
_BYTE = number_shape(Number("uint8_t", 1, False))
_ITEMS = {"u4": Number("uint32_t", 4, False), "u8": Number("uint64_t", 8, False)}


class NotSimpleError(Exception):
    """No row does what the function does."""


def require(condition: object) -> None:
    if not condition:
        raise NotSimpleError


class RowBuilder:
    """A field whose shape is still ADDRESS takes that of the C parameter or the member that it is passed as."""

    def __init__(self, module: Module, call: Call, taken: list[Field]) -> None:
        self.module, self.call = module, call
        self.arguments = [replace(each) for each in taken]
        # The row's parameters: C's own, and then the members that are read or written.
        self.in_c: list[Field] = []
        self.members: list[Field] = []
        self.failure: Literal["", "ERRNO"] = ""
        # By the `id` of a field: the struct that it is, and the siblings whose positions it needs.
        self.structs: dict[int, Shape] = {}
        self.counts: dict[int, Field] = {}
        self.rows: dict[int, Field] = {}

    def finish(self, outputs: list[Field]) -> Call:
        fields = self.in_c + self.members
        positions = {id(each): position for position, each in enumerate(fields, 1)}
        require(self.in_c and len(positions) == len(fields))
        for output in outputs:
            output.flags |= Flag.RETURNED
        for wanted, flag in ((self.arguments, Flag.TAKEN), (outputs, Flag.RETURNED)):
            require([id(each) for each in fields if flag in each.flags] == [*map(id, wanted)])
        for field in fields:
            count, rows = self.counts.get(id(field)), self.rows.get(id(field))
            require(all(id(each) in positions for each in (count, rows) if each))
            field.count, field.rows = positions.get(id(count), 0), positions.get(id(rows), 0)
            # A struct that is returned would not keep the caller's structs alive.
            if count and Flag.TAKEN in field.flags and field.shape.kind is Kind.STRUCTS:
                require(Flag.RETURNED not in count.flags)
        call = self.call
        return Call(call.name, call.function, fields, raises=True, failure=self.failure, keeps_gil=call.keeps_gil)

    def leave_out(self, argument: Field) -> None:
        require(argument is self.arguments.pop())

    @staticmethod
    def limit(argument: Field, choices: list[int]) -> None:
        require(all(0 <= each < 31 for each in choices))
        argument.flags |= Flag.USUAL
        argument.extra = sum(1 << each for each in set(choices))

    # C's parameters.

    def invoke(self, values: list[Field]) -> None:
        require(len(self.call.params) == len(values) and not self.module.returns_status_struct(self.call))
        self._pass(values)

    def transfer(self, values: list[Field]) -> Field:
        require(len(self.call.params) == len(values) + 1)
        for value, param in zip(values, self.call.params, strict=False):
            if value.shape is ADDRESS and param.shape is ADDRESS:
                value.shape = _UINTPTR
        self.failure = "ERRNO"
        return self._with_result(values, in_tables(self.call.params[-1].shape))

    def status_of(self, values: list[Field]) -> Field:
        require(len(self.call.params) == len(values))
        return self._with_result(values, number_shape(INT))

    def with_tail(self, shape: Shape, handle: Field) -> Field:
        struct, size = self.new_struct(shape), self._count_at(2)
        struct.flags, self.counts[id(struct)] = Flag.GROWN, size
        self.invoke([handle, struct, size])
        return struct

    def fetch(self, leading: list[Field], codes: list[str]) -> list[Field]:
        count, arrays = self._count_at(len(leading)), [self.new_numbers(code, 0) for code in codes]
        for array in arrays:
            array.flags, self.counts[id(array)] = Flag.GROWN, count
        self.invoke([*leading, count, *arrays])
        return arrays

    def _pass(self, values: list[Field]) -> None:
        require(not self.in_c and len(values) == len(self.call.function.params))
        for value, param in zip(values, self.call.params, strict=False):
            is_pointer = value.role not in (Role.IN, Role.LENGTH)
            require(value.role is not Role.MEMBER and param.shape.kind is not Kind.RECORD)
            require(is_pointer == (param.shape is ADDRESS) or value.shape is _UINTPTR)
            value.name = value.name or param.name
            value.shape = in_tables(param.shape) if value.shape is ADDRESS else value.shape
        self.in_c = list(values)

    def _with_result(self, values: list[Field], shape: Shape) -> Field:
        self._pass(values)
        self.in_c.append(Field("result", shape, Role.OUT))
        return self.in_c[-1]

    def _count_at(self, index: int) -> Field:
        require(index < len(self.call.function.params))
        return Field("", hidden_count(self.module, self.call, self.call.params[index]), Role.INOUT)

    # What they can be.

    @staticmethod
    def constant(value: int) -> Field:
        return Field("", ADDRESS, extra=value)

    def new_struct(self, shape: Shape) -> Field:
        require(not shape.is_array)
        struct = Field("", in_tables(shape), Role.OUT)
        self.structs[id(struct)] = shape
        return struct

    @staticmethod
    def new_numbers(code: str, count: int) -> Field:
        require(code in _ITEMS)
        return Field("", number_shape(_ITEMS[code]), Role.OUT_LIST, extra=count)

    def size_of(self, numbers: Field) -> Field:
        if numbers.role is not Role.OUT_LIST or not numbers.shape.number:
            raise NotSimpleError
        return self.constant(numbers.extra * numbers.shape.number.size)

    def length_of(self, structs: Field) -> Field:
        require(Flag.USUAL in structs.flags and structs.role is Role.REF)
        length = Field("", ADDRESS, Role.LENGTH)
        self.counts[id(length)] = structs
        return length

    def pass_structs(self, argument: Field, shape: Shape, *, only_usual: bool = False) -> Field:
        self._claim(argument, in_tables(shape), Role.REF)
        argument.flags |= Flag.USUAL if only_usual else Flag.NONE
        return argument

    def pass_copy(self, argument: Field, shape: Shape) -> Field:
        self._claim(argument, in_tables(shape), Role.INOUT)
        return argument

    @staticmethod
    def _claim(argument: Field, shape: Shape, role: Role) -> None:
        require(Flag.TAKEN in argument.flags and argument.shape is ADDRESS)
        # One that a guard has limited is a number.
        require(Flag.USUAL not in argument.flags or (role is Role.MEMBER and shape.number))
        argument.shape, argument.role = shape, role

    # The members of a new struct.

    def get(self, struct: Field, name: str) -> Field:
        member = self._member(struct, name)
        require(member.shape is not STRING)
        return self._add(struct, member, _value(member))

    def get_bytes(self, struct: Field, name: str, size: str) -> Field:
        member, counter = self._member(struct, name), self.get(struct, size)
        field = self._add(struct, member, _bytes(member))
        self.rows[id(field)] = counter
        return field

    def set(self, struct: Field, name: str | None, argument: Field) -> None:
        member = self._member(struct, name)
        element = member.shape.element
        if member.shape.kind is Kind.LIST and member.count and element and element.kind is Kind.RECORD:
            self._assign(struct, member, argument, in_tables(element))
            self.rows[id(argument)] = self._counter(struct, member)
        else:
            self._assign(struct, member, argument, _value(member))

    def set_bytes(self, struct: Field, name: str | None, argument: Field, size: int) -> None:
        member = self._member(struct, name)
        require(member.shape.length == size and not member.count)
        self._assign(struct, member, argument, _bytes(member))

    def set_inner_text(self, struct: Field, outer: str, name: str, argument: Field, size: int) -> None:
        """At most `size` bytes, in a member of a member that has room for a terminator after them."""
        nested = self._member(struct, outer)
        member = next((each for each in nested.shape.members if each.name == name), None)
        if member is None or not is_text(member) or size >= member.shape.length:
            raise NotSimpleError
        placed = replace(member, offset_bits=nested.offset_bits + member.offset_bits)
        self._assign(struct, placed, argument, Shape(Kind.TEXT, f"char[{size}]", f"char[{size}]"))

    def set_size(self, struct: Field, name: str | None, argument: Field) -> None:
        require(name and argument.shape.kind is Kind.TEXT)
        self.rows[id(argument)] = self.get(struct, name or "")

    def grow_array(self, struct: Field, name: str) -> None:
        member = self._member(struct, name)
        if member.shape.kind is not Kind.LIST or not member.count or not member.shape.element:
            raise NotSimpleError
        self._grow(struct, member, in_tables(member.shape.element), self._counter(struct, member))

    def grow_bytes(self, struct: Field, name: str, size: str) -> Field:
        return self._grow(struct, self._member(struct, name), _BYTE, self.get(struct, size))

    def _grow(self, struct: Field, member: Field, item: Shape, counter: Field) -> Field:
        field = self._add(struct, member, item)
        field.flags, self.rows[id(field)] = Flag.GROWN, counter
        return field

    def _counter(self, struct: Field, member: Field) -> Field:
        return self.get(struct, self.structs[id(struct)].members[member.count - 1].name)

    def _member(self, struct: Field, name: str | None) -> Field:
        require(id(struct) in self.structs)
        for member in self.structs[id(struct)].members:
            if name in (member.name, member.former):
                return member
        raise NotSimpleError

    def _assign(self, struct: Field, member: Field, argument: Field, shape: Shape) -> None:
        self._claim(argument, shape, Role.MEMBER)
        argument.offset_bits, self.counts[id(argument)] = member.offset_bits, struct
        self.members.append(argument)

    def _add(self, struct: Field, member: Field, shape: Shape) -> Field:
        field = Field(member.name, shape, Role.MEMBER, offset_bits=member.offset_bits)
        self.counts[id(field)] = struct
        self.members.append(field)
        return field


def _value(member: Field) -> Shape:
    shape = member.shape
    if is_text(member):
        return Shape(Kind.STR_ARRAY, shape.name, shape.c_type)
    require(not shape.element and shape.kind is not Kind.RECORD)
    return in_tables(shape)


def _bytes(member: Field) -> Shape:
    """An array that takes any bytes that fit."""
    shape = member.shape
    require(shape.length and shape.element and shape.element.number and shape.element.number.size == 1)
    return Shape(Kind.TEXT, shape.name, shape.c_type)
