cdef class Buffer:
    """A range of memory, which goes back to its resource when it is closed or collected."""

    cdef Allocation _allocation
    cdef uintptr_t _pointer
    cdef size_t _size
    cdef object __weakref__

    def __init__(self, *args, **kwargs):
        raise RuntimeError("Buffer objects cannot be instantiated directly. Use a MemoryResource or Buffer.from_handle.")

    @staticmethod
    def from_handle(ptr, size, mr=None, owner=None):
        """A Buffer for existing memory. Closing it calls `mr.deallocate`, or else lets go of `owner`."""
        if mr is not None and owner is not None:
            raise ValueError("owner and memory resource cannot be both specified together")
        cdef Allocation allocation = Allocation.__new__(Allocation)
        allocation.pointer = 0 if ptr is None else as_address(ptr)
        allocation.size, allocation.resource, allocation.owner = PyNumber_Index(size), mr, owner
        allocation.origin = BORROWED if mr is None else CUSTOM
        return wrap_allocation(allocation)

    @cython.final
    cdef inline Allocation live(self):
        cdef Allocation allocation
        with cython.critical_section(self):
            allocation = self._allocation
        if allocation is None:
            raise RuntimeError("this Buffer is closed")
        return allocation

    def _share(self):
        """An object that keeps the memory allocated, even after `close`."""
        cdef Allocation allocation
        with cython.critical_section(self):
            allocation = self._allocation
            if allocation is not None:
                allocation.shared = True
        return self.live() if allocation is None else allocation

    def close(self, stream=None):
        """Frees the memory in the order of `stream`, by default the one it was allocated on.

        While a DLPack consumer or a view still uses the memory, the free waits for that.
        """
        if self._allocation is None:
            return
        cdef Handle handle = None if stream is None else stream_handle(stream)
        cdef cu.CUcontext context = NULL
        # A default stream means that of this thread's context now, though the free may come later and elsewhere.
        if handle is not None and <uintptr_t>handle.value <= PER_THREAD_STREAM:
            check(cu.cuCtxGetCurrent(&context))
        cdef Allocation allocation
        with cython.critical_section(self):
            allocation = self._allocation
            self._allocation = None
        if allocation is None:
            return
        if handle is not None:
            if context == NULL and allocation.context == NULL and allocation.stream is not None:
                context = allocation.stream.context
            allocation.stream = handle
        if context != NULL:
            allocation.context = context
        if not allocation.shared:
            allocation.free()

    def __enter__(self):
        self.live()
        return self

    def __exit__(self, kind, error, traceback):
        self.close()

    def copy_to(self, Buffer dst=None, *, stream):
        """Copies into `dst`, or into a new buffer from the same resource, and returns that."""
        cdef Handle handle = stream_handle(stream)
        cdef Allocation source = self.live()
        if dst is None:
            if source.resource is None:
                raise ValueError("a destination buffer must be provided (this buffer does not have a memory_resource)")
            dst = source.resource.allocate(source.size, stream=stream)
            if dst is None:
                raise TypeError(f"{type(source.resource).__name__}.allocate must return a Buffer, not None")
        copy_memory(dst.live(), source, handle)
        return dst

    def copy_from(self, Buffer src not None, *, stream):
        """Copies from `src`, which has the same size."""
        copy_memory(self.live(), src.live(), stream_handle(stream))

    def fill(self, value, *, stream):
        """Repeats a byte, given as an int, or the 1, 2 or 4 bytes of a bytes-like object."""
        cdef Handle handle = stream_handle(stream)
        cdef Allocation target = self.live()
        cdef cu.CUstream queue = <cu.CUstream>handle.value
        cdef uint32_t pattern = 0
        cdef size_t width = 1
        cdef bytes raw
        if isinstance(value, int):
            if not 0 <= value <= 255:
                raise OverflowError(f"an int fills single bytes, and {value} is not within [0, 256). Pass bytes.")
            pattern = value
        else:
            raw = memoryview(value).tobytes()
            width = len(raw)
            if width not in (1, 2, 4):
                raise ValueError(f"value must be 1, 2, or 4 bytes, got {width}")
            if target.size % width:
                raise ValueError(f"buffer size ({target.size}) must be divisible by {width}")
            memcpy(&pattern, <char *>raw, width)
        if target.size == 0:
            return
        with nogil:
            if width == 1:
                check(cu.cuMemsetD8Async(target.pointer, <uint8_t>pattern, target.size, queue))
            elif width == 2:
                check(cu.cuMemsetD16Async(target.pointer, <uint16_t>pattern, target.size // 2, queue))
            else:
                check(cu.cuMemsetD32Async(target.pointer, pattern, target.size // 4, queue))

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        return late("cuda.core._exchange", "export_buffer")(self, max_version, dl_device, copy)

    def __dlpack_device__(self):
        return late("cuda.core._exchange", "buffer_device")(self)

    cdef object placement(self):
        """Whatever knows where the memory is: its resource, or else the driver."""
        cdef Allocation allocation = self.live()
        if allocation.resource is not None:
            return allocation.resource
        return late("cuda.core._exchange", "locate")(allocation.pointer)

    @property
    def device_id(self):
        return self.placement().device_id

    @property
    def is_device_accessible(self):
        return self.placement().is_device_accessible

    @property
    def is_host_accessible(self):
        return self.placement().is_host_accessible

    @property
    def is_managed(self):
        placement = self.placement()
        if placement.is_managed:
            return True
        # A user's resource need not say so. Managed memory is reachable from both sides.
        if self.live().origin == CUSTOM and placement.is_host_accessible and placement.is_device_accessible:
            return late("cuda.core._exchange", "locate")(self._pointer).is_managed
        return False

    @property
    def handle(self):
        return 0 if self._allocation is None else self._pointer

    @property
    def size(self):
        return 0 if self._allocation is None else self._size

    @property
    def memory_resource(self):
        return None if self._allocation is None else self.live().resource

    @property
    def owner(self):
        return None if self._allocation is None else self.live().owner

    def __eq__(self, other):
        if not isinstance(other, Buffer):
            return NotImplemented
        if self._allocation is None or (<Buffer>other)._allocation is None:
            return self is other
        return self._pointer == (<Buffer>other)._pointer and self._size == (<Buffer>other)._size

    def __hash__(self):
        return hash((self._pointer, self._size))

    def __repr__(self):
        return f"<Buffer ptr={hex(self.handle)} size={self.size}>"

    def __reduce__(self):
        raise TypeError("a Buffer belongs to this process, and cannot be pickled or copied")


cdef Buffer wrap_allocation(Allocation allocation):
    cdef Buffer buffer = Buffer.__new__(Buffer)
    buffer._allocation, buffer._pointer, buffer._size = allocation, allocation.pointer, allocation.size
    return buffer


cdef int copy_memory(Allocation target, Allocation source, Handle stream) except -1:
    if target.size != source.size:
        raise ValueError(f"buffer sizes mismatch between src and dst (sizes are: src={source.size}, dst={target.size})")
    if source.size:
        with nogil:
            check(cu.cuMemcpyAsync(target.pointer, source.pointer, source.size, <cu.CUstream>stream.value))
    return 0
