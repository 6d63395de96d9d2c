"""The kinds of node. Each reads its parameters from the driver, so a captured node is like one that was added."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from cuda.core._device import Device
from cuda.core._launch._native import Event, Kernel, LaunchConfig, callable_of
from cuda.core.graph import _parameters as parameters
from cuda.core.graph._driver import bindings, call
from cuda.core.graph._graph import GraphCondition
from cuda.core.graph._hierarchy import expect_part
from cuda.core.graph._native import borrow, twin_of
from cuda.core.graph._node import GraphNode
from cuda.core.graph._parameters import Memory
from cuda.core.typing import GraphConditionalType, GraphMemoryType

if TYPE_CHECKING:
    from cuda.bindings import driver
    from cuda.core.graph import GraphDefinition
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

_Value = TypeVar("_Value")


class _Reading(Generic[_Value]):
    """A read-only property whose value `_load` has put in `_values`."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, node: None, owner: type) -> Self: ...
    @overload
    def __get__(self, node: GraphNode, owner: type) -> _Value: ...
    def __get__(self, node: GraphNode | None, owner: type) -> Any:
        return self if node is None else node._values[self.name]

    def __set__(self, node: GraphNode, value: object) -> None:
        raise AttributeError(f"{self.name} is read-only")


def _either(given: _Value | None, present: _Value) -> _Value:
    return present if given is None else given


class EmptyNode(GraphNode, kind="EMPTY"):
    """A node that only orders others."""


