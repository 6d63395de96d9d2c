"""A graph that is built and changed node by node."""

from __future__ import annotations

import os
import weakref
from typing import TYPE_CHECKING, Any

from cuda.core._base.options import as_options
from cuda.core._platform import path_for_c
from cuda.core.graph._adding import NodeAdder
from cuda.core.graph._driver import bindings, call, identifier, neighbours, nodes_of
from cuda.core.graph._graph import Graph, GraphCompleteOptions, GraphCondition, GraphDebugPrintOptions, GraphSource
from cuda.core.graph._hierarchy import DEFINITION, Hierarchy
from cuda.core.graph._native import Contents, Lock, new_graph, present_context
from cuda.core.graph._parameters import unsigned

if TYPE_CHECKING:
    from cuda.bindings import driver
    from cuda.core.graph import EmptyNode, GraphNode


class GraphDefinition(NodeAdder, GraphSource, kind=DEFINITION):
    """Nodes and their edges. It keeps their Buffers, kernels, events and callbacks. `instantiate` makes it runnable."""

    def __init__(self) -> None:
        root, needs = new_graph()
        self._hierarchy, self._address = Hierarchy(root, needs, Lock()), root.address
        self._hierarchy.parts[self._address] = weakref.ref(self)
        self._load()

    def _load(self) -> None:
        self._lock = self._hierarchy.lock

    def _place(self) -> tuple[GraphDefinition, list[int]]:
        return self, []

    def _node(self, address: int) -> GraphNode:
        node: GraphNode = self._hierarchy.node(address, self)
        return node

    def _contents(self, error: type[Exception] = RuntimeError) -> Contents:
        with self._in_use() as address:
            return Contents(address, self._hierarchy.needs, self._hierarchy.operands_now())

    @property
    def handle(self) -> driver.CUgraph:
        """The `CUgraph`, which is 0 once it is no longer valid."""
        handle: driver.CUgraph = bindings().CUgraph(self._address if self.is_valid else 0)
        return handle

    @property
    def id(self) -> int:
        """The driver's number for this graph, as in a DOT file. Needs CUDA 13.1."""
        with self._in_use() as address:
            return identifier("cuGraphGetId", address)

    def empty(self) -> EmptyNode:
        """Adds a node that does nothing."""
        return self.join()

    def create_condition(self, default_value: int | None = None) -> GraphCondition:
        """A condition for one node. With `default_value`, it is reset to that at each launch."""
        value = 0 if default_value is None else unsigned("default_value", default_value, 32)
        flags = 0 if default_value is None else bindings().CU_GRAPH_COND_ASSIGN_DEFAULT
        with self._in_use() as address:
            context = present_context()
            return GraphCondition(int(call("cuGraphConditionalHandleCreate", address, context.address, value, flags)))

    def instantiate(self, options: GraphCompleteOptions | dict[str, Any] | None = None) -> Graph:
        """A Graph to launch. Later changes of the definition do not affect it."""
        return Graph._instantiate(self, as_options(GraphCompleteOptions, options))

    def debug_dot_print(
        self, path: str | bytes | os.PathLike[str], options: GraphDebugPrintOptions | dict[str, Any] | None = None
    ) -> None:
        """Writes the graph as a Graphviz file."""
        flags = as_options(GraphDebugPrintOptions, options)._flags()
        with self._in_use() as address:
            call("cuGraphDebugDotPrint", address, path_for_c(path), flags)

    def nodes(self) -> set[GraphNode]:
        """Its nodes, without those of the graphs inside them."""
        with self._in_use() as address:
            return set(map(self._node, nodes_of(address)))

    def edges(self) -> set[tuple[GraphNode, GraphNode]]:
        """Its dependencies, each as the earlier node and the later."""
        with self._in_use():
            return {
                (self._node(first), node) for node in self.nodes() for first in neighbours(node._address, earlier=True)
            }

    def __repr__(self) -> str:
        return f"<GraphDefinition handle={self._address:#x}>"
