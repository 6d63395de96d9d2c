"""The descriptors of struct members, one for each way that C can declare one.

The runtime itself reads and writes the plain cases in one struct. Everything else comes to `read` and `write`.
"""

from __future__ import annotations

import ctypes
from typing import Any

import numpy
from cuda.bindings import _runtime
from cuda.bindings._direct import arguments
from cuda.bindings._direct.annotations import Array
from cuda.bindings._direct.structs import Base, DType, StructArray
from cuda.bindings._runtime import LengthError, checked_integer

# A numpy type code, or a struct class.
Item = str | type[Base]


def read(member: Member, struct: Base, column: Array) -> Any:
    return member.read(struct, column)


def write(member: Member, struct: Base, column: Array, value: Any) -> None:
    member.write(struct, column if isinstance(struct, StructArray) else column[:1], value)


class Member(_runtime.Member):
    name: str
    label: str
    # A second name, which an earlier release gave it.
    title: str | None = None
    # Of an array: how many items the struct has room for, and the member that says how many are in use.
    length = 0
    count = ""

    def __init__(self, offset: int, item: Item) -> None:
        self.offset = offset
        self.item = item
        self.cls = None if isinstance(item, str) else item
        self.item_dtype: DType = numpy.dtype(item) if isinstance(item, str) else item._dtype
        self.format: Any = self.item_dtype

    def formerly(self, title: str) -> Member:
        self.title = title
        return self

    def place(self, owner: type[Base], name: str) -> None:
        self.name, self.label = name, f"{owner.__name__}.{name}"
        counter, is_pointer = owner._members.get(self.count), isinstance(self, PointedAt)
        self._place(owner, name, self.label, self.offset, self.item, self.length, is_pointer, counter)
        if self.title:
            setattr(owner, self.title, self)

    def read(self, struct: Base, column: Array) -> Any:
        """`column` holds this member of each of the structs."""
        raise NotImplementedError

    def write(self, struct: Base, column: Array, value: Any) -> None:
        raise NotImplementedError

    def numbers(self, values: Any) -> Any:
        """A number, or nested sequences of them, checked: numpy would wrap and truncate."""
        if isinstance(values, numpy.ndarray):
            values = values.tolist()
        if hasattr(values, "__len__") and not isinstance(values, str | Base):
            return [self.numbers(value) for value in values]
        if self.item_dtype.kind != "f":
            bits, signed = 8 * self.item_dtype.itemsize, self.item_dtype.kind == "i"
            return checked_integer("setattr", self.label, values, bits, signed)
        if not hasattr(values, "__float__"):
            raise TypeError(f"{self.label} must be a number, not {type(values).__name__}")
        return float(values)

    def items(self, value: Any) -> Array:
        """What is assigned to an array member."""
        if type(value) is numpy.ndarray and value.dtype == self.item_dtype and value.ndim:
            return value if self.cls else value.copy()
        if self.cls is None:
            is_raw = type(value) in (bytes, bytearray) and self.item == "u1"
            return numpy.array(memoryview(value) if is_raw else self.numbers(value), self.item_dtype, ndmin=1)
        if isinstance(value, self.cls):
            return value._array
        if isinstance(value, numpy.ndarray) and value.dtype == self.item_dtype:
            return value
        raise TypeError(f"{self.label} must be a {self.cls.__name__}, not {type(value).__name__}")

    def wrapped(self, struct: Base, items: Array) -> Any:
        return self.cls._over(items, struct._kept) if self.cls else items


class Number(Member):
    def read(self, struct: Base, column: Array) -> Any:
        return column if len(column) != 1 and isinstance(struct, StructArray) else column.item(0)

    def write(self, struct: Base, column: Array, value: Any) -> None:
        column[...] = self.numbers(value)
        if isinstance(value, Base):  # It stands for its address.
            struct._kept[struct.ptr + self.offset] = value


