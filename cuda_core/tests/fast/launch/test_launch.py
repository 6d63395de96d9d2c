"""Kernels, and what a launch hands the driver. test_results.py has what kernels compute."""

import ctypes
import pickle
import struct

import numpy as np
import pytest
from cuda.bindings import driver
from cuda.core import Kernel, LaunchConfig, ObjectCode, launch

from cutesting import kernels, subjects
from cutesting.calls import check
from cutesting.kernels import kernel
from cutesting.transfers import zeros

BY_SIZE = {1: "one_byte", 2: "two_bytes", 4: "four_bytes", 8: "eight_bytes", 16: "sixteen_bytes"}
NUMPY_SCALARS = "bool_ int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64 complex64 complex128"
C_SCALARS = "c_bool c_int8 c_uint8 c_int16 c_uint16 c_int32 c_uint32 c_int64 c_uint64 c_float c_double"
ARGUMENTS = {
    **{name: (value := getattr(np, name)(101), value.tobytes()) for name in NUMPY_SCALARS.split()},
    **{name: (value := getattr(ctypes, name)(101), bytes(value)) for name in C_SCALARS.split()},
    "bool": (True, b"\1"),
    "int": (-(2**40), struct.pack("q", -(2**40))),
    "small-int": (-7, struct.pack("i", -7)),
    "float": (0.1, struct.pack("d", 0.1)),
    "complex": (1 - 2j, struct.pack("dd", 1, -2)),
}


@pytest.fixture
def single(device):
    return LaunchConfig(grid=1, block=1)


def need_clusters(device):
    if device.compute_capability < (9, 0):
        pytest.skip("clusters need compute capability 9.0")


def test_a_configuration_has_three_dimensions(device):
    config = LaunchConfig(grid=2, block=(3, 4))
    assert (config.grid, config.block, config.cluster) == ((2, 1, 1), (3, 4, 1), None)
    assert (config.shmem_size, config.is_cooperative) == (0, False)
    assert config == LaunchConfig(grid=(2, 1, 1), block=(3, 4, 1)) != LaunchConfig(grid=2, block=3)


@pytest.mark.skipif(subjects.core_is_peer(), reason="NVIDIA's stores any tuple unchecked")
@pytest.mark.parametrize("name", ["grid", "block"])
def test_a_changed_dimension_is_checked_and_reaches_the_driver(simulator, device, stream, name):
    config, nothing = LaunchConfig(grid=1, block=1), kernel(device, "nothing")
    for given, expected in [((2, 3, 4), (2, 3, 4)), (5, (5, 1, 1)), ((np.int8(6), True, 7), (6, 1, 7))]:
        setattr(config, name, given)
        for wrong in [(9, 0, 9), (9, 9, -1), (2**32, 9, 9), (9, 9.0, 9)]:
            with pytest.raises(ValueError, match=name):
                setattr(config, name, wrong)
        launch(stream, config, nothing)
        stream.sync()
        assert repr(getattr(config, name)) == repr(expected)
        assert getattr(simulator.launches()[-1], name) == list(expected)


@pytest.mark.parametrize("grid", [0, -1, (1, 0), (1, 1, 1, 1), 1.5, "1", None], ids=str)
def test_a_bad_dimension_is_refused(device, grid):
    with pytest.raises(ValueError, match="grid"):
        LaunchConfig(grid=grid, block=1)


def test_the_configuration_reaches_the_driver(simulator, device, stream):
    launch(stream, LaunchConfig(grid=(2, 3, 4), block=(5, 6, 7), shmem_size=128), kernel(device, "nothing"))
    [seen] = simulator.launches()
    assert (seen.kernel, seen.stream, seen.grid, seen.block) == ("nothing", int(stream.handle), [2, 3, 4], [5, 6, 7])
    assert (seen.shared, seen.cluster, seen.cooperative) == (128, None, False)


def test_with_clusters_the_grid_counts_clusters(simulator, device, stream):
    launch(stream, LaunchConfig(grid=(3, 2), cluster=(2, 2), block=32), kernel(device, "nothing"))
    [seen] = simulator.launches()
    assert (seen.grid, seen.cluster) == ([6, 4, 1], [2, 2, 1])


def test_the_launch_attributes_reach_the_driver(simulator, device, stream):
    more = {"priority": -2, "programmatic_stream_serialization": True, "cluster_scheduling_policy_preference": "SPREAD"}
    full = LaunchConfig(grid=1, cluster=2, block=1, is_cooperative=True, **more)
    assert {name: getattr(full, name) for name in more} == more
    assert full != LaunchConfig(grid=1, cluster=2, block=1, is_cooperative=True)
    for config in (full, LaunchConfig(grid=1, block=1, priority=0)):
        launch(stream, config, kernel(device, "nothing"))
    spread = driver.CUclusterSchedulingPolicy.CU_CLUSTER_SCHEDULING_POLICY_SPREAD
    seen = [(each.priority, each.programmatic, each.policy) for each in simulator.launches()]
    assert seen == [(-2, 1, spread), (None, None, None)]


