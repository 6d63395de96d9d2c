def load_library(bytes source not None, bint is_path):
    cdef cu.CUlibrary library = NULL
    cdef const char *data = source
    with nogil:
        if is_path:
            check(cu.cuLibraryLoadFromFile(&library, data, NULL, NULL, 0, NULL, NULL, 0))
        else:
            check(cu.cuLibraryLoadData(&library, data, NULL, NULL, 0, NULL, NULL, 0))
    return <uintptr_t>library


def kernel_attribute(uintptr_t kernel, int attribute, int device):
    cdef int value = 0
    with nogil:
        check(cu.cuKernelGetAttribute(&value, <cu.CUfunction_attribute>attribute, <cu.CUkernel>kernel, device))
    return value


# The occupancy calls take a CUkernel in place of a CUfunction, and then use the current context.
def max_active_blocks(uintptr_t kernel, int block_size, size_t shared_bytes):
    cdef int blocks = 0
    with nogil:
        check(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, <cu.CUfunction>kernel, block_size, shared_bytes))
    return blocks


def max_potential_block_size(uintptr_t kernel, uintptr_t callback, size_t shared_bytes, int limit):
    cdef int grid = 0, block = 0
    with nogil:
        check(cu.cuOccupancyMaxPotentialBlockSize(
            &grid, &block, <cu.CUfunction>kernel, <cu.CUoccupancyB2DSize>callback, shared_bytes, limit
        ))
    return grid, block


def available_shared_memory(uintptr_t kernel, int blocks, int block_size):
    cdef size_t shared_bytes = 0
    with nogil:
        check(cu.cuOccupancyAvailableDynamicSMemPerBlock(&shared_bytes, <cu.CUfunction>kernel, blocks, block_size))
    return shared_bytes
