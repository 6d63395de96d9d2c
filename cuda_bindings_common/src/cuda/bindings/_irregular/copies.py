"""Copies and fills that a struct or a list describes. Where a side is a Python buffer, they must fit inside that."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from cuda.bindings import driver
from cuda.bindings._irregular import Call, Result, only_for_buffers
from cuda.bindings._runtime import LengthError, Record, checked_integer, pinned_address, require_span

# Written to in place of a `bytes` that the whole interpreter shares. Never freed, because a copy may run later.
_SCRATCH = {0: bytearray(0), 1: bytearray(1)}
_ALWAYS = ("", 0)
_HOST: int = driver.CUmemorytype.CU_MEMORYTYPE_HOST
_POINTER_OPERAND = 1  # cudaMemcpyOperandTypePointer
# The arms of a graph node's union that point at data, and the node's type for each. The runtime's values agree.
_NODE_ARMS = {
    "memcpy": driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_MEMCPY,
    "memset": driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_MEMSET,
    "memcpyBatch": getattr(driver.CUgraphNodeType, "CU_GRAPH_NODE_TYPE_MEMCPY_BATCH", None),
}


class Span(NamedTuple):
    """The memory that C uses behind a pointer member. Each str is a member's path, such as "extent.width".

    A size that the struct lacks is 1, and a start 0. A pitch or a number of rows that is 0 means none is left over.
    """

    pointer: str
    written: bool
    # Along a row, a column and the depth.
    size: tuple[str, ...]
    start: tuple[str, ...] = ("", "", "")
    pitch: str = ""
    rows: str = ""
    # The bytes in one unit of the width.
    element: str = ""
    # It is in use only while these members have these values.
    tag: tuple[str, int] = _ALWAYS
    outer_tag: tuple[str, int] = _ALWAYS

    def within(self, member: str, outer_tag: tuple[str, int] = _ALWAYS) -> Span:
        def moved(part: Any) -> Any:
            if isinstance(part, tuple):
                return tuple(map(moved, part))
            return f"{member}.{part}" if part and isinstance(part, str) else part

        return Span._make(moved(self))._replace(outer_tag=outer_tag)


def spans(cls: type[Record]) -> Iterator[Span]:
    """The runtime asks once for each class, when one that points at a buffer is first passed to any function.

    With an array on the other side a copy's width counts elements, so its span is then a lower bound.
    """
    struct: Any = cls()
    extent = ("extent.width", "extent.height", "extent.depth")
    for side, written in (("src", False), ("dst", True)):
        if hasattr(cls, f"{side}Host"):
            start, size = (f"{side}XInBytes", f"{side}Y", f"{side}Z"), ("WidthInBytes", "Height", "Depth")
            tag = (f"{side}MemoryType", _HOST)
            yield Span(f"{side}Host", written, size, start, f"{side}Pitch", f"{side}Height", tag=tag)
        elif hasattr(cls, f"{side}Ptr"):
            start = (f"{side}Pos.x", f"{side}Pos.y", f"{side}Pos.z")
            yield Span(f"{side}Ptr.ptr", written, extent, start, f"{side}Ptr.pitch", f"{side}Ptr.ysize")
        elif hasattr(getattr(struct, side, None), "op"):
            arm, tag = f"{side}.op.ptr", (f"{side}.type", _POINTER_OPERAND)
            yield Span(f"{arm}.ptr", written, extent, pitch=f"{arm}.rowLength", rows=f"{arm}.layerHeight", tag=tag)
        elif hasattr(cls, f"{side}NumBytes"):
            yield Span(side, written, (f"{side}NumBytes", "", ""))
        elif hasattr(cls, f"{side}s") and hasattr(cls, "sizes"):
            yield Span(f"{side}s", written, ("sizes", "", ""))
    if hasattr(cls, "dst") and hasattr(cls, "elementSize"):
        yield Span("dst", True, ("width", "height", ""), pitch="pitch", element="elementSize")
    if hasattr(cls, "copyParams"):
        yield from (span.within("copyParams") for span in spans(type(struct.copyParams)))
    for arm, node_type in _NODE_ARMS.items():
        if hasattr(cls, arm) and node_type is not None:
            yield from (span.within(arm, ("type", node_type)) for span in spans(type(getattr(struct, arm))))


def described_copy(call: Call, *arguments: object) -> Result:
    """Overrides of version 1 may name this. The runtime now checks the spans of every struct."""
    return call(*arguments)


@only_for_buffers
def fill(call: Call, target: Any, value: object, extent: Any, *stream: object) -> Result:
    from cuda.bindings import runtime

    if isinstance(target, runtime.cudaPitchedPtr) and isinstance(extent, runtime.cudaExtent):
        width, height, depth = extent.width, extent.height, extent.depth
        last_row = (depth - 1) * (target.ysize or height) + height - 1
        needed = last_row * (target.pitch or width) + width if width and height and depth else 0
        require_span(call.__name__, "pitchedDevPtr", target, "ptr", min(needed, 2**64 - 1))
    return call(target, value, extent, *stream)


def _writable(call: Call, name: str, buffer: object) -> object:
    if type(buffer) is bytes:
        return _SCRATCH.get(len(buffer), buffer)
    pinned_address(call.__name__, name, buffer, written=True)
    return buffer


@only_for_buffers
def batch(call: Call, destinations: Any, sources: Any, sizes: Any, *rest: object) -> Result:
    if all(isinstance(each, list | tuple) for each in (destinations, sources, sizes)):
        destinations = [_writable(call, "dsts", each) for each in destinations]
        _require_sizes(call, "dsts", destinations, sizes, rest[0])
        _require_sizes(call, "srcs", sources, sizes, rest[0])
    return call(destinations, sources, sizes, *rest)


@only_for_buffers
def ranges(call: Call, starts: Any, sizes: Any, *rest: object) -> Result:
    if all(isinstance(each, list | tuple) for each in (starts, sizes)):
        _require_sizes(call, "dptrs", starts, sizes, rest[0])
    return call(starts, sizes, *rest)


def _require_sizes(call: Call, name: str, starts: Any, sizes: Any, count: object) -> None:
    function = call.__name__
    for start, size in zip(starts, sizes[: checked_integer(function, "count", count, 64, False)], strict=False):
        if not isinstance(start, Record) and pinned_address(function, name, start)[1]:
            length, needed = memoryview(start).nbytes, checked_integer(function, "sizes", size, 64, False)
            if length < needed:
                raise LengthError(
                    f"{function}(): {name} spans {needed} bytes of a buffer that holds {length}. "
                    "Pass a larger one, or ask for less."
                )


@only_for_buffers
def pitched_pointer(call: Call, memory: object, *layout: object) -> Any:
    made: Any = call(memory, *layout)
    made.ptr = memory  # Assigning is what keeps it alive.
    return made
