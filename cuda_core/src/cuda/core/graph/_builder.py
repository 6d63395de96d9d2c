"""Building a graph by capturing a stream."""

from __future__ import annotations

import functools
import os
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from cuda.core._base.handles import Handle
from cuda.core._base.options import as_options
from cuda.core._launch.interfaces import StreamHolder
from cuda.core._platform import path_for_c
from cuda.core.graph._definition import GraphDefinition
from cuda.core.graph._graph import Graph, GraphCompleteOptions, GraphCondition, GraphDebugPrintOptions, GraphSource
from cuda.core.graph._hierarchy import Conditional, Hierarchy
from cuda.core.graph._native import BuilderBase, Capture, Contents, add_need

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _locked(
    method: Callable[Concatenate[GraphBuilder, _Arguments], _Result],
) -> Callable[Concatenate[GraphBuilder, _Arguments], _Result]:
    """So that `close` on another thread comes before the call or after it. The builders of one graph share a lock."""

    @functools.wraps(method)
    def locked(self: GraphBuilder, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        with self._lock:
            return method(self, *args, **kwargs)

    return locked


class GraphBuilder(BuilderBase, GraphSource, StreamHolder):
    """Stands in for a stream. Between `begin_building` and `end_building`, work is recorded and does not run."""

    __slots__ = ()

    def __init__(self) -> None:
        raise NotImplementedError(
            "GraphBuilder objects cannot be instantiated directly. Use create_graph_builder() of a Device or a Stream."
        )

    def _root(self) -> Capture:
        return self._capture.parent or self._capture

    def _building(self) -> Capture:
        if not self.is_building:
            raise RuntimeError("Graph builder is not building. Call begin_building() first.")
        return self._capture

    def _finished(self, error: type[Exception] = RuntimeError) -> Capture:
        capture = self._live()
        if not self._ended:
            raise error("Graph has not finished building. Call end_building() first.")
        return capture

    def _hierarchy(self) -> Hierarchy:
        root = self._root()
        if root.hierarchy is None:
            root.hierarchy = Hierarchy(root.outermost, root.needs, self._lock)
        hierarchy: Hierarchy = root.hierarchy
        return hierarchy

    def _explicit_operands(self) -> object:
        hierarchy = self._root().hierarchy
        return hierarchy.operands_now() if hierarchy and hierarchy.operands else None

    def _contents(self, error: type[Exception] = RuntimeError) -> Contents:
        capture = self._finished(error)
        return Contents(capture.address, capture.needs, self._explicit_operands())

    def _dependent(self, body: Handle | None = None) -> GraphBuilder:
        builder, root = self._on(self._stream.context.create_stream(), True, self, body), self._root()
        if root.dependents is None:
            root.dependents = []
        root.dependents.append(weakref.ref(builder._capture))
        return builder

    @property
    def is_join_required(self) -> bool:
        """Whether this is a branch from `split`, which must be joined before the building ends."""
        return self._join_required

    @property
    @_locked
    def is_building(self) -> bool:
        """Whether work is being recorded."""
        return self._live().is_active and not self._ended

    @property
    def is_closed(self) -> bool:
        """Whether `close` was called, or `join` has ended this branch."""
        return self._capture.closed

    @property
    @_locked
    def graph_definition(self) -> GraphDefinition:
        """The builder's own graph, to inspect and to change, once the building has ended. It outlasts `close`.

        A conditional body has one before it begins, too. A branch from `split` has none.
        """
        capture = self._live()
        if self._join_required:
            raise RuntimeError("A forked builder has no graph_definition. Use that of the primary builder.")
        if capture.has_begun:
            raise RuntimeError(
                "graph_definition is unavailable while capture is in progress. Call end_building() first."
            )
        if not capture.address:
            raise RuntimeError("This builder has no graph yet. Call begin_building() and end_building() first.")
        return self._hierarchy().graph(capture.address)

    def __cuda_stream__(self) -> tuple[int, int]:
        return self.stream.__cuda_stream__()

    def complete(self, options: GraphCompleteOptions | dict[str, Any] | None = None) -> Graph:
        """A Graph to launch, from a builder that has ended. It can be called again."""
        return Graph._instantiate(self, None if options is None else as_options(GraphCompleteOptions, options))

    @_locked
    def debug_dot_print(
        self, path: str | bytes | os.PathLike[str], options: GraphDebugPrintOptions | dict[str, Any] | None = None
    ) -> None:
        """Writes the finished graph as a Graphviz file."""
        flags = as_options(GraphDebugPrintOptions, options)._flags()
        self._finished().print_dot(path_for_c(path), flags)

    @_locked
    def split(self, count: int) -> tuple[GraphBuilder, ...]:
        """This builder and `count - 1` new ones, whose work may run side by side."""
        if count < 2:
            raise ValueError(f"Invalid split count: expecting >= 2, got {count}")
        self._building()
        fork = self._stream.record()
        branches = [self._dependent() for _ in range(count - 1)]
        for branch in branches:
            branch._stream.wait(fork)
            branch._capture.mark()
        return self, *branches

    @staticmethod
    def join(*graph_builders: GraphBuilder) -> GraphBuilder:
        """Returns the builder that goes on after all of them, and closes the others."""
        if not all(isinstance(builder, GraphBuilder) for builder in graph_builders):
            raise TypeError("All arguments must be GraphBuilder instances")
        builders = list(dict.fromkeys(graph_builders))
        if len(builders) < 2:
            raise ValueError("Must join with at least two graph builders")
        for builder in builders:
            builder._building()
        trunk, *branches = sorted(builders, key=lambda builder: builder._join_required)
        if not all(branch._join_required and branch._root() is trunk._root() for branch in branches):
            raise ValueError("Only builders that split() made from one graph can be joined")
        for branch in branches:
            trunk._stream.wait(branch._stream)
            branch.close()
        return trunk

    @_locked
    def create_condition(self, default_value: int | None = None) -> GraphCondition:
        """With `default_value`, the condition is reset to that at each launch."""
        return GraphCondition(self._building().create_condition(self._stream.context, default_value))

    def if_then(self, condition: GraphCondition) -> GraphBuilder:
        """A builder, yet to begin, for what runs if the condition is not 0."""
        return self._conditional(condition, "if", 1)[0]

    def if_else(self, condition: GraphCondition) -> tuple[GraphBuilder, GraphBuilder]:
        """Builders for what runs if the condition is not 0, and if it is."""
        then, otherwise = self._conditional(condition, "if", 2)
        return then, otherwise

    def switch(self, condition: GraphCondition, count: int) -> tuple[GraphBuilder, ...]:
        """A builder for each of the condition's values from 0 to `count - 1`."""
        if count < 1:
            raise ValueError(f"Invalid switch count: expecting >= 1, got {count}")
        return self._conditional(condition, "switch", count)

    def while_loop(self, condition: GraphCondition) -> GraphBuilder:
        """A builder for what runs as long as the condition is not 0."""
        return self._conditional(condition, "while", 1)[0]

    @_locked
    def _conditional(self, condition: GraphCondition, kind: str, count: int) -> tuple[GraphBuilder, ...]:
        if not isinstance(condition, GraphCondition):
            raise TypeError(f"condition must be a GraphCondition, from create_condition(), not {condition!r}")
        node, bodies = self._building().add_conditional(self._stream.context, condition.handle, kind, count)
        self._hierarchy().conditionals[node] = Conditional(condition.handle, kind, [body.address for body in bodies])
        return tuple(self._dependent(body) for body in bodies)

    @_locked
    def embed(self, child: GraphBuilder) -> None:
        """Adds a copy of a finished builder's graph."""
        if not isinstance(child, GraphBuilder):
            raise TypeError(f"child must be a GraphBuilder, not {type(child).__name__}")
        child._finished(ValueError)
        if not self.is_building:
            raise ValueError("Parent graph is not being built. Call begin_building() first.")
        with child._lock:
            self._capture.embed(child._finished(ValueError))
            add_need(self._capture.needs, child._explicit_operands())

    @_locked
    def callback(self, fn: Callable[..., object], *, user_data: int | BytesLike | None = None) -> None:
        """Adds a call on a thread of the driver's, where no CUDA call is allowed.

        `fn` takes no arguments, or is a ctypes function of one pointer: `user_data`, or a copy of it if it is bytes.
        """
        self._building().add_callback(fn, user_data)

    @_locked
    def close(self) -> None:
        """Abandons any building, and destroys the builder's graph. A Graph that was completed from it lives on."""
        for dependent in filter(None, [reference() for reference in self._capture.dependents or ()]):
            dependent.close()
        self._capture.close()
        if self._owns_stream:
            self._stream.close()
