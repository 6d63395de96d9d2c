"""How this package talks to NVML: its start, its numbers for our enums, and properties that ask it."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar, overload

from cuda.bindings import nvml

if TYPE_CHECKING:
    from typing_extensions import Self

Value = TypeVar("Value")
Member = TypeVar("Member", bound=Enum)


@functools.cache
def start() -> None:
    """A failure is not remembered. NVML counts its users, so it is never shut down from here."""
    nvml.init_v2()


def since_13(function: str, handle: int) -> Any:
    if not hasattr(nvml, function):
        raise NotImplementedError(f"NVML's {function} came with CUDA 13. Install cuda-bindings 13 or later.")
    try:
        return getattr(nvml, function)(handle)
    except RuntimeError as error:
        # The bindings have no public name for it.
        if type(error).__name__ != "FunctionNotFoundError":
            raise
        raise NotImplementedError(f"NVML's {function} needs a driver for CUDA 13 or later") from error


def set_bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


class Codes(Generic[Member]):
    """NVML's number for each member of an enum, in order. They are its ABI, while their names vary with the toolkit."""

    def __init__(self, kind: type[Member], codes: Iterable[int]) -> None:
        self._kind = kind
        self._codes = dict(zip(kind, codes, strict=True))
        self._members = {code: member for member, code in reversed(self._codes.items())}

    def code(self, given: object) -> int:
        try:
            return self._codes[self._kind(given)]
        except ValueError:
            choices = ", ".join(repr(member.value) for member in self._kind)
            raise ValueError(f"{given!r} is no {self._kind.__name__}. Choose from {choices}.") from None

    def find(self, code: int) -> Member | None:
        return self._members.get(code)

    def member(self, code: int) -> Member:
        if code not in self._members:
            raise RuntimeError(f"NVML answered {code}, which is no {self._kind.__name__} that this cuda.core knows.")
        return self._members[code]

    def mask(self, given: object) -> int:
        """Of one member, or of a list."""
        if not isinstance(given, Iterable):
            raise TypeError(f"expected a {self._kind.__name__}, a str or a list of them, not {type(given).__name__}")
        return sum({self.code(each) for each in ([given] if isinstance(given, str) else given)})

    def members_in(self, mask: int) -> list[Member]:
        """Bits that a newer driver has added are left out."""
        return [member for member, code in self._codes.items() if code & mask]


class Local:
    """Holds a handle of NVML's, which another process cannot use, and which a copy could outlive."""

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied. Get another where it is needed.")


class Wrapper:
    """Holds what its Readings are made from: a handle, or a struct that NVML has filled."""

    def __init__(self, source: Any) -> None:
        self._source = source


class Reading(property, Generic[Value]):
    """A read-only property of a Wrapper."""

    def __init__(self, read: Callable[[Any], Value], doc: str) -> None:
        super().__init__(lambda wrapper: read(wrapper._source))
        self.__doc__ = doc

    if TYPE_CHECKING:

        @overload  # type: ignore[override, no-overload-impl, unused-ignore]
        def __get__(self, instance: None, owner: type, /) -> Self: ...
        @overload
        def __get__(self, instance: Wrapper, owner: type, /) -> Value: ...


def number(member: str, doc: str) -> Reading[int]:
    return Reading(lambda struct: int(getattr(struct, member)), doc)


def flag(read: Callable[[Any], int], doc: str) -> Reading[bool]:
    return Reading(lambda source: bool(read(source)), doc)


class Items(Sequence[Value]):
    """A read-only list."""

    def __init__(self, items: Iterable[Value]) -> None:
        self._items = list(items)

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, index: int) -> Value: ...
    @overload
    def __getitem__(self, index: slice) -> list[Value]: ...
    def __getitem__(self, index: int | slice) -> Value | list[Value]:
        return self._items[index]


def rows(array: Any, count: int | None = None) -> list[Any]:
    """The structs of one of the bindings' arrays."""
    return [array[index] for index in range(len(array) if count is None else count)]


def free_with(owner: object, free: Callable[[int], None], event_set: int) -> None:
    """Not at exit, when a daemon thread may still be waiting on the set."""
    weakref.finalize(owner, free, event_set).atexit = False  # type: ignore[misc, unused-ignore]
