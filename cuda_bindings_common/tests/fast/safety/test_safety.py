"""Faults that users of such bindings meet. The converters are shared, so one function stands for its kind."""

import ctypes
import enum
import gc
import json
import mmap
import pickle
import sys
import sysconfig
import weakref
from pathlib import Path

import numpy as np
import pytest
from cuda.bindings import driver, runtime

from cutesting import child
from cutesting.memory import i32, u64


@pytest.mark.streams
@pytest.mark.parametrize("module", ["driver", "runtime", "nvrtc"])
def test_wrong_values_in_every_position_kill_nothing_and_never_wrap(module):
    report = json.loads(child.fork(f"from wrong_types import main; main({module!r})", path=Path(__file__).parent))
    assert len(report) > 30
    allowed = {
        place: {"None", *["-1"] * signed, *["float", "2**64"] * (kind == "FLOAT")}
        for place, (kind, signed, _) in report.items()
    }
    # These take a signed attribute through their `void *`.
    for place in allowed.keys() & {"cuMemPoolSetAttribute.value", "cudaMemPoolSetAttribute.value"}:
        allowed[place].add("-1")
    # A grid's size may have a fraction, which is dropped.
    for place in allowed:
        if ".gridDim" in place or place.startswith("dim3."):
            allowed[place].add("float")
    assert {place: taken for place, (_, _, taken) in report.items() if not set(taken) <= allowed[place]} == {}


def test_a_copied_struct_keeps_what_the_original_pointed_at():
    array = np.zeros(4)
    alive = weakref.ref(array)
    copy, node = driver.CUDA_MEMCPY3D(), driver.CUDA_MEMCPY_NODE_PARAMS()
    copy.srcHost = array
    node.copyParams = copy
    node.copyParams.srcHost = node.copyParams.srcHost
    del array, copy
    gc.collect()
    assert node.copyParams.srcHost == alive().ctypes.data
    node.copyParams = driver.CUDA_MEMCPY3D()
    assert alive() is None


def test_an_item_of_a_replaced_list_member_stays_valid():
    config, attribute = driver.CUlaunchConfig(), driver.CUlaunchAttribute()
    attribute.value.priority = 5
    config.attrs = [attribute]
    item = config.attrs[0]
    config.attrs = [driver.CUlaunchAttribute()] * 100
    del config
    gc.collect()
    assert item.value.priority == 5


