"""One module, so that the C compiler can optimise a launch as a whole.

Driver calls are made without the GIL, because a host callback may hold a lock of the driver's while it waits for that.
"""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_STRIDED_RO, PyBuffer_Release, PyBuffer_ToContiguous, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.number cimport PyIndex_Check, PyNumber_Index
from cpython.object cimport PyObject
from cpython.pystate cimport PyThreadState, PyThreadState_Get
from cpython.ref cimport Py_DECREF, Py_INCREF, Py_REFCNT
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.stdint cimport int16_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from cuda.core._base.handles cimport (
    Isolation, Resource, bindings, call_back, check, context_at, current_context, current_device, device_count,
    device_of, driver_is_started, drop_payload, enter, fail, held_by, is_current, isolate, leave, may_call_driver,
    new_attributes, new_handle, new_instance, new_payload, own_context, release_later, release_payloads, restore,
    warn_unreleased
)
from cuda.core._dlpack.structures cimport CPU, CUDA, CUDA_HOST, CUDA_MANAGED, READ_ONLY, DataType, Unversioned

from cuda.core._base import factories
from cuda.core._base.errors import CUDAError
from cuda.core._base.options import as_options
from cuda.core._launch import arguments as kernel_arguments
from cuda.core._launch.interfaces import StreamHolder
from cuda.core._launch.kernel_info import KernelAttributes, MaxPotentialBlockSizeOccupancyResult, ParamInfo
from cuda.core._launch.options import EventOptions, StreamOptions, per_thread_default_stream


cdef uintptr_t as_address(object value) except? 0:
    """An integer, or a library's object for a pointer. `int()` alone would take a float or a str too."""
    if type(value) is int:
        return value
    return int(value) if hasattr(value, "__int__") and not hasattr(value, "__float__") else PyNumber_Index(value)


cdef object options_of(object kind, object given):
    return given if type(given) is kind else kind(**<dict>given) if type(given) is dict else as_options(kind, given)


include "contexts.pxi"
include "events.pxi"
include "needs.pxi"
include "stream_handles.pxi"
include "streams.pxi"
include "callbacks.pxi"
include "allocations.pxi"
include "capsules.pxi"
include "buffers.pxi"
include "copies.pxi"
include "kernels.pxi"
include "launch_config.pxi"
include "occupancy.pxi"
include "launch.pxi"
include "bridge.pxi"
