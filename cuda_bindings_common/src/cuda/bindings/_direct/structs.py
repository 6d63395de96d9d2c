"""The bases of the generated struct classes. The runtime holds their memory, and this adds what involves numpy."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, ClassVar, SupportsIndex, TypeGuard, TypeVar

import numpy
from cuda.bindings._direct.annotations import Array
from cuda.bindings._direct.arguments import MAX_OUTPUT_ITEMS
from cuda.bindings._runtime import FromPtr, LengthError, Structs, checked_integer

if TYPE_CHECKING:
    from cuda.bindings._direct.members import Member

DType = numpy.dtype[Any]
S = TypeVar("S", bound="Base")


class Base(Structs):
    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    _dtype: ClassVar[DType]
    _members: ClassVar[dict[str, Member]]
    # The value for a `version` member, where the header defines one.
    _version: ClassVar[int]

    def __init_subclass__(cls, size: int = 0, version: int = 0) -> None:
        if not size:
            return
        members = cls._members = {name: each for name, each in vars(cls).items() if hasattr(each, "offset")}
        layout = {key + "s": [getattr(each, key) for each in members.values()] for key in ("format", "offset", "title")}
        cls._dtype = numpy.dtype({"names": [*members], "itemsize": size, **layout})  # type: ignore[call-overload]
        cls._version = version
        cls._describe(size, issubclass(cls, StructArray), version, members["version"].offset if version else 0)
        for name, member in members.items():
            member.place(cls, name)

    @classmethod
    def _versioned(cls: type[S], **members: object) -> S:
        """One struct to hand to the library."""
        self = cls._zeros(1)
        if cls._version:
            self.version = cls._version  # type: ignore[attr-defined]
        for name, value in members.items():
            setattr(self, name, value)
        return self

    @classmethod
    def from_data(cls: type[S], data: Array) -> S:
        """A view of a numpy array that has this struct's dtype."""
        if type(data) is numpy.ndarray and data.dtype is cls._dtype and data.shape == (1,):
            return cls.from_buffer(data)
        if not isinstance(data, numpy.ndarray):
            raise TypeError(f"{cls.__name__}.from_data() takes a numpy array, not {type(data).__name__}")
        if data.dtype != cls._dtype:
            raise ValueError(f"{cls.__name__}.from_data() takes an array of that struct's dtype, not of {data.dtype}")
        if data.ndim != 1 and (data.size != 1 or issubclass(cls, StructArray)):
            raise ValueError(f"{cls.__name__}.from_data() takes a one-dimensional array")
        if data.size != 1 and not issubclass(cls, StructArray):
            raise ValueError(f"{cls.__name__}.from_data() takes an array of one item, not {data.size}")
        return cls._over(data.view(cls._dtype, numpy.ndarray).reshape(-1))

    @property
    def _data(self) -> Any:
        return self._array.view(numpy.recarray)

    def _buffer(self) -> Array:
        return self._array.view(numpy.int8)

    def _bytes(self) -> bytes:
        return b"".join(self._array[index : index + 1].view(numpy.int8).tobytes() for index in range(len(self)))

    def _select(self, key: SupportsIndex | str) -> Any:
        """`self[key]` for any key but a small int or a slice: some of the structs, or one member of them all."""
        if isinstance(key, SupportsIndex) and not (isinstance(key, numpy.ndarray) and key.ndim):
            return self[range(len(self))[key]]
        selected = self._data[key]
        is_structs = not isinstance(key, str) and selected.dtype == self._dtype
        return self._over(selected.view(self._dtype, numpy.ndarray), self._kept) if is_structs else selected

    def __setitem__(self, key: SupportsIndex | slice | str, value: Any) -> None:
        self._require_writable()
        if isinstance(key, str):
            setattr(self, key, value)
        elif isinstance(value, type(self)):
            self[key]._copy_from(value)
        elif isinstance(value, tuple) and isinstance(key, SupportsIndex):
            for name, item in zip(self._members, value, strict=True):
                setattr(self[key], name, item)
        else:
            self[key]._array[...] = value

    def _copy_from(self, source: Base) -> None:
        self._array[...] = source._array
        if source._kept and source._kept is not self._kept:
            # Negative, so that it is no member's address.
            self._kept[-self.ptr] = list(source._kept.values())

    def __reduce__(self) -> tuple[Any, ...]:
        if self._kept:
            raise TypeError(f"this {type(self).__name__} points at other memory, so it cannot be pickled or copied")
        return _restore, (type(self), self._bytes()), getattr(self, "__dict__", None) or None

    def __repr__(self) -> str:
        count = f"_Array_{len(self)}" if len(self) > 1 and isinstance(self, StructArray) else ""
        return f"<{type(self).__module__}.{type(self).__name__}{count} object at {id(self):#x}>"


class Struct(Base):
    """One struct. Where a member is an array of these, the attributes are its first item's, and indexing works."""

    __slots__ = ()

    if TYPE_CHECKING:

        @classmethod
        def from_ptr(cls: type[S], ptr: int, readonly: bool = False, owner: object = None) -> S: ...

    else:
        from_ptr = FromPtr(is_array=False)


class StructArray(Base):
    """Any number of structs. A member reads as a number where there is one struct, and otherwise as a numpy array."""

    __slots__ = ()

    if TYPE_CHECKING:

        def __init__(self, size: int = 1) -> None: ...

        @classmethod
        def from_ptr(cls: type[S], ptr: int, size: int = 1, readonly: bool = False, owner: object = None) -> S: ...

    else:
        from_ptr = FromPtr(is_array=True)

    def _buffer(self) -> Array:
        try:
            memoryview(self._array)
        except ValueError:  # The buffer protocol cannot describe a union.
            return super()._buffer()
        return self._array


def _restore(cls: type[S], contents: bytes) -> S:
    return cls._over(bytearray(contents))


def address(function: str, name: str, value: object, cls: type[Base], count: Any = 1) -> int:
    """An argument that points at `count` structs: their address, or the structs, which can be checked."""
    if not isinstance(value, Base):
        return checked_integer(function, name, value, 63, False)
    # A class can inherit from two structs, but its instances have the memory of only one.
    if value._array.dtype is not cls._dtype:
        raise TypeError(f"{function}(): {name} must be a {cls.__name__} or an address, not {type(value).__name__}")
    if len(value) < operator.index(count) or not value._array.flags.c_contiguous:
        raise LengthError(f"{function}(): {name} must be {count} adjacent structs, and holds {len(value)}")
    if cls._version and not value._array["version"].any():
        value["version"] = cls._version
    return value.ptr


def are_usual(value: object, cls: type[S]) -> TypeGuard[S]:
    """Whether C can be handed these as they are: they are of that class, adjacent and writable, and there are some."""
    if not isinstance(value, cls) or not 0 < len(value) <= MAX_OUTPUT_ITEMS:
        return False
    array = value._array
    return array.dtype is cls._dtype and array.flags.c_contiguous and array.flags.writeable
