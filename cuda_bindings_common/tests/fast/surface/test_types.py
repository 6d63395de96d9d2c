"""Handles, enums and structs, with no library involved."""

import ctypes
import enum
import gc
import pickle

import pytest
from cuda.bindings import driver, nvrtc, runtime

from cutesting import memory
from cutesting.memory import i32, u64

HANDLES = [driver.CUstream, driver.CUdeviceptr, driver.CUhostFn, runtime.cudaArray_t, nvrtc.nvrtcProgram]


def reuse_freed_memory(cls):
    """Makes a dangling pointer show, by filling what was freed."""
    gc.collect()
    others = [cls() for _ in range(100)]
    for other in others:
        memory.poke(other.getPtr(), b"\xff" * 4)
    return others


@pytest.mark.parametrize("cls", HANDLES)
def test_a_handle_gives_its_value_and_its_address(cls):
    assert int(cls()) == 0
    handle = cls(2**64 - 8)
    assert int(handle) == 2**64 - 8
    assert memory.peek(handle.getPtr(), 8) == u64(2**64 - 8)


@pytest.mark.parametrize("cls", HANDLES)
def test_a_handle_can_view_foreign_memory(cls):
    storage = ctypes.c_uint64(1)
    handle = cls(_ptr=ctypes.addressof(storage))
    storage.value = 2
    assert (int(handle), handle.getPtr()) == (2, ctypes.addressof(storage))


def test_handles_compare_and_hash_by_value():
    assert {driver.CUstream(1): "found"}[driver.CUstream(1)] == "found"
    assert driver.CUstream(1) != driver.CUstream(2)
    assert driver.CUstream(1) != driver.CUevent(1)


def test_handle_reprs():
    assert repr(driver.CUstream(255)) == "<CUstream 0xff>"
    assert repr(driver.CUdeviceptr(255)) == "<CUdeviceptr 255>"
    assert repr(driver.CUdevice(-1)) == "<CUdevice -1>"


@pytest.mark.parametrize("cls", [driver.CUresult, runtime.cudaError_t, nvrtc.nvrtcResult])
def test_enums_are_int_enums_that_pickle(cls):
    assert issubclass(cls, enum.IntEnum)
    assert pickle.loads(pickle.dumps(cls(1))) is cls(1)


def test_enum_aliases_are_one_member():
    assert driver.CUctx_flags.CU_CTX_BLOCKING_SYNC is driver.CUctx_flags.CU_CTX_SCHED_BLOCKING_SYNC


def test_a_member_is_found_by_any_kind_of_number_and_cannot_be_changed():
    member = driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY
    assert driver.CUresult(2) is driver.CUresult(2.0) is driver.CUresult(member) is driver.CUresult(value=2) is member
    assert (member.name, member.value) == ("CUDA_ERROR_OUT_OF_MEMORY", 2)
    with pytest.raises(ValueError, match="-7 is not a valid CUresult"):
        driver.CUresult(-7)
    with pytest.raises(AttributeError):
        member.value = 3


def test_dir_lists_an_enums_aliases():
    assert {"CU_CTX_BLOCKING_SYNC", "CU_CTX_SCHED_BLOCKING_SYNC"} <= set(dir(driver.CUctx_flags))


def test_a_struct_can_view_foreign_memory():
    storage = (ctypes.c_int * 2)(1, 5)
    location = driver.CUmemLocation(_ptr=ctypes.addressof(storage))
    assert location.type is driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
    location.id = 6
    assert list(storage) == [1, 6]


def test_a_nested_struct_is_a_live_view():
    desc = driver.CUmemAccessDesc()
    location = desc.location
    location.id = 3
    assert memory.peek(desc.getPtr(), 12) == i32(0, 3, 0)
    desc.location.id = 4
    assert location.id == 4


def test_assigning_a_nested_struct_copies_it():
    desc, location = driver.CUmemAccessDesc(), driver.CUmemLocation()
    location.id = 3
    desc.location = location
    location.id = 4
    assert desc.location.id == 3


def test_the_members_of_a_union_overlap():
    desc = driver.CUDA_RESOURCE_DESC()
    desc.res.linear.devPtr = 0x1000
    assert int(desc.res.array.hArray) == 0x1000


def test_a_view_keeps_its_parent_alive():
    desc = driver.CUmemAccessDesc()
    desc.location.type = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST
    location = desc.location
    del desc
    _others = reuse_freed_memory(driver.CUmemAccessDesc)
    assert location.type is driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST


def test_a_list_member_is_replaced_emptied_and_kept_alive():
    config = driver.CUlaunchConfig()
    for priorities in ([1, 2], [], [3]):
        attributes = [driver.CUlaunchAttribute() for _ in priorities]
        for index, priority in enumerate(priorities):
            attributes[index].value.priority = priority
        config.attrs = attributes
        config.numAttrs = len(priorities)
        del attributes
        _others = reuse_freed_memory(driver.CUlaunchAttribute)
        assert [attribute.value.priority for attribute in config.attrs] == priorities


def test_a_struct_keeps_the_buffer_of_a_pointer_member_alive():
    copy = driver.CUDA_MEMCPY2D()
    copy.srcHost = bytearray(b"payload!")
    gc.collect()
    _others = [bytearray(b"garbage!") for _ in range(100)]
    assert memory.peek(copy.srcHost, 8) == b"payload!"


def test_array_members_are_lists():
    desc = driver.CUDA_TEXTURE_DESC()
    desc.borderColor = [0.0, 0.25, 0.5, 1.0]
    desc.addressMode = [driver.CUaddress_mode(mode) for mode in (1, 2, 3)]
    assert desc.borderColor == [0.0, 0.25, 0.5, 1.0]
    assert memory.peek(desc.getPtr(), 12) == i32(1, 2, 3)


def test_character_arrays_keep_zero_bytes():
    handle = driver.CUipcMemHandle()
    handle.reserved = b"\0\xff" * 32
    assert handle.reserved == memory.peek(handle.getPtr(), 64) == b"\0\xff" * 32


@pytest.mark.parametrize(
    ("value", "error"), [(2**31, OverflowError), (-(2**31) - 1, OverflowError), ("1", TypeError), (None, TypeError)]
)
def test_a_refused_value_leaves_the_member_unchanged(value, error):
    location = driver.CUmemLocation()
    location.id = 5
    with pytest.raises(error):
        location.id = value
    assert location.id == 5


def test_a_mistyped_member_is_an_error():
    with pytest.raises(AttributeError):
        driver.CUDA_MEMCPY2D().widthInBytes = 1


def test_a_structs_repr_lists_its_members():
    assert repr(runtime.make_cudaPos(1, 2, 3)) == "x : 1\ny : 2\nz : 3"
