"""Text and lengths, for the members and the hand-written functions that the runtime does not convert itself."""

from cuda.bindings._direct.annotations import Buffer
from cuda.bindings._runtime import LengthError, checked_integer
from cuda.bindings._runtime import NotABufferError as NotABufferError  # Pickles name it here.

# No call returns more items than this.
MAX_OUTPUT_ITEMS = 1 << 24


def text(function: str, name: str, value: object) -> bytes:
    if not isinstance(value, str):
        raise TypeError(f"{function}(): {name} must be a str, not {type(value).__name__}")
    if "\0" in value:
        raise ValueError(f"{function}(): {name} must not hold a zero character, at which C would stop reading")
    return value.encode(errors="surrogateescape")


def length(function: str, name: str, value: object) -> int:
    """How many items to allocate."""
    count = checked_integer(function, name, value, 32, False)
    if count > MAX_OUTPUT_ITEMS:
        raise LengthError(f"{function}(): {name} is {count}. Ask for 0 to {MAX_OUTPUT_ITEMS} items.")
    return count


def decoded(raw: bytes | bytearray | None) -> str:
    """Up to the terminator, which a full array may lack. A byte that is not UTF-8 is kept, as in a file's name."""
    return raw.partition(b"\0")[0].decode(errors="surrogateescape") if raw else ""


def size_of(buffer: Buffer) -> int:
    return memoryview(buffer).nbytes
