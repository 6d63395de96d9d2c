@cython.final
cdef class KernelOccupancy:
    """How a kernel fills the device of the current context."""

    cdef Handle kernel
    # These calls take a CUkernel in place of a CUfunction, and then use the current context.
    cdef cu.CUfunction function

    def __cinit__(self, Kernel kernel not None):
        self.kernel, self.function = kernel.live(), <cu.CUfunction>kernel._identity

    def max_active_blocks_per_multiprocessor(self, int block_size, size_t dynamic_shared_memory_size):
        """How many blocks of this size and shared memory run at once on one multiprocessor."""
        cdef int blocks = 0
        with nogil:
            check(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &blocks, self.function, block_size, dynamic_shared_memory_size
            ))
        return blocks

    def max_potential_block_size(self, dynamic_shared_memory_needed, int block_size_limit):
        """The shared memory is a number of bytes, or a `driver.CUoccupancyB2DSize`. A limit of 0 is none."""
        cdef cu.CUoccupancyB2DSize callback = NULL
        cdef size_t size = 0
        cdef int grid = 0, block = 0
        if type(dynamic_shared_memory_needed) is int:
            size = dynamic_shared_memory_needed
        elif isinstance(dynamic_shared_memory_needed, bindings().CUoccupancyB2DSize):
            callback = <cu.CUoccupancyB2DSize><uintptr_t>int(dynamic_shared_memory_needed)
        elif PyIndex_Check(dynamic_shared_memory_needed):
            size = PyNumber_Index(dynamic_shared_memory_needed)
        else:
            raise TypeError(
                "dynamic_shared_memory_needed must be an int or a CUoccupancyB2DSize, "
                f"not {type(dynamic_shared_memory_needed).__name__}"
            )
        with nogil:
            check(cu.cuOccupancyMaxPotentialBlockSize(&grid, &block, self.function, callback, size, block_size_limit))
        return MaxPotentialBlockSizeOccupancyResult(grid, block)

    def available_dynamic_shared_memory_per_block(self, int num_blocks_per_multiprocessor, int block_size):
        """The most dynamic shared memory, in bytes, with which that many blocks still run at once."""
        cdef size_t size = 0
        with nogil:
            check(cu.cuOccupancyAvailableDynamicSMemPerBlock(
                &size, self.function, num_blocks_per_multiprocessor, block_size
            ))
        return size

    def max_potential_cluster_size(self, LaunchConfig config not None, *, stream):
        """The most blocks that a cluster of this launch could have."""
        return self.clusters(config, stream_handle(stream), True)

    def max_active_clusters(self, LaunchConfig config not None, *, stream):
        """How many of this launch's clusters run at once on the device."""
        return self.clusters(config, stream_handle(stream), False)

    cdef int clusters(self, LaunchConfig config, Handle stream, bint largest_size) except -1:
        cdef NativeConfig native
        cdef int answer = 0
        config.to_native(&native, stream)
        with nogil:
            if largest_size:
                check(cu.cuOccupancyMaxPotentialClusterSize(&answer, self.function, &native.config))
            else:
                check(cu.cuOccupancyMaxActiveClusters(&answer, self.function, &native.config))
        return answer
