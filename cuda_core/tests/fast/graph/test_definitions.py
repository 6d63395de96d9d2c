import ctypes
import gc
import weakref

import numpy as np
import pytest
from cuda.bindings import driver
from cuda.core import Buffer, CUDAError, GraphMemoryResource, LaunchConfig, graph, launch
from cuda.core.graph import GraphDefinition

from cutesting import kernels
from cutesting.calls import check
from cutesting.transfers import download, host_view, pinned, zeros

ONE = LaunchConfig(grid=1, block=1)


def run(source, stream):
    executable = source.instantiate() if isinstance(source, GraphDefinition) else source
    executable.launch(stream)
    stream.sync()


class Owner:
    def method(self):
        pass


def test_nodes_run_in_the_order_of_their_edges(stream):
    first, second, seen = zeros(8, stream), pinned(np.zeros(8, np.uint8)), []
    definition = GraphDefinition()
    left, right = definition.memset(first, 1, 2, 2, 4), definition.memset(first.handle + 2, b"\2\3", 1)
    joined = left.join(right)
    copy = joined.memcpy(second, first, 8)
    call = copy.callback(lambda: seen.extend(host_view(second)))
    assert definition.nodes() == {left, right, joined, copy, call}
    assert definition.edges() == {(left, joined), (right, joined), (joined, copy), (copy, call)}
    assert (left.dptr, left.width, left.height, left.pitch) == (first.handle, 2, 2, 4)
    assert (right.value, right.element_size) == (0x302, 2)
    assert (copy.dst, copy.src, copy.size) == (second.handle, first.handle, 8)
    assert copy.graph == definition and copy.type == driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_MEMCPY
    run(definition, stream)
    assert seen == [1, 1, 2, 3, 1, 1, 0, 0]


def test_edges_and_nodes_can_be_changed(stream):
    order, definition = [], GraphDefinition()
    a, b, c = (definition.callback(lambda name=name: order.append(name)) for name in "abc")
    c.pred = [a]
    c.pred = [b]
    a.succ |= {b}
    a.succ.add(b)
    assert definition.edges() == {(a, b), (b, c)} and b.pred | b.succ == {a, c}
    run(definition, stream)
    b.destroy()
    b.destroy()
    assert not b.is_valid and b.handle is None and not b.pred and definition.edges() == set()
    c.succ.add(a)
    run(definition, stream)
    assert order == list("abcca")
    with pytest.raises(RuntimeError, match="destroyed"):
        a.succ.add(b)
    with pytest.raises(ValueError, match=r"same [gG]raph"):
        a.succ.add(GraphDefinition().empty())
    with pytest.raises((CUDAError, RuntimeError)):
        a.succ.add(c)
        definition.instantiate()


def test_an_update_of_a_definition_reaches_only_later_graphs(stream):
    source, target, other = zeros(4, stream), zeros(4, stream), zeros(4, stream)
    definition = GraphDefinition()
    fill = definition.memset(source, 1, 4)
    copy = fill.memcpy(target, source, 4)
    earlier = definition.instantiate()
    fill.update(value=2)
    copy.update(dst=other, size=3)
    run(earlier, stream)
    earlier.update(definition)
    run(earlier, stream)
    assert (download(target, stream), download(other, stream)) == ([1] * 4, [2, 2, 2, 0])


def test_an_update_of_a_graph_reaches_only_later_launches(stream):
    source, target, other, calls = zeros(4, stream), zeros(4, stream), zeros(4, stream), []
    definition = GraphDefinition()
    fill = definition.memset(source, 1, 4)
    copy = fill.memcpy(target, source, 4)
    call = copy.callback(lambda: calls.append("old"))
    executable = definition.instantiate()
    executable.launch(stream)
    executable[fill].update(dst=source, value=2, width=4)
    executable[copy].update(dst=other, src=source, size=4)
    executable[call].update(lambda: calls.append("new"))
    run(executable, stream)
    assert (download(target, stream), download(other, stream), calls) == ([1] * 4, [2] * 4, ["old", "new"])
    assert fill.value == 1
    executable[fill].disable()
    source.fill(3, stream=stream)
    run(executable, stream)
    assert not executable[fill].is_enabled and download(other, stream) == [3] * 4
    executable[fill].enable()
    run(executable, stream)
    assert download(other, stream) == [2] * 4
    with pytest.raises(TypeError, match="EmptyNode"):
        executable[definition.empty()]


def test_a_kernel_node_keeps_what_an_update_omits(simulator, device, stream):
    four, two = (kernels.kernel(device, name) for name in ("four_bytes", "two_bytes"))
    definition = GraphDefinition()
    node = definition.launch(ONE, four, 7)
    node.update(config=LaunchConfig(grid=(2, 3), block=4, shmem_size=8))
    assert (node.grid, node.block, node.shmem_size, node.kernel) == ((2, 3, 1), (4, 1, 1), 8, four)
    node.update(args=[8])
    node.update(kernel=two, args=[9])
    executable = definition.instantiate()
    executable[node].update(config=ONE, kernel=kernels.kernel(device, "nothing"), args=())
    run(executable, stream)
    given = [each.arguments for each in simulator.launches()]
    assert given == [["07000000"], ["07000000"], ["08000000"], ["0900"], []]


