def copy_rows(stream, operands, corners, size_t width, size_t height, size_t to_pitch, size_t start_pitch):
    """Copies `height` rows of `width` bytes for each (to, start) of `corners`."""
    cdef StreamHandle handle = stream_handle(stream)
    cdef cu.CUstream queue = <cu.CUstream>handle.value
    cdef cu.CUDA_MEMCPY2D rows
    memset(&rows, 0, sizeof(rows))
    rows.dstMemoryType = rows.srcMemoryType = cu.CU_MEMORYTYPE_UNIFIED
    rows.WidthInBytes, rows.Height, rows.dstPitch, rows.srcPitch = width, height, to_pitch, start_pitch
    keep_for_graph(handle, operands)
    for rows.dstDevice, rows.srcDevice in corners:
        with nogil:
            if height == 1:
                check(cu.cuMemcpyAsync(rows.dstDevice, rows.srcDevice, width, queue))
            else:
                check(cu.cuMemcpy2DAsync(&rows, queue))


cdef int keep_for_graph(StreamHandle stream, object operands) except -1:
    with nogil:
        destination = stream.destination()
    return stream.retain(destination, operands)


@cython.final
@cython.internal
@cython.auto_pickle(False)
cdef class Ranges:
    """Buffers as the driver's batches take them: in arrays, with the indices 0, 1, 2... for what each has of its own."""

    cdef list allocations
    cdef size_t count
    cdef size_t *addresses
    cdef size_t *sizes
    cdef size_t *indices

    def __cinit__(self, tuple buffers):
        cdef size_t place
        self.count, self.allocations = len(buffers), []
        self.addresses = <size_t *>PyMem_Malloc(3 * self.count * sizeof(size_t))
        if self.addresses == NULL:
            raise MemoryError
        self.sizes, self.indices = self.addresses + self.count, self.addresses + 2 * self.count
        for place in range(self.count):
            if not isinstance(buffers[place], buffer_class):
                raise TypeError(f"item {place} must be a Buffer, not {type(buffers[place]).__name__}")
            allocation = (<Resource>buffers[place]).live()
            self.allocations.append(allocation)
            self.addresses[place], self.indices[place] = <size_t>allocation.value, place
            self.sizes[place] = (<Resource>buffers[place])._detail

    def __dealloc__(self):
        PyMem_Free(self.addresses)


def queue_copies(stream, tuple sources, tuple targets, bytes attributes):
    cdef StreamHandle handle = stream_handle(stream)
    cdef Ranges start = Ranges.__new__(Ranges, sources), to = Ranges.__new__(Ranges, targets)
    cdef size_t place
    for place in range(to.count):
        if start.sizes[place] != to.sizes[place]:
            raise ValueError(f"the sizes of copy {place} differ: src={start.sizes[place]}, dst={to.sizes[place]}")
    cdef Batch batch = Batch(to.count, to.addresses, start.addresses, to.sizes, to.indices)
    queue_batch(handle, &batch, attributes)


def migrate(stream, tuple buffers, bytes locations, bint discard):
    """`locations` holds one CUmemLocation for each buffer, or none to discard alone. CUDA 12 cannot discard."""
    cdef StreamHandle handle = stream_handle(stream)
    cdef cu.CUstream queue = <cu.CUstream>handle.value
    cdef Ranges ranges = Ranges.__new__(Ranges, buffers)
    cdef cu.CUdeviceptr *addresses = <cu.CUdeviceptr *>ranges.addresses
    cdef cu.CUmemLocation *places = <cu.CUmemLocation *><char *>locations
    cdef size_t place, count = ranges.count
    cdef bint prefetch = len(locations) > 0
    keep_for_graph(handle, ranges.allocations)
    with nogil:
        IF CUDA_VERSION >= 13000:
            if prefetch:
                call = cu.cuMemDiscardAndPrefetchBatchAsync if discard else cu.cuMemPrefetchBatchAsync
                check(call(addresses, ranges.sizes, count, places, ranges.indices, count, 0, queue))
            else:
                check(cu.cuMemDiscardBatchAsync(addresses, ranges.sizes, count, 0, queue))
        ELSE:
            for place in range(count):
                check(cu.cuMemPrefetchAsync_v2(addresses[place], ranges.sizes[place], places[place], 0, queue))


HAS_BATCHES = CUDA_VERSION >= 13000
