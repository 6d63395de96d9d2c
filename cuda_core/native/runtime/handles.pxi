# Ownership. A public object points to a Handle, and so does all that depends on it; closing only drops a reference.

ctypedef void (*Release)(void *) noexcept nogil


@cython.final
@cython.no_gc_clear
cdef class Handle:
    """A driver object that is released with its last reference, and before whatever it `needs`."""

    cdef void *value
    cdef Release release
    cdef cu.CUcontext context
    cdef public object needs
    # While a stream is captured: what the graph must keep alive.
    cdef set captured
    # A stream that only a builder can capture: it has never waited for an event, and nobody was told its address.
    cdef bint secluded

    def __dealloc__(self):
        if self.release != NULL:
            with nogil:
                self.release(self.value)

    @property
    def address(self):
        return <uintptr_t>self.value

    def capture_into(self, set captured):
        with cython.critical_section(self):
            previous, self.captured = self.captured, captured
        del previous

    cdef inline bint retain_for_graph(self, object needed) except -1:
        """If this stream is being captured, gives `needed` to the graph to keep alive."""
        cdef set captured
        with cython.critical_section(self):
            captured = self.captured
        if captured is not None:
            captured.add(needed)
            return True
        if self.secluded:
            return False
        # No builder marks a stream that other code captures, or that was drawn into a capture by waiting for it.
        cdef cu.CUstreamCaptureStatus capture = cu.CU_STREAM_CAPTURE_STATUS_NONE
        # If the driver refuses the stream, the caller's own call reports that.
        cu.cuStreamIsCapturing(<cu.CUstream>self.value, &capture)
        if capture != cu.CU_STREAM_CAPTURE_STATUS_ACTIVE:
            return False
        late("cuda.core._driver", "attach_to_capture")(<uintptr_t>self.value, needed)
        return True


cdef inline Handle new_handle(void *value, Release release, cu.CUcontext context):
    cdef Handle handle = Handle.__new__(Handle)
    handle.value, handle.release, handle.context = value, release, context
    return handle


# A release has nobody to report to, and fails harmlessly once the driver has shut down.
cdef void destroy_stream(void *value) noexcept nogil:
    cu.cuStreamDestroy(<cu.CUstream>value)


cdef void destroy_event(void *value) noexcept nogil:
    cu.cuEventDestroy(<cu.CUevent>value)


cdef void destroy_pool(void *value) noexcept nogil:
    cu.cuMemPoolDestroy(<cu.CUmemoryPool>value)


cdef void unload_library(void *value) noexcept nogil:
    cu.cuLibraryUnload(<cu.CUlibrary>value)


cdef void destroy_executable(void *value) noexcept nogil:
    cu.cuGraphExecDestroy(<cu.CUgraphExec>value)


def own_pool(uintptr_t address):
    return new_handle(<void *>address, destroy_pool, NULL)


def own_library(uintptr_t address):
    return new_handle(<void *>address, unload_library, NULL)


def own_executable(uintptr_t address):
    return new_handle(<void *>address, destroy_executable, NULL)


def borrow(uintptr_t address):
    return new_handle(<void *>address, NULL, NULL)


cdef class Resource:
    """An object with a Handle. Two are equal while they are open and stand for the same driver object."""

    cdef Handle _owned
    # Outlasts closing, so that the hash does not change.
    cdef uintptr_t _identity
    cdef object __weakref__

    def __init__(self, *args, **kwargs):
        raise RuntimeError(
            f"{type(self).__name__} objects cannot be instantiated directly. Get one from a Device or an ObjectCode."
        )

    @cython.final
    cdef inline void adopt(self, Handle handle) noexcept:
        self._owned = handle
        self._identity = <uintptr_t>handle.value

    @cython.final
    cdef inline Handle live(self):
        """The caller's reference keeps the driver object alive, even if another thread closes this one."""
        cdef Handle handle
        with cython.critical_section(self):
            handle = self._owned
        if handle is None:
            raise RuntimeError(f"this {type(self).__name__} is closed")
        return handle

    @cython.final
    cdef inline void drop(self) noexcept:
        with cython.critical_section(self):
            handle = self._owned
            self._owned = None
        del handle

    @cython.final
    cdef inline uintptr_t address(self) noexcept:
        return 0 if self._owned is None else self._identity

    def _live(self):
        return self.live()

    def __eq__(self, other):
        if type(other) is not type(self):
            return NotImplemented
        if self is other:
            return True
        if self._owned is None or (<Resource>other)._owned is None:
            return False
        return self._identity == (<Resource>other)._identity

    def __hash__(self):
        return hash(self._identity)

    def __repr__(self):
        return f"<{type(self).__name__} handle={hex(self.address())}>"

    def __reduce__(self):
        raise TypeError(f"a {type(self).__name__} belongs to this process, and cannot be pickled or copied")


cdef object late(str module, str name):
    """Something from a module that imports this one, or that is too slow to import up front."""
    return getattr(sys.modules.get(module) or import_module(module), name)


cdef uintptr_t as_address(object value) except? 0:
    """An integer, or a handle of the bindings. `int()` alone would take a float or a str too."""
    return int(value) if hasattr(value, "getPtr") else PyNumber_Index(value)


cdef object driver_handle(str name, uintptr_t address):
    return late("cuda.bindings.driver", name)(address)
