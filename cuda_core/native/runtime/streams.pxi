# The values of CU_STREAM_LEGACY and CU_STREAM_PER_THREAD. These, like 0, mean a stream of the current context.
cdef enum:
    LEGACY_STREAM = 1
    PER_THREAD_STREAM = 2


@cython.final
cdef class Stream(Resource):
    """A queue of work that the GPU does in order."""

    @staticmethod
    def from_handle(handle):
        """A Stream for a `CUstream` that the caller keeps alive."""
        return wrap_stream(borrow(as_address(handle)))

    def close(self):
        """Destroys the stream, once no buffer has yet to be freed on it. The two default streams stay open."""
        if self is not LEGACY_DEFAULT_STREAM and self is not PER_THREAD_DEFAULT_STREAM:
            self.drop()

    def __cuda_stream__(self):
        cdef Handle stream = self.live()
        stream.secluded = False
        return 0, <uintptr_t>stream.value

    def sync(self):
        """Waits for all work in the stream."""
        cdef Handle stream = self.live()
        with nogil:
            check(cu.cuStreamSynchronize(<cu.CUstream>stream.value))

    def record(self, Event event=None, options=None):
        """Records `event`, or a new one made with `options`, and returns it."""
        return record(self.live(), event, options)

    def wait(self, event_or_stream):
        """Holds later work back until an event, or all that is now in another stream, is done."""
        cdef Handle stream = self.live(), event
        if isinstance(event_or_stream, Event):
            event = (<Event>event_or_stream).live()
        elif hasattr(event_or_stream, "__cuda_stream__"):
            event = record(stream_handle(event_or_stream), None, None).live()
        else:
            raise ValueError(
                f"only an Event, Stream, or object supporting __cuda_stream__ can be waited, got {type(event_or_stream)}"
            )
        stream.secluded = False
        with nogil:
            check(cu.cuStreamWaitEvent(<cu.CUstream>stream.value, <cu.CUevent>event.value, 0))

    def create_graph_builder(self):
        """A builder that captures this stream."""
        self.live()
        return late("cuda.core.graph", "GraphBuilder")._on(self, False)

    @property
    def handle(self):
        return driver_handle("CUstream", self.__cuda_stream__()[1] if self.address() else 0)

    @property
    def is_nonblocking(self):
        cdef Handle stream = self.live()
        cdef unsigned int flags = 0
        check(cu.cuStreamGetFlags(<cu.CUstream>stream.value, &flags))
        return bool(flags & cu.CU_STREAM_NON_BLOCKING)

    @property
    def priority(self):
        cdef Handle stream = self.live()
        cdef int priority = 0
        check(cu.cuStreamGetPriority(<cu.CUstream>stream.value, &priority))
        return priority

    @property
    def device(self):
        return device_object(context_of(self.live()))

    @property
    def context(self):
        return wrap_context(context_of(self.live()))


cdef Stream wrap_stream(Handle handle):
    cdef Stream stream = Stream.__new__(Stream)
    stream.adopt(handle)
    return stream


cdef cu.CUcontext context_of(Handle stream) except? NULL:
    cdef cu.CUcontext context = stream.context
    if context != NULL:
        return context
    if <uintptr_t>stream.value > PER_THREAD_STREAM:
        check(cu.cuStreamGetCtx(<cu.CUstream>stream.value, &context))
        return context
    return current_context()


cdef cu.CUcontext current_context() except NULL:
    cdef cu.CUcontext context = NULL
    check(cu.cuCtxGetCurrent(&context))
    if context == NULL:
        raise CUDAError("CUDA_ERROR_INVALID_CONTEXT: this thread has no context. Call Device().set_current() first.")
    return context


cdef Event record(Handle stream, Event event, object options):
    if event is None:
        event = create_event(context_of(stream), options)
    cdef Handle recorded = event.live()
    with nogil:
        check(cu.cuEventRecord(<cu.CUevent>recorded.value, <cu.CUstream>stream.value))
    return event


cdef Stream create_stream(cu.CUcontext context, object options):
    options = as_options(StreamOptions, options)
    cdef unsigned int flags = cu.CU_STREAM_NON_BLOCKING if options.nonblocking else cu.CU_STREAM_DEFAULT
    cdef int priority = 0, least = 0, greatest = 0
    cdef cu.CUstream value = NULL
    cdef int entered = enter(context)
    try:
        if options.priority is not None:
            check(cu.cuCtxGetStreamPriorityRange(&least, &greatest))
            if not greatest <= PyNumber_Index(options.priority) <= least:
                raise ValueError(f"priority={options.priority} is out of range [{greatest}, {least}]")
            priority = options.priority
        with nogil:
            check(cu.cuStreamCreateWithPriority(&value, flags, priority))
    finally:
        leave(entered)
    cdef Handle stream = new_handle(value, destroy_stream, context)
    stream.secluded = True
    return wrap_stream(stream)


cdef inline Handle stream_handle(object stream):
    return (<Stream>stream).live() if type(stream) is Stream else foreign_stream(stream)


cdef Handle foreign_stream(object source):
    if source is None:
        raise TypeError("stream is required and must not be None; pass device.default_stream for the default stream.")
    if isinstance(source, late("cuda.core.graph", "GraphBuilder")):
        return (<Stream?>source.stream).live()
    protocol = getattr(source, "__cuda_stream__", None)
    if protocol is None:
        raise TypeError(f"{type(source)} object does not have a '__cuda_stream__' attribute")
    # An early form of the protocol had an attribute in place of the method.
    answer = protocol() if callable(protocol) else protocol
    if not isinstance(answer, (tuple, list)) or len(answer) != 2 or answer[0] != 0:
        raise RuntimeError(f"__cuda_stream__ must return the version 0 and a stream's address, not {answer!r}")
    cdef Handle handle = borrow(as_address(answer[1]))
    handle.needs = source
    return handle


def as_stream(source):
    """A Stream of its own for a Stream, a GraphBuilder or an object with `__cuda_stream__`."""
    return wrap_stream(stream_handle(source))


LEGACY_DEFAULT_STREAM = wrap_stream(borrow(LEGACY_STREAM))
PER_THREAD_DEFAULT_STREAM = wrap_stream(borrow(PER_THREAD_STREAM))
DEFAULT_STREAM = PER_THREAD_DEFAULT_STREAM if per_thread_default_stream() else LEGACY_DEFAULT_STREAM
