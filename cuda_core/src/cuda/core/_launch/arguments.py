"""The kernel arguments that `launch` does not know by their type at once."""

from __future__ import annotations

import struct
import sys
from typing import Any, NoReturn

from cuda.core._launch.interfaces import HandleArgument

# The ways to read an argument. A positive one is the size of a value that lies right after the object's header, as the
# C APIs of NumPy and of `complex` have it.
BY_BUFFER, BY_INT, BY_HANDLE, BY_BYTES = -1, -2, -3, 0
KNOWN_TYPES: dict[type, int] = {complex: 16}
NUMPY_INTEGERS: set[type] = set()
# A program may make a new class of structure for each launch.
_MOST_KNOWN_TYPES = 256

_DRIVER_VALUES = ("CUdeviceptr", "CUgraphConditionalHandle", "CUtexObject", "CUsurfObject")


def way_to_read(argument: Any, index: int) -> int:
    # A module that is not imported yet cannot have made the argument.
    numpy, ctypes, driver = (sys.modules.get(name) for name in ("numpy", "ctypes", "cuda.bindings.driver"))
    kind = type(argument)
    if numpy and isinstance(argument, numpy.generic) and _is_plain_data(dtype := argument.dtype):
        # The value of a struct lies elsewhere, and one struct's type stands for all, even those that hold objects.
        if dtype.kind == "V":
            return BY_BYTES
        # That of a long double is aligned further.
        way = argument.itemsize if dtype.alignment <= 8 and kind is dtype.type else BY_BYTES
        if dtype.kind in "iu" and way != BY_BYTES:
            NUMPY_INTEGERS.add(kind)
    elif ctypes and (
        isinstance(argument, ctypes.Structure | ctypes.Union)
        or (isinstance(argument, ctypes._SimpleCData) and kind._type_ not in "zZO")
    ):
        way = BY_BUFFER
    elif isinstance(argument, float | complex):
        way = BY_BYTES
    elif isinstance(argument, HandleArgument):
        way = BY_HANDLE
    elif driver and any(issubclass(kind, getattr(driver, name)) for name in _DRIVER_VALUES):
        way = BY_INT
    else:
        raise TypeError(
            f"kernel argument {index} is of unsupported type: {kind}. "
            "Pass a Buffer, an address, a Python number, a NumPy scalar, or a ctypes number or structure."
        )
    if len(KNOWN_TYPES) < _MOST_KNOWN_TYPES:
        KNOWN_TYPES[kind] = way
    return way


def to_bytes(argument: Any) -> bytes:
    if isinstance(argument, float):
        return struct.pack("d", argument)
    if isinstance(argument, complex):
        return struct.pack("2d", argument.real, argument.imag)
    return bytes(argument.tobytes())


def packed_sizes(parameters: list[tuple[int, int]]) -> bytes:
    return struct.pack(f"{len(parameters)}I", *(size for _, size in parameters))


def is_numpy_integer(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.integer)


def _is_plain_data(dtype: Any) -> bool:
    return dtype.kind in "biufcV" and not dtype.hasobject


def refuse_size(argument: object, index: int, size: int, wanted: int) -> NoReturn:
    hint = " For a C float, pass numpy.float32." if isinstance(argument, float) and wanted == 4 else ""
    raise TypeError(
        f"kernel argument {index}, of type {type(argument).__name__}, has {size} bytes, "
        f"but its parameter has {wanted}.{hint}"
    )