class TextAt(Member):
    """`const char *`: a str, which the struct keeps alive."""

    def __init__(self, offset: int) -> None:
        super().__init__(offset, "i8")
        self.item = "S"

    def read(self, struct: Base, column: Array) -> Any:
        return arguments.decoded(ctypes.c_char_p(column.item(0)).value)

    def write(self, struct: Base, column: Array, value: Any) -> None:
        text = None if value is None else ctypes.create_string_buffer(arguments.text("setattr", self.label, value))
        column[...] = 0 if text is None else ctypes.addressof(text)
        struct._kept[struct.ptr + self.offset] = text


class Nested(Member):
    def __init__(self, offset: int, item: Item) -> None:
        super().__init__(offset, item)
        self.opaque = numpy.dtype((numpy.void, self.item_dtype.itemsize))

    def read(self, struct: Base, column: Array) -> Any:
        return column.view(numpy.recarray) if isinstance(struct, StructArray) else self.wrapped(struct, column[:1])

    def write(self, struct: Base, column: Array, value: Any) -> None:
        # A record array's dtype is another object with the same fields, and comparing those one by one is slow.
        is_same = isinstance(value, numpy.ndarray) and value.dtype.names is self.item_dtype.names
        if is_same and value.itemsize == column.itemsize:  # As bytes, which numpy copies several times faster.
            column.view(self.opaque)[...] = numpy.ndarray.view(value, self.opaque, numpy.ndarray)
        else:
            column[...] = self.items(value)


class Items(Member):
    """An array within the struct. `count` names the member that says how much of it is in use."""

    def __init__(self, offset: int, item: Item, length: int, count: str = "") -> None:
        super().__init__(offset, item)
        self.format, self.length, self.count = (self.item_dtype, (length,)), length, count

    def read(self, struct: Base, column: Array) -> Any:
        if isinstance(struct, StructArray):
            return column
        return self.wrapped(struct, column[0, : getattr(struct, self.count) if self.count else None])

    def write(self, struct: Base, column: Array, value: Any) -> None:
        items = self.items(value)
        given = items.shape[-1]
        if given > self.length or (given < self.length and not self.count):
            raise LengthError(f"{self.label} takes {'at most ' * bool(self.count)}{self.length} items, not {given}")
        column[:, :given] = items
        if self.count:
            setattr(struct, self.count, given)


class Text(Items):
    """`char[N]`: a str in one struct, and numbers in an array of them."""

    def __init__(self, offset: int, length: int) -> None:
        super().__init__(offset, "i1", length)
        self.item = "S"

    def read(self, struct: Base, column: Array) -> Any:
        return column if isinstance(struct, StructArray) else arguments.decoded(column[0].tobytes())

    def write(self, struct: Base, column: Array, value: Any) -> None:
        if isinstance(value, str) or not isinstance(struct, StructArray):
            raw = arguments.text("setattr", self.label, value)
            if len(raw) >= self.length:
                raise LengthError(f"{self.label} takes at most {self.length - 1} bytes of text, not {len(raw)}")
            value = raw.ljust(self.length, b"\0")
        super().write(struct, column, numpy.frombuffer(value, "i1") if isinstance(value, bytes) else value)


class PointedAt(Member):
    """A pointer to as many items as the member `count` says. The struct keeps what is assigned alive."""

    def __init__(self, offset: int, item: Item, count: str) -> None:
        super().__init__(offset, item)
        self.format, self.count = numpy.intp, count

    def read(self, struct: Base, column: Array) -> Any:
        address, count = column.item(0), getattr(struct, self.count)
        if not address or not count:
            return []
        memory = struct._kept.get(struct.ptr + self.offset)
        if memory is None or _runtime.pinned_address("getattr", self.label, memory)[0] != address:
            memory = (ctypes.c_char * (count * self.item_dtype.itemsize)).from_address(address)
            memory.owner = struct
        items = memory if isinstance(memory, numpy.ndarray) else numpy.frombuffer(memory, self.item_dtype)
        # The count may have been raised since, by the caller or by a library that wants more room.
        return self.wrapped(struct, items[:count])

    def write(self, struct: Base, column: Array, value: Any) -> None:
        items = numpy.ascontiguousarray(self.items(value))
        setattr(struct, self.count, len(items))
        column[...] = items.ctypes.data if len(items) else 0
        struct._kept[struct.ptr + self.offset] = items