class KernelNode(GraphNode, kind="KERNEL"):
    """The launch of a kernel."""

    _shown = ("grid", "block")
    grid = _Reading[tuple[int, int, int]]("The number of blocks in x, y and z.")
    block = _Reading[tuple[int, int, int]]("The number of a block's threads in x, y and z.")
    shmem_size = _Reading[int]("The bytes of dynamic shared memory for each block.")

    @property
    def type(self) -> driver.CUgraphNodeType:
        """The driver's name for its kind."""
        kind: driver.CUgraphNodeType = bindings().CUgraphNodeType.CU_GRAPH_NODE_TYPE_KERNEL
        return kind

    def _read(self) -> dict[str, Any]:
        found = call("cuGraphKernelNodeGetParams", self._address)
        return {
            "grid": (found.gridDimX, found.gridDimY, found.gridDimZ),
            "block": (found.blockDimX, found.blockDimY, found.blockDimZ),
            "shmem_size": found.sharedMemBytes,
            "kernel": int(found.kern) or int(found.func),
        }

    @property
    def kernel(self) -> Kernel:
        """The Kernel that it launches."""
        with self._in_use():
            known: Kernel | None = self._operand("kernel")
            return known or borrow(Kernel, self._values["kernel"], self._hierarchy.operands_now())

    @property
    def config(self) -> LaunchConfig:
        """A LaunchConfig of its grid, block and shared memory."""
        return LaunchConfig(grid=self.grid, block=self.block, shmem_size=self.shmem_size)

    def _is_plain(self) -> bool:
        """A captured launch may have attributes that `config` does not show."""
        names = bindings().CUlaunchAttributeID
        cluster, cooperative = (
            call("cuGraphKernelNodeGetAttribute", self._address, name)
            for name in (names.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, names.CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        )
        size = cluster.clusterDim
        return not cooperative.cooperative and max(size.x, size.y, size.z) <= 1

    def update(
        self, *, config: LaunchConfig | None = None, kernel: Kernel | None = None, args: Iterable[object] | None = None
    ) -> None:
        """Replaces what is given. A new kernel needs `args`, even if they are `()`."""
        if kernel is not None and args is None:
            raise ValueError("changing kernel requires args")
        with self._in_use() as address:
            if not self._is_plain():
                raise NotImplementedError("A clustered or cooperative node cannot be updated. Capture it anew.")
            present = call("cuGraphKernelNodeGetParams", address)
            config, kernel = _either(config, self.config), None if args is None else _either(kernel, self.kernel)
            parameters.check_launch(config, kernel, needs_kernel=False)
            self._update(parameters.for_kernel(config, kernel, _either(args, ()), present))


class AllocNode(GraphNode, kind="MEM_ALLOC"):
    """An allocation, which has the same address in every launch."""

    _shown = ("dptr", "bytesize")
    dptr = _Reading[int]("The address of the memory.")
    bytesize = _Reading[int]("The number of bytes.")
    device_id = _Reading[int]("The ordinal of the device that it allocates on.")
    memory_type = _Reading[GraphMemoryType]("Where the memory lies.")
    peer_access = _Reading[tuple[int, ...]]("The ordinals of the devices that were given access.")

    def _read(self) -> dict[str, Any]:
        driver, found = bindings(), call("cuGraphMemAllocNodeGetParams", self._address)
        pool = found.poolProps
        on_device = pool.location.type == driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
        pinned = pool.allocType == driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
        return {
            "dptr": int(found.dptr),
            "bytesize": found.bytesize,
            "device_id": pool.location.id if on_device else Device().device_id,
            "memory_type": GraphMemoryType("managed" if not pinned else "device" if on_device else "host"),
            "peer_access": tuple(access.location.id for access in found.accessDescs) if found.accessDescCount else (),
        }


class FreeNode(GraphNode, kind="MEM_FREE"):
    """The free of a graph's allocation."""

    _shown = ("dptr",)
    dptr = _Reading[int]("The address of the memory.")

    def _read(self) -> dict[str, Any]:
        return {"dptr": int(call("cuGraphMemFreeNodeGetParams", self._address))}


class MemsetNode(GraphNode, kind="MEMSET"):
    """A fill of rows of memory."""

    _shown = ("dptr", "value")
    dptr = _Reading[int]("The address of the first row.")
    value = _Reading[int]("The value of each element.")
    element_size = _Reading[int]("The bytes of an element: 1, 2 or 4.")
    width = _Reading[int]("The elements in a row.")
    height = _Reading[int]("The number of rows.")
    pitch = _Reading[int]("The bytes from one row to the next.")

    def _read(self) -> dict[str, Any]:
        found = call("cuGraphMemsetNodeGetParams", self._address)
        same = {name: getattr(found, name) for name in ("value", "width", "height", "pitch")}
        return {"dptr": int(found.dst), "element_size": found.elementSize, **same}

    def update(
        self,
        *,
        dst: Memory | None = None,
        value: int | BytesLike | None = None,
        width: int | None = None,
        height: int | None = None,
        pitch: int | None = None,
        dst_owner: object = None,
    ) -> None:
        """Replaces what is given. Before CUDA 13.2, a captured node moves to the current context."""
        with self._in_use():
            pattern = (self.value, self.element_size) if value is None else parameters.pattern_of(value)
            shape = _either(width, self.width), _either(height, self.height), _either(pitch, self.pitch)
            self._update(parameters.for_memset(dst, pattern, shape, dst_owner, self._context(), self.dptr))


class MemcpyNode(GraphNode, kind="MEMCPY"):
    """A copy of memory."""

    _shown = ("dst", "src", "size")
    dst = _Reading[int]("The address that it writes.")
    src = _Reading[int]("The address that it reads.")
    size = _Reading[int]("The number of bytes.")

    def _read(self) -> dict[str, Any]:
        found, types = call("cuGraphMemcpyNodeGetParams", self._address), bindings().CUmemorytype
        offsets = [getattr(found, side + axis) for side in ("dst", "src") for axis in ("XInBytes", "Y", "Z")]
        has_array = types.CU_MEMORYTYPE_ARRAY in (found.dstMemoryType, found.srcMemoryType)
        return {
            "dst": int(found.dstHost if found.dstMemoryType == types.CU_MEMORYTYPE_HOST else found.dstDevice),
            "src": int(found.srcHost if found.srcMemoryType == types.CU_MEMORYTYPE_HOST else found.srcDevice),
            "size": found.WidthInBytes,
            "is_linear": found.Height <= 1 and found.Depth <= 1 and not has_array and not any(offsets),
        }

    def update(
        self,
        *,
        dst: Memory | None = None,
        src: Memory | None = None,
        size: int | None = None,
        dst_owner: object = None,
        src_owner: object = None,
    ) -> None:
        """Replaces what is given, in a linear copy. Before CUDA 13.2, a captured node moves to the current context."""
        with self._in_use():
            if not self._values["is_linear"]:
                raise NotImplementedError("multidimensional, offset and array-backed memcpy nodes cannot be updated")
            size, owners = _either(size, self.size), (dst_owner, src_owner)
            self._update(parameters.for_memcpy(dst, src, size, owners, self._context(), (self.dst, self.src)))


class ChildGraphNode(GraphNode, kind="GRAPH"):
    """Another graph, as one node."""

    child_graph = _Reading["GraphDefinition"]("The node's own copy of the graph. Changing it changes the node.")

    def _read(self) -> dict[str, Any]:
        return {"child_graph": self._hierarchy.graph(int(call("cuGraphChildGraphNodeGetGraph", self._address)))}

    def update(self, child: GraphDefinition) -> None:
        """Replaces the graph with a copy of an unrelated one. The old `child_graph` and its nodes become invalid."""
        with expect_part(child, is_graph=True)._in_use():
            if child._hierarchy is self._hierarchy:
                raise ValueError("child must belong to an independent graph hierarchy")
            self._update(parameters.for_child(child))


class _EventNode(GraphNode):
    @property
    def event(self) -> Event:
        """Its Event. Closing that does not affect the node."""
        with self._in_use() as address:
            known: Event | None = self._operand("event")
            if known is not None:
                return twin_of(known)
            getter = f"cuGraphEvent{'Record' if self._kind == 'EVENT_RECORD' else 'Wait'}NodeGetEvent"
            return borrow(Event, int(call(getter, address)), self._hierarchy.operands_now())

    def update(self, event: Event) -> None:
        """Replaces the event."""
        self._update(parameters.for_event(self._kind, event))


class EventRecordNode(_EventNode, kind="EVENT_RECORD"):
    """The record of an event."""


class EventWaitNode(_EventNode, kind="WAIT_EVENT"):
    """A wait for an event."""


class HostCallbackNode(GraphNode, kind="HOST"):
    """A call of a host function."""

    callback = _Reading[Callable[[], object] | None](  # type: ignore[assignment]
        "The Python callable, or None for a C function. It hides the method, so add a callback after `join()`."
    )

    def _read(self) -> dict[str, Any]:
        found = call("cuGraphHostNodeGetParams", self._address)
        return {"callback": callable_of(int(found.fn), int(found.userData))}

    def update(self, fn: Callable[..., object], *, user_data: int | BytesLike | None = None) -> None:
        """Replaces the function and its data."""
        self._update(parameters.for_callback(fn, user_data))


class ConditionalNode(GraphNode, kind="CONDITIONAL"):
    """Graphs that run as a condition says. Before CUDA 13.2, nothing is known of one that other code made."""

    condition = _Reading[GraphCondition | None]("What it tests, if that is known.")
    cond_type = _Reading[GraphConditionalType | None]("Its kind, if that is known.")
    branches = _Reading[tuple["GraphDefinition", ...]]("Its graphs, to add nodes to.")

    def _read(self) -> dict[str, Any]:
        if (found := self._hierarchy.conditional(self._address)) is None:
            return {"condition": None, "cond_type": None, "branches": ()}
        return {
            "condition": GraphCondition(found.condition),
            "cond_type": GraphConditionalType(found.kind),
            "branches": tuple(map(self._hierarchy.graph, found.bodies)),
        }


class IfNode(ConditionalNode, kind="if"):
    """A graph that runs or not."""

    @property
    def then(self) -> GraphDefinition:
        """What runs if the condition is not 0."""
        return self.branches[0]


class IfElseNode(ConditionalNode, kind="if_else"):
    """Two graphs, of which one runs."""

    then = IfNode.then

    @property
    def else_(self) -> GraphDefinition:
        """What runs if the condition is 0."""
        return self.branches[1]


class WhileNode(ConditionalNode, kind="while"):
    """A loop."""

    @property
    def body(self) -> GraphDefinition:
        """What runs as long as the condition is not 0."""
        return self.branches[0]


class SwitchNode(ConditionalNode, kind="switch"):
    """The condition's value picks one of the `branches`, or none if it is too large."""
