"""Host functions, which run on a thread of the driver's."""

import ctypes
import sys
import threading
import weakref

import numpy as np
import pytest
from cuda import core

from cutesting import child, subjects
from cutesting.simulator import processes
from cutesting.transfers import host_view, pinned, zeros
from cutesting.waiting import eventually, on_another_thread

ours_alone = pytest.mark.skipif(subjects.core_is_peer(), reason="promised by our package only")


class Function:
    def __call__(self):
        pass


def test_a_host_function_runs_in_the_order_of_its_stream(stream):
    buffer, seen = pinned(np.zeros(1, np.uint8)), []
    view = host_view(buffer)
    for value in (1, 2):
        buffer.fill(value, stream=stream)
        core.host_launch(
            stream, lambda: seen.append((int(view[0]), threading.current_thread() is threading.main_thread()))
        )
    stream.sync()
    assert seen == [(1, False), (2, False)]


def test_a_host_function_is_kept_until_it_has_run(stream):
    function = Function()
    core.host_launch(stream, function)
    function = weakref.ref(function)
    stream.sync()
    assert eventually(lambda: function() is None)


def test_an_exception_is_reported_and_the_stream_goes_on(stream, monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: seen.append(report.exc_type))
    monkeypatch.setattr(sys, "excepthook", lambda *report: None)
    core.host_launch(stream, lambda: 1 / 0)
    core.host_launch(stream, lambda: seen.append("next"))
    stream.sync()
    assert seen == [ZeroDivisionError, "next"]


def test_with_a_builder_it_is_a_callback_and_a_capturing_stream_is_refused(device, stream):
    builder, seen = device.create_graph_builder().begin_building(), []
    core.host_launch(builder, lambda: seen.append(1))
    with pytest.raises(RuntimeError, match="captur"):
        core.host_launch(builder.stream, print)
    graph = builder.end_building().complete()
    for _ in range(2):
        graph.launch(stream)
    stream.sync()
    assert seen == [1, 1]


@pytest.mark.parametrize(
    "prototype",
    [(ctypes.c_int, ctypes.c_double), (None,), (None, ctypes.c_int), (ctypes.c_int, ctypes.c_void_p)],
    ids=["int(double)", "void()", "void(int)", "int(pointer)"],
)
def test_a_c_function_of_another_prototype_is_refused(device, stream, prototype):
    function, builder = ctypes.CFUNCTYPE(*prototype)(lambda *arguments: 0), device.create_graph_builder()
    with pytest.raises(TypeError, match="CUhostFn"):
        core.host_launch(stream, function)
    with pytest.raises(TypeError, match="CUhostFn"):
        builder.begin_building().callback(function)
    builder.end_building()


def test_the_host_copy(stream):
    source, target = pinned(np.arange(4, dtype=np.uint8)), bytearray(5)
    core.host_launch(stream, core.HOST_COPY_FN, user_data=core.pack_host_copy_args(target, source, 4))
    stream.sync()
    assert list(target) == [0, 1, 2, 3, 0]
    for record in (None, b"short"):
        with pytest.raises(ValueError, match="pack_host_copy_args"):
            core.host_launch(stream, core.HOST_COPY_FN, user_data=record)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ((bytearray(2), b"abc", 3), ValueError),
        ((1000, 1002, 3), ValueError),
        ((0, 1000, 3), ValueError),
        ((b"abc", b"xyz", 3), BufferError),
        ((np.int64(8), 1000, 3), TypeError),
        ((ctypes.c_void_p(8), 1000, 3), TypeError),
        ((-1, 1000, 3), OverflowError),
    ],
)
def test_a_bad_host_copy_is_refused(device, arguments, error):
    with pytest.raises(error):
        core.pack_host_copy_args(*arguments)


@ours_alone
def test_what_a_callback_drops_is_released_elsewhere(simulator, device, stream):
    before, held = simulator.live(), [zeros(4, stream), device.create_event(), device.create_stream()]
    core.host_launch(stream, held.clear)
    stream.sync()
    assert not held and not simulator.leaked_since(before)


@ours_alone
def test_a_callback_is_released_while_the_main_thread_waits(device):
    def work():
        core.Device(0).set_current()
        function, builder = Function(), core.Device(0).create_graph_builder().begin_building()
        builder.callback(function)
        graph, stream = builder.end_building().complete(), core.Device(0).create_stream()
        graph.launch(stream)
        function = weakref.ref(function)
        builder.close()
        graph.close()
        return eventually(lambda: function() is None)

    assert on_another_thread(work)


EXIT = """
import atexit, ctypes, threading, time
atexit.register(lambda: at_exit())
from cuda.core import Device, LegacyPinnedMemoryResource, host_launch
Device(0).set_current()
stream, begun, at_exit = Device(0).create_stream(), threading.Event(), lambda: None
kept = LegacyPinnedMemoryResource().allocate(8, stream=stream)
def slow(*data):
    begun.set()
    time.sleep(0.2)
    print("finished")
"""


@ours_alone
@pytest.mark.parametrize(
    "function", ["slow", "ctypes.CFUNCTYPE(None, ctypes.c_void_p)(slow)"], ids=["python", "ctypes"]
)
def test_the_exit_waits_for_a_running_callback_and_skips_the_next(backend, function):
    code = f"""
builder = stream.create_graph_builder().begin_building()
builder.callback({function})
graph = builder.end_building().complete()
for _ in range(100):
    graph.launch(stream)
begun.wait()
"""
    lines = child.run(EXIT + code, env=processes.variables(backend)).split()
    assert set(lines) == {"finished"} and len(lines) < 100


@ours_alone
def test_callbacks_work_in_any_atexit_function(backend):
    code = "at_exit = lambda: (host_launch(stream, slow), stream.sync())"
    assert child.run(EXIT + code, env=processes.variables(backend)) == "finished"


def test_a_callback_cannot_end_the_process(backend):
    code = """
        import sys
        from cuda.core import Device, host_launch
        Device().set_current()
        sys.unraisablehook = lambda raised: print(raised.exc_type.__name__)
        host_launch(stream := Device().create_stream(), sys.exit)
        stream.sync()
        print("went on")
    """
    assert child.run(code, env=processes.variables(backend)).splitlines() == ["SystemExit", "went on"]
