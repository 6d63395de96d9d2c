"""Uses the Cython layer of the libraries of the direct convention, without the GIL."""

from libc.stdint cimport uintptr_t

from cuda.bindings cimport cydriver, cynvfatbin, cynvjitlink, cynvml, cynvvm


def compiler_versions():
    cdef unsigned int linker = 0, packer = 0, minor = 0
    cdef int compiler = 0, compiler_minor = 0
    with nogil:
        cynvjitlink.nvJitLinkVersion(&linker, &minor)
        cynvfatbin.nvFatbinVersion(&packer, &minor)
        cynvvm.nvvmVersion(&compiler, &compiler_minor)
    return linker, packer, compiler


def total_memory(uintptr_t device):
    cdef cynvml.nvmlMemory_t memory
    with nogil:
        cynvml.nvmlDeviceGetMemoryInfo(<cynvml.nvmlDevice_t>device, &memory)
    return memory.total


def header_version():
    return cydriver.CUDA_VERSION
