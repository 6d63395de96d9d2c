"""The Cython layer, through a client that is compiled against its shipped declarations."""

from pathlib import Path

import pytest
from cuda.bindings import driver, nvrtc

from cutesting import child, extensions
from cutesting.echo import stand_ins
from cutesting.memory import u64
from cutesting.platforms import not_on_windows

SOURCE = Path(__file__).with_name("client.pyx")


@pytest.fixture(scope="module")
def client():
    return extensions.load(SOURCE)


def test_arguments_and_outputs_cross_without_the_gil(client, driver_echo):
    driver_echo.script("cuMemAlloc", write={"dptr": u64(2**40)})
    assert client.allocate(512) == (0, 2**40)
    call = driver_echo.last
    assert (call.symbol, call["bytesize"], call.gil_held) == ("cuMemAlloc_v2", 512, False)


def test_the_status_that_marks_an_exception_can_still_be_returned(client, driver_echo):
    driver_echo.script("cuMemAlloc", result=driver.CUresult.CUDA_ERROR_NOT_FOUND)
    assert client.allocate(1) == (driver.CUresult.CUDA_ERROR_NOT_FOUND, 0)


def test_a_twin_follows_the_stream_mode(client, driver_echo, stream_variant):
    assert client.synchronize(7)
    assert driver_echo.last.symbol == stream_variant("cuStreamSynchronize", "cuStreamSynchronize_ptsz")


def test_both_layers_see_one_layout(client):
    attribute = driver.CUlaunchAttribute()
    client.set_cluster_width(attribute.getPtr(), 4)
    assert attribute.id is driver.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
    assert attribute.value.clusterDim.x == 4


@not_on_windows("Windows has no EGL")
def test_a_graphics_struct_has_the_headers_layout(driver_echo):
    extensions.load(SOURCE.parent / "linux/linux_client.pyx").present_frame(640)
    frame = driver.CUeglFrame()
    frame.width = 640
    driver.cuEGLStreamProducerPresentFrame(None, frame, None)
    from_cython, from_python = (call.arguments["eglframe"] for call in driver_echo.calls)
    assert from_cython == from_python


def test_the_runtime_and_nvrtc(client, runtime_echo):
    runtime_echo.script("cudaSetDevice", result=101)
    assert (client.set_device(3), runtime_echo.last["device"]) == (101, 3)
    assert client.extent_depth(9) == 9
    assert client.nvrtc_version() == nvrtc.nvrtcVersion()[1:]
    assert client.header_version() == driver.CUDA_VERSION


@pytest.mark.streams
def test_a_missing_symbol_raises_through_nogil_code(tmp_path):
    code = """
        import ctypes, os, sys
        os.chdir(sys.argv[3])
        ctypes.CDLL(sys.argv[1])
        sys.path.append(sys.argv[2])
        import client
        try:
            client.allocate(1)
        except RuntimeError as error:
            print(error)
        print(client.synchronize(0))
    """
    library = stand_ins.build("driver", only=["cuStreamSynchronize"])
    message, other_call = child.fork(code, library, extensions.build(SOURCE).parent, tmp_path).splitlines()
    assert message.startswith('Function "cuMemAlloc_v2" not found')
    assert other_call == "True"
