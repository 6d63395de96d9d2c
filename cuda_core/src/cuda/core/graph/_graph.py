"""A graph that is ready to launch."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any

from cuda.core._launch.interfaces import HandleArgument
from cuda.core.graph._driver import bindings
from cuda.core.graph._executable_nodes import EXECUTABLE_CLASSES, executable_class
from cuda.core.graph._native import Contents, GraphBase, Lock

if TYPE_CHECKING:
    from cuda.bindings import driver
    from cuda.core.graph import GraphNode
    from cuda.core.typing import IsStreamType


@dataclass(frozen=True)
class GraphCondition(HandleArgument):
    """What a conditional node tests. A kernel takes it as an argument, and sets it with `cudaGraphSetConditional`."""

    handle: int

    def __repr__(self) -> str:
        return f"<GraphCondition handle={self.handle:#x}>"


@dataclass
class GraphCompleteOptions:
    """The flags of `cuGraphInstantiateWithParams`. With `upload_stream`, the graph is also uploaded in that stream."""

    auto_free_on_launch: bool = False
    upload_stream: IsStreamType | None = None
    device_launch: bool = False
    use_node_priority: bool = False


@dataclass
class GraphDebugPrintOptions:
    """What a DOT file shows. The fields are in the order of the bits of CUgraphDebugDot_flags."""

    verbose: bool = False
    runtime_types: bool = False
    kernel_node_params: bool = False
    memcpy_node_params: bool = False
    memset_node_params: bool = False
    host_node_params: bool = False
    event_node_params: bool = False
    ext_semas_signal_node_params: bool = False
    ext_semas_wait_node_params: bool = False
    kernel_node_attributes: bool = False
    handles: bool = False
    mem_alloc_node_params: bool = False
    mem_free_node_params: bool = False
    batch_mem_op_node_params: bool = False
    extra_topo_info: bool = False
    conditional_node_params: bool = False

    def _flags(self) -> int:
        return sum(1 << bit for bit, wanted in enumerate(astuple(self)) if wanted)


class GraphSource:
    """What a Graph is completed or updated from."""

    __slots__ = ()
    # The driver's graphs are not thread-safe.
    _lock: Lock

    def _contents(self, error: type[Exception] = RuntimeError) -> Contents:
        raise NotImplementedError


class Graph(GraphBase):
    """An executable graph. It keeps its kernels, Buffers and callbacks until its last launch has ended."""

    __slots__ = ()

    def __init__(self) -> None:
        raise RuntimeError("Graph objects cannot be instantiated directly. Use complete() or instantiate().")

    @property
    def handle(self) -> driver.CUgraphExec | None:
        """The `CUgraphExec`, or None once closed."""
        return bindings().CUgraphExec(address) if (address := self._address) else None

    @property
    def id(self) -> int:
        """The driver's number for this graph, as in a DOT file. Needs CUDA 13.1."""
        return self._live().id

    def __getitem__(self, node: GraphNode) -> Any:
        """The ExecutableGraphNode for a node of the definition that this graph was instantiated from."""
        return (EXECUTABLE_CLASSES.get(type(node)) or executable_class(node))._of(self, node)
