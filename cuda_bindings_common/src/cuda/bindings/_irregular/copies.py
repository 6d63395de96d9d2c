"""Copies that a struct or a list describes. Where a side is a Python buffer, the copy must fit inside that."""

from __future__ import annotations

from typing import Any

from cuda.bindings import driver
from cuda.bindings._irregular import Call, Result
from cuda.bindings._runtime import LengthError, Record, checked_integer, member_buffer, pinned_address

# Written to in place of a `bytes` that the whole interpreter shares. Never freed, because a copy may run later.
_SCRATCH = {0: bytearray(0), 1: bytearray(1)}


def _writable(call: Call, name: str, buffer: object) -> object:
    if type(buffer) is bytes:
        return _SCRATCH.get(len(buffer), buffer)
    pinned_address(call.__name__, name, buffer, written=True)
    return buffer


def _require(call: Call, length: int, needed: int) -> None:
    if length < needed:
        raise LengthError(
            f"{call.__name__}(): the copy spans {needed} bytes of a buffer that holds {length}. "
            "Pass a larger one, or copy less."
        )


def _span(pitch: int, height: int, start: tuple[int, ...], size: tuple[int, ...]) -> int:
    if 0 in size:
        return 0
    x, y, z = (first + count - 1 for first, count in zip(start, size, strict=True))
    return (z * (height or size[1]) + y) * (pitch or size[0]) + x + 1


def _check_member(call: Call, record: Record, name: str, needed: int, *, written: bool) -> None:
    buffer, length = member_buffer(record, name)
    if buffer is None:
        return
    _require(call, length, needed)
    if written and (substitute := _writable(call, name, buffer)) is not buffer:
        setattr(record, name, substitute)


def _check_driver_copy(call: Call, copy: Any) -> None:
    for side in ("src", "dst"):
        if getattr(copy, f"{side}MemoryType", None) == driver.CUmemorytype.CU_MEMORYTYPE_HOST:
            pitch, height, *start = (
                getattr(copy, side + name, 0) for name in ("Pitch", "Height", "XInBytes", "Y", "Z")
            )
            needed = _span(pitch, height, tuple(start), (copy.WidthInBytes, copy.Height, getattr(copy, "Depth", 1)))
            _check_member(call, copy, f"{side}Host", needed, written=side == "dst")


def _check_runtime_copy(call: Call, copy: Any) -> None:
    # With an array on the other side the width counts elements, so this is then a lower bound.
    size = copy.extent.width, copy.extent.height, copy.extent.depth
    for pointer, at, written in ((copy.srcPtr, copy.srcPos, False), (copy.dstPtr, copy.dstPos, True)):
        needed = _span(pointer.pitch, pointer.ysize, (at.x, at.y, at.z), size)
        _check_member(call, pointer, "ptr", needed, written=written)


def _copy_in(record: Any) -> Any:
    """A graph node's parameters hold a copy in one arm of their union."""
    is_node = hasattr(type(record), "memcpy") and record.type == driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_MEMCPY
    return record.memcpy.copyParams if is_node else record


def described_copy(call: Call, *arguments: object) -> Result:
    for argument in arguments:
        if isinstance(argument, Record):
            copy = _copy_in(argument)
            (_check_runtime_copy if hasattr(copy, "dstPtr") else _check_driver_copy)(call, copy)
    return call(*arguments)


def batch(call: Call, destinations: Any, sources: Any, sizes: Any, *rest: object) -> Result:
    if all(isinstance(each, list | tuple) for each in (destinations, sources, sizes)):
        destinations = [_writable(call, "dsts", each) for each in destinations]
        count = checked_integer(call.__name__, "count", rest[0], 64, False)
        for *sides, size in zip(destinations, sources, sizes[:count], strict=False):
            for side in sides:
                if not isinstance(side, Record) and pinned_address(call.__name__, "srcs", side)[1]:
                    _require(call, memoryview(side).nbytes, checked_integer(call.__name__, "sizes", size, 64, False))
    return call(destinations, sources, sizes, *rest)


def pitched_pointer(call: Call, memory: object, *layout: object) -> Any:
    made: Any = call(memory, *layout)
    made.ptr = memory  # Assigning is what keeps it alive.
    return made
