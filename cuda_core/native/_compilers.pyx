"""NVRTC, libNVVM and nvJitLink: one small owner for each library's handle. None of them needs a driver."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uintptr_t

from cuda.bindings cimport cynvjitlink as jit, cynvrtc as rtc, cynvvm as vvm

from cuda.core._utils.cuda_utils import NVRTCError


@cython.final
cdef class Strings:
    """A list of bytes, as an array of C strings."""

    cdef list texts
    cdef bytes storage
    cdef const char **array
    cdef int count

    def __cinit__(self, list texts not None):
        self.texts, self.count = texts, len(texts)
        self.storage = blank((self.count + 1) * sizeof(char *))
        self.array = <const char **><char *>self.storage
        for index in range(self.count):
            self.array[index] = <bytes?>texts[index]


cdef bytes blank(size_t size):
    return PyBytes_FromStringAndSize(NULL, size)


cdef str as_text(bytes log):
    return log.rstrip(b"\0").decode(errors="backslashreplace")


cdef int raise_with_log(error, str title, str log) except -1:
    if log:
        error.args = (f"{error.args[0]}\n{title}: {log}", *error.args[1:])
    raise error


include "compilers/nvrtc.pxi"
include "compilers/nvvm.pxi"
include "compilers/nvjitlink.pxi"
