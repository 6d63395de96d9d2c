"""The objects that a launch touches: contexts, streams, events, buffers and kernels.

A driver call that may wait is made without the GIL, because a graph's host callback may be waiting for it.
"""

include "common.pxi"

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.number cimport PyNumber_Index
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

import sys
from importlib import import_module

from cuda.core import _kernel_arguments
from cuda.core._options import EventOptions, StreamOptions, as_options, per_thread_default_stream, refuse_ipc

include "runtime/handles.pxi"
include "runtime/contexts.pxi"
include "runtime/events.pxi"
include "runtime/streams.pxi"
include "runtime/allocations.pxi"
include "runtime/buffers.pxi"
include "runtime/kernels.pxi"
include "runtime/launch_config.pxi"
include "runtime/launch.pxi"
