import ctypes
import gc
import os

import pytest
from cuda.bindings import driver
from cuda.core import CUDAError, CUDAWarning
from cuda.core.graph import GraphBuilder, GraphCompleteOptions, GraphDebugPrintOptions

from cutesting.calls import check
from cutesting.transfers import download, zeros
from cutesting.waiting import on_another_thread


def filling(device, buffer, *values):
    """A finished builder that fills the buffer with each value in turn."""
    builder = device.create_graph_builder().begin_building()
    for value in values:
        buffer.fill(value, stream=builder)
    return builder.end_building()


def run(builder, stream):
    graph = builder.end_building().complete()
    graph.launch(stream)
    stream.sync()


@pytest.mark.parametrize("mode", ["relaxed", "global", "thread_local"])
@pytest.mark.parametrize("origin", ["device", "stream"])
def test_captured_work_runs_at_each_launch_and_not_before(device, stream, origin, mode):
    source, target = zeros(4, stream), zeros(4, stream)
    builder = (device if origin == "device" else stream).create_graph_builder()
    source.fill(1, stream=stream)
    gc.collect()  # In the stricter modes, a finaliser that frees memory would spoil the capture.
    assert builder.is_building is False
    assert builder.begin_building(mode) is builder
    assert builder.is_building is True
    target.copy_from(source, stream=builder)
    graph = builder.end_building().complete()
    assert builder.is_building is False
    assert download(target, stream) == [0] * 4
    graph.upload(stream)
    for value in (2, 3):
        source.fill(value, stream=stream)
        graph.launch(stream)
        assert download(target, stream) == [value] * 4


def test_steps_out_of_order_are_refused(device):
    builder = device.create_graph_builder()
    for step in (builder.end_building, builder.complete):
        with pytest.raises(RuntimeError):
            step()
    with pytest.raises(ValueError, match="mode"):
        builder.begin_building("careless")
    builder.begin_building()
    with pytest.raises(RuntimeError):
        builder.complete()
    builder.end_building()
    with pytest.raises(RuntimeError):
        builder.begin_building()


def test_split_and_join(device, stream):
    buffers = [zeros(4, stream) for _ in range(4)]
    root = device.create_graph_builder().begin_building()
    branches = root.split(3)
    assert branches[0] is root
    assert [branch.is_join_required for branch in branches] == [False, True, True]
    for value, branch in enumerate(branches):
        buffers[value].fill(value + 1, stream=branch)
    assert GraphBuilder.join(*reversed(branches)) is root
    buffers[3].copy_from(buffers[2], stream=root)
    run(root, stream)
    assert [download(buffer, stream)[0] for buffer in buffers] == [1, 2, 3, 3]


def test_split_and_join_need_two(device):
    builder = device.create_graph_builder().begin_building()
    with pytest.raises(ValueError):
        builder.split(1)
    with pytest.raises(ValueError):
        GraphBuilder.join(builder)
    builder.end_building()


def test_a_branch_that_was_not_joined_is_an_error(device, stream):
    buffer = zeros(4, stream)
    root, branch = device.create_graph_builder().begin_building().split(2)
    buffer.fill(1, stream=branch)
    with pytest.raises(Exception, match=r"(?i)join"):
        root.end_building()


def test_an_embedded_graph_runs_in_its_place(device, stream):
    first, second = zeros(4, stream), zeros(4, stream)
    child = filling(device, first, 8)
    parent = device.create_graph_builder().begin_building()
    first.fill(1, stream=parent)
    parent.embed(child)
    second.copy_from(first, stream=parent)
    run(parent, stream)
    assert download(second, stream) == [8] * 4


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [("if", 0, 0), ("if", 1, 1), ("else", 1, 1), ("else", 0, 2), ("switch", 2, 3), ("switch", 3, 0), ("while", 0, 0)],
)
def test_a_condition_chooses_its_body(device, stream, kind, value, expected):
    buffer = zeros(4, stream)
    builder = device.create_graph_builder().begin_building()
    condition = builder.create_condition(default_value=value)
    bodies = {
        "if": lambda: [builder.if_then(condition)],
        "else": lambda: builder.if_else(condition),
        "switch": lambda: builder.switch(condition, 3),
        "while": lambda: [builder.while_loop(condition)],
    }[kind]()
    for index, body in enumerate(bodies):
        buffer.fill(index + 1, stream=body.begin_building())
        body.end_building()
    run(builder, stream)
    assert download(buffer, stream) == [expected] * 4


