"""What every node of a definition has: its place among the others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableSet
from typing import TYPE_CHECKING, Any, ClassVar

from cuda.core.graph._adding import NodeAdder
from cuda.core.graph._driver import bindings, call, has_cuda, identifier, neighbours
from cuda.core.graph._hierarchy import ANY_NODE
from cuda.core.graph._parameters import Parameters

if TYPE_CHECKING:
    from cuda.bindings import driver
    from cuda.core.graph import GraphDefinition


class GraphNode(NodeAdder, kind=ANY_NODE):
    """A node of a GraphDefinition. Its methods add nodes that run after it."""

    # The properties in its repr.
    _shown: ClassVar[tuple[str, ...]] = ()
    _graph: GraphDefinition
    _type: driver.CUgraphNodeType

    def __init__(self) -> None:
        raise RuntimeError("GraphNode objects cannot be instantiated directly. Use a GraphDefinition's methods.")

    def _load(self) -> None:
        self._type = call("cuGraphNodeGetType", self._address)
        self._values = self._read()

    def _read(self) -> dict[str, Any]:
        """The values of its kind's properties, which outlast `destroy`."""
        return {}

    def _place(self) -> tuple[GraphDefinition, list[int]]:
        return self._graph, [self._address]

    def _update(self, made: Parameters) -> None:
        with self._in_use() as address:
            replaced = self._hierarchy.inside(address)
            call("cuGraphNodeSetParams", address, made.native)
            self._hierarchy.forget(replaced)
            self._hierarchy.record(address, made.operands)
            self._load()

    def _operand(self, name: str) -> Any:
        return self._hierarchy.operands.get(self._address, {}).get(name, [None])[0]

    def _context(self) -> int | None:
        """That of a copy or a fill. Before CUDA 13.2, the driver does not tell that of a captured one."""
        if context := self._operand("context"):
            return int(context.address)
        if not has_cuda(13020):
            return None
        found = call("cuGraphNodeGetParams", self._address)
        return int(found.memcpy.copyCtx if self._kind == "MEMCPY" else found.memset.ctx)

    @property
    def graph(self) -> GraphDefinition:
        """The definition that it belongs to."""
        return self._graph

    @property
    def type(self) -> driver.CUgraphNodeType:
        """The driver's name for its kind."""
        return self._type

    @property
    def handle(self) -> driver.CUgraphNode | None:
        """The `CUgraphNode`, or None once it is no longer valid."""
        return bindings().CUgraphNode(self._address) if self.is_valid else None

    @property
    def local_id(self) -> int:
        """Its number within its graph, as in a DOT file. Needs CUDA 13.1."""
        with self._in_use() as address:
            return identifier("cuGraphNodeGetLocalId", address)

    @property
    def tools_id(self) -> int:
        """The number by which profilers know it. Needs CUDA 13.1."""
        with self._in_use() as address:
            return identifier("cuGraphNodeGetToolsId", address)

    @property
    def pred(self) -> Neighbours:
        """The nodes that it waits for. Changing this set, or assigning to it, changes the graph's edges."""
        return Neighbours(self, earlier=True)

    @pred.setter
    def pred(self, nodes: Iterable[GraphNode]) -> None:
        self.pred._become(nodes)

    @property
    def succ(self) -> Neighbours:
        """The nodes that wait for it. Changing this set, or assigning to it, changes the graph's edges."""
        return Neighbours(self, earlier=False)

    @succ.setter
    def succ(self, nodes: Iterable[GraphNode]) -> None:
        self.succ._become(nodes)

    def destroy(self) -> None:
        """Removes it and its edges. Doing so twice is fine. The driver refuses in a graph that allocates or frees."""
        with self._hierarchy.lock:
            if self.is_valid:
                removed = [self._address, *self._hierarchy.inside(self._address)]
                call("cuGraphDestroyNode", self._address)
                self._hierarchy.forget(removed)

    def __repr__(self) -> str:
        styles = {name: "#x" if name in ("dptr", "dst", "src") else "" for name in self._shown}
        details = "".join(f" {name}={getattr(self, name):{style}}" for name, style in styles.items())
        return f"<{type(self).__name__} handle={self._address:#x}{details}>"


class Neighbours(MutableSet[GraphNode]):
    """The nodes before or after one node, as they are at each moment. A destroyed node has none."""

    def __init__(self, node: GraphNode, earlier: bool) -> None:
        self._node, self._earlier = node, earlier

    @classmethod
    def _from_iterable(cls, nodes: Iterable[Any]) -> set[Any]:
        return set(nodes)

    def _edges(self) -> dict[int, Any]:
        with self._node._hierarchy.lock:
            return neighbours(self._node._address, self._earlier) if self._node.is_valid else {}

    def _change(self, function: str, other: int, edge: object = None) -> None:
        ends = [[bindings().CUgraphNode(node)] for node in (other, self._node._address)]
        first, second = ends if self._earlier else reversed(ends)
        call(function, self._node.graph._address, first, second, None if edge is None else [edge], 1)

    def _become(self, nodes: Iterable[GraphNode]) -> None:
        with self._node._in_use():
            wanted = list(nodes)
            self.update(wanted)
            for node in set(self).difference(wanted):
                self.discard(node)

    def __contains__(self, node: object) -> bool:
        return isinstance(node, GraphNode) and node.is_valid and node._address in self._edges()

    def __iter__(self) -> Iterator[GraphNode]:
        with self._node._hierarchy.lock:
            return iter([self._node.graph._node(address) for address in self._edges()])

    def __len__(self) -> int:
        return len(self._edges())

    def add(self, value: GraphNode) -> None:
        """Adds an edge, unless it is there."""
        self.update([value])

    def update(self, *others: Iterable[GraphNode]) -> None:
        """Adds an edge for each of the nodes. They are all checked first."""
        with self._node._in_use():
            wanted = dict.fromkeys(self._node._sibling(node) for nodes in others for node in nodes)
            present = self._edges()
            for address in wanted:
                if address not in present:
                    self._change("cuGraphAddDependencies", address)

    def discard(self, value: GraphNode) -> None:
        """Removes an edge, if it is there."""
        with self._node._hierarchy.lock:
            if value in self:
                self._change("cuGraphRemoveDependencies", value._address, self._edges()[value._address])

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}"
