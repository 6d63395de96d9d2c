import enum
from collections.abc import Iterator
from typing import Any, SupportsIndex, SupportsInt

from numpy.typing import NDArray
from typing_extensions import Self

class LengthError(ValueError, RuntimeError): ...
class NotABufferError(TypeError, ValueError): ...

class Handle:
    def __init__(self, init_value: SupportsInt | None = 0, _ptr: int = 0) -> None: ...
    def getPtr(self) -> int: ...
    def __int__(self) -> int: ...
    def __index__(self) -> int: ...

class Record:
    def __init__(self, _ptr: int = 0) -> None: ...
    def getPtr(self) -> int: ...

class Structs:
    """The storage of any number of structs of the direct convention."""

    @classmethod
    def _describe(cls, size: int, is_array: bool, version: int, version_offset: int, /) -> None: ...
    @classmethod
    def _zeros(cls, count: int, /) -> Self: ...
    @classmethod
    def _over(cls, buffer: object, kept: dict[int, Any] = ..., /) -> Self:
        """A view of a contiguous buffer, or of a one-dimensional array with any stride."""
    @classmethod
    def from_buffer(cls, buffer: object) -> Self:
        """A view of a buffer's memory, read-only if that is."""
    @property
    def ptr(self) -> int: ...
    @property
    def _array(self) -> NDArray[Any]: ...
    @property
    def _kept(self) -> dict[int, Any]:
        """What pointer members keep alive, by the address of the member. Every view of one allocation shares it."""
    def _require_writable(self) -> None: ...
    def __int__(self) -> int: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Self]: ...
    def __getitem__(self, key: SupportsIndex | slice | str, /) -> Any: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

class FromPtr:
    """The class method `from_ptr`."""

    def __init__(self, is_array: bool) -> None: ...

# The `__call__` of the enums' metaclass.
call_enum: Any

class Member:
    def _place(
        self, owner: type, name: str, label: str, offset: int, item: object, length: int, pointer: bool, counter: object
    ) -> None:
        """`item` is a struct class, a numpy type code, or "S" for text, which with no `length` is a pointer."""
    def __get__(self, struct: Structs | None, owner: type | None = None, /) -> Any: ...
    def __set__(self, struct: Structs, value: Any, /) -> None: ...

def checked_integer(function: str, name: str, value: object, bits: int, signed: bool, /) -> int:
    """`value` as an int that fits the C type."""

def pinned_address(function: str, name: str, value: object, written: bool = False) -> tuple[int, object]:
    """The address that `value` stands for, and an object to hold for as long as C may use that."""

def require_span(function: str, name: str, record: Record, member: str, needed: int, /) -> None:
    """Raises if the pointer member points into a Python buffer in which C cannot write that many bytes."""

def record_room(record: Record, /) -> int | None:
    """The bytes from a struct's start to the end of the memory that holds it. None for one made from an address."""

def last_errno() -> int:
    """This thread's `errno`, which taking the GIL back after a call preserves."""

def enum_member(cls: type[enum.IntEnum], value: int, /) -> enum.IntEnum:
    """The member with this value, or a stand-in for a value that only a newer library knows."""

def fill_enum(cls: type[enum.IntEnum], members: dict[str, int], /) -> type[enum.IntEnum]: ...
def sizeof(objType: type[Handle] | type[Record]) -> int: ...
def is_pointer_handle(value: object, /) -> bool: ...
