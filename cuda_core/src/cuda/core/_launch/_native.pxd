cimport cython
from libc.stdint cimport uint64_t, uintptr_t

cimport cuda.bindings.cydriver as cu
from cuda.core._base.handles cimport Handle, Release
from cuda.core._dlpack.structures cimport Tensor, Versioned

# Frees one kind of memory after the work in the stream, if any. It needs no Python, so it is safe late in shutdown.
ctypedef cu.CUresult (*Free)(uintptr_t pointer, cu.CUstream *stream) except? cu.CUDA_ERROR_NOT_FOUND nogil

# Where a capture adds its next node: to this graph, after these nodes.
ctypedef struct CaptureFront:
    cu.CUgraph graph
    const cu.CUgraphNode *nodes
    const cu.CUgraphEdgeData *edges
    size_t count

# Copies, as the driver takes them. `indices` counts from 0.
ctypedef struct Batch:
    size_t count
    size_t *targets
    size_t *sources
    size_t *sizes
    size_t *indices


# Where a copy, a fill or a launch went: `retain` gives the graph, if any, what the work uses.
cdef enum Destination:
    QUEUED
    OUR_CAPTURE
    OTHER_CAPTURE


@cython.final
cdef class Needs:
    # By id. The driver keeps this dict too, until the graph, its executables and their launches are gone.
    cdef dict held
    # These may refer to the graph's owner, so the garbage collector must see them. They join `held` at our end.
    cdef list callbacks


@cython.final
cdef class Callback:
    cdef object held
    # NULL if `held` is to be called.
    cdef void (*function)(void *) noexcept nogil
    cdef void *data
    # For a callback that runs once: the driver's reference to this.
    cdef void *payload


@cython.final
cdef class StreamHandle(Handle):
    # While a builder captures the stream.
    cdef Needs captured
    # Only a builder can capture it: it has never waited for an event, and nobody was told its address.
    cdef bint secluded
    # The libraries whose kernels may still be running, and the one that was added last.
    cdef set libraries
    cdef void *last_library

    cdef bint is_default(self) noexcept
    cdef void capture_into(self, Needs captured) noexcept
    cdef Destination destination(self) noexcept nogil
    cdef int retain(self, Destination destination, object needed) except -1
    cdef int keep_loaded(self, Handle library, bint is_new) except -1
    cdef set take_libraries(self)
    cdef int sync(self) except -1


# A Buffer's handle is one of these only if it has a resource. Otherwise it is a plain Handle.
@cython.final
cdef class Allocation(Handle):
    cdef size_t size
    # In place of `release`, which knows no stream. NULL if the memory is not ours to free, or is freed already.
    cdef Free free_after
    # Its resource's `deallocate` frees it instead.
    cdef bint custom
    cdef object resource
    cdef Handle pool
    # Where the free is ordered, if anywhere, and the thread that said so. Set them with `order_in`.
    cdef StreamHandle stream
    cdef uint64_t thread

    cdef int order_in(self, StreamHandle stream) except -1
    cdef int free(self, bint as_told) except -1
    cdef Allocation heir(self)


cdef object wrap_context(Handle handle)
cdef Handle context_of(StreamHandle stream)
cdef StreamHandle stream_handle(object stream)
cdef object wrap_stream(StreamHandle handle)
cdef object create_stream(Handle context, object options)
cdef object create_event(Handle context, object options)
cdef object wrap_kernel(cu.CUkernel value, object library)
cdef object wrap_allocation(Allocation allocation)
cdef object wrap_memory_as(object cls, Allocation allocation)
cdef int queue_batch(StreamHandle stream, Batch *batch, bytes attributes) except -1
cdef Versioned *new_tensor(object keeper, Tensor *model, bint readonly) except NULL
cdef object new_capsule(object keeper, Tensor *model, bint readonly, bint versioned)
cdef bint accept_request(Tensor *tensor, object max_version, object dl_device, object copy) except -1
cdef int wait_for_stream(StreamHandle stream, StreamHandle other) except -1
cdef StreamHandle new_stream(uintptr_t value, Release release, Handle context)
cdef int free_memory(Free free_after, uintptr_t pointer, StreamHandle stream, Handle context) except -1
cdef CaptureFront capture_front(cu.CUstream stream) except *
cdef cu.CUuserObject attach_to_graph(cu.CUgraph graph, object held) except? NULL
cdef Callback new_callback(object function, object user_data)
cdef int queue_callback(StreamHandle stream, Callback callback) except -1
