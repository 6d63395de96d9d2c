"""The methods that add a node, which a definition and a node share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, cast
from weakref import ref

from cuda.core.graph import _parameters as parameters
from cuda.core.graph._driver import bindings, call
from cuda.core.graph._graph import GraphCondition
from cuda.core.graph._hierarchy import CLASSES, Conditional, Part, expect_part
from cuda.core.graph._native import add_kernel_node
from cuda.core.graph._parameters import Memory, Parameters
from cuda.core.typing import GraphMemoryType

if TYPE_CHECKING:
    from cuda.core import Device, Event, Kernel, LaunchConfig, graph
    from typing_extensions import Buffer as BytesLike


class NodeAdder(Part):
    """On a node, each method adds one that runs after it. On a definition, it adds one that waits for nothing."""

    def _place(self) -> tuple[graph.GraphDefinition, list[int]]:
        """The graph that a new node joins, and the nodes that it follows."""
        raise NotImplementedError

    def _add(self, made: Parameters, others: Iterable[object] = (), note: Callable[[int], None] | None = None) -> Any:
        with self._hierarchy.lock:
            self._valid_address()
            definition, earlier = self._place()
            earlier += [self._sibling(other) for other in others]
            after = [bindings().CUgraphNode(node) for node in dict.fromkeys(earlier)]
            node = int(call("cuGraphAddNode", definition._address, after or None, None, len(after), made.native))
            self._hierarchy.record(node, made.operands)
            if note:
                note(node)
            return self._hierarchy.node(node, definition)

    def _sibling(self, other: object) -> int:
        node = cast("NodeAdder", expect_part(other, is_graph=False))
        if node._hierarchy is self._hierarchy:
            with node._in_use() as address:
                if node._place()[0] is self._place()[0]:
                    return address
        raise ValueError("the nodes must belong to the same graph")

    def join(self, *nodes: graph.GraphNode) -> graph.EmptyNode:
        """Adds a node that does nothing, after all of `nodes` too."""
        return cast("graph.EmptyNode", self._add(Parameters("EMPTY"), nodes))

    def launch(self, config: LaunchConfig, kernel: Kernel, *args: object) -> graph.KernelNode:
        """Adds a launch, without clusters and not cooperative. The arguments are checked and copied now."""
        # Not by `_add`, because a large graph is mostly kernels.
        parameters.check_launch(config, kernel)
        hierarchy = self._hierarchy
        with hierarchy.lock:
            self._valid_address()
            definition, earlier = self._place()
            address, needed = add_kernel_node(definition._address, earlier, config, kernel, args)
            hierarchy.operands[address] = {"kernel": [kernel], "args": needed}
            node: graph.KernelNode = object.__new__(CLASSES["KERNEL"])
            node._hierarchy, node._address, node._graph = hierarchy, address, definition
            node._values = {"grid": config.grid, "block": config.block, "shmem_size": config.shmem_size}
            hierarchy.parts[address] = ref(node)
        return node

    def allocate(
        self,
        size: int,
        *,
        device: Device | int | None = None,
        memory_type: GraphMemoryType | str = GraphMemoryType.DEVICE,
        peer_access: Iterable[Device | int] | None = None,
    ) -> graph.AllocNode:
        """Adds an allocation, by default on the current device. Later nodes may use its `dptr`.

        Managed memory needs CUDA 13, and not every driver offers host memory.
        """
        made = parameters.for_allocation(size, device, memory_type, peer_access or ())
        return cast("graph.AllocNode", self._add(made))

    def deallocate(self, dptr: int) -> graph.FreeNode:
        """Adds the free of what a node of this or another graph allocates."""
        made = Parameters("MEM_FREE")
        made.native.free.dptr = parameters.unsigned("dptr", dptr)
        return cast("graph.FreeNode", self._add(made))

    def memset(
        self,
        dst: Memory,
        value: int | BytesLike,
        width: int,
        height: int = 1,
        pitch: int = 0,
        *,
        dst_owner: object = None,
    ) -> graph.MemsetNode:
        """Adds a fill of `height` rows, `pitch` bytes apart, of `width` values: a byte as an int, or 1, 2 or 4 bytes.

        The graph keeps a Buffer's memory, or else `dst_owner`.
        """
        made = parameters.for_memset(dst, parameters.pattern_of(value), (width, height, pitch), dst_owner)
        return cast("graph.MemsetNode", self._add(made))

    def memcpy(
        self, dst: Memory, src: Memory, size: int, *, dst_owner: object = None, src_owner: object = None
    ) -> graph.MemcpyNode:
        """Adds a copy of `size` bytes. The graph keeps a Buffer's memory, or else the address's owner."""
        return cast("graph.MemcpyNode", self._add(parameters.for_memcpy(dst, src, size, (dst_owner, src_owner))))

    def embed(self, child: graph.GraphDefinition) -> graph.ChildGraphNode:
        """Adds a copy of `child`, which may have no allocation, free or conditional node."""
        with expect_part(child, is_graph=True)._in_use():
            return cast("graph.ChildGraphNode", self._add(parameters.for_child(child)))

    def record(self, event: Event) -> graph.EventRecordNode:
        """Adds a node that records `event`."""
        return cast("graph.EventRecordNode", self._add(parameters.for_event("EVENT_RECORD", event)))

    def wait(self, event: Event) -> graph.EventWaitNode:
        """Adds a node that waits for `event`."""
        return cast("graph.EventWaitNode", self._add(parameters.for_event("WAIT_EVENT", event)))

    def callback(
        self, fn: Callable[..., object], *, user_data: int | BytesLike | None = None
    ) -> graph.HostCallbackNode:
        """Adds a call on a thread of the driver's, where no CUDA call is allowed. See `host_launch`."""
        return cast("graph.HostCallbackNode", self._add(parameters.for_callback(fn, user_data)))

    def if_then(self, condition: GraphCondition) -> graph.IfNode:
        """Adds a node whose graph `then` runs if the condition is not 0."""
        return cast("graph.IfNode", self._conditional(condition, "if", 1))

    def if_else(self, condition: GraphCondition) -> graph.IfElseNode:
        """Adds a node that runs `then` if the condition is not 0, or else `else_`. Needs a driver for CUDA 12.8."""
        return cast("graph.IfElseNode", self._conditional(condition, "if", 2))

    def while_loop(self, condition: GraphCondition) -> graph.WhileNode:
        """Adds a node whose `body` runs as long as the condition is not 0."""
        return cast("graph.WhileNode", self._conditional(condition, "while", 1))

    def switch(self, condition: GraphCondition, count: int) -> graph.SwitchNode:
        """Adds a node with a branch for each value from 0 to `count - 1`. Needs a driver for CUDA 12.8."""
        if parameters.unsigned("count", count, 32) < 1:
            raise ValueError(f"Invalid switch count: expecting >= 1, got {count}")
        return cast("graph.SwitchNode", self._conditional(condition, "switch", count))

    def _conditional(self, condition: GraphCondition, kind: str, count: int) -> Any:
        if not isinstance(condition, GraphCondition):
            raise TypeError(f"condition must be a GraphCondition, from create_condition(), not {condition!r}")
        made = Parameters("CONDITIONAL")
        target = made.native.conditional
        target.handle, target.size, target.ctx = condition.handle, count, made.context()
        target.type = getattr(bindings().CUgraphConditionalNodeType, f"CU_GRAPH_COND_TYPE_{kind.upper()}")

        def note_bodies(node: int) -> None:
            self._hierarchy.conditionals[node] = Conditional(condition.handle, kind, [*map(int, target.phGraph_out)])

        return self._add(made, note=note_bodies)
