"""Graphs, the captures of streams that make them, their memory, and their executables."""

cimport cython
from libc.stdint cimport uintptr_t
from libc.string cimport memset

cimport cuda.bindings.cydriver as cu
from cuda.core._base.handles cimport (
    FREE_THREADED, Handle, Resource, bindings, check, current_context, device_count, drop_payload, fail,
    may_call_driver, new_handle, new_instance, new_payload, release_payloads, warn_unreleased
)
from cuda.core._launch._native cimport (
    QUEUED, Allocation, Callback, CaptureFront, Needs, StreamHandle, attach_to_graph, capture_front, context_of,
    new_callback, queue_callback, stream_handle
)

from cuda.core._base.errors import CUDAError, GraphError
from cuda.core._launch._native import spell_kernel_node

include "locks.pxi"
include "definitions.pxi"
include "allocations.pxi"
include "captures.pxi"
include "builders.pxi"
include "replacements.pxi"
include "executables.pxi"
include "executable_nodes.pxi"
