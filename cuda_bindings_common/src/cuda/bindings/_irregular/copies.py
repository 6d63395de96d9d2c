"""Copies that a struct describes. Where one of its sides is a Python buffer, the copy must fit inside that."""

from __future__ import annotations

from typing import Any

from cuda.bindings import driver
from cuda.bindings._irregular import Call, Result
from cuda.bindings._runtime import LengthError, Record, buffer_length


def _check(
    call: Call, copy: Record, address: int, pitch: int, height: int, start: tuple[int, ...], size: tuple[int, ...]
) -> None:
    length = buffer_length(copy, address)
    if length is None or 0 in size:
        return
    x, y, z = (first + count - 1 for first, count in zip(start, size, strict=True))
    needed = (z * (height or size[1]) + y) * (pitch or size[0]) + x + 1
    if length < needed:
        raise LengthError(
            f"{call.__name__}(): the copy spans {needed} bytes of a buffer that holds {length}. "
            "Pass a larger one, or copy less."
        )


def driver_copy(call: Call, copy: Any, *stream: object) -> Result:
    for side in ("src", "dst"):
        if getattr(copy, f"{side}MemoryType", None) == driver.CUmemorytype.CU_MEMORYTYPE_HOST:
            address, pitch, height, *start = (
                getattr(copy, side + name, 0) for name in ("Host", "Pitch", "Height", "XInBytes", "Y", "Z")
            )
            size = copy.WidthInBytes, copy.Height, getattr(copy, "Depth", 1)
            _check(call, copy, address, pitch, height, tuple(start), size)
    return call(copy, *stream)


def runtime_copy(call: Call, copy: Any, *stream: object) -> Result:
    if hasattr(copy, "extent") and hasattr(copy, "dstPtr"):
        # With an array on the other side the width counts elements, so this is then a lower bound.
        size = copy.extent.width, copy.extent.height, copy.extent.depth
        for pointer, position in ((copy.srcPtr, copy.srcPos), (copy.dstPtr, copy.dstPos)):
            _check(call, copy, pointer.ptr, pointer.pitch, pointer.ysize, (position.x, position.y, position.z), size)
    return call(copy, *stream)