def test_a_config_can_be_pickled(device):
    config = LaunchConfig(grid=1, block=2, priority=-1, cluster_scheduling_policy_preference="SPREAD")
    assert pickle.loads(pickle.dumps(config)) == config


@pytest.mark.parametrize("wrong", [{"priority": 1}, {"priority": -99}, {"cluster_scheduling_policy_preference": "x"}])
def test_a_bad_launch_attribute_is_refused(device, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        LaunchConfig(grid=1, block=1, **wrong)


def test_an_old_device_refuses_clusters(simulator, second_device):
    second_device.set_current()
    with pytest.raises(Exception, match="cluster"):
        config = LaunchConfig(grid=1, cluster=2, block=1)
        launch(second_device.create_stream(), config, kernel(second_device, "nothing"))
    assert not simulator.launches()


def test_a_cooperative_launch_says_so(simulator, device, stream):
    launch(stream, LaunchConfig(grid=2, block=32, is_cooperative=True), kernel(device, "nothing"))
    assert [seen.cooperative for seen in simulator.launches()] == [True]


def test_a_cooperative_grid_must_fit_the_device(device, stream):
    with pytest.raises(ValueError, match="grid"):
        launch(stream, LaunchConfig(grid=1 << 20, block=32, is_cooperative=True), kernel(device, "nothing"))


def test_the_drivers_refusal_is_raised(device, stream):
    with pytest.raises(Exception, match="CUDA_ERROR_INVALID_VALUE"):
        launch(stream, LaunchConfig(grid=1, block=(64, 64)), kernel(device, "nothing"))


@pytest.mark.parametrize("name", ARGUMENTS)
def test_an_argument_arrives_byte_for_byte(simulator, device, stream, single, name):
    value, expected = ARGUMENTS[name]
    launch(stream, single, kernel(device, BY_SIZE[len(expected)]), value)
    assert [seen.arguments for seen in simulator.launches()] == [[expected.hex()]]


def test_mixed_arguments_keep_their_order(simulator, device, stream, single):
    out = zeros(56, stream)
    launch(stream, single, kernel(device, "gather"), out, np.int8(-1), 2.0, np.uint16(3), np.float32(4), 5, True, 7)
    expected = zip("QbdHfq?i", (int(out.handle), -1, 2, 3, 4, 5, True, 7), strict=True)
    assert simulator.launches()[0].arguments == [struct.pack(*each).hex() for each in expected]


def test_a_long_list_of_arguments(simulator, device, stream, single):
    source = f'extern "C" __global__ void many({", ".join(["short"] * 60)}) {{}}'
    launch(stream, single, kernel(device, "many", source), *range(60))
    assert simulator.launches()[0].arguments == [struct.pack("h", value).hex() for value in range(60)]


@pytest.mark.parametrize("value", ["1", None, [1], np.zeros(1), object()], ids=lambda value: type(value).__name__)
def test_an_unsupported_type_raises_before_the_launch(simulator, device, stream, single, value):
    with pytest.raises(TypeError):
        launch(stream, single, kernel(device, "eight_bytes"), value)
    assert not simulator.launches()


@pytest.mark.parametrize(("size", "value"), [(8, np.float32(1)), (4, 1.0), (4, np.float64(1)), (2, ctypes.c_int(1))])
def test_an_argument_of_another_size_raises_before_the_launch(simulator, device, stream, single, size, value):
    with pytest.raises(TypeError):
        launch(stream, single, kernel(device, BY_SIZE[size]), value)
    assert not simulator.launches()


@pytest.mark.parametrize("size", [1, 2, 4, 8])
@pytest.mark.parametrize("value", [np.int8(-3), np.uint16(200), np.int32(-100), np.int64(5), np.uint64(255)], ids=repr)
def test_a_numpy_integer_fits_any_parameter_that_holds_it(simulator, device, stream, single, size, value):
    for _ in range(2):  # The second launch knows the type.
        launch(stream, single, kernel(device, BY_SIZE[size]), value)
    expected = (int(value) % 256**size).to_bytes(size, "little").hex()
    assert [seen.arguments for seen in simulator.launches()] == [[expected]] * 2


def test_a_numpy_integer_that_does_not_fit_is_refused(device, stream, single):
    with pytest.raises(OverflowError):
        launch(stream, single, kernel(device, "two_bytes"), np.int64(70000))


@pytest.mark.parametrize("arguments", [(), (1, 2)], ids=["few", "many"])
def test_a_wrong_count_raises_before_the_launch(device, stream, single, arguments):
    with pytest.raises(TypeError):
        launch(stream, single, kernel(device, "eight_bytes"), *arguments)


@pytest.mark.parametrize(("size", "value"), [(1, 256), (1, -129), (4, 2**32), (8, 2**64), (8, -(2**63) - 1)])
def test_an_integer_out_of_range_raises_before_the_launch(simulator, device, stream, single, size, value):
    with pytest.raises(OverflowError):
        launch(stream, single, kernel(device, BY_SIZE[size]), value)
    assert not simulator.launches()


@pytest.mark.parametrize("position", range(3))
def test_launch_checks_its_own_arguments(device, stream, single, position):
    arguments = [stream, single, kernel(device, "nothing")]
    arguments[position] = "wrong"
    with pytest.raises(TypeError):
        launch(*arguments)


def test_a_kernel_knows_its_parameters(device):
    gather = kernel(device, "gather")
    layout = [(0, 8), (8, 1), (16, 8), (24, 2), (28, 4), (32, 8), (40, 1), (44, 4)]
    assert [(info.offset, info.size) for info in gather.arguments_info] == layout
    assert (gather.num_arguments, kernel(device, "nothing").num_arguments) == (8, 0)


def test_a_missing_kernel_is_an_error(device):
    with pytest.raises(Exception, match="CUDA_ERROR_NOT_FOUND"):
        kernel(device, "absent")


def test_code_loads_from_a_file_and_under_a_mapped_name(device, tmp_path):
    path = tmp_path / "my kernels.cubin"
    path.write_bytes(kernels.compiled(device.arch))
    code = ObjectCode.from_cubin(str(path), symbol_mapping={"alias": b"gather"})
    assert code.get_kernel("alias").num_arguments == 8


def test_ptx_loads(simulator, device):
    code = ObjectCode.from_ptx(kernels.compiled(device.arch, target="ptx"))
    for name in ("gather", "sixteen_bytes"):
        assert code.get_kernel(name).arguments_info == kernel(device, name).arguments_info


def test_a_kernel_from_a_handle(device, stream, single):
    code = kernels.load(device)
    original = code.get_kernel("four_bytes")
    borrowed = Kernel.from_handle(int(original.handle), code)
    assert (borrowed, borrowed.num_arguments) == (original, 1)
    launch(stream, single, borrowed, np.int32(1))
    stream.sync()


@pytest.mark.parametrize("name", ["max_threads_per_block", "num_regs", "binary_version", "shared_size_bytes"])
def test_a_kernels_attribute_is_the_drivers(device, name):
    gather = kernel(device, "gather")
    which = getattr(driver.CUfunction_attribute, f"CU_FUNC_ATTRIBUTE_{name.upper()}")
    expected = check(driver.cuKernelGetAttribute(which, gather.handle, 0))
    assert getattr(gather.attributes, name) == getattr(gather.attributes[0], name) == expected


def test_kernel_attributes_are_per_device(simulator, device):
    attributes = kernel(device, "gather").attributes
    assert (attributes[0].binary_version, attributes[1].binary_version) == (90, 80)
    names = {name for name in dir(attributes) if not name.startswith("_")}
    if check(driver.cuDriverGetVersion()) < 13030:
        names.remove("device_node_update_supported")
        with pytest.raises(NotImplementedError, match=r"13\.3"):
            _ = attributes.device_node_update_supported
    assert all(isinstance(getattr(attributes, name), int) for name in names)


def test_occupancy_is_the_drivers(device):
    reverse = kernel(device, "reverse")
    function, occupancy = check(driver.cuKernelGetFunction(reverse.handle)), reverse.occupancy
    blocks = check(driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(function, 128, 16384))
    assert occupancy.max_active_blocks_per_multiprocessor(128, 16384) == blocks > 0
    shared = check(driver.cuOccupancyAvailableDynamicSMemPerBlock(function, 4, 128))
    assert occupancy.available_dynamic_shared_memory_per_block(4, 128) == shared > 0
    best = occupancy.max_potential_block_size(0, 256)
    assert 0 < best.max_block_size <= 256
    assert best.min_grid_size >= device.properties.multiprocessor_count


def test_cluster_occupancy(device, stream):
    need_clusters(device)
    nothing = kernel(device, "nothing")
    assert nothing.occupancy.max_potential_cluster_size(LaunchConfig(grid=64, block=32), stream=stream) >= 2
    assert nothing.occupancy.max_active_clusters(LaunchConfig(grid=4, cluster=2, block=32), stream=stream) > 0
