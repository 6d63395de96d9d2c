"""The rules of lifetimes hold whatever has the last reference, and whichever way an object is used."""

import contextlib
import ctypes
import gc
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from cuda import core
from cuda.bindings import driver
from cuda.core import PER_THREAD_DEFAULT_STREAM, Buffer, Device, DeviceMemoryResource, LaunchConfig, launch
from cuda.core.utils import StridedMemoryView

from cutesting import child, kernels, subjects
from cutesting.calls import check
from cutesting.simulator import processes
from cutesting.transfers import download, zeros
from cutesting.waiting import eventually, on_another_thread

pytestmark = pytest.mark.skipif(subjects.core_is_peer(), reason="these lifetimes are promised by our package only")
ONE_THREAD = LaunchConfig(grid=1, block=1)
MODES = driver.CUstreamCaptureMode


class Watched(DeviceMemoryResource):
    def __init__(self, device):
        super().__init__(device)
        self.freed_in = []

    def deallocate(self, ptr, size, *, stream=None):
        self.freed_in.append(int(check(driver.cuCtxGetCurrent())))
        super().deallocate(ptr, size, stream=stream)


@contextlib.contextmanager
def captured(stream, mode=MODES.CU_STREAM_CAPTURE_MODE_GLOBAL):
    graphs = []
    check(driver.cuStreamBeginCapture(stream.handle, mode))
    try:
        yield graphs
    finally:
        graphs.append(check(driver.cuStreamEndCapture(stream.handle)))


def foreign(stream):
    return SimpleNamespace(__cuda_stream__=stream.__cuda_stream__)


def in_a_cycle(buffer):
    cycle = [buffer]
    cycle.append(cycle)
    return cycle


HOLDERS = {
    "capsule": lambda buffer: buffer.__dlpack__(),
    "view": lambda buffer: StridedMemoryView.from_buffer(buffer, (8,), itemsize=1),
    "view-of-a-view": lambda buffer: StridedMemoryView.from_dlpack(StridedMemoryView.from_dlpack(buffer, -1), -1),
    "part": lambda buffer: Buffer.from_handle(buffer.handle + 4, 4, owner=buffer),
    "cycle": in_a_cycle,
}


def drop(held):
    held.clear()
    gc.collect(0)


@pytest.mark.parametrize("mode", [MODES.CU_STREAM_CAPTURE_MODE_GLOBAL, MODES.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL])
@pytest.mark.parametrize("holder", HOLDERS)
def test_dropping_what_holds_a_buffer_does_not_spoil_a_capture(device, stream, holder, mode):
    resources = device.memory_resource, Watched(device), core.LegacyPinnedMemoryResource(), core.PinnedMemoryResource()
    streams = stream, foreign(device.create_stream()), device.default_stream, PER_THREAD_DEFAULT_STREAM
    held = [HOLDERS[holder](resource.allocate(8, stream=each)) for resource in resources for each in streams]
    with warnings.catch_warnings(record=True) as caught, captured(stream, mode) as graphs:
        drop(held)
    check(driver.cuGraphDestroy(graphs[0]))
    assert not caught


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("kind", ["own", "foreign", "per-thread"])
def test_a_subclass_of_a_pool_frees_in_its_context_on_any_thread(device, stream, holder, kind):
    resource = Watched(device)
    queue = {"own": stream, "foreign": foreign(stream), "per-thread": PER_THREAD_DEFAULT_STREAM}[kind]
    held = [HOLDERS[holder](resource.allocate(8, stream=queue))]
    on_another_thread(lambda: held.clear() or (holder == "cycle" and gc.collect()))
    assert resource.freed_in == [int(device.context.handle)]


def test_first_questions_do_not_spoil_a_global_capture(device, stream):
    code, buffer = kernels.load(device), device.allocate(8, stream=stream)
    raw = Buffer.from_handle(buffer.handle, 8)
    with captured(stream) as graphs:
        kernel = code.get_kernel("increment")
        assert kernel.attributes.max_threads_per_block and kernel.arguments_info and raw.device_id == 0
        assert StridedMemoryView.from_any_interface(raw, -1).size == 8 and stream.is_nonblocking
        on_another_thread(lambda: Device(0).set_current() or Device(0).create_stream().close())
    check(driver.cuGraphDestroy(graphs[0]))


