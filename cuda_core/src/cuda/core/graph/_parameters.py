"""From a user's arguments to the driver's parameters of a node, for adding it and for both kinds of update."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Iterable
from typing import Any, TypeAlias

from cuda.core._device import Device
from cuda.core._launch._native import Buffer, Event, Kernel, LaunchConfig, handle_of, host_node_call, spell_kernel_node
from cuda.core._launch.arguments import is_numpy_integer
from cuda.core.graph._driver import bindings
from cuda.core.graph._hierarchy import Operands, Part
from cuda.core.graph._native import present_context, twin_of
from cuda.core.typing import GraphMemoryType

Memory: TypeAlias = Buffer | int


def unsigned(name: str, value: Any, bits: int = 64) -> int:
    number = operator.index(value)
    if not 0 <= number < 1 << bits:
        raise OverflowError(f"{name} must be within [0, 2**{bits}), not {number}")
    return number


def pattern_of(value: Any) -> tuple[int, int]:
    """A fill's value and its size, as `Buffer.fill` takes them."""
    if isinstance(value, int) or (is_numpy_integer(value) and value.itemsize == 8):
        return unsigned("an int that fills single bytes", value, 8), 1
    raw = memoryview(value).tobytes()
    if len(raw) not in (1, 2, 4):
        raise ValueError(f"value must be 1, 2, or 4 bytes, got {len(raw)}")
    return int.from_bytes(raw, "little"), len(raw)


class Parameters:
    """A `CUgraphNodeParams`, and the operands that it points to."""

    def __init__(self, kind: str) -> None:
        self.native = bindings().CUgraphNodeParams()
        self.native.type = getattr(bindings().CUgraphNodeType, f"CU_GRAPH_NODE_TYPE_{kind}")
        self.operands: Operands = {}
        # What the driver copies during the call.
        self.scratch: object = None

    def address(self, name: str, memory: Memory | None, owner: object, extent: int, present: int | None) -> int:
        """`present` stands in for None, in an update."""
        if owner is not None and (memory is None or isinstance(memory, Buffer)):
            raise ValueError(
                f"{name}_owner cannot be used with a Buffer {name}, or without {name}: only with an address"
            )
        if memory is None and present is not None:
            return present
        if isinstance(memory, Buffer):
            size, handle = memory.size, handle_of(memory)
            if extent > size:
                raise ValueError(f"{name} has {size} bytes, but the node would use {extent}")
            self.operands[name] = [handle]
            return handle.address
        if isinstance(memory, bindings().CUdeviceptr):
            memory = int(memory)
        if not hasattr(memory, "__index__"):
            raise TypeError(f"{name} must be a Buffer or an address, not {type(memory).__name__}")
        self.operands[name] = [handle_of(owner) if isinstance(owner, Buffer) else owner]
        return unsigned(name, memory)

    def context(self, present: int | None = None) -> int:
        if present:
            return present
        context = present_context()
        self.operands["context"] = [context]
        return context.address


def check_launch(config: LaunchConfig, kernel: Kernel | None, needs_kernel: bool = True) -> None:
    if not isinstance(config, LaunchConfig):
        raise TypeError(f"config must be a LaunchConfig, not {type(config).__name__}")
    if config._has_attributes:
        if config.cluster or config.is_cooperative:
            raise NotImplementedError(
                "clustered or cooperative graph kernel nodes are not supported. Use a GraphBuilder."
            )
        attributes = ("priority", "programmatic_stream_serialization", "cluster_scheduling_policy_preference")
        idle = ", ".join(name for name in attributes if getattr(config, name))
        warnings.warn(f"These have no effect on an explicit kernel node: {idle}", stacklevel=3)
    if not isinstance(kernel, Kernel) and (needs_kernel or kernel is not None):
        raise TypeError(f"kernel must be a Kernel, not {type(kernel).__name__}")


