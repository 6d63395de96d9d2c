"""Nothing is released while queued or captured work needs it, and no release spoils a capture."""

import contextlib
import gc
import itertools
import threading
import warnings
import weakref

import pytest
from cuda.bindings import driver
from cuda.core import (
    PER_THREAD_DEFAULT_STREAM,
    Buffer,
    Device,
    DeviceMemoryResource,
    Kernel,
    LaunchConfig,
    LegacyPinnedMemoryResource,
    MemoryResource,
    PinnedMemoryResource,
    launch,
)
from cuda.core.graph import GraphDefinition

from cutesting import kernels, subjects
from cutesting.calls import check
from cutesting.transfers import download, zeros
from cutesting.waiting import eventually, held_up, on_another_thread

pytestmark = pytest.mark.skipif(subjects.core_is_peer(), reason="these lifetimes are promised by our package only")
ONE_THREAD = LaunchConfig(grid=1, block=1)


class Counted(MemoryResource):
    """Frees in the order of the stream, and notes the context in which it did."""

    is_device_accessible, is_host_accessible, device_id = True, False, 0

    def __init__(self):
        self.freed_in = []

    def allocate(self, size, *, stream):
        pointer = check(driver.cuMemAllocAsync(size, stream.handle))
        return Buffer.from_handle(pointer, size, mr=self, stream=stream)

    def deallocate(self, ptr, size, *, stream):
        check(driver.cuMemFreeAsync(ptr, stream.handle))
        self.freed_in.append(int(check(driver.cuCtxGetCurrent())))


@contextlib.contextmanager
def foreign_capture(stream):
    """As PyTorch makes one. The list gets the graph."""
    graphs = []
    check(driver.cuStreamBeginCapture(stream.handle, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_GLOBAL))
    try:
        yield graphs
    finally:
        graphs.append(check(driver.cuStreamEndCapture(stream.handle)))


def built(device, record):
    builder = device.create_graph_builder().begin_building()
    record(builder)
    return builder.end_building()


def launched(device, stream):
    other, kernel = device.create_stream(), kernels.kernel(device, "nothing")
    launch(other, ONE_THREAD, kernel)
    return other, kernel


DROPPED = {
    "buffer": lambda device, stream: device.allocate(8, stream=device.create_stream()),
    "buffer-of-the-captured-stream": lambda device, stream: device.allocate(8, stream=stream),
    "buffer-of-the-default-stream": lambda device, stream: device.allocate(8, stream=device.default_stream),
    "pinned": lambda device, stream: LegacyPinnedMemoryResource().allocate(8, stream=device.create_stream()),
    "custom": lambda device, stream: Counted().allocate(8, stream=device.create_stream()),
    "custom-of-the-captured-stream": lambda device, stream: Counted().allocate(8, stream=stream),
    "pool": lambda device, stream: DeviceMemoryResource(device, {}),
    "kernel": lambda device, stream: kernels.kernel(device, "nothing"),
    "launched-kernel": launched,
    "builder": lambda device, stream: built(device, lambda builder: None),
    "graph": lambda device, stream: built(device, lambda builder: zeros(4, stream).fill(1, stream=builder)).complete(),
}


@pytest.mark.parametrize("where", ["here", "elsewhere", "blocking"])
@pytest.mark.parametrize("kind", DROPPED)
def test_a_drop_does_not_spoil_a_global_capture(device, kind, where):
    stream = device.create_stream(options={"nonblocking": where != "blocking"})
    held = [DROPPED[kind](device, stream)]
    with warnings.catch_warnings(record=True) as caught, foreign_capture(stream) as graphs:
        on_another_thread(held.clear) if where == "elsewhere" else held.clear()
    check(driver.cuGraphDestroy(graphs[0]))
    assert not caught


def test_a_first_use_does_not_spoil_a_global_capture(device, stream):
    code, other = kernels.load(device), device.create_stream()
    with foreign_capture(stream) as graphs:
        # Each thread has a Device of its own.
        resource = on_another_thread(lambda: Device(0).memory_resource)
        resource.trim()
        assert resource.attributes.release_threshold and PinnedMemoryResource().is_host_accessible
        launch(stream, ONE_THREAD, code.get_kernel("nothing"))
    check(driver.cuGraphDestroy(graphs[0]))
    other.sync()


OPERANDS = {
    "fill": lambda buffer, kept, into: buffer.fill(1, stream=into),
    "source": lambda buffer, kept, into: buffer.copy_to(kept[0], stream=into),
    "target": lambda buffer, kept, into: buffer.copy_from(kept[0], stream=into),
    "argument": lambda buffer, kept, into: launch(into, ONE_THREAD, kept[1], buffer),
}


def record_in(place, device, record):
    """A finished builder in which `record` was given one of the things that can be captured."""

    def in_branch(builder):
        record((branches := builder.split(2))[1])
        builder.join(*branches)

    def in_side_stream(builder):
        (side := device.create_stream()).wait(builder)
        record(side)
        builder.stream.wait(side)

    def in_body(builder):
        record(body := builder.if_then(builder.create_condition(1)).begin_building())
        body.end_building()

    places = {"trunk": record, "branch": in_branch, "side": in_side_stream, "body": in_body}
    return built(device, places.get(place) or (lambda builder: builder.embed(built(device, record))))


