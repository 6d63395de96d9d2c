"""Captures that no builder began on the stream, and frees that happen far from where they were asked for."""

import gc
import threading

import pytest
from cuda.bindings import driver
from cuda.core import Buffer, GraphicsResource, LaunchConfig, MemoryResource, launch

from cutesting import kernels, subjects
from cutesting.calls import check
from cutesting.transfers import download, zeros

pytestmark = pytest.mark.skipif(subjects.core_is_peer(), reason="these lifetimes are promised by our package only")
ONE_THREAD = LaunchConfig(grid=1, block=1)


def test_a_graph_keeps_a_kernel_launched_on_a_stream_that_waited_for_it(simulator, device, stream):
    builder, side = device.create_graph_builder().begin_building(), device.create_stream()
    side.wait(builder)
    launch(side, ONE_THREAD, kernels.kernel(device, "nothing"))
    builder.stream.wait(side)
    graph = builder.end_building().complete()
    builder.close()
    gc.collect()
    assert not simulator.calls("cuLibraryUnload")
    graph.launch(stream)
    stream.sync()
    graph.close()
    assert simulator.calls("cuLibraryUnload")


def test_a_graph_that_other_code_captures_keeps_its_kernel(simulator, device, stream):
    check(driver.cuStreamBeginCapture(stream.handle, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED))
    launch(stream, ONE_THREAD, kernels.kernel(device, "nothing"))
    graph = check(driver.cuStreamEndCapture(stream.handle))
    gc.collect()
    unloaded_early = simulator.calls("cuLibraryUnload")
    check(driver.cuGraphDestroy(graph))
    stream.sync()
    assert not unloaded_early
    assert simulator.calls("cuLibraryUnload")


def test_closing_a_buffer_does_not_break_a_capture_that_its_stream_waited_for(device, stream):
    side = device.create_stream()
    scratch, result = device.allocate(4, stream=side), zeros(4, stream)
    side.sync()
    builder = device.create_graph_builder().begin_building()
    side.wait(builder)
    scratch.fill(7, stream=side)
    result.copy_from(scratch, stream=side)
    scratch.close()
    builder.stream.wait(side)
    graph = builder.end_building().complete()
    graph.launch(stream)
    assert download(result, stream) == [7] * 4


def test_a_deferred_free_on_the_default_stream_needs_no_context_of_its_thread(simulator, device, stream):
    before = simulator.live()["allocation"]
    buffer = device.allocate(8, stream=stream)
    consumers = [buffer.__dlpack__()]
    stream.sync()
    buffer.close(device.default_stream)
    thread = threading.Thread(target=consumers.clear)
    thread.start()
    thread.join()
    assert simulator.live()["allocation"] == before


class Unified(MemoryResource):
    """It does not say that it is managed."""

    is_host_accessible = is_device_accessible = True
    device_id = 0

    def allocate(self, size, *, stream=None):
        pointer = check(driver.cuMemAllocManaged(size, driver.CUmemAttach_flags.CU_MEM_ATTACH_GLOBAL))
        return Buffer.from_handle(pointer, size, mr=self)

    def deallocate(self, ptr, size, *, stream=None):
        check(driver.cuMemFree(ptr))


def test_a_users_managed_memory_is_exported_as_managed(device):
    with Unified().allocate(8) as buffer:
        assert buffer.is_managed
        assert buffer.__dlpack_device__() == (13, 0)


def test_copying_into_what_a_resource_forgot_to_return(device, stream, monkeypatch):
    with Unified().allocate(8) as buffer:
        monkeypatch.setattr(Unified, "allocate", lambda *args, **kwargs: None)
        with pytest.raises(TypeError, match="must return a Buffer"):
            buffer.copy_to(stream=stream)


def test_two_closes_at_once_unmap_a_buffer_once(simulator, stream):
    buffer = GraphicsResource.from_gl_buffer(1).map(stream=stream)

    class Interrupting:
        def __cuda_stream__(self):
            buffer.close()
            return stream.__cuda_stream__()

    buffer.close(Interrupting())
    assert len(simulator.calls("cuGraphicsUnmapResources")) == 1
