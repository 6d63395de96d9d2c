HAS_HOST_AND_MANAGED_POOLS = CUDA_VERSION >= 13000

# A location is (type, id), with the type as ManagedMemoryLocationType spells it; None is no location.
cdef dict location_types = {
    "device": cu.CU_MEM_LOCATION_TYPE_DEVICE,
    "host": cu.CU_MEM_LOCATION_TYPE_HOST,
    "host_numa": cu.CU_MEM_LOCATION_TYPE_HOST_NUMA,
}


cdef int set_location(cu.CUmemLocation *target, tuple location) except -1:
    memset(target, 0, sizeof(cu.CUmemLocation))
    if location is not None:
        target.type = location_types[location[0]]
        target.id = location[1] or 0
    return 0


cdef cu.CUresult free_pooled(uintptr_t pointer, cu.CUstream *stream) except? cu.CUDA_ERROR_NOT_FOUND nogil:
    return cu.cuMemFreeAsync(pointer, stream[0])


cdef cu.CUresult destroy_pool(void *value) noexcept nogil:
    return cu.cuMemPoolDestroy(<cu.CUmemoryPool>value)


cdef cu.CUresult current_pool(cu.CUmemoryPool *pool, cu.CUmemPoolProps *wanted) except? cu.CUDA_ERROR_NOT_FOUND nogil:
    if wanted.location.type == cu.CU_MEM_LOCATION_TYPE_DEVICE and wanted.allocType == cu.CU_MEM_ALLOCATION_TYPE_PINNED:
        return cu.cuDeviceGetMemPool(pool, wanted.location.id)
    IF CUDA_VERSION >= 13000:
        return cu.cuMemGetMemPool(pool, &wanted.location, wanted.allocType)
    ELSE:
        return cu.CUDA_ERROR_NOT_SUPPORTED


@cython.final
cdef class Pool(Handle):
    """A new pool, or the current one of a location."""

    def __init__(self, tuple location, bint managed, bint create, size_t max_size, bint shareable=False):
        cdef cu.CUmemPoolProps properties
        cdef cu.CUmemoryPool *pool = <cu.CUmemoryPool *>&self.value
        memset(&properties, 0, sizeof(properties))
        properties.allocType, properties.maxSize = cu.CU_MEM_ALLOCATION_TYPE_PINNED, max_size
        if shareable:
            properties.handleTypes = cu.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
        IF CUDA_VERSION >= 13000:
            if managed:
                properties.allocType = cu.CU_MEM_ALLOCATION_TYPE_MANAGED
        set_location(&properties.location, location)
        device_count()
        with nogil:
            isolation = isolate(None)
            try:
                check(cu.cuMemPoolCreate(pool, &properties) if create else current_pool(pool, &properties))
            finally:
                restore(isolation, cu.CUDA_SUCCESS)
        if create:
            self.release = destroy_pool

    @staticmethod
    def imported(uintptr_t descriptor):
        cdef Pool pool = Pool.__new__(Pool)
        device_count()
        with nogil:
            isolation = isolate(None)
            restore(isolation, cu.cuMemPoolImportFromShareableHandle(
                <cu.CUmemoryPool *>&pool.value, <void *>descriptor, cu.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0
            ))
        pool.release = destroy_pool
        return pool

    cdef unsigned long long attribute(self, int attribute) except? 1:
        # Some are ints, which fill the low half.
        cdef unsigned long long value = 0
        cdef cu.CUmemoryPool pool = <cu.CUmemoryPool>self.value
        with nogil:
            isolation = isolate(None)
            restore(isolation, cu.cuMemPoolGetAttribute(pool, <cu.CUmemPool_attribute>attribute, &value))
        return value

    def keep_freed_memory(self):
        """By default a pool returns all unused memory at each synchronisation, which slows the next allocation."""
        cdef unsigned long long most = <unsigned long long>-1
        cdef cu.CUmemoryPool pool = <cu.CUmemoryPool>self.value
        if self.attribute(cu.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) == 0:
            with nogil:
                isolation = isolate(None)
                restore(isolation, cu.cuMemPoolSetAttribute(pool, cu.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &most))

    def trim(self, size_t kept):
        with nogil:
            isolation = isolate(None)
            restore(isolation, cu.cuMemPoolTrimTo(<cu.CUmemoryPool>self.value, kept))

    def is_accessible_by(self, int device):
        cdef cu.CUmemLocation place
        cdef cu.CUmemAccess_flags flags = cu.CU_MEM_ACCESS_FLAGS_PROT_NONE
        set_location(&place, ("device", device))
        with nogil:
            isolation = isolate(None)
            restore(isolation, cu.cuMemPoolGetAccess(&flags, <cu.CUmemoryPool>self.value, &place))
        return flags == cu.CU_MEM_ACCESS_FLAGS_PROT_READWRITE

    def set_access(self, int device, bint allowed):
        cdef cu.CUmemAccessDesc access
        set_location(&access.location, ("device", device))
        access.flags = cu.CU_MEM_ACCESS_FLAGS_PROT_READWRITE if allowed else cu.CU_MEM_ACCESS_FLAGS_PROT_NONE
        with nogil:
            isolation = isolate(None)
            restore(isolation, cu.cuMemPoolSetAccess(<cu.CUmemoryPool>self.value, &access, 1))


