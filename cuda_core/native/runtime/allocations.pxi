cpdef enum Origin:
    # Not ours to free, or freed already.
    BORROWED
    # Freed by its resource's `deallocate`. The others need no Python code, so they are safe late in shutdown.
    CUSTOM
    POOL
    HOST
    DEVICE


@cython.final
cdef class Allocation:
    """Memory that is freed with its last reference: a Buffer's, a DLPack consumer's or a view's."""

    cdef uintptr_t pointer
    cdef size_t size
    cdef Origin origin
    cdef object resource
    cdef object owner
    cdef Handle pool
    # Where the free is ordered, if anywhere.
    cdef Handle stream
    # The last reference may be dropped on a thread that has no context. NULL where the stream supplies it.
    cdef cu.CUcontext context
    cdef bint shared

    # Not __dealloc__: in a reference cycle, this runs while the resource is still whole.
    def __del__(self):
        try:
            self.free()
        except CUDAError:
            pass  # As for any other handle.

    cdef int free(self) except -1:
        cdef Origin origin = self.origin
        if origin == BORROWED:
            return 0
        self.origin = BORROWED
        if origin == CUSTOM:
            stream = DEFAULT_STREAM if self.stream is None else wrap_stream(self.stream)
            self.resource.deallocate(self.pointer, self.size, stream=stream)
        elif self.pointer and not self.leave_to_graph(origin):
            free_memory(origin, self.pointer, self.stream, self.context)
        return 0

    cdef bint leave_to_graph(self, Origin origin) except -1:
        """A free would break the capture of its stream, and the graph may use the memory, so the graph inherits it."""
        if self.stream is None:
            return False
        cdef Allocation heir = Allocation.__new__(Allocation)
        heir.pointer, heir.pool, heir.stream, heir.context = self.pointer, self.pool, self.stream, self.context
        if not self.stream.retain_for_graph(heir):
            return False
        heir.origin = origin
        return True


cdef int free_memory(Origin origin, uintptr_t pointer, Handle stream, cu.CUcontext context) except -1:
    cdef bint ordered = stream is not None
    cdef cu.CUstream queue = <cu.CUstream>stream.value if ordered else NULL
    cdef cu.CUresult status, waited = cu.CUDA_SUCCESS
    cdef int entered
    with nogil:
        entered = enter(context)
        if origin == POOL:
            status = cu.cuMemFreeAsync(pointer, queue)
        else:
            if ordered:
                waited = cu.cuStreamSynchronize(queue)
            status = cu.cuMemFreeHost(<void *>pointer) if origin == HOST else cu.cuMemFree(pointer)
        leave(entered)
    check(waited)
    return check(status)


def deallocate(Origin origin, uintptr_t pointer, stream):
    cdef Handle handle = None if stream is None and origin != POOL else stream_handle(stream)
    if pointer:
        free_memory(origin, pointer, handle, NULL)


def allocate(Origin origin, byte_count, resource, stream, Handle pool, Context context, bint custom_free):
    """A Buffer from `pool`, from pinned host memory or from the device of `context`."""
    cdef Allocation allocation = Allocation.__new__(Allocation)
    cdef size_t size = PyNumber_Index(byte_count)
    cdef cu.CUdeviceptr pointer = 0
    cdef cu.CUstreamCaptureStatus capture = cu.CU_STREAM_CAPTURE_STATUS_NONE
    cdef cu.CUresult status = cu.CUDA_SUCCESS
    cdef int entered
    if stream is not None or origin == POOL:
        allocation.stream = stream_handle(stream)
    if context is not None:
        allocation.context = <cu.CUcontext>context._identity
    elif stream is None or <uintptr_t>allocation.stream.value <= PER_THREAD_STREAM:
        allocation.context = current_context()
    elif origin != POOL:
        allocation.context = context_of(allocation.stream)
    if origin == POOL:
        check(cu.cuStreamIsCapturing(<cu.CUstream>allocation.stream.value, &capture))
        if capture != cu.CU_STREAM_CAPTURE_STATUS_NONE:
            raise RuntimeError("cannot allocate from a pool on a capturing stream. Allocate before building the graph.")
    if size:
        with nogil:
            entered = enter(allocation.context)
            if origin == POOL:
                status = cu.cuMemAllocFromPoolAsync(
                    &pointer, size, <cu.CUmemoryPool>pool.value, <cu.CUstream>allocation.stream.value
                )
            elif origin == HOST:
                status = cu.cuMemAllocHost(<void **>&pointer, size)
            else:
                status = cu.cuMemAlloc(&pointer, size)
            leave(entered)
    check(status)
    allocation.pointer, allocation.size, allocation.resource, allocation.pool = pointer, size, resource, pool
    allocation.origin = CUSTOM if custom_free else origin
    return wrap_allocation(allocation)
