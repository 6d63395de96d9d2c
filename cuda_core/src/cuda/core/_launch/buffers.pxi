# What a buffer asks its resource, or the driver, only once.
cdef enum:
    DEVICE_ID
    ON_DEVICE
    ON_HOST
    IS_MANAGED
    DLPACK_TYPE
    FACTS


cdef class Buffer(Resource):
    """A range of memory, which goes back to its resource when it is closed or collected."""

    # Two more than each answer, so that 0 is none yet.
    cdef int _facts[FACTS]

    def __init__(self, *args, **kwargs):
        raise RuntimeError("Buffer objects cannot be instantiated directly. Use a MemoryResource or Buffer.from_handle.")

    @staticmethod
    def from_handle(ptr, size, mr=None, owner=None, *, stream=None):
        """A Buffer for existing memory. Closing it lets go of `owner`, or else calls `mr.deallocate`.

        That call is made in the context that is current now, with `stream` or else the default stream.
        """
        cdef void *address = NULL if ptr is None else <void *>as_address(ptr)
        cdef Handle borrowed
        if mr is None:
            if stream is not None:
                raise ValueError("stream orders the call of mr.deallocate, so it needs a memory resource")
            borrowed = new_handle(address, NULL, None)
            borrowed.owner = owner
            return wrap_memory(borrowed, PyNumber_Index(size))
        if owner is not None:
            raise ValueError("owner and memory resource cannot be both specified together")
        cdef Allocation allocation = Allocation.__new__(Allocation)
        allocation.value, allocation.size, allocation.resource = address, PyNumber_Index(size), mr
        allocation.order_in(DEFAULT_HANDLE if stream is None else stream_handle(stream))
        allocation.context = allocation.stream.context or context_for(mr)
        allocation.custom = True
        return wrap_allocation(allocation)

    @classmethod
    def from_ipc_descriptor(cls, mr, ipc_descriptor, *, stream):
        """Maps another process's buffer, through `mr`. Closing the result waits for `stream`.

        Close it before the exporter closes its own. Take descriptors only from processes that you trust.
        """
        stream_handle(stream)
        return sharing(mr)._import(ipc_descriptor, stream)

    @property
    def ipc_descriptor(self):
        """What `from_ipc_descriptor` takes in another process. Sending the buffer by `multiprocessing` does both."""
        memory = self.live()
        return sharing(resource_of(memory))._export(memory, self._detail)

    @property
    def is_mapped(self):
        """Whether the memory was imported from another process."""
        return getattr(resource_of(self.live()), "is_mapped", False)

    def __reduce__(self):
        if not getattr(self.memory_resource, "is_ipc_enabled", False):
            return Resource.__reduce__(self)
        return _unpickle_buffer, (self.memory_resource, self.ipc_descriptor)

    def _become(self, type cls not None):
        """Hands the memory over to a new object of a subclass."""
        cdef Buffer heir = Buffer.__new__(cls)
        heir._owned, heir._identity, heir._detail = self.drop(), self._identity, self._detail
        return heir

    def _deallocation_stream(self):
        cdef StreamHandle stream = (<Allocation?>self.live()).stream
        return None if stream is None else wrap_stream(stream)

    def _share(self):
        """An object that keeps the memory allocated, even after `close`."""
        return self.live()

    def set_deallocation_stream(self, stream):
        """Has the memory freed in the order of `stream`, which the caller must order after all use of it."""
        free_in(self.live(), stream_handle(stream))

    def close(self, stream=None):
        """Frees the memory in the order of `stream`, by default the one it was allocated on.

        While a DLPack consumer, a view or a graph still uses the memory, the free waits for that.
        """
        if self._owned is None:
            return
        cdef StreamHandle queue = None if stream is None else stream_handle(stream)
        cdef Handle memory = self.drop()
        if type(memory) is Allocation:
            if queue is not None:
                free_in(memory, queue)
            # Dropping it would free it too, but could not raise.
            if Py_REFCNT(memory) == 1:
                (<Allocation>memory).free(queue is not None)

    def __enter__(self):
        self.live()
        return self

    def __exit__(self, kind, error, traceback):
        self.close()

    def copy_to(self, Buffer dst=None, *, stream, options=None):
        """Copies into `dst`, or into a new buffer from the same resource, and returns that. See `utils.CopyOptions`."""
        cdef StreamHandle queue = stream_handle(stream)
        if dst is None:
            if (resource := resource_of(self.live())) is None:
                raise ValueError("a destination buffer must be provided (this buffer does not have a memory_resource)")
            dst = resource.allocate(self._detail, stream=stream)
            if dst is None:
                raise TypeError(f"{type(resource).__name__}.allocate must return a Buffer, not None")
        copy_memory(dst, self, queue, options)
        return dst

    def copy_from(self, Buffer src not None, *, stream, options=None):
        """Copies from `src`, which has the same size. See `utils.CopyOptions`."""
        copy_memory(self, src, stream_handle(stream), options)

    def fill(self, value, *, stream):
        """Repeats a byte, given as an int, or the 1, 2 or 4 bytes of a bytes-like object."""
        cdef StreamHandle handle = stream_handle(stream)
        cdef Handle target = held_by(self)
        cdef cu.CUstream queue = <cu.CUstream>handle.value
        cdef uint32_t pattern = 0
        cdef size_t width = 1
        if isinstance(value, int):
            pattern = byte_of(value)
        else:
            width = read_pattern(value, &pattern)
            if self._detail % width:
                raise ValueError(f"buffer size ({self._detail}) must be divisible by {width}")
        if self._detail == 0:
            return
        with nogil:
            destination = handle.destination()
            if width == 1:
                check(cu.cuMemsetD8Async(self._identity, <uint8_t>pattern, self._detail, queue))
            elif width == 2:
                check(cu.cuMemsetD16Async(self._identity, <uint16_t>pattern, self._detail // 2, queue))
            else:
                check(cu.cuMemsetD32Async(self._identity, pattern, self._detail // 4, queue))
        handle.retain(destination, target)

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        cdef Handle memory = held_by(self)
        cdef int64_t extent = self._detail, stride = 1
        cdef Tensor tensor = Tensor(memory.value, self.fact(DLPACK_TYPE), 0, 1, DataType(0, 8, 1), &extent, &stride, 0)
        if tensor.device_type == CUDA:
            tensor.device_id = self.fact(DEVICE_ID)
        return new_capsule(memory, &tensor, False, accept_request(&tensor, max_version, dl_device, copy))

    def __dlpack_device__(self):
        cdef int kind = self.fact(DLPACK_TYPE)
        return kind, self.fact(DEVICE_ID) if kind == CUDA else 0

    @cython.final
    cdef inline int fact(self, int which) except? -2:
        if self._facts[which] == 0 or self._owned is None:
            self._facts[which] = self.find(which) + 2
        return self._facts[which] - 2

    @cython.final
    cdef int find(self, int which) except? -2:
        cdef Handle memory = self.live()
        cdef Placement place
        if which == DLPACK_TYPE:
            if self.fact(ON_DEVICE):
                return CUDA if not self.fact(ON_HOST) else CUDA_MANAGED if self.fact(IS_MANAGED) else CUDA_HOST
            if not self.fact(ON_HOST):
                raise BufferError("the buffer is accessible neither to the host nor to a device")
            return CPU
        if (resource := resource_of(memory)) is not None:
            if which == DEVICE_ID:
                return resource.device_id
            if which != IS_MANAGED:
                return 1 if (resource.is_host_accessible if which == ON_HOST else resource.is_device_accessible) else 0
            if resource.is_managed:
                return 1
            # A user's resource need not say so. Managed memory is reachable from both sides.
            if not ((<Allocation>memory).custom and self.fact(ON_HOST) and self.fact(ON_DEVICE)):
                return 0
        place = locate(self._identity)
        if which == DEVICE_ID:
            return max(place.device, -1)
        return place.on_host if which == ON_HOST else place.on_device if which == ON_DEVICE else place.is_managed

    @property
    def device_id(self):
        """The ordinal of the device that holds the memory, or -1."""
        if self._facts[DEVICE_ID] == 0:
            # A user's resource may answer with anything, such as None.
            memory = self.live()
            if type(memory) is Allocation and (<Allocation>memory).custom:
                return (<Allocation>memory).resource.device_id
        return self.fact(DEVICE_ID)

    @property
    def is_device_accessible(self):
        """Whether a kernel can use the memory."""
        return self.fact(ON_DEVICE) != 0

    @property
    def is_host_accessible(self):
        """Whether the host can read and write the memory."""
        return self.fact(ON_HOST) != 0

    @property
    def is_managed(self):
        """Whether it is unified memory, which moves to wherever it is used."""
        return self.fact(IS_MANAGED) != 0

    @property
    def is_closed(self):
        """Whether `close` was called."""
        return self._owned is None

    @property
    def handle(self):
        """The address, or 0 once closed."""
        return 0 if self._owned is None else self._identity

    @property
    def size(self):
        """The number of bytes, or 0 once closed."""
        return 0 if self._owned is None else self._detail

    @property
    def memory_resource(self):
        """The resource that frees the memory, if any."""
        with cython.critical_section(self):
            if type(self._owned) is Allocation:
                return (<Allocation>self._owned).resource

    @property
    def owner(self):
        """The object that `from_handle` was told to keep alive, if any."""
        with cython.critical_section(self):
            if self._owned is not None:
                return self._owned.owner

    def __eq__(self, other):
        if not isinstance(other, Buffer):
            return NotImplemented
        if self._owned is None or (<Buffer>other)._owned is None:
            return self is other
        return self._identity == (<Buffer>other)._identity and self._detail == (<Buffer>other)._detail

    def __hash__(self):
        return <Py_hash_t>(self._identity ^ self._identity >> 8 ^ self._detail)

    def __repr__(self):
        return f"<Buffer ptr={hex(self.handle)} size={self.size}>"


cdef object sharing(object resource):
    if not getattr(resource, "is_ipc_enabled", False):
        raise RuntimeError("Memory resource is not IPC-enabled. Create it with ipc_enabled=True, or a handle_type.")
    return resource


def _unpickle_buffer(resource, descriptor):
    return Buffer.from_ipc_descriptor(resource, descriptor, stream=DEFAULT_STREAM)


cdef object wrap_memory(Handle memory, size_t size):
    """Memory that has no resource needs no more than a Handle."""
    cdef Buffer buffer = Buffer.__new__(Buffer)
    buffer._owned, buffer._identity, buffer._detail = memory, <uintptr_t>memory.value, size
    return buffer


cdef object wrap_allocation(Allocation allocation):
    return wrap_memory(allocation, allocation.size)


cdef object wrap_memory_as(object cls, Allocation allocation):
    """`cls` is Buffer or a subclass."""
    cdef Buffer buffer = new_instance(cls, ())
    buffer._owned, buffer._identity, buffer._detail = allocation, <uintptr_t>allocation.value, allocation.size
    return buffer


cdef inline object resource_of(Handle memory):
    return (<Allocation>memory).resource if type(memory) is Allocation else None


cdef int free_in(Handle memory, StreamHandle stream) except -1:
    if type(memory) is not Allocation:
        return 0
    cdef Allocation allocation = <Allocation>memory
    if stream.is_default():
        # It means that of this thread's context now, though the free may come later and elsewhere.
        previous = allocation.context
        context = context_for(allocation.resource) or previous
        allocation.context = context or (None if allocation.stream is None else allocation.stream.context)
    return allocation.order_in(stream)


cdef int byte_of(object number) except -1:
    cdef int overflow = 0
    cdef long long value = PyLong_AsLongLongAndOverflow(number, &overflow)
    if not 0 <= value <= 255:
        raise OverflowError(f"an int fills single bytes, and {number} is not within [0, 256). Pass bytes.")
    return <int>value


cdef size_t read_pattern(object value, uint32_t *pattern) except 0:
    """Returns its width."""
    cdef Py_buffer view
    PyObject_GetBuffer(value, &view, PyBUF_STRIDED_RO)
    cdef size_t width = view.len
    cdef bint fits = width == 1 or width == 2 or width == 4
    try:
        if fits:
            PyBuffer_ToContiguous(pattern, &view, width, b"C")
    finally:
        PyBuffer_Release(&view)
    if fits:
        return width
    # NumPy's default integer is too wide to be a pattern, so it is a number.
    if not kernel_arguments.is_numpy_integer(value):
        raise ValueError(f"value must be 1, 2, or 4 bytes, got {width}")
    pattern[0] = byte_of(value)
    return 1
