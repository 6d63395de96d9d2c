"""Views, which a client may make for each argument of each launch, and the copies of this package."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.number cimport PyNumber_Index
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_New, PyCapsule_SetName
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport int32_t, int64_t, uint64_t, uintptr_t
from libc.string cimport memset

cimport cuda.bindings.cydriver as cu
from cuda.core._base.handles cimport Resource, check, current_device, device_count, held_by, new_instance
from cuda.core._dlpack.structures cimport (
    CPU, CUDA, CUDA_HOST, CUDA_MANAGED, READ_ONLY, DataType, Deleter, ExchangeTable, SetError, Tensor, Unversioned,
    Versioned
)
from cuda.core._launch._native cimport (
    Batch, StreamHandle, accept_request, new_capsule, new_stream, new_tensor, queue_batch, stream_handle,
    wait_for_stream
)

from operator import index

from cuda.core._base.errors import NoProtocolError
from cuda.core._launch._native import DEFAULT_STREAM, Buffer
from cuda.core.utils._dtypes import as_dtype, from_dlpack_type, interface_dtype, to_dlpack_type

# The Python classes over LayoutBase and ViewBase.
cdef type layout_class, view_class
# Declared as a type, so that `isinstance` is not taken in by a proxy's or a mock's `__class__`.
cdef type buffer_class = Buffer


def complete_with(type layout not None, type view not None):
    global layout_class, view_class
    layout_class, view_class = layout, view


include "layout.pxi"
include "views.pxi"
include "protocols.pxi"
include "exchange.pxi"
include "transfers.pxi"
