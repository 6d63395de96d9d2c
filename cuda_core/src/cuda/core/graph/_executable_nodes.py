"""Changing one node of a Graph between launches."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from cuda.core.graph import _parameters as parameters
from cuda.core.graph._driver import call
from cuda.core.graph._hierarchy import expect_part
from cuda.core.graph._native import ExecutableNodeBase, SwitchableNodeBase
from cuda.core.graph._parameters import Memory, Parameters

if TYPE_CHECKING:
    from cuda.core import Event, Kernel, LaunchConfig
    from cuda.core.graph import GraphDefinition, GraphNode
    from typing_extensions import Buffer as BytesLike


class ExecutableGraphNode(ExecutableNodeBase):
    """What `graph[node]` gives. A change affects the graph's later launches, and not the definition.

    The graph keeps what it is given. Later launches let go, in batches, of what was replaced.
    """

    __slots__ = ()

    def __init__(self) -> None:
        raise RuntimeError("ExecutableGraphNode objects cannot be instantiated directly. Use graph[node].")

    def _call(self, function: str, *arguments: object, kept: list[object] | None = None) -> Any:
        executable = self._graph._live()
        with self._node._in_use() as node, self._graph._lock:
            result = call(function, executable.address, node, *arguments)
            if kept is not None:
                executable.keep(node, kept)
            return result

    def _update(self, made: Parameters) -> None:
        kept = [operand for operands in made.operands.values() for operand in operands]
        self._call("cuGraphExecNodeSetParams", made.native, kept=kept)

    def _context(self) -> int | None:
        with self._node._in_use():
            return self._node._context()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} node={self._node._address:#x}>"


class _SwitchableNode(ExecutableGraphNode, SwitchableNodeBase):
    __slots__ = ()

    @property
    def is_enabled(self) -> bool:
        """Whether launches do its work."""
        return bool(self._call("cuGraphNodeGetEnabled"))


class ExecutableKernelNode(_SwitchableNode):
    """A Graph's launch of a kernel."""

    __slots__ = ()

    def update(self, *, config: LaunchConfig, kernel: Kernel, args: Iterable[object]) -> None:
        """Replaces the whole launch, which has no clusters and is not cooperative."""
        parameters.check_launch(config, kernel)
        self._set_kernel(config, kernel, tuple(args))


class ExecutableMemsetNode(_SwitchableNode):
    """A Graph's fill."""

    __slots__ = ()

    def update(self, *, dst: Memory, value: int | BytesLike, width: int, height: int = 1, pitch: int = 0) -> None:
        """Replaces the whole fill. The driver may refuse another shape, or memory of another kind."""
        pattern = parameters.pattern_of(value)
        self._update(parameters.for_memset(dst, pattern, (width, height, pitch), context=self._context()))


class ExecutableMemcpyNode(_SwitchableNode):
    """A Graph's copy."""

    __slots__ = ()

    def update(self, *, dst: Memory, src: Memory, size: int) -> None:
        """Replaces the whole copy. The driver refuses memory of another kind."""
        self._update(parameters.for_memcpy(dst, src, size, context=self._context()))


class ExecutableChildGraphNode(ExecutableGraphNode):
    """A Graph's embedded graph."""

    __slots__ = ()

    def update(self, child: GraphDefinition) -> None:
        """Takes over the parameters of a definition of the same shape."""
        with expect_part(child, is_graph=True)._in_use():
            self._update(parameters.for_child(child))


class ExecutableEventRecordNode(ExecutableGraphNode):
    """A Graph's record of an event."""

    __slots__ = ()

    def update(self, event: Event) -> None:
        """Replaces the event."""
        self._update(parameters.for_event("EVENT_RECORD", event))


class ExecutableEventWaitNode(ExecutableGraphNode):
    """A Graph's wait for an event."""

    __slots__ = ()

    def update(self, event: Event) -> None:
        """Replaces the event."""
        self._update(parameters.for_event("WAIT_EVENT", event))


class ExecutableHostCallbackNode(ExecutableGraphNode):
    """A Graph's call of a host function."""

    __slots__ = ()

    def update(self, fn: Callable[..., object], *, user_data: int | BytesLike | None = None) -> None:
        """Replaces the function and its data."""
        self._update(parameters.for_callback(fn, user_data))


_CLASSES: dict[str, type[ExecutableGraphNode]] = {
    "KERNEL": ExecutableKernelNode,
    "MEMSET": ExecutableMemsetNode,
    "MEMCPY": ExecutableMemcpyNode,
    "GRAPH": ExecutableChildGraphNode,
    "EVENT_RECORD": ExecutableEventRecordNode,
    "WAIT_EVENT": ExecutableEventWaitNode,
    "HOST": ExecutableHostCallbackNode,
}
# The same by the node's class, for those that were seen.
EXECUTABLE_CLASSES: dict[type, type[ExecutableGraphNode]] = {}


def executable_class(node: GraphNode) -> type[ExecutableGraphNode]:
    if (kind := _CLASSES.get(expect_part(node, is_graph=False)._kind)) is None:
        node._valid_address()
        raise TypeError(f"{type(node).__name__} does not support executable updates")
    return EXECUTABLE_CLASSES.setdefault(type(node), kind)
