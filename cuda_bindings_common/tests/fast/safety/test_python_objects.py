"""Scalars, subclasses, cycles and pickles: what Python can do with the bindings' objects."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from cuda.bindings import driver, nvml, runtime

from cutesting import child, memory
from cutesting.platforms import cufile

ADDRESS = 0x700000001000


@pytest.mark.parametrize("scalar", [np.uint64(ADDRESS), np.intp(ADDRESS)])
def test_a_numpy_integer_is_an_address_wherever_one_is_taken(driver_echo, runtime_echo, scalar):
    described = driver.CUDA_MEMCPY2D()
    described.srcHost = scalar
    driver.cuMemFreeHost(scalar)
    driver.cuMemcpyDtoH(scalar, 1, 4096)
    driver.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, 0, scalar, 0)
    runtime.cudaMemcpy(1, scalar, 4096, 2)
    passed = [call[name] for call, name in zip(driver_echo.calls, ("p", "dstHost", "kernelParams"), strict=True)]
    assert {described.srcHost, *passed, runtime_echo.last["src"]} == {int(scalar)}


@pytest.mark.parametrize("array", [np.array(ADDRESS, np.uint64), np.array([ADDRESS], np.uint64)])
def test_an_array_stays_a_buffer(array):
    described = driver.CUDA_MEMCPY2D()
    described.srcHost = array
    assert described.srcHost == array.ctypes.data


@pytest.mark.parametrize("scalar", [np.float32(2), np.float64(2), np.bool_(True)])
def test_another_numpy_scalar_is_no_address_but_may_be_copied(driver_echo, scalar):
    with pytest.raises(TypeError, match="an address, a buffer or None"):
        driver.CUDA_MEMCPY2D().srcHost = scalar
    assert driver.cuMemcpyHtoD(1, scalar, scalar.nbytes) == (0,)


@pytest.mark.parametrize("scalar", [np.int32(5), np.uint32(0x1000), np.int16(-2), np.uint8(0)])
def test_a_narrow_numpy_integer_is_copied_where_a_length_is_given(driver_echo, scalar):
    copied = []
    driver_echo.script("cuMemcpyHtoD", during=lambda call: copied.append(memory.peek(call["srcHost"], scalar.nbytes)))
    driver.cuMemcpyHtoD(1, scalar, scalar.nbytes)
    assert copied == [scalar.tobytes()]
    with pytest.raises(ValueError, match="srcHost"):
        driver.cuMemcpyHtoD(1, scalar, 8)


@pytest.mark.parametrize("arguments", [(5,), ("name",), (5, 7), (5, 7, 9)])
@pytest.mark.parametrize("calls_super", [False, True])
@pytest.mark.parametrize(
    ("base", "member"), [(driver.CUDA_MEMCPY2D, "Height"), (nvml.Memory, "used"), (nvml.ProcessInfo, "pid")]
)
def test_a_structs_subclass_has_its_own_arguments(base, member, calls_super, arguments):
    class Own(base):
        def __init__(self, *given, label=""):
            if calls_super:
                super().__init__()
            self.given = given
            setattr(self, member, len(given))

    made = Own(*arguments, label="x")
    assert (made.given, getattr(made, member)) == (arguments, len(arguments))


def test_a_subclass_can_pass_its_bases_arguments_on():
    class View(driver.CUDA_MEMCPY2D):
        def __init__(self, other):
            super().__init__(other.getPtr())

    class Named(driver.CUstream):
        def __init__(self, name, value):
            super().__init__(value)

    class Tagged(driver.CUstream):
        def __init__(self, value, tag):
            self.tag = tag

    original = driver.CUDA_MEMCPY2D()
    View(original).Height = 3
    assert (original.Height, int(Named("a", 7)), int(Tagged(5, 7))) == (3, 7, 5)


def test_a_class_of_two_structs_has_the_members_of_one():
    class Both(driver.CUuuid, driver.CUDA_MEMCPY3D): ...

    with pytest.raises(TypeError, match="no member of a CUuuid"):
        Both().Depth = 1


def test_assigning_another_class_gives_no_way_out_of_a_structs_memory():
    small = nvml.Memory()
    small.__class__ = nvml.PciInfo
    with pytest.raises(TypeError, match="no member"):
        small.bus_id = "x"


class Labelled(nvml.Memory):
    def __init__(self, label):
        self.label, self.used = label, 3


@pytest.mark.parametrize("duplicate", [copy.copy, lambda struct: pickle.loads(pickle.dumps(struct))])
def test_a_copy_of_a_subclass_keeps_its_attributes(duplicate):
    restored = duplicate(Labelled("a"))
    assert (type(restored), restored.label, restored.used) == (Labelled, "a", 3)


@pytest.mark.parametrize("outer", [slice(None), slice(None, None, -1), slice(1, 6, 2), slice(9, None), slice(2, 3)])
@pytest.mark.parametrize("inner", [slice(None), slice(None, None, -2), slice(-2, None), slice(None, None, 2**70)])
def test_a_slice_of_structs_is_a_view_with_a_lists_items(outer, inner):
    processes, numbers = nvml.ProcessInfo(7), list(range(7))
    processes.pid = numbers
    chosen, expected = processes[outer][inner], numbers[outer][inner]
    assert [each.pid for each in chosen] == chosen["pid"].tolist() == expected
    chosen.pid = 9
    assert processes.pid.tolist() == [9 if number in expected else number for number in numbers]


def test_a_long_chain_of_owners_is_freed():
    code = """
        import gc
        from cuda.bindings import nvml
        gc.disable()  # It would walk the chain many times while that grows.
        last = nvml.Memory()
        for _ in range(300_000):
            last = nvml.Memory.from_ptr(last.ptr, owner=last)
        gc.collect()
        del last
        print("freed")
    """
    assert child.run(code).strip() == "freed"


class Buffer(bytearray):
    pass


def _in_member(buffer):
    described = driver.CUDA_MEMCPY2D()
    described.srcHost = buffer
    return described


def _in_list(buffer):
    attribute, config = driver.CUlaunchAttribute(), driver.CUlaunchConfig()
    attribute.value.accessPolicyWindow.base_ptr = buffer
    config.attrs = [attribute]
    return config.attrs, config


def _in_kernel_params(buffer):
    node = driver.CUDA_KERNEL_NODE_PARAMS()
    node.kernelParams = (_in_member(buffer),), (None,)
    return node


@pytest.mark.parametrize(
    "holder",
    [
        _in_member,
        _in_list,
        _in_kernel_params,
        lambda buffer: _in_member(memoryview(buffer)),
        lambda buffer: _in_member(buffer).srcDevice,
        nvml.Memory.from_buffer,
        lambda buffer: nvml.Memory.from_buffer(buffer)[:1],
        lambda buffer: nvml.Memory.from_ptr(np.frombuffer(buffer).ctypes.data, owner=buffer),
    ],
)
def test_a_buffer_that_refers_to_what_points_at_it_is_collected(holder):
    buffer = Buffer(nvml.memory_dtype.itemsize)
    buffer.holder = holder(buffer)
    alive = weakref.ref(buffer)
    del buffer
    assert alive() is not None
    gc.collect()
    assert alive() is None


def test_a_cycle_is_collected_through_a_struct_that_was_read_as_a_buffer():
    buffer = Buffer(bytes(nvml.ProcessDetail_v1()))
    buffer.holder = nvml.ProcessDetailList_v1()
    bytes(buffer.holder)
    buffer.holder.proc_array = nvml.ProcessDetail_v1.from_buffer(buffer)
    alive = weakref.ref(buffer)
    del buffer
    gc.collect()
    assert alive() is None


class Changing:
    """Each conversion gives the next of its numbers."""

    def __init__(self, *numbers):
        self.numbers = iter(numbers)

    def __index__(self):
        return next(self.numbers)


def test_a_number_that_decides_the_room_is_read_once(driver_echo):
    kinds = driver.CUmemAllocationHandleType
    driver.cuMemExportToShareableHandle(1, Changing(1, int(kinds.CU_MEM_HANDLE_TYPE_FABRIC)), 0)
    assert driver_echo.last["handleType"] == 1
    driver.cuMemRangeGetAttribute(Changing(4, 4096), 1, 0x1000, 8)
    assert driver_echo.last["dataSize"] == 4
    driver_echo.script("cuMemRangeGetAttributes", read={"dataSizes": memory.block(8)})
    assert driver.cuMemRangeGetAttributes([Changing(8, 4096)], [Changing(3, 1)], 1, 0x1000, 8) == (0, [[0, 0]])
    assert driver_echo.last.seen == {"dataSizes": memory.u64(8)}


def test_read_only_structs_serve_only_where_the_library_reads(nvml_echo):
    question, offsets = nvml.GpmMetricsGet(), nvml.ClockOffset_v1()
    question.version = offsets.version = 1
    with pytest.raises(ValueError, match="metrics_get is read-only"):
        nvml.gpm_metrics_get(nvml.GpmMetricsGet.from_buffer(bytes(question)))
    nvml.device_set_clock_offsets(1, nvml.ClockOffset_v1.from_buffer(bytes(offsets)))
    assert [call.function for call in nvml_echo.calls] == ["nvmlDeviceSetClockOffsets"]


@pytest.mark.parametrize("duplicate", [copy.copy, lambda error: pickle.loads(pickle.dumps(error))])
def test_an_error_keeps_its_text_and_notes(nvml_echo, cufile_echo, duplicate):
    for error in (nvml.NotSupportedError(3), cufile.cuFileError(5011, 2)):
        error.args, error.__notes__ = ("as the library put it",), ["a note"]
        restored = duplicate(error)
        assert (type(restored), str(restored), vars(restored)) == (type(error), str(error), vars(error))


@pytest.mark.parametrize("cls", [driver.CUgraphNodeParams, runtime.cudaGraphNodeParams])
def test_a_conditional_nodes_graphs_are_null_until_the_driver_sets_them(cls):
    node = cls()
    for size in (0, 1, 3):
        node.conditional.size = size
        assert [int(graph) for graph in node.conditional.phGraph_out] == [0] * size
    node.conditional.size = 2**32 - 1
    assert "phGraph_out : []" in repr(node)


def test_assigning_a_list_again_changes_neither_a_copy_nor_an_item_that_was_read():
    def attributes(priority):
        attribute = driver.CUlaunchAttribute()
        attribute.value.priority = priority
        return [attribute]

    def priority(config):
        return config.attrs[0].value.priority

    config = driver.CUlaunchConfig()
    config.attrs = attributes(1)
    config.attrs = attributes(2)
    item = config.attrs[0]
    config.attrs = attributes(3)
    assert (item.value.priority, priority(config)) == (2, 3)
    arm, node = driver.CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2(), driver.CUgraphNodeParams()
    arm.extSemArray = [driver.CUexternalSemaphore(1)]
    node.extSemWait = arm
    arm.extSemArray = [driver.CUexternalSemaphore(2)]
    assert [int(each.extSemArray[0]) for each in (node.extSemWait, arm)] == [1, 2]


def test_a_list_with_one_wrong_item_changes_nothing():
    properties, placements = runtime.cudaDeviceProp(), nvml.VgpuPlacementList_v2()
    properties.maxGridSize = placements.placement_ids = [1, 2, 3]
    for struct, member in ((properties, "maxGridSize"), (placements, "placement_ids")):
        with pytest.raises(OverflowError):
            setattr(struct, member, [4, 5, 2**40])
        assert list(getattr(struct, member)) == [1, 2, 3]


@pytest.mark.parametrize(("base", "member"), [(driver.CUDA_MEMCPY2D, "Height"), (nvml.Memory, "used")])
def test_a_member_that_was_read_before_follows_changes_to_its_class(base, member):
    class Parent(base):
        def __setattr__(self, name, value):
            object.__setattr__(self, name, value)

    struct = type("Child", (Parent,), {})()
    setattr(struct, member, 5)
    vars(struct)[member] = 6
    assert [getattr(struct, member) for _ in range(3)] == [5, 5, 5]
    setattr(Parent, member, property(lambda self: 7))
    assert getattr(struct, member) == 7
    delattr(Parent, member)
    assert getattr(struct, member) == 5


def test_the_address_method_follows_its_struct_and_keeps_the_memory():
    class Buffer(bytearray):
        pass

    struct, buffer = driver.CUDA_MEMCPY2D(), Buffer(8)
    struct.srcHost, struct.Height = buffer, 9
    method, address, watched = struct.getPtr, struct.getPtr(), weakref.ref(buffer)
    del struct, buffer
    assert method() == address and driver.CUDA_MEMCPY2D(_ptr=address).Height == 9
    watched().method = method
    del method
    gc.collect()
    assert watched() is None

    class Moved(driver.CUDA_MEMCPY2D):
        def getPtr(self):
            return super().getPtr() + 1

    assert Moved(_ptr=address).getPtr() == address + 1
