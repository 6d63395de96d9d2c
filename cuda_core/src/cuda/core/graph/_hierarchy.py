"""A graph with the graphs inside it: what their nodes use, and which of their Python objects are still valid."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias
from weakref import ref

from cuda.core.graph._driver import bindings, call, has_cuda, kind_of, nodes_of
from cuda.core.graph._native import Lock, Root, add_need

if TYPE_CHECKING:
    from cuda.core.graph import GraphDefinition

# What one node uses, by the parameter that brought it, so that an update replaces only that.
Operands: TypeAlias = dict[str, list[object]]

DEFINITION, ANY_NODE = "definition", "node"
# The class for each kind of part. They all make one another, so they meet here and not by importing.
CLASSES: dict[str, Any] = {}


class Conditional(NamedTuple):
    condition: int
    kind: str
    bodies: list[int]


class Part:
    """A graph or a node. Each has one object at a time, so equality is identity."""

    _hierarchy: Hierarchy
    _address: int
    _kind: str
    _removed = False

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is not None:
            CLASSES[kind], cls._kind = cls, kind

    def _load(self) -> None:
        """Reads from the driver what the properties tell."""

    @property
    def is_valid(self) -> bool:
        """False once it, or a node that it lies in, was destroyed or replaced."""
        return not self._removed and self._hierarchy.root is not None and not self._hierarchy.root.is_lost

    def _valid_address(self) -> int:
        """Hold the hierarchy's lock while you use it."""
        root = self._hierarchy.root
        if self._removed or root is None or root.is_lost:
            raise RuntimeError(f"this {type(self).__name__} is no longer valid: it has been destroyed or replaced")
        return self._address

    @contextmanager
    def _in_use(self) -> Iterator[int]:
        """Its address, which no other thread can invalidate meanwhile."""
        with self._hierarchy.lock:
            yield self._valid_address()

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} belongs to this process, and cannot be pickled or copied")


def expect_part(part: object, is_graph: bool) -> Part:
    if not isinstance(part, Part) or (part._kind == DEFINITION) != is_graph:
        raise TypeError(f"expected a {'GraphDefinition' if is_graph else 'GraphNode'}, got {type(part).__name__}")
    return part


class Hierarchy:
    """The driver's graphs are not thread-safe, so `lock` is held for every call."""

    def __init__(self, root: Root, needs: object, lock: Lock) -> None:
        self.root: Root | None = root
        self.needs, self.lock = needs, lock
        self.operands: dict[int, Operands] = {}
        self.conditionals: dict[int, Conditional] = {}
        # A dead reference stays until its node goes. A WeakValueDictionary would cost more than adding the node does.
        self.parts: dict[int, ref[Any]] = {}
        # For an executable that other code makes from the graph's handle.
        add_need(needs, self.operands)

    def __del__(self) -> None:
        # A callback that refers to the graph keeps this alive until the graph is destroyed.
        self.root = None
        self.lock.removals += 1

    def operands_now(self) -> list[object]:
        """All that a copy of any of the graphs must keep."""
        return [self.needs, *self.operands.values()]

    def record(self, node: int, operands: Operands) -> None:
        # A new dict, because copies of the graph share the old one.
        self.operands[node] = {**self.operands.get(node, {}), **operands}

    def known(self, address: int) -> Any:
        reference = self.parts.get(address)
        return reference and reference()

    def graph(self, address: int) -> GraphDefinition:
        graph: GraphDefinition = self.known(address) or self._new_part(address, DEFINITION)
        return graph

    def node(self, address: int, graph: GraphDefinition) -> Any:
        if (known := self.known(address)) is not None:
            return known
        kind = kind_of(address)
        if kind == "CONDITIONAL" and (conditional := self.conditional(address)):
            kind = "if_else" if (conditional.kind, len(conditional.bodies)) == ("if", 2) else conditional.kind
        node = self._new_part(address, kind if kind in CLASSES else ANY_NODE)
        node._graph = graph
        return node

    def _new_part(self, address: int, kind: str) -> Any:
        part = object.__new__(CLASSES[kind])
        part._hierarchy, part._address = self, address
        part._load()
        self.parts[address] = ref(part)
        return part

    def conditional(self, node: int) -> Conditional | None:
        """None for a node that other code made, before CUDA 13.2."""
        if node not in self.conditionals and has_cuda(13020):
            parameters = call("cuGraphNodeGetParams", node)
            found = parameters.conditional
            kind = bindings().CUgraphConditionalNodeType(found.type).name.rpartition("_")[2].lower()
            self.conditionals[node] = Conditional(int(found.handle), kind, [*map(int, found.phGraph_out)])
        return self.conditionals.get(node)

    def inside(self, node: int) -> list[int]:
        """The addresses of the graphs and nodes that go when this node does."""
        kind = kind_of(node)
        found = [int(call("cuGraphChildGraphNodeGetGraph", node))] if kind == "GRAPH" else []
        if kind == "CONDITIONAL" and (conditional := self.conditional(node)):
            found += conditional.bodies
        nodes = [inner for graph in found for inner in nodes_of(graph)]
        return found + nodes + [deeper for inner in nodes for deeper in self.inside(inner)]

    def forget(self, addresses: list[int]) -> None:
        """The driver has destroyed these, and may use their addresses again."""
        for address in addresses:
            if (part := self.known(address)) is not None:
                part._removed = True
            self.lock.removals += 1
            self.parts.pop(address, None)
            self.conditionals.pop(address, None)
            self.operands.pop(address, None)