def for_kernel(config: LaunchConfig, kernel: Kernel | None, args: Iterable[object], present: Any) -> Parameters:
    """Without a kernel, it and its arguments are those of `present`, the driver's parameters of a node."""
    made = Parameters("KERNEL")
    target = made.native.kernel
    made.scratch, needed = spell_kernel_node(target.getPtr(), config, kernel, () if kernel is None else tuple(args))
    target.ctx = int(present.ctx)
    if kernel is None:
        target.func, target.kern = int(present.func), int(present.kern)
        target.kernelParams, target.extra = int(present.kernelParams), int(present.extra)
    else:
        made.operands.update(kernel=[kernel], args=needed)
    return made


def for_memset(
    dst: Memory | None,
    pattern: tuple[int, int],
    shape: tuple[int, int, int],
    owner: object = None,
    context: int | None = None,
    present: int | None = None,
) -> Parameters:
    made = Parameters("MEMSET")
    target = made.native.memset
    width, height, pitch = map(unsigned, ("width", "height", "pitch"), shape)
    target.dst = made.address("dst", dst, owner, (height - 1) * pitch + width * pattern[1], present)
    target.value, target.elementSize = pattern
    target.width, target.height, target.pitch, target.ctx = width, height, pitch, made.context(context)
    return made


def for_memcpy(
    dst: Memory | None,
    src: Memory | None,
    size: int,
    owners: tuple[object, object] = (None, None),
    context: int | None = None,
    present: tuple[int | None, int | None] = (None, None),
) -> Parameters:
    made, size = Parameters("MEMCPY"), unsigned("size", size)
    copy = made.native.memcpy.copyParams
    copy.dstDevice = made.address("dst", dst, owners[0], size, present[0])
    copy.srcDevice = made.address("src", src, owners[1], size, present[1])
    copy.dstMemoryType = copy.srcMemoryType = bindings().CUmemorytype.CU_MEMORYTYPE_UNIFIED
    copy.WidthInBytes, copy.Height, copy.Depth = size, 1, 1
    made.native.memcpy.copyCtx = made.context(context)
    return made


def for_callback(fn: object, user_data: object) -> Parameters:
    made = Parameters("HOST")
    callback, made.native.host.fn, made.native.host.userData = host_node_call(fn, user_data)
    made.operands["callback"] = [callback]
    return made


def for_event(kind: str, event: Event) -> Parameters:
    if not isinstance(event, Event):
        raise TypeError(f"event must be an Event, not {type(event).__name__}")
    made, twin = Parameters(kind), twin_of(event)
    (made.native.eventRecord if kind == "EVENT_RECORD" else made.native.eventWait).event = handle_of(twin).address
    made.operands["event"] = [twin]
    return made


def for_child(child: Part) -> Parameters:
    """The child must stay in use until the driver has copied it."""
    made = Parameters("GRAPH")
    made.native.graph.graph = child._address
    made.operands["child"] = [child._hierarchy.operands_now()]
    return made


def for_allocation(
    size: int, device: Device | int | None, memory_type: GraphMemoryType | str, peers: Iterable[Device | int]
) -> Parameters:
    driver, made, kind = bindings(), Parameters("MEM_ALLOC"), GraphMemoryType._find(memory_type)
    if kind is None:
        raise ValueError(f"Invalid memory_type: {memory_type!r}. Must be one of {tuple(map(str, GraphMemoryType))}.")
    target, on_device = made.native.alloc, driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
    pool = target.poolProps
    pool.allocType = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
    if kind is GraphMemoryType.MANAGED:
        if driver.CUDA_VERSION < 13000:
            raise ValueError("memory_type='managed' requires CUDA 13.0 or later")
        pool.allocType = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_MANAGED
    if kind is GraphMemoryType.HOST:
        pool.location.type = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST
    else:
        pool.location.type, pool.location.id = on_device, Device(device).device_id
    accesses = []
    for peer in peers:
        accesses.append(access := driver.CUmemAccessDesc())
        access.location.type, access.location.id = on_device, Device(peer).device_id
        access.flags = driver.CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
    if accesses:
        target.accessDescs, target.accessDescCount = accesses, len(accesses)
    target.bytesize = unsigned("size", size)
    made.scratch = target
    return made
