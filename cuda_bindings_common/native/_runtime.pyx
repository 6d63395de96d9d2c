"""Interprets the generated tables: makes each library's classes, and converts every call's arguments and results.

The parts are textual includes so that the C compiler can inline across them and Cython's support code is built once.
"""

cimport cython
from cpython.buffer cimport PyBUF_ANY_CONTIGUOUS, PyBuffer_Release, PyObject_CheckBuffer, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.dict cimport PyDict_GetItem
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_Check
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.number cimport PyNumber_Index
from cpython.object cimport PyObject, PyObject_GenericSetAttr
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_XDECREF
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.math cimport isinf
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memcpy, memmove, memset

from cb_tables cimport *

import enum

include "runtime/c_api.pxi"
include "runtime/errors.pxi"
include "runtime/numbers.pxi"
include "runtime/enums.pxi"
include "runtime/handles.pxi"
include "runtime/records.pxi"
include "runtime/pointers.pxi"
include "runtime/kernel_params.pxi"
include "runtime/values.pxi"
include "runtime/members.pxi"
include "runtime/lengths.pxi"
include "runtime/calls.pxi"
include "runtime/modules.pxi"
include "runtime/services.pxi"
include "runtime/direct.pxi"
