"""Uses the Cython layer as a downstream library does, without the GIL."""

from libc.stdint cimport uintptr_t

from cuda.bindings cimport cydriver, cynvrtc
cimport cuda.bindings.cyruntime as cyruntime


def allocate(size_t size):
    cdef cydriver.CUdeviceptr pointer = 0
    cdef cydriver.CUresult status
    with nogil:
        status = cydriver.cuMemAlloc(&pointer, size)
    return status, pointer


def synchronize(uintptr_t stream):
    cdef cydriver.CUresult status
    with nogil:
        status = cydriver.cuStreamSynchronize(<cydriver.CUstream>stream)
    return status == cydriver.CUresult.CUDA_SUCCESS


def set_cluster_width(uintptr_t address, unsigned int width):
    cdef cydriver.CUlaunchAttribute *attribute = <cydriver.CUlaunchAttribute *>address
    attribute.id = cydriver.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
    attribute.value.clusterDim.x = width


def extent_depth(size_t depth):
    return cyruntime.make_cudaExtent(1, 2, depth).depth


def set_device(int device):
    cdef cyruntime.cudaError_t status
    with nogil:
        status = cyruntime.cudaSetDevice(device)
    return status


def nvrtc_version():
    cdef int major = 0, minor = 0
    with nogil:
        cynvrtc.nvrtcVersion(&major, &minor)
    return major, minor


def header_version():
    return cydriver.CUDA_VERSION
