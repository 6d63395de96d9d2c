# A Stream's `_detail`, once the driver was asked.
cdef enum:
    DESCRIBED = 1
    NONBLOCKING = 2
    PRIORITY_SHIFT = 2


cdef class Stream(Resource):
    """A queue of work that the GPU does in order."""

    @classmethod
    def from_handle(cls, handle):
        """A Stream for a `CUstream` that the caller keeps alive."""
        cdef Stream stream = new_instance(cls, ())
        stream.adopt(new_stream(as_address(handle), NULL, None))
        return stream

    def close(self):
        """Destroys the stream, once no buffer has yet to be freed on it. The two default streams stay open."""
        if self is not LEGACY_DEFAULT_STREAM and self is not PER_THREAD_DEFAULT_STREAM:
            self.drop()

    def __cuda_stream__(self):
        cdef StreamHandle stream = <StreamHandle>held_by(self)
        stream.secluded = False
        return 0, <uintptr_t>stream.value

    def sync(self):
        """Waits for all work in the stream."""
        (<StreamHandle>held_by(self)).sync()

    def record(self, Event event=None, options=None):
        """Records `event`, or a new one made with `options`, and returns it."""
        return record(stream_handle(self), event, options)

    def wait(self, event_or_stream):
        """Holds later work back until an event, or all that is now in another stream, is done."""
        cdef StreamHandle stream = stream_handle(self)
        if not isinstance(event_or_stream, Event):
            if type(event_or_stream) is not Stream and not hasattr(event_or_stream, "__cuda_stream__"):
                raise ValueError(
                    "only an Event, Stream, or object supporting __cuda_stream__ can be waited, "
                    f"got {type(event_or_stream)}"
                )
            wait_for_stream(stream, stream_handle(event_or_stream))
            return
        cdef Handle event = held_by(<Event>event_or_stream)
        stream.secluded = False
        with nogil:
            check(cu.cuStreamWaitEvent(<cu.CUstream>stream.value, <cu.CUevent>event.value, 0))

    def create_graph_builder(self):
        """A builder that captures this stream."""
        self.live()
        return factories.graph_builder(self, False)

    @property
    def is_closed(self):
        """Whether `close` was called."""
        return self._owned is None

    @property
    def handle(self):
        """The `CUstream`, which is 0 once closed."""
        with cython.critical_section(self):
            stream = <StreamHandle>self._owned
        if stream is None:
            return bindings().CUstream(0)
        stream.secluded = False
        return bindings().CUstream(self._identity)

    @property
    def is_nonblocking(self):
        """Whether the stream is independent of the legacy default stream."""
        if not self._detail or self._owned is None:
            describe(self)
        return (self._detail & NONBLOCKING) != 0

    @property
    def priority(self):
        """The stream's priority. Lower is more urgent."""
        if not self._detail or self._owned is None:
            describe(self)
        return <int16_t>(self._detail >> PRIORITY_SHIFT)

    @property
    def device(self):
        """The stream's Device. That of a default stream is the current one."""
        return factories.device(device_of(context_of(stream_handle(self))))

    @property
    def context(self):
        """The stream's Context. That of a default stream is the current one."""
        return wrap_context(context_of(stream_handle(self)))

    @property
    def resources(self):
        """The multiprocessors and work queues of the stream's context."""
        return self.context.resources


cdef object wrap_stream(StreamHandle handle):
    cdef Stream stream = Stream.__new__(Stream)
    stream.adopt(handle)
    return stream


cdef Event record(StreamHandle stream, Event event, object options):
    if event is None:
        event = create_event(context_of(stream), options)
    cdef Handle recorded = held_by(event)
    with nogil:
        check(cu.cuEventRecord(<cu.CUevent>recorded.value, <cu.CUstream>stream.value))
    return event


