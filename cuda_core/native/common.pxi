# What each module that calls the driver starts with.

cimport cython
from libc.stdint cimport uintptr_t
from libc.string cimport memset

from cuda.bindings cimport cydriver as cu

from cuda.core._utils.cuda_utils import CUDAError


cdef int fail(cu.CUresult status) except -1:
    cdef const char *name = NULL
    cdef const char *meaning = NULL
    cu.cuGetErrorName(status, &name)
    cu.cuGetErrorString(status, &meaning)
    if name == NULL:
        raise CUDAError(f"the driver returned the unknown status {<int>status}")
    raise CUDAError(f"{name.decode()}: {meaning.decode() if meaning else ''}")


cdef inline int check(cu.CUresult status) except -1 nogil:
    if status != cu.CUDA_SUCCESS:
        with gil:
            fail(status)
    return 0


cdef inline int enter(cu.CUcontext context) except -1 nogil:
    """Makes `context` current, unless it is NULL. Give the result to `leave`."""
    cdef cu.CUcontext current = NULL
    if context == NULL:
        return 0
    check(cu.cuCtxGetCurrent(&current))
    if current == context:
        return 0
    check(cu.cuCtxPushCurrent(context))
    return 1


cdef inline int leave(int entered) except -1 nogil:
    cdef cu.CUcontext popped
    if entered:
        cu.cuCtxPopCurrent(&popped)
    return 0