USES = {
    "pattern": lambda buffer, other, into: buffer.fill(b"ab", stream=into),
    "view": lambda buffer, other, into: HOLDERS["view"](buffer).copy_to(HOLDERS["view"](other[0]), into),
    "part": lambda buffer, other, into: launch(into, ONE_THREAD, other[1], HOLDERS["part"](buffer)),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("kind", ["own", "foreign", "raw"])
def test_any_capture_keeps_the_operands_of_any_use(device, stream, use, kind):
    resource, other = Watched(device), (zeros(8, stream), kernels.kernel(device, "increment"))
    held = [resource.allocate(8, stream=device.create_stream())]
    into = {"own": stream, "foreign": foreign(stream), "raw": core.Stream.from_handle(stream.handle)}[kind]
    with captured(stream) as graphs:
        USES[use](held.pop(), other, into)
    stream.sync()
    assert not resource.freed_in
    check(driver.cuGraphDestroy(graphs[0]))
    assert eventually(lambda: resource.freed_in)


def test_a_texture_that_is_closed_during_its_launch_lasts_until_that_is_queued(simulator, device, stream):
    class Late(core.graph.GraphCondition):
        def _as_argument(self):
            texture.close()
            return bytes(8)

    kernel = kernels.kernel(device, "two", 'extern "C" __global__ void two(long long, long long) {}')
    line = core.texture.ResourceDescriptor.from_linear(zeros(256, stream), format="float32", num_channels=1)
    texture = device.create_texture_object(resource=line)
    launch(stream, ONE_THREAD, kernel, texture, Late(0))
    assert simulator.calls("cuLaunchKernelEx", "cuTexObjectDestroy") == ["cuLaunchKernelEx", "cuTexObjectDestroy"]
    texture = None


def test_threads_that_race_to_change_a_buffers_stream_destroy_each_once(device, stream):
    buffer = zeros(8, stream)

    def change(_):
        Device(0).set_current()
        for _ in range(200):
            buffer.set_deallocation_stream(Device(0).create_stream())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(change, range(4)))
    assert download(buffer, stream) == [0] * 8


def test_threads_take_turns_at_a_graph(device, stream):
    definition, buffer = core.graph.GraphDefinition(), zeros(4, stream)
    node = definition.memset(buffer, 1, 4)
    graph, start = definition.instantiate(), threading.Barrier(4)

    def change(_):
        Device(0).set_current()
        start.wait()
        for _ in range(50):
            graph[node].disable()
            graph.update(definition)
            graph[node].enable()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(change, range(4)))
    graph.launch(stream)
    assert download(buffer, stream) == [1] * 4
    node.destroy()
    with pytest.raises(RuntimeError, match="no longer valid"):
        graph[node].disable()


@pytest.mark.parametrize(
    "prototype",
    [
        ctypes.CFUNCTYPE(None),
        ctypes.CFUNCTYPE(None, ctypes.c_double),
        ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p),
        ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p),
        ctypes.PYFUNCTYPE(None, ctypes.c_void_p),
    ],
)
def test_a_function_of_another_prototype_is_no_node(device, prototype):
    with pytest.raises(TypeError, match="CUhostFn"):
        core.graph.GraphDefinition().callback(prototype(print))


BUSY_AT_EXIT = """
import threading, time
from cuda import core
def work(begun):
    device = core.Device(0)
    device.set_current()
    stream = device.create_stream()
    while True:
        view = core.utils.StridedMemoryView.from_dlpack(device.allocate(8, stream=stream), -1)
        core.host_launch(stream, lambda view=view: time.sleep(0.001))
        builder = stream.create_graph_builder().begin_building()
        builder.callback(int)
        builder.end_building().complete().launch(stream)
        stream.sync()
        begun.set()
for begun in (threading.Event(), threading.Event()):
    threading.Thread(target=work, args=(begun,), daemon=True).start()
    begun.wait()
print("done")
"""


def test_the_exit_is_clean_while_daemon_threads_work(backend):
    assert child.run(BUSY_AT_EXIT, env=processes.variables(backend)) == "done"