@pytest.mark.parametrize("place", ["trunk", "branch", "side", "body", "child"])
@pytest.mark.parametrize("use", OPERANDS)
def test_a_graph_keeps_its_operands_until_its_last_launch_ends(device, stream, use, place):
    resource, own = Counted(), device.create_stream()
    buffer, kept = resource.allocate(4, stream=own), (zeros(4, stream), kernels.kernel(device, "increment"))
    own.sync()
    graph = record_in(place, device, lambda into: OPERANDS[use](buffer, kept, into)).complete()
    buffer.close()
    with held_up(stream.handle):
        graph.launch(stream)
        graph.close()
        own.sync()
        assert not resource.freed_in
    stream.sync()
    assert eventually(lambda: resource.freed_in)


def test_a_graph_that_other_code_captures_keeps_its_operands(device, stream):
    resource = Counted()
    buffer = resource.allocate(4, stream=device.create_stream())
    with foreign_capture(stream) as graphs:
        buffer.fill(1, stream=stream)
    del buffer
    assert not resource.freed_in
    check(driver.cuGraphDestroy(graphs[0]))
    assert eventually(lambda: resource.freed_in)


def test_an_update_lets_go_of_the_old_operands_when_their_launch_ends(device, stream):
    resources = Counted(), Counted()
    buffers = [resource.allocate(4, stream=device.default_stream) for resource in resources]
    device.sync()
    graph = built(device, lambda builder: buffers.pop(0).fill(1, stream=builder)).complete()
    with held_up(stream.handle):
        graph.launch(stream)
        graph.update(built(device, lambda builder: buffers.pop().fill(2, stream=builder)))
        assert not resources[0].freed_in
    assert eventually(lambda: resources[0].freed_in) and not resources[1].freed_in


def test_updates_do_not_pile_up_libraries(simulator, device, stream):
    def fresh():
        return built(device, lambda builder: launch(builder, ONE_THREAD, kernels.kernel(device, "nothing")))

    before, graph = simulator.live()["library"], fresh().complete()
    for _ in range(10):
        graph.launch(stream)
        graph.update(fresh())
    stream.sync()
    assert eventually(lambda: simulator.live()["library"] <= before + 1)


def test_a_library_whose_handle_was_read_is_the_callers_to_unload(device):
    code = kernels.load(device)
    check(driver.cuLibraryUnload(code.handle))
    # The simulator reports a second unload, and a GPU would make this warn.
    with warnings.catch_warnings(record=True) as caught:
        del code
    assert not caught


def test_a_kernel_from_a_raw_handle_outlives_the_original(device, stream):
    counter, kernel = zeros(4, stream), Kernel.from_handle(int(kernels.kernel(device, "increment").handle))
    launch(stream, ONE_THREAD, kernel, counter)
    stream.sync()
    assert kernel.num_arguments == 1


def test_a_module_keeps_its_library(simulator, device):
    assert int(kernels.load(device).get_module())
    assert not simulator.calls("cuLibraryUnload")


@pytest.mark.parametrize("ending", ["sync", "close"])
def test_a_library_is_unloaded_after_its_kernel_has_run(simulator, device, ending):
    stream, before = device.create_stream(), simulator.live()["library"]
    launch(stream, ONE_THREAD, kernels.kernel(device, "nothing"))
    assert simulator.live()["library"] == before + 1
    getattr(stream, ending)()
    assert eventually(lambda: simulator.live()["library"] <= before)


def test_a_stream_that_nobody_waits_for_does_not_pile_up_libraries(simulator, device, stream):
    before = simulator.live()["library"]
    for _ in range(200):
        launch(stream, ONE_THREAD, kernels.kernel(device, "nothing"))
    device.sync()
    assert eventually(lambda: simulator.live()["library"] <= before + 64)


def test_a_library_that_ran_in_a_default_stream_stays_loaded(simulator, device):
    launch(device.default_stream, ONE_THREAD, kernels.kernel(device, "nothing"))
    device.default_stream.sync()
    assert not simulator.calls("cuLibraryUnload")


def test_a_buffer_of_the_per_thread_stream_is_freed_after_its_work_on_any_thread(device, stream):
    target, held = zeros(4, stream), [device.allocate(4, stream=PER_THREAD_DEFAULT_STREAM)]
    held[0].fill(6, stream=PER_THREAD_DEFAULT_STREAM)
    target.copy_from(held[0], stream=PER_THREAD_DEFAULT_STREAM)

    def drop():
        Device(0).set_current()
        held.clear()
        PER_THREAD_DEFAULT_STREAM.sync()

    on_another_thread(drop)
    PER_THREAD_DEFAULT_STREAM.sync()
    assert download(target, stream) == [6] * 4


def test_a_custom_resource_frees_in_the_context_where_it_allocated(device):
    resource = Counted()
    held = [Buffer.from_handle(check(driver.cuMemAllocAsync(8, 0)), 8, mr=resource)]
    assert int(on_another_thread(lambda: held.clear() or check(driver.cuCtxGetCurrent()))) == 0
    assert resource.freed_in == [int(device.context.handle)]


