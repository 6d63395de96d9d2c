import weakref

import numpy as np
import pytest
from cuda.core.utils import StridedMemoryView, args_viewable_as_strided_memory

from cutesting.transfers import download, zeros

NO_SYNC = -1
MATRIX = np.arange(24, dtype=np.float32).reshape(4, 6)
LAYOUTS = {"transposed": MATRIX.T, "sliced": MATRIX[1:, ::2], "reversed": MATRIX[::-1]}
CONSTRUCTORS = {
    "dlpack": lambda array: StridedMemoryView.from_dlpack(array, NO_SYNC),
    "any": lambda array: StridedMemoryView.from_any_interface(array, NO_SYNC),
    "array": StridedMemoryView.from_array_interface,
}


class DeviceArray:
    """Another library's array, known by the CUDA array interface."""

    def __init__(self, buffer, **fields):
        defaults = {"shape": (2, 4), "typestr": "<f4", "data": (int(buffer.handle), False), "version": 3}
        self.__cuda_array_interface__ = defaults | fields


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("constructor", CONSTRUCTORS)
def test_a_view_of_a_host_array(device, constructor, layout):
    array = LAYOUTS[layout]
    view = CONSTRUCTORS[constructor](array)
    assert (view.ptr, view.shape, view.size, view.dtype) == (array.ctypes.data, array.shape, array.size, np.float32)
    assert view.strides == tuple(stride // 4 for stride in array.strides)
    assert (view.is_device_accessible, view.readonly) == (False, False)
    assert view.exporting_obj is array


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u8", "f2", "f8", "c8", "c16"])
def test_a_type_survives_import_and_export(device, dtype):
    array = np.arange(6).astype(dtype).reshape(2, 3).T
    view = StridedMemoryView.from_dlpack(array, NO_SYNC)
    again = np.from_dlpack(view)
    assert (view.dtype, again.dtype, again.ctypes.data) == (array.dtype, array.dtype, array.ctypes.data)
    assert (view.device_id, again.tolist()) == (-1, array.tolist())


def test_a_view_keeps_its_array(device):
    array = np.zeros(4)
    watch, view = weakref.ref(array), StridedMemoryView.from_dlpack(array, NO_SYNC)
    del array
    assert watch() is not None
    del view
    assert watch() is None


def test_a_view_of_a_device_buffer(stream):
    buffer = zeros(32, stream)
    view = StridedMemoryView.from_dlpack(buffer, int(stream.handle))
    assert (view.ptr, view.shape, view.dtype) == (int(buffer.handle), (32,), np.int8)
    assert (view.is_device_accessible, view.device_id) == (True, 0)


def test_a_buffer_under_a_shape(stream):
    buffer = zeros(32, stream)
    view = StridedMemoryView.from_buffer(buffer, (2, 4), (1, 2), dtype=np.dtype("f4"), is_readonly=True)
    assert (view.ptr, view.shape, view.strides, view.readonly) == (int(buffer.handle), (2, 4), (1, 2), True)
    retyped = view.view(dtype=np.dtype("i4"))
    assert (retyped.ptr, retyped.shape, retyped.dtype) == (view.ptr, (2, 4), np.int32)
    with pytest.raises(ValueError, match="bytes"):
        StridedMemoryView.from_buffer(buffer, (3, 4), dtype=np.dtype("f4"))
    with pytest.raises(ValueError, match="itemsize"):
        StridedMemoryView.from_buffer(buffer, (2, 4))


@pytest.mark.parametrize(("strides", "expected"), [(None, None), ((4, 8), (1, 2))], ids=["dense", "strided"])
def test_the_cuda_array_interface(stream, strides, expected):
    buffer = zeros(32, stream)
    view = StridedMemoryView.from_any_interface(DeviceArray(buffer, strides=strides), NO_SYNC)
    assert (view.ptr, view.shape, view.strides, view.dtype) == (int(buffer.handle), (2, 4), expected, np.float32)
    assert (view.is_device_accessible, view.device_id, view.readonly) == (True, 0, False)


def test_the_consumers_stream_waits_for_the_producers(device, stream):
    buffer, producer = zeros(32, stream), device.create_stream()
    buffer.fill(6, stream=producer)
    StridedMemoryView.from_cuda_array_interface(DeviceArray(buffer, stream=int(producer.handle)), int(stream.handle))
    assert download(buffer, stream) == [6] * 32


def test_what_cannot_be_viewed_is_refused(stream):
    buffer = zeros(32, stream)
    with pytest.raises(BufferError, match="stream"):
        StridedMemoryView.from_dlpack(buffer)
    with pytest.raises(BufferError):
        StridedMemoryView.from_cuda_array_interface(DeviceArray(buffer, version=2), NO_SYNC)
    with pytest.raises(BufferError, match="protocol"):
        StridedMemoryView.from_any_interface(3, NO_SYNC)


def test_the_decorator_wraps_the_chosen_arguments(device):
    @args_viewable_as_strided_memory((1,))
    def describe(plain, array, *, label):
        return plain, array.view(NO_SYNC).shape, label

    assert describe("first", MATRIX, label="x") == ("first", (4, 6), "x")
    assert describe.__name__ == "describe"
