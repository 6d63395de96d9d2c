"""DLPack's table of C functions, called as a compiled consumer would call it."""

import ctypes
import weakref
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p, py_object

import numpy as np
import pytest
from cuda.core.utils import StridedMemoryView

from cutesting import subjects

pytestmark = pytest.mark.skipif(subjects.core_is_peer(), reason="this allocates, and reads more than NVIDIA's gives")
CPU, CUDA, METAL, FLOAT = 1, 2, 8, 2
SET_ERROR = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_char_p)


class Tensor(ctypes.Structure):
    _fields_ = (
        *(("data", c_void_p), ("device_type", c_int), ("device_id", c_int), ("ndim", c_int)),
        *(("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16)),
        *(("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)), ("byte_offset", c_uint64)),
    )


class Table(ctypes.Structure):
    _fields_ = (
        *(("major", c_uint32), ("minor", c_uint32), ("older", c_void_p)),
        ("allocate", ctypes.CFUNCTYPE(c_int, POINTER(Tensor), POINTER(c_void_p), c_void_p, SET_ERROR)),
        ("export", ctypes.PYFUNCTYPE(c_int, py_object, POINTER(c_void_p))),
        ("adopt", ctypes.PYFUNCTYPE(c_int, c_void_p, POINTER(py_object))),
        ("lend", ctypes.PYFUNCTYPE(c_int, py_object, POINTER(Tensor))),
        ("current_stream", ctypes.PYFUNCTYPE(c_int, c_int, c_int, POINTER(c_void_p))),
    )


@pytest.fixture
def table():
    pointer_of = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
    return Table.from_address(pointer_of(StridedMemoryView.__dlpack_c_exchange_api__, b"dlpack_exchange_api"))


def adopted(table, managed):
    out = py_object()
    assert table.adopt(managed, byref(out)) == 0
    view = out.value
    ctypes.pythonapi.Py_DecRef(out)
    return view


def allocated(table, device_type):
    errors, managed = [], c_void_p()
    prototype = Tensor(None, device_type, 0, 2, FLOAT, 64, 1, (c_int64 * 2)(3, 5))
    status = table.allocate(prototype, byref(managed), None, SET_ERROR(lambda _, kind, text: errors.append(kind)))
    return errors if status else adopted(table, managed)


def test_a_view_goes_out_and_comes_back_with_its_array(table):
    array, managed = np.arange(12, dtype=np.int16).reshape(3, 4).T[::-1], c_void_p()
    array.flags.writeable = False
    expected, watch = array.tolist(), weakref.ref(array)
    assert table.export(StridedMemoryView.from_array_interface(array), byref(managed)) == 0
    del array
    view = adopted(table, managed)
    assert view.readonly and np.from_dlpack(view).tolist() == expected
    del view
    assert watch() is None


def test_a_view_is_lent(table):
    array, tensor, stream = np.zeros((2, 3), np.float32), Tensor(), c_void_p(5)
    view = StridedMemoryView.from_array_interface(array)
    assert (table.major, table.lend(view, tensor), table.current_stream(CUDA, 0, byref(stream))) == (1, 0, 0)
    assert (tensor.data, tensor.device_type, tensor.code, tensor.bits) == (array.ctypes.data, CPU, FLOAT, 32)
    assert (tensor.shape[: tensor.ndim], tensor.strides[: tensor.ndim], stream.value) == ([2, 3], [3, 1], None)
    with pytest.raises(TypeError, match="ndarray"):
        table.lend(array, tensor)
    with pytest.raises(BufferError, match="dtype"):
        table.lend(StridedMemoryView.from_array_interface(np.zeros(2, "S3")), tensor)


def test_tensors_are_allocated(table, stream):
    first, on_device, last = (allocated(table, kind) for kind in (CPU, CUDA, CPU))
    assert (on_device.shape, on_device.dtype, on_device.device_id, first.ptr % 256) == ((3, 5), np.float64, 0, 0)
    np.from_dlpack(first)[:] = 7
    on_device.copy_from(first, None)
    last.copy_from(on_device, None)
    assert (np.from_dlpack(last) == 7).all()
    assert allocated(table, METAL) == [b"BufferError"]