def test_a_buffer_is_freed_in_the_stream_that_was_set(device, stream):
    target, source, other = zeros(8, stream), zeros(8, stream), device.create_stream()
    source.fill(4, stream=other)
    target.copy_from(source, stream=other)
    source.set_deallocation_stream(other)
    del source
    stream.sync()
    assert download(target, other) == [4] * 8


def test_a_failed_deallocation_warns_on_a_drop_and_raises_on_close(device):
    from cuda.core import CUDAWarning

    class Broken(MemoryResource):
        def deallocate(self, ptr, size, *, stream):
            raise OSError("no way")

    with pytest.warns(CUDAWarning, match="OSError: no way"):
        Buffer.from_handle(8, 8, mr=Broken())
    with pytest.raises(OSError, match="no way"):
        Buffer.from_handle(8, 8, mr=Broken()).close()


@pytest.mark.parametrize(("kind", "function"), [("kernel", "cuLibraryUnload"), ("buffer", "cuMemFreeAsync")])
def test_a_release_that_the_driver_refuses_warns(simulator, device, stream, kind, function):
    from cuda.core import CUDAWarning

    held = [DROPPED[kind](device, stream)]
    pointer = held[0].handle if kind == "buffer" else 0
    with simulator.failing(function, "ECC_UNCORRECTABLE"), pytest.warns(CUDAWarning, match="ECC_UNCORRECTABLE"):
        held.clear()
    check(driver.cuMemFree(pointer))


RACES = {
    "fill": (lambda device, stream: zeros(4, stream), lambda it, stream, kernel: it.fill(1, stream=stream)),
    "copy": (lambda device, stream: zeros(4, stream), lambda it, stream, kernel: it.copy_to(stream=stream)),
    "argument": (
        lambda device, stream: zeros(4, stream),
        lambda it, stream, kernel: launch(stream, ONE_THREAD, kernel, it),
    ),
    "stream": (lambda device, stream: device.create_stream(), lambda it, stream, kernel: it.record()),
    "event": (lambda device, stream: stream.record(), lambda it, stream, kernel: stream.record(it)),
    "builder": (DROPPED["builder"], lambda it, stream, kernel: it.complete()),
    "graph": (DROPPED["graph"], lambda it, stream, kernel: it.launch(stream)),
}


@pytest.mark.parametrize("race", RACES)
def test_a_call_works_or_raises_while_another_thread_closes_its_object(device, stream, race):
    (make, use), kernel, errors = RACES[race], kernels.kernel(device, "increment"), []

    def work(shared, begun):
        Device(0).set_current()
        try:
            for _ in itertools.count():
                begun.set()
                use(shared, stream, kernel)
        except Exception as error:
            errors.append(str(error))

    for _ in range(40):
        shared, begun = make(device, stream), threading.Event()
        (thread := threading.Thread(target=work, args=(shared, begun))).start()
        begun.wait()
        shared.close()
        thread.join()
    assert [error for error in errors if "closed" not in error] == []


class Model:
    def __init__(self, device, resource, calls):
        self.calls, self.buffer = calls, resource.allocate(4, stream=device.default_stream)
        device.sync()
        self.builder = built(device, lambda into: (self.buffer.fill(1, stream=into), into.callback(self.step)))
        self.graph = self.builder.complete()

    def step(self):
        self.calls.append("step")


def test_an_object_whose_graph_calls_its_method_is_collected_and_its_launch_goes_on(device, stream):
    resource, calls = Counted(), []
    model = Model(device, resource, calls)
    with held_up(stream.handle):
        model.graph.launch(stream)
        model = weakref.ref(model)
        gc.collect()
        assert model() is None and not resource.freed_in
    assert calls == ["step"] and eventually(lambda: resource.freed_in)


def test_updates_of_a_node_do_not_pile_up_operands(device, stream):
    definition, streams, alive = GraphDefinition(), [stream, device.create_stream()], weakref.WeakSet()
    fill = definition.memset(zeros(4, stream), 1, 4)
    call, graph, seen = fill.callback(int), definition.instantiate(), []
    for turn in range(100):
        memory = zeros(4, stream)
        alive |= {function := lambda: seen.append(1)}
        stream.sync()
        graph[fill].update(dst=memory, value=1, width=4)
        graph[call].update(function)
        graph.launch(streams[turn % 2])
    for each in streams:
        each.sync()
    assert len(seen) == 100 and eventually(lambda: len(alive) <= 10)


def test_a_capture_of_a_graph_keeps_what_its_nodes_had_then(simulator, device, stream):
    definition = GraphDefinition()
    fill = definition.memset(zeros(4, stream), 1, 4)
    graph, builder = definition.instantiate(), device.create_graph_builder().begin_building()
    for turn in range(40):
        graph[fill].update(dst=zeros(4, stream), value=1, width=4)
        graph.launch(stream if turn else builder)
    stream.sync()
    assert eventually(lambda: simulator.live()["allocation"] <= 20)
    builder.end_building().complete().launch(stream)
    stream.sync()