def test_a_list_that_the_driver_owns_has_its_counts_length():
    graphs = (ctypes.c_uint64 * 2)(11, 12)
    params = driver.CUDA_CONDITIONAL_NODE_PARAMS()
    params.size, params.phGraph_out = 2, [1]
    raw = (ctypes.c_uint64 * (driver.sizeof(type(params)) // 8)).from_address(params.getPtr())
    raw[2] = ctypes.addressof(graphs)
    assert [int(graph) for graph in params.phGraph_out] == [11, 12]


def test_a_repr_follows_no_pointer_of_a_unions_other_arm():
    params = driver.CUgraphNodeParams()
    params.reserved1 = [8] * len(params.reserved1)
    assert "paramArray : 0x8" in repr(params)


def test_a_tensor_map_is_aligned_as_c_requires():
    assert {driver.CUtensorMap().getPtr() % 64 for _ in range(20)} == {0}


def test_read_only_memory_is_no_output_buffer(driver_echo):
    with mmap.mmap(-1, 8, access=mmap.ACCESS_READ) as memory, pytest.raises(TypeError, match="writable"):
        driver.cuMemcpyDtoH(memory, 1, 8)
    assert driver_echo.calls == []


def test_shared_bytes_stay_unwritten(driver_echo):
    driver_echo.script("cuMemcpyDtoH", write={"dstHost": b"!"})
    assert driver.cuMemcpyDtoH(b"a", 1, 1) == (0,)
    assert bytes([97])[0] == 97


@pytest.mark.parametrize(("length", "fits"), [(3 * 16 + 4, True), (3 * 16 + 3, False)])
def test_a_pitched_buffer_must_hold_its_last_row(driver_echo, runtime_echo, length, fits):
    flat, solid = driver.CUDA_MEMCPY2D(), runtime.cudaMemcpy3DParms()
    flat.dstMemoryType, flat.dstHost = driver.CUmemorytype.CU_MEMORYTYPE_HOST, bytearray(length)
    flat.dstPitch, flat.WidthInBytes, flat.Height, flat.dstY = 16, 4, 3, 1
    solid.dstPtr.ptr, solid.dstPtr.pitch, solid.dstPtr.ysize = bytearray(length), 16, 2
    solid.extent = runtime.make_cudaExtent(4, 2, 2)
    for copy in (
        lambda: driver.cuMemcpy2D(flat),
        lambda: runtime.cudaMemcpy3D(solid),
        lambda: runtime.cudaMemcpy2D(bytearray(length), 16, 1, 16, 4, 4, 2),
    ):
        if fits:
            assert copy() == (0,)
        else:
            with pytest.raises(ValueError, match=f"holds {length}"):
                copy()


def test_a_links_log_must_be_long_enough_and_outlives_the_call(driver_echo):
    options = [driver.CUjit_option.CU_JIT_INFO_LOG_BUFFER, driver.CUjit_option.CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES]
    with pytest.raises(ValueError, match="Make them agree"):
        driver.cuLinkCreate(2, options, [bytearray(8), 9])
    driver_echo.script("cuLinkCreate", write={"stateOut": u64(0x50)})
    log = np.zeros(8, np.uint8)
    alive = weakref.ref(log)
    _, state = driver.cuLinkCreate(2, options, [log, 8])
    del log
    assert alive() is not None
    driver.cuLinkDestroy(state)
    assert alive() is None


def test_an_absurd_count_is_refused_at_once(driver_echo):
    with pytest.raises(ValueError, match="Ask for 0 to"):
        driver.cuGraphGetNodes(1, 2**40)


def test_an_unknown_enum_value_pickles(driver_echo):
    driver_echo.script("cuCtxGetCacheConfig", write={"pconfig": i32(77)})
    value = pickle.loads(pickle.dumps(driver.cuCtxGetCacheConfig()[1]))
    assert (type(value), value) == (driver.CUfunc_cache, 77)


def test_our_enums_are_laid_out_as_the_enum_module_lays_out_its_own():
    """The runtime builds them itself, for speed, so a new Python that changes the layout must fail here."""
    ours = driver.CUctx_flags
    theirs = enum.IntEnum(ours.__name__, [(name, int(member)) for name, member in ours.__members__.items()])
    assert len(ours) < len(ours.__members__)

    def layout(cls):
        containers = {key: part for key, part in vars(cls).items() if type(part) in (list, dict, set)}
        # Python 3.10 has no _sort_order_.
        members = [{"_sort_order_": n, **vars(member), "__objclass__": None} for n, member in enumerate(cls)]
        return containers, members, list(map(repr, cls))

    assert layout(ours) == layout(theirs)
    assert vars(theirs).keys() <= vars(ours).keys()
    with pytest.raises(AttributeError):
        ours.CU_CTX_SCHED_AUTO = 1


@pytest.mark.parametrize("table", ["POINTER", "POOL", "GRAPH_MEMORY", "SHAREABLE_HANDLE", "COREDUMP"])
def test_every_attribute_of_the_headers_has_a_type(table):
    from cuda.bindings._irregular import attributes

    selector = getattr(attributes, table)
    assert [each.name for each in selector.members if not selector.types[each] and not each.name.endswith("_MAX")] == []


def test_the_gil_stays_as_the_interpreter_was_built():
    code = """
        import importlib, pkgutil, sys, cuda.bindings
        for module in pkgutil.walk_packages(cuda.bindings.__path__, "cuda.bindings."):
            if "._irregular." not in module.name:  # Whichever of these a toolkit needs, its modules import.
                importlib.import_module(module.name)
        print(getattr(sys, "_is_gil_enabled", lambda: True)())
    """
    assert child.run(code, env={"PYTHON_GIL": None}) == str(not sysconfig.get_config_var("Py_GIL_DISABLED"))


def test_calls_leak_no_references(driver_echo):
    buffer, node = bytearray(8), driver.CUgraphNode(1)
    before = sys.getrefcount(buffer), sys.getrefcount(node)
    for _ in range(10):
        driver.cuMemcpyDtoH(buffer, 1, 8)
        driver.cuGraphAddEmptyNode(1, [node], 1)
        for refused in (lambda: driver.cuMemcpyDtoH(buffer, 1, 9), lambda: driver.cuGraphAddEmptyNode(1, [node], "")):
            with pytest.raises((TypeError, ValueError)):
                refused()
    gc.collect()
    assert (sys.getrefcount(buffer), sys.getrefcount(node)) == before