cdef int wait_for_stream(StreamHandle stream, StreamHandle other) except -1:
    cdef Handle context = context_of(other)
    cdef cu.CUevent event = NULL
    stream.secluded = False
    with nogil:
        entered = enter(context)
        leave(entered, cu.cuEventCreate(&event, cu.CU_EVENT_DISABLE_TIMING))
        status = cu.cuEventRecord(event, <cu.CUstream>other.value)
        if status == cu.CUDA_SUCCESS:
            status = cu.cuStreamWaitEvent(<cu.CUstream>stream.value, event, 0)
        destroyed = cu.cuEventDestroy(event)
    check(status)
    return check(destroyed)


cdef int describe(Stream stream) except -1:
    cdef Handle handle = stream.live()
    cdef unsigned int flags = 0
    cdef int priority = 0
    with nogil:
        check(cu.cuStreamGetFlags(<cu.CUstream>handle.value, &flags))
        check(cu.cuStreamGetPriority(<cu.CUstream>handle.value, &priority))
    stream._detail = DESCRIBED | NONBLOCKING * (flags & cu.CU_STREAM_NON_BLOCKING) | <size_t>priority << PRIORITY_SHIFT
    return 0


cdef cu.CUresult destroy_stream(void *value) noexcept nogil:
    return cu.cuStreamDestroy(<cu.CUstream>value)


cdef int checked_priority(object wanted, Handle context) except? -1000:
    cdef int least = 0, greatest = 0
    with nogil:
        entered = enter(context)
        leave(entered, cu.cuCtxGetStreamPriorityRange(&least, &greatest))
    if not greatest <= PyNumber_Index(wanted) <= least:
        raise ValueError(f"priority={wanted} is out of range [{greatest}, {least}]")
    return wanted


cdef object create_stream(Handle context, object options):
    cdef unsigned int flags = cu.CU_STREAM_NON_BLOCKING
    cdef int priority = 0
    if options is not None:
        options = options_of(StreamOptions, options)
        if not options.nonblocking:
            flags = cu.CU_STREAM_DEFAULT
        if options.priority is not None:
            priority = checked_priority(options.priority, context)
    cdef cu.CUstream value = NULL
    with nogil:
        entered = enter(context)
        leave(entered, cu.cuStreamCreateWithPriority(&value, flags, priority))
    cdef StreamHandle stream = new_stream(<uintptr_t>value, destroy_stream, context)
    stream.secluded = stream.harmless = True
    return wrap_stream(stream)


cdef StreamHandle stream_handle(object stream):
    """That of a Stream, a GraphBuilder or an object with `__cuda_stream__`."""
    return <StreamHandle>held_by(<Stream>stream) if type(stream) is Stream else foreign_stream(stream)


cdef StreamHandle foreign_stream(object source):
    if source is None:
        raise TypeError("stream is required and must not be None; pass device.default_stream for the default stream.")
    if isinstance(source, Stream) and (<Stream>source)._owned is not None:
        return <StreamHandle>(<Stream>source).live()
    if isinstance(source, StreamHolder):
        return stream_handle(<Stream?>source.stream)
    protocol = getattr(source, "__cuda_stream__", None)
    if protocol is None:
        raise TypeError(f"{type(source)} object does not have a '__cuda_stream__' attribute")
    # An early form of the protocol had an attribute in place of the method.
    answer = protocol() if callable(protocol) else protocol
    if not isinstance(answer, (tuple, list)) or len(answer) != 2 or answer[0] != 0:
        raise RuntimeError(f"__cuda_stream__ must return the version 0 and a stream's address, not {answer!r}")
    cdef StreamHandle handle = new_stream(as_address(answer[1]), NULL, None)
    handle.owner = source
    return handle


LEGACY_DEFAULT_STREAM = wrap_stream(new_stream(LEGACY_STREAM, NULL, None))
PER_THREAD_DEFAULT_STREAM = wrap_stream(new_stream(PER_THREAD_STREAM, NULL, None))
DEFAULT_STREAM = PER_THREAD_DEFAULT_STREAM if per_thread_default_stream() else LEGACY_DEFAULT_STREAM
cdef StreamHandle LEGACY_HANDLE = stream_handle(LEGACY_DEFAULT_STREAM), DEFAULT_HANDLE = stream_handle(DEFAULT_STREAM)
