"""The kinds of memory that the driver allocates."""

cimport cython
from cpython.number cimport PyNumber_Index
from libc.stdint cimport uintptr_t
from libc.string cimport memset

cimport cuda.bindings.cydriver as cu
from cuda.core._base.handles cimport (
    AttributesBase, Handle, Resource, check, device_count, enter, isolate, leave, new_attributes, restore
)
from cuda.core._launch._native cimport (
    Allocation, Free, StreamHandle, context_of, free_memory, stream_handle, wrap_allocation, wrap_memory_as
)

ctypedef cu.CUresult (*Reserve)(Allocation) except? cu.CUDA_ERROR_NOT_FOUND nogil


@cython.final
cdef class Allocator:
    """How one kind of memory that has no pool is allocated and freed."""

    cdef Reserve reserve
    cdef Free free

    def allocate(self, size, resource, stream, Resource context, bint custom):
        cdef Allocation allocation = Allocation.__new__(Allocation)
        allocation.size = PyNumber_Index(size)
        if stream is not None:
            allocation.order_in(stream_handle(stream))
        cdef Handle place = context_of(allocation.stream) if context is None else context.live()
        if allocation.size:
            with nogil:
                entered = enter(place)
                leave(entered, self.reserve(allocation))
        allocation.resource, allocation.context = resource, place
        allocation.free_after, allocation.custom = self.free, custom
        return wrap_allocation(allocation)

    def deallocate(self, uintptr_t pointer, stream):
        cdef StreamHandle handle = None if stream is None else stream_handle(stream)
        if pointer:
            free_memory(self.free, pointer, handle, None)


cdef Allocator new_allocator(Reserve reserve, Free free):
    cdef Allocator allocator = Allocator.__new__(Allocator)
    allocator.reserve, allocator.free = reserve, free
    return allocator


cdef cu.CUresult reserve_host(Allocation memory) except? cu.CUDA_ERROR_NOT_FOUND nogil:
    return cu.cuMemAllocHost(&memory.value, memory.size)


cdef cu.CUresult free_host(uintptr_t pointer, cu.CUstream *stream) except? cu.CUDA_ERROR_NOT_FOUND nogil:
    waited = cu.cuStreamSynchronize(stream[0]) if stream else cu.CUDA_SUCCESS
    freed = cu.cuMemFreeHost(<void *>pointer)
    return waited or freed


cdef cu.CUresult reserve_device(Allocation memory) except? cu.CUDA_ERROR_NOT_FOUND nogil:
    return cu.cuMemAlloc(<cu.CUdeviceptr *>&memory.value, memory.size)


cdef cu.CUresult free_device(uintptr_t pointer, cu.CUstream *stream) except? cu.CUDA_ERROR_NOT_FOUND nogil:
    waited = cu.cuStreamSynchronize(stream[0]) if stream else cu.CUDA_SUCCESS
    freed = cu.cuMemFree(pointer)
    return waited or freed


HOST_ALLOCATOR = new_allocator(reserve_host, free_host)
DEVICE_ALLOCATOR = new_allocator(reserve_device, free_device)


def range_attribute(int attribute, uintptr_t start, size_t size):
    """The ints that the driver tells of a range of managed memory. Only the list of accessors has more than one."""
    cdef int values[256]
    cdef int count = min(device_count() + 1, 256) if attribute == cu.CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY else 1
    with nogil:
        check(cu.cuMemRangeGetAttribute(values, count * sizeof(int), <cu.CUmem_range_attribute>attribute, start, size))
    return [values[place] for place in range(count)]


include "pools.pxi"
