"""The driver's functions, through the bindings, which are too slow to import up front."""

from __future__ import annotations

import functools
from typing import Any

from cuda.core._launch import _native

# CUDA 12 has the forms with edge data under other names.
_WITH_EDGE_DATA = (
    "cuGraphAddNode",
    "cuGraphAddDependencies",
    "cuGraphRemoveDependencies",
    "cuGraphNodeGetDependencies",
    "cuGraphNodeGetDependentNodes",
)


@functools.cache
def bindings() -> Any:
    from cuda.bindings import driver

    return driver


def call(name: str, *arguments: object) -> Any:
    """The function's result, or the tuple of its results."""
    if name in _WITH_EDGE_DATA and bindings().CUDA_VERSION < 13000:
        name += "_v2"
    return _native.call(name, *arguments)


def has_cuda(version: int) -> bool:
    """Whether both the bindings and the driver are at least that new."""
    return bool(min(bindings().CUDA_VERSION, call("cuDriverGetVersion")) >= version)


def identifier(name: str, address: int) -> int:
    if not has_cuda(13010):
        raise RuntimeError(f"{name} requires CUDA 13.1 or later, of both the bindings and the driver")
    return int(call(name, address))


def nodes_of(graph: int) -> list[int]:
    count = call("cuGraphGetNodes", graph, 0)[-1]
    return [int(node) for node in call("cuGraphGetNodes", graph, count)[0]] if count else []


def neighbours(node: int, earlier: bool) -> dict[int, Any]:
    """The nodes at the other ends of its edges, with each edge's data."""
    name = "cuGraphNodeGetDependencies" if earlier else "cuGraphNodeGetDependentNodes"
    count = call(name, node, 0)[-1]
    nodes, edges, _ = call(name, node, count) if count else ((), (), 0)
    return {int(other): edge for other, edge in zip(nodes, edges, strict=True)}


def kind_of(node: int) -> str:
    return str(call("cuGraphNodeGetType", node).name.removeprefix("CU_GRAPH_NODE_TYPE_"))