def test_a_python_callback_outlives_its_builder(device, stream):
    calls = []
    builder = device.create_graph_builder().begin_building()
    builder.callback(lambda: calls.append("called"))
    graph = builder.end_building().complete()
    builder.close()
    gc.collect()
    for _ in range(2):
        graph.launch(stream)
    stream.sync()
    assert calls == ["called"] * 2


def test_a_c_callback_gets_its_data(device, stream):
    seen = []
    function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda data: seen.append(ctypes.string_at(data, 4)))
    builder = device.create_graph_builder().begin_building()
    builder.callback(function, user_data=b"data")
    with pytest.raises(ValueError, match="user_data"):
        builder.callback(print, user_data=b"data")
    run(builder, stream)
    assert seen == [b"data"]


def test_update_takes_new_values_but_no_new_shape(device, stream):
    buffer = zeros(4, stream)
    graph = filling(device, buffer, 1).complete()
    graph.update(filling(device, buffer, 2))
    graph.launch(stream)
    assert download(buffer, stream) == [2] * 4
    with pytest.raises(Exception, match=r"(?i)topology"):
        graph.update(filling(device, buffer, 3, 4))


@pytest.mark.parametrize("option", ["auto_free_on_launch", "use_node_priority"])
def test_an_option_of_completion_reaches_the_driver(device, stream, option):
    buffer = zeros(4, stream)
    graph = filling(device, buffer, 1).complete(GraphCompleteOptions(upload_stream=stream, **{option: True}))
    flag = getattr(driver.CUgraphInstantiate_flags, f"CUDA_GRAPH_INSTANTIATE_FLAG_{option.upper()}")
    assert int(check(driver.cuGraphExecGetFlags(graph.handle))) & flag
    graph.launch(stream)
    assert download(buffer, stream) == [1] * 4


@pytest.mark.parametrize("spell", [os.fsencode, str], ids=["bytes", "str"])
def test_a_graph_prints_as_dot(device, stream, tmp_path, spell):
    buffer, path = zeros(4, stream), tmp_path / "my graph.dot"
    filling(device, buffer, 1).debug_dot_print(spell(path), GraphDebugPrintOptions(verbose=True))
    assert path.read_text().startswith("digraph")


def test_each_graph_has_an_id(device, stream):
    builder = filling(device, zeros(4, stream), 1)
    first, second = builder.complete(), builder.complete()
    if driver.CUDA_VERSION >= 13010 and check(driver.cuDriverGetVersion()) >= 13010:
        assert first.id == check(driver.cuGraphExecGetId(first.handle)) != second.id
    else:
        with pytest.raises(Exception, match=r"13\.1|cuGraphExecGetId"):
            first.id  # noqa: B018


def test_a_builder_begins_only_once(device):
    builder = device.create_graph_builder().begin_building()
    with pytest.raises(RuntimeError, match="already building"):
        builder.begin_building()
    builder.end_building()


def test_beginning_twice_is_also_a_cuda_error(device):
    builder = device.create_graph_builder().begin_building()
    with pytest.raises(RuntimeError) as refusal:
        builder.begin_building()
    builder.end_building()
    assert isinstance(refusal.value, CUDAError)


def test_a_capture_that_another_thread_cannot_end_is_reported(simulator, stream):
    builder = stream.create_graph_builder().begin_building("global")
    with pytest.warns(CUDAWarning, match="thread that began"):
        on_another_thread(builder.close)
    driver.cuGraphDestroy(driver.cuStreamEndCapture(stream.handle)[1])
