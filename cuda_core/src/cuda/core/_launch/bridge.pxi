# What a feature needs to be written in Python over `cuda.bindings.driver`, and still keep the rules of lifetimes.

def call(str name, *arguments):
    """Calls the driver by way of the bindings. Returns what it gives beside its status."""
    function = getattr(bindings(), name, None)
    if function is None:
        raise NotImplementedError(f"{name} needs a newer CUDA than these bindings have. Install a newer cuda-bindings.")
    answer = function(*arguments)
    check(<cu.CUresult><int>int(answer[0]))
    return answer[1] if len(answer) == 2 else answer[1:]


def call_in(Handle context, str name, *arguments):
    """Like `call`, in the context if one is given, and so that no capture is invalidated."""
    device_count()
    with nogil:
        isolation = isolate(context)
    try:
        return call(name, *arguments)
    finally:
        with nogil:
            restore(isolation, cu.CUDA_SUCCESS)


def submit(stream, needed, str name, *arguments):
    """Like `call`, for work whose last argument is its stream. A graph that captures it keeps `needed`."""
    cdef StreamHandle queue = stream_handle(stream)
    with nogil:
        destination = queue.destination()
    call(name, *arguments, <uintptr_t>queue.value)
    queue.retain(destination, needed)
    return destination != QUEUED


def handle_of(Resource resource not None):
    """What keeps the driver's object alive, even if the resource is closed meanwhile."""
    return resource.live()


cdef class Wrapper(Resource):
    """A Resource whose other members are written in Python."""

    @classmethod
    def _of(cls, Handle handle not None):
        cdef Wrapper wrapper = Wrapper.__new__(cls)
        wrapper.adopt(handle)
        return wrapper

    def __enter__(self):
        self.live()
        return self

    def __exit__(self, kind, error, traceback):
        self.close()

    def close(self):
        """Destroys it, once nothing that was made from it is left."""
        self.drop()

    @property
    def is_closed(self):
        """Whether `close` was called."""
        return self._owned is None

    @property
    def handle(self):
        """The driver's handle as an int, which is 0 once closed."""
        return self.address()


cdef cu.CUresult destroy_array(void *value) noexcept nogil:
    return cu.cuArrayDestroy(<cu.CUarray>value)


cdef cu.CUresult destroy_mipmap(void *value) noexcept nogil:
    return cu.cuMipmappedArrayDestroy(<cu.CUmipmappedArray>value)


cdef cu.CUresult destroy_texture(void *value) noexcept nogil:
    return cu.cuTexObjectDestroy(<uintptr_t>value)


cdef cu.CUresult destroy_surface(void *value) noexcept nogil:
    return cu.cuSurfObjectDestroy(<uintptr_t>value)


cdef cu.CUresult destroy_green_context(void *value) noexcept nogil:
    return cu.cuGreenCtxDestroy(<cu.CUgreenCtx>value)


cdef cu.CUresult unregister_graphics(void *value) noexcept nogil:
    return cu.cuGraphicsUnregisterResource(<cu.CUgraphicsResource>value)


cdef cu.CUresult release_physical(void *value) noexcept nogil:
    return cu.cuMemRelease(<uintptr_t>value)


cdef cu.CUresult free_imported(void *value) noexcept nogil:
    return cu.cuMemFree(<uintptr_t>value)


cdef dict releases = {
    None: 0,
    "array": <uintptr_t>destroy_array,
    "mipmap": <uintptr_t>destroy_mipmap,
    "texture": <uintptr_t>destroy_texture,
    "surface": <uintptr_t>destroy_surface,
    "green context": <uintptr_t>destroy_green_context,
    "graphics": <uintptr_t>unregister_graphics,
    "physical memory": <uintptr_t>release_physical,
    "imported memory": <uintptr_t>free_imported,
}


def own(kind, value, Handle context, owner):
    """A Handle that releases `value` as one of its kind; with None, one that only keeps `owner`."""
    cdef Handle handle = new_handle(<void *>as_address(value), <Release><void *><uintptr_t>releases[kind], context)
    handle.owner = owner
    return handle


def release_now(Handle handle not None):
    """Without the GIL, dropping it would leave the release to the thread that made it."""
    handle.dispose()


cdef cu.CUresult unmap_range(void *value) noexcept nogil:
    status = cu.cuMemUnmap((<size_t *>value)[0], (<size_t *>value)[1])
    free(value)
    return status


cdef cu.CUresult free_range(void *value) noexcept nogil:
    status = cu.cuMemAddressFree((<size_t *>value)[0], (<size_t *>value)[1])
    free(value)
    return status


def own_range(size_t start, size_t size, bint is_mapping, owner):
    """A Handle for a mapping or a reservation, whose release needs the size too."""
    cdef size_t *extent = <size_t *>malloc(2 * sizeof(size_t))
    if extent == NULL:
        raise MemoryError
    extent[0], extent[1] = start, size
    cdef Handle handle = new_handle(extent, unmap_range if is_mapping else free_range, None)
    handle.owner = owner
    return handle


cdef cu.CUresult only_wait(uintptr_t pointer, cu.CUstream *stream) except? cu.CUDA_ERROR_NOT_FOUND nogil:
    return cu.cuStreamSynchronize(stream[0]) if stream else cu.CUDA_SUCCESS


def buffer_over(type cls not None, Handle backing not None, size_t size, resource, stream, Handle context):
    """A buffer at the address of `backing`. Closing it waits for the stream, if any, and then lets go of `backing`."""
    cdef Allocation allocation = Allocation.__new__(Allocation)
    allocation.value, allocation.size, allocation.resource, allocation.pool = backing.value, size, resource, backing
    if stream is not None:
        allocation.order_in(stream_handle(stream))
        if allocation.stream.is_default():
            allocation.context = context or context_of(allocation.stream)
    allocation.free_after = only_wait
    return wrap_memory_as(cls, allocation)


def backing_of(Allocation memory not None):
    """What the `backing` of `buffer_over` keeps."""
    return None if memory.pool is None else memory.pool.owner


def green_context(Handle green not None):
    """The Context for a green context, which is destroyed after the last stream, event or buffer in it."""
    cdef Handle context = own_context(<cu.CUcontext>as_address(call("cuCtxFromGreenCtx", green.address)), NULL)
    context.owner = green
    return wrap_context(context)
