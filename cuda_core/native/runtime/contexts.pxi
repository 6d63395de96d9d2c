@cython.final
cdef class Context(Resource):
    """A device's primary context, or one that other code made current. It is never destroyed from here."""

    @staticmethod
    def _borrow(uintptr_t address):
        return wrap_context(<cu.CUcontext>address)

    @property
    def handle(self):
        return driver_handle("CUcontext", self._identity) if self.address() else None

    @property
    def _device_id(self):
        return device_of(<cu.CUcontext>self.live().value)

    def create_stream(self, options=None):
        """A new stream in this context."""
        return create_stream(<cu.CUcontext>self.live().value, options)

    def close(self):
        """Gives up this reference to the context."""
        self.drop()


cdef Context wrap_context(cu.CUcontext value):
    cdef Context context = Context.__new__(Context)
    context.adopt(new_handle(value, NULL, value))
    return context


cdef int device_of(cu.CUcontext context) except -1:
    cdef cu.CUdevice device = 0
    cdef int entered = enter(context)
    cdef cu.CUresult status = cu.cuCtxGetDevice(&device)
    leave(entered)
    check(status)
    return device


cdef object device_object(cu.CUcontext context):
    return late("cuda.core._device", "Device")(device_of(context))


cdef class DeviceBase:
    """The part of Device that needs its context."""

    cdef public int _ordinal
    cdef cu.CUcontext _context

    @cython.final
    cdef inline cu.CUcontext ready(self) except NULL:
        if self._context == NULL:
            raise CUDAError(f"Device {self._ordinal} is not yet initialized. Call its set_current() first.")
        return self._context

    def _require_context(self):
        self.ready()

    def _use_context(self, uintptr_t address):
        self._context = <cu.CUcontext>address

    @property
    def context(self):
        """The context that `set_current` last chose on this thread."""
        return wrap_context(self.ready())

    def create_stream(self, obj=None, options=None):
        """A new stream, or a Stream for `obj`, which has `__cuda_stream__` and is kept alive."""
        cdef cu.CUcontext context = self.ready()
        if obj is None:
            return create_stream(context, options)
        if options is not None:
            raise ValueError("obj and options cannot be both specified")
        return wrap_stream(stream_handle(obj))

    def create_event(self, options=None):
        """A new event that is not recorded yet."""
        return create_event(self.ready(), options)

    def sync(self):
        """Waits for all work on the device."""
        cdef cu.CUcontext context = self.ready()
        cdef cu.CUresult status
        cdef int entered
        with nogil:
            entered = enter(context)
            status = cu.cuCtxSynchronize()
            leave(entered)
        check(status)