@pytest.mark.gpu
def test_kernel_nodes_compute(device, stream):
    first, second, increment = zeros(4, stream), zeros(4, stream), kernels.kernel(device, "increment")
    definition = GraphDefinition()
    node = definition.launch(ONE, increment, first)
    node.update(config=LaunchConfig(grid=2, block=3))
    executable = definition.instantiate()
    run(executable, stream)
    executable[node].update(config=ONE, kernel=increment, args=[second])
    run(executable, stream)
    assert [download(counter, stream, np.int32) for counter in (first, second)] == [[6], [1]]


def test_operands_last_as_long_as_something_may_use_them(device, stream):
    memory, owners = zeros(4, stream), [Owner(), Owner()]
    alive = [weakref.ref(owner) for owner in owners]
    definition = GraphDefinition()
    node = definition.memset(memory.handle, 1, 4, dst_owner=owners.pop())
    node.update(dst=memory.handle, dst_owner=owners.pop())
    assert alive[1]() is None
    with zeros(4, stream) as closed:
        node.launch(ONE, kernels.kernel(device, "increment"), closed).memcpy(closed, memory, 4)
    executable = definition.instantiate()
    node.destroy()
    del definition, node
    assert alive[0]() is not None
    executable.launch(stream)
    executable.close()
    assert download(memory, stream) == [1] * 4


def test_an_object_whose_method_is_a_node_is_collected(stream):
    owner = Owner()
    owner.definition = GraphDefinition()
    owner.node = owner.definition.callback(owner.method)
    assert owner.node.callback == owner.method
    owner.graph = owner.definition.instantiate()
    run(owner.graph, stream)
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None


def test_a_child_graph_is_a_copy(stream):
    calls = []

    def child(name):
        definition = GraphDefinition()
        definition.callback(lambda: calls.append(name))
        return definition

    definition = GraphDefinition()
    node = definition.embed(child("a"))
    inside = node.child_graph
    [inner] = inside.nodes()
    inner.callback()
    run(definition, stream)
    node.update(child("b"))
    assert not inside.is_valid and not inner.is_valid and node.child_graph.is_valid
    executable = definition.instantiate()
    run(executable, stream)
    executable[node].update(child("c"))
    run(executable, stream)
    assert calls == list("aabc")


def test_events_order_graphs_in_two_streams(device, stream):
    memory, copy, other = zeros(4, stream), zeros(4, stream), device.create_stream()
    first, second, unused, event = GraphDefinition(), GraphDefinition(), device.create_event(), device.create_event()
    record, wait = first.memset(memory, 5, 4).record(unused), second.wait(unused)
    wait.memcpy(copy, memory, 4)
    record.update(event)
    assert (record.event, wait.event) == (event, unused)
    producer, consumer = first.instantiate(), second.instantiate()
    consumer[wait].update(event)
    event.close()
    producer.launch(other)
    consumer.launch(stream)
    assert download(copy, stream) == [5] * 4
    other.sync()


def test_conditional_nodes_pick_their_branches(stream):
    memory, definition = zeros(4, stream), GraphDefinition()
    condition = definition.create_condition(1)
    when = definition.if_then(condition)
    either = when.if_else(definition.create_condition(0))
    switch = either.switch(definition.create_condition(2), 3)
    loop = switch.while_loop(definition.create_condition(0))
    for place, branches in enumerate([[when.then], [either.then, either.else_], switch.branches]):
        for number, branch in enumerate(branches, 1):
            branch.memset(memory.handle + place, number, 1)
    assert (when.condition, loop.cond_type, loop.body.nodes()) == (condition, "while", set())
    run(definition, stream)
    assert download(memory, stream) == [1, 2, 3, 0]


def test_a_captured_graph_can_be_inspected_and_changed(device, stream):
    memory, kernel = zeros(4, stream), kernels.kernel(device, "nothing")
    builder = device.create_graph_builder().begin_building()
    memory.fill(1, stream=builder)
    _, branch = builder.split(2)
    launch(branch, ONE, kernel)
    for unavailable in (builder, branch):
        with pytest.raises(RuntimeError, match="graph_definition"):
            unavailable.graph_definition  # noqa: B018
    builder.join(builder, branch)
    builder.if_then(builder.create_condition(1)).graph_definition.memset(memory, 3, 1)
    definition = builder.end_building().graph_definition
    nodes = {type(node): node for node in definition.nodes()}
    assert nodes[graph.KernelNode].kernel == kernel and nodes[graph.KernelNode].pred == {nodes[graph.MemsetNode]}
    assert len(nodes[graph.IfNode].then.nodes()) == 1
    nodes[graph.MemsetNode].update(value=2)
    run(builder.complete(), stream)
    builder.close()
    assert download(memory, stream) == [3, 2, 2, 2] and len(definition.nodes()) == 3


