cdef int copy_memory(Buffer target, Buffer source, StreamHandle stream, object options) except -1:
    cdef Handle to = held_by(target), start = held_by(source)
    cdef size_t size = source._detail, first = 0
    cdef Batch batch
    if target._detail != size:
        raise ValueError(f"buffer sizes mismatch between src and dst (sizes are: src={size}, dst={target._detail})")
    if options is not None:
        if (attributes := getattr(options, "_packed", None)) is None:
            raise TypeError(f"options must be CopyOptions, not {type(options).__name__}")
        batch = Batch(1, <size_t *>&to.value, <size_t *>&start.value, &size, &first)
        return queue_batch(stream, &batch, attributes)
    if size:
        with nogil:
            destination = stream.destination()
            check(cu.cuMemcpyAsync(<uintptr_t>to.value, <uintptr_t>start.value, size, <cu.CUstream>stream.value))
        if destination != QUEUED:
            stream.retain(destination, to)
            stream.retain(destination, start)
    return 0


cdef int queue_batch(StreamHandle stream, Batch *batch, bytes attributes) except -1:
    """`attributes` holds one CUmemcpyAttributes for all the copies, or one for each. CUDA 12 cannot take them."""
    cdef cu.CUstream queue = <cu.CUstream>stream.value
    cdef char *packed = attributes
    cdef size_t place, length = len(attributes)
    if <uintptr_t>queue <= LEGACY_STREAM:
        raise TypeError("The legacy default stream takes no batch or copy options. Pass another stream.")
    with nogil:
        if stream.destination() == QUEUED:
            IF CUDA_VERSION >= 13000:
                check(cu.cuMemcpyBatchAsync(
                    <cu.CUdeviceptr *>batch.targets, <cu.CUdeviceptr *>batch.sources, batch.sizes, batch.count,
                    <cu.CUmemcpyAttributes *>packed, batch.indices, length // sizeof(cu.CUmemcpyAttributes), queue
                ))
            ELSE:
                for place in range(batch.count):
                    check(cu.cuMemcpyAsync(batch.targets[place], batch.sources[place], batch.sizes[place], queue))
            return 0
    raise TypeError("A batch or a copy with options cannot be captured into a graph. Use plain Buffer.copy_to.")
