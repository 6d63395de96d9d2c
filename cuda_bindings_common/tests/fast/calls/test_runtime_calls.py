"""Runtime calls cross to a stand-in cudart and back."""

import ctypes

import pytest
from cuda.bindings import driver, runtime

from cutesting.memory import block, i32, u64

SUCCESS = runtime.cudaError_t.cudaSuccess


def test_device_memory_is_a_plain_integer(runtime_echo):
    runtime_echo.script("cudaMalloc", write={"devPtr": u64(0x7F00_0000_1000)})
    status, pointer = runtime.cudaMalloc(size=256)
    assert status is SUCCESS
    assert (type(pointer), pointer) == (int, 0x7F00_0000_1000)
    assert runtime.cudaFree(pointer) == (SUCCESS,)
    allocation, release = runtime_echo.calls
    assert (allocation["size"], release["devPtr"]) == (256, pointer)


def test_outputs_are_none_on_failure(runtime_echo):
    runtime_echo.script("cudaMemGetInfo", result=2)
    assert runtime.cudaMemGetInfo() == (runtime.cudaError_t.cudaErrorMemoryAllocation, None, None)


def test_a_copy_takes_addresses_buffers_and_driver_pointers(runtime_echo):
    runtime_echo.script("cudaMemcpy", read={"src": block(4)})
    runtime.cudaMemcpy(driver.CUdeviceptr(0x1000), b"a\0bc", 4, runtime.cudaMemcpyKind.cudaMemcpyHostToDevice)
    call = runtime_echo.last
    assert (call["dst"], call.seen["src"], call["count"], call["kind"]) == (0x1000, b"a\0bc", 4, 1)

    host = bytearray(4)
    runtime_echo.script("cudaMemcpy", write={"dst": b"wxyz"})
    runtime.cudaMemcpy(host, 0x1000, 4, runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost)
    assert host == b"wxyz"


def test_a_short_buffer_never_reaches_c(runtime_echo):
    with pytest.raises(ValueError):
        runtime.cudaMemcpy(bytearray(3), 0x1000, 4, runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost)
    assert runtime_echo.calls == []


def _location():
    return runtime.cudaMemLocation() if driver.CUDA_VERSION >= 13000 else 0


RANGES = {
    "cuMemHostRegister": lambda start, size: driver.cuMemHostRegister(start, size, 0),
    "cudaHostRegister": lambda start, size: runtime.cudaHostRegister(start, size, 0),
    "cudaMemAdvise": lambda start, size: runtime.cudaMemAdvise(start, size, 1, _location()),
    "cudaMemRangeGetAttribute": lambda start, size: runtime.cudaMemRangeGetAttribute(4, 1, start, size),
    "cudaStreamAttachMemAsync": lambda start, size: runtime.cudaStreamAttachMemAsync(0, start, size, 4),
    "cudaMemDiscardBatchAsync": lambda start, size: runtime.cudaMemDiscardBatchAsync([start], [size], 1, 0, 0),
}


@pytest.mark.parametrize("name", [name for name in RANGES if hasattr(driver, name) or hasattr(runtime, name)])
def test_a_range_must_lie_within_its_buffer_which_may_be_read_only(driver_echo, runtime_echo, name):
    with pytest.raises(ValueError, match="holds 8"):
        RANGES[name](bytearray(8), 9)
    assert driver_echo.calls + runtime_echo.calls == []
    assert [RANGES[name](start, 8)[0] for start in (memoryview(bytes(8)), 0x1000)] == [0, 0]


def test_streams_pass_between_the_runtime_and_the_driver(runtime_echo, driver_echo):
    runtime_echo.script("cudaStreamCreate", write={"pStream": u64(0x50)})
    _, stream = runtime.cudaStreamCreate()
    assert type(stream) is runtime.cudaStream_t
    assert isinstance(stream, driver.CUstream)
    driver.cuStreamQuery(stream)
    runtime.cudaStreamQuery(driver.CUstream(0x60))
    assert (driver_echo.last["hStream"], runtime_echo.last["stream"]) == (0x50, 0x60)


def test_device_properties_come_back_as_a_struct(runtime_echo):
    uuid = bytes(range(16))
    runtime_echo.script("cudaGetDeviceProperties", write={"prop": b"Echo GPU".ljust(256, b"\0") + uuid})
    _, properties = runtime.cudaGetDeviceProperties(3)
    assert runtime_echo.last["device"] == 3
    assert (properties.name, properties.uuid.bytes) == (b"Echo GPU", uuid)


def test_inline_constructors_return_bare_structs_that_pass_by_value(runtime_echo):
    runtime.cudaMemset3D(runtime.make_cudaPitchedPtr(0x1000, 512, 3, 4), -1, runtime.make_cudaExtent(5, 6, 7))
    assert [call.arguments for call in runtime_echo.calls] == [
        {"pitchedDevPtr": u64(0x1000, 512, 3, 4), "value": i32(-1), "extent": u64(5, 6, 7)}
    ]


def test_a_struct_result_follows_a_success_status(runtime_echo):
    kind = runtime.cudaChannelFormatKind.cudaChannelFormatKindFloat
    runtime_echo.script("cudaCreateChannelDesc", result=i32(32, 16, 8, 0, kind))
    status, desc = runtime.cudaCreateChannelDesc(32, 16, 8, 0, kind)
    assert (status, desc.x, desc.y, desc.z, desc.w, desc.f) == (SUCCESS, 32, 16, 8, 0, kind)
    assert b"".join(runtime_echo.last.arguments.values()) == i32(32, 16, 8, 0, kind)


def test_a_string_result_follows_a_success_status(runtime_echo):
    name = ctypes.create_string_buffer(b"cudaErrorInvalidValue")
    runtime_echo.script("cudaGetErrorName", result=ctypes.addressof(name))
    assert runtime.cudaGetErrorName(runtime.cudaError_t.cudaErrorInvalidValue) == (SUCCESS, name.value)
    assert runtime_echo.last["error"] == 1


def test_a_sequence_of_handles_becomes_an_array(runtime_echo):
    runtime_echo.script("cudaGraphAddEmptyNode", read={"pDependencies": block(16)}, write={"pGraphNode": u64(0x30)})
    _, node = runtime.cudaGraphAddEmptyNode(1, [runtime.cudaGraphNode_t(0x10), driver.CUgraphNode(0x20)], 2)
    assert runtime_echo.last.seen["pDependencies"] == u64(0x10, 0x20)
    assert (type(node), int(node)) == (runtime.cudaGraphNode_t, 0x30)