def test_a_graph_allocates_and_frees(device, stream):
    result, definition = zeros(4, stream), GraphDefinition()
    node = definition.allocate(4, peer_access=[device])
    assert (node.bytesize, node.device_id, node.memory_type, node.peer_access) == (4, 0, "device", (0,))
    assert node.memset(node.dptr, 6, 4).memcpy(result, node.dptr, 4).deallocate(node.dptr).dptr == node.dptr
    executable = definition.instantiate()
    run(executable, stream)
    run(executable, stream)
    assert download(result, stream) == [6] * 4
    with pytest.raises(CUDAError):
        node.destroy()
    assert node.is_valid


@pytest.mark.parametrize("ending", ["closed", "dropped", "kept"])
def test_the_graph_memory_resource_allocates_at_each_launch(device, stream, ending):
    resource, result = GraphMemoryResource(device), zeros(4, stream)
    assert resource is GraphMemoryResource(0)
    with pytest.raises(RuntimeError, match="non-capturing"):
        resource.allocate(4, stream=stream)
    builder = device.create_graph_builder().begin_building()
    scratch = resource.allocate(4, stream=builder)
    assert isinstance(scratch, Buffer) and scratch.memory_resource is resource
    scratch.fill(7, stream=builder)
    result.copy_from(scratch, stream=builder)
    if ending == "closed":
        scratch.close()
    elif ending == "dropped":
        del scratch
    executable = builder.end_building().complete()
    run(executable, stream)
    if ending == "kept":
        assert download(scratch, stream) == [7] * 4 and resource.attributes.used_mem_current >= 4
        with pytest.raises(CUDAError):
            executable.launch(stream)
        scratch.close(stream)
    else:
        run(executable, stream)
    assert download(result, stream) == [7] * 4 and resource.attributes.reserved_mem_high >= 4
    resource.trim()
    resource.attributes.reserved_mem_high = 0
    assert resource.attributes.reserved_mem_high <= resource.attributes.reserved_mem_current


def test_an_edge_that_is_named_twice_is_added_once(device):
    definition = GraphDefinition()
    first, second = definition.empty(), definition.empty()
    second.pred = [first, first]
    assert len(first.join(second, second).pred) == 2 and len(definition.edges()) == 3


@pytest.mark.parametrize("attribute", [{"cluster": 2}, {"is_cooperative": True}], ids=str)
def test_an_update_that_would_ignore_a_captured_launchs_attributes_is_refused(device, attribute):
    if device.compute_capability.major < 9:
        pytest.skip("needs compute capability 9.0")
    builder, kernel = device.create_graph_builder().begin_building(), kernels.kernel(device, "nothing")
    launch(builder, LaunchConfig(grid=1, block=1, **attribute), kernel)
    [node] = builder.end_building().graph_definition.nodes()
    with pytest.raises(NotImplementedError, match="clustered or cooperative"):
        node.update(config=ONE)


def test_ids_need_cuda_13_1(device, tmp_path):
    definition = GraphDefinition()
    a, b = definition.empty(), definition.empty()
    definition.debug_dot_print(str(tmp_path / "graph.dot"))
    assert "digraph" in (tmp_path / "graph.dot").read_text()
    if min(driver.CUDA_VERSION, check(driver.cuDriverGetVersion())) >= 13010:
        assert a.local_id != b.local_id and a.tools_id != b.tools_id and definition.id != GraphDefinition().id
    else:
        with pytest.raises(RuntimeError, match=r"13\.1"):
            a.local_id  # noqa: B018


def test_bad_input_adds_no_node(device, stream):
    memory, kernel, definition = zeros(4, stream), kernels.kernel(device, "four_bytes"), GraphDefinition()
    for error, message, add in [
        (ValueError, "4 bytes", lambda: definition.memset(memory, 0, 5)),
        (OverflowError, "256", lambda: definition.memset(memory, 256, 4)),
        (ValueError, "dst_owner", lambda: definition.memcpy(memory, memory, 4, dst_owner=Owner())),
        (TypeError, "src", lambda: definition.memcpy(memory, None, 4)),
        (TypeError, "takes 1", lambda: definition.launch(ONE, kernel)),
        (TypeError, "Kernel", lambda: definition.launch(ONE, None)),
        (TypeError, "prototype", lambda: definition.callback(ctypes.CFUNCTYPE(ctypes.c_int)(int))),
        (TypeError, "Event", lambda: definition.record(stream)),
        (TypeError, "GraphDefinition", lambda: definition.embed(None)),
        (TypeError, "GraphNode", lambda: definition.join(definition)),
        (TypeError, "GraphCondition", lambda: definition.if_then(1)),
        (ValueError, "memory_type", lambda: definition.allocate(4, memory_type="disk")),
    ]:
        with pytest.raises(error, match=message):
            add()
    assert definition.nodes() == set()