cdef class PoolSource:
    """What a program calls in a loop, of a resource that has a pool."""

    cdef Pool pool
    cdef AttributesBase readings
    cdef public bint _is_mapped
    cdef public int _ordinal
    # None for Buffer itself.
    cdef public type _buffer_type

    def __cinit__(self):
        self._ordinal = -1

    @property
    def _pool(self):
        with cython.critical_section(self):
            return self.pool

    @_pool.setter
    def _pool(self, Pool pool):
        with cython.critical_section(self):
            previous, self.pool = self.pool, pool
            if self.readings is not None:
                self.readings.subject = pool
        del previous

    def _live(self):
        return self.open_pool()

    @cython.final
    cdef Pool open_pool(self):
        with cython.critical_section(self):
            pool = self.pool
        if pool is None:
            raise RuntimeError(f"this {type(self).__name__} is closed")
        return pool

    def allocate(self, size, *, stream):
        """Work in `stream` may use the buffer at once. The host and other streams must wait for `stream` first."""
        if self._is_mapped:
            raise TypeError("Cannot allocate from a mapped IPC-enabled memory resource. It only imports buffers.")
        cdef Allocation memory = Allocation.__new__(Allocation)
        memory.pool, memory.size = self.open_pool(), PyNumber_Index(size)
        cdef StreamHandle queue = stream_handle(stream)
        cdef cu.CUstreamCaptureStatus capture = cu.CU_STREAM_CAPTURE_STATUS_NONE
        cdef bint custom = type(self).deallocate is not plain_deallocate
        memory.order_in(queue)
        # The driver finds the context of any other stream by itself, but a user's `deallocate` does not.
        if custom or queue.is_default():
            memory.context = context_of(queue)
        with nogil:
            if not queue.secluded or queue.captured is not None:
                check(cu.cuStreamIsCapturing(<cu.CUstream>queue.value, &capture))
            if memory.size and capture == cu.CU_STREAM_CAPTURE_STATUS_NONE:
                check(cu.cuMemAllocFromPoolAsync(
                    <cu.CUdeviceptr *>&memory.value, memory.size, <cu.CUmemoryPool>memory.pool.value,
                    <cu.CUstream>queue.value
                ))
        if capture != cu.CU_STREAM_CAPTURE_STATUS_NONE:
            raise RuntimeError("cannot allocate from a pool on a capturing stream. Allocate before building the graph.")
        memory.resource, memory.free_after, memory.custom = self, free_pooled, custom
        return wrap_allocation(memory) if self._buffer_type is None else wrap_memory_as(self._buffer_type, memory)

    def deallocate(self, ptr, size, *, stream=None):
        """Frees memory after the work that is now in `stream`, which a pool needs."""
        cdef StreamHandle queue = stream_handle(stream)
        if ptr is not None and int(ptr):
            free_memory(free_pooled, int(ptr), queue, None)

    @property
    def attributes(self):
        """The pool's settings, and how much memory it has reserved and given out."""
        with cython.critical_section(self):
            pool = self.open_pool()
            if self.readings is None:
                self.readings = new_attributes(self._attributes_type, read_attribute, pool)
            return self.readings

    @property
    def device_id(self):
        """The ordinal of the device that holds its memory, or where managed memory is best kept. Otherwise -1."""
        return self._ordinal


cdef object plain_deallocate = (<object>PoolSource).deallocate


cdef object read_attribute(object pool, int number, int device):
    if pool is None:
        raise RuntimeError("the memory resource of these attributes is closed")
    return (<Pool>pool).attribute(number)
