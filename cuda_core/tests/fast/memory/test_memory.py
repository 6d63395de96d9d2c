import ctypes
import weakref

import numpy as np
import pytest
from cuda.bindings import driver
from cuda.core import (
    Buffer,
    DeviceMemoryResource,
    DeviceMemoryResourceOptions,
    LegacyPinnedMemoryResource,
    ManagedMemoryResource,
    ManagedMemoryResourceOptions,
    MemoryResource,
    PinnedMemoryResource,
    PinnedMemoryResourceOptions,
)

from cutesting import environment
from cutesting.calls import check
from cutesting.transfers import download, host_view, pinned, upload, zeros

DATA = np.arange(64, dtype=np.uint8)
POOL_SIZE = 64 << 20
CUDA, CUDA_HOST, CUDA_MANAGED = (2, 0), (3, 0), (13, 0)


def need_pinned_pools(device):
    if not device.properties.host_numa_memory_pools_supported:
        pytest.skip("the GPU has no pools of pinned memory")


def need_managed_pools(device):
    if environment.major() < 13:
        pytest.skip("pools of managed memory came with CUDA 13")
    if not device.properties.concurrent_managed_access:
        pytest.skip("the GPU has no pools of managed memory")


class Recording(MemoryResource):
    """A user's resource."""

    is_device_accessible, is_host_accessible, device_id = True, False, 0

    def __init__(self):
        self.freed = []

    def allocate(self, size, *, stream):
        return Buffer.from_handle(int(check(driver.cuMemAlloc(size))), size, mr=self)

    def deallocate(self, ptr, size, *, stream=None):
        self.freed.append((int(ptr), size, stream))
        check(driver.cuMemFree(ptr))


@pytest.mark.parametrize(
    ("make", "needs", "on_host", "dlpack_device"),
    [
        pytest.param(DeviceMemoryResource, None, False, CUDA, id="device"),
        pytest.param(lambda d: DeviceMemoryResource(d, DeviceMemoryResourceOptions()), None, False, CUDA, id="pool"),
        pytest.param(lambda _: LegacyPinnedMemoryResource(), None, True, CUDA_HOST, id="legacy"),
        pytest.param(lambda _: PinnedMemoryResource(), need_pinned_pools, True, CUDA_HOST, id="pinned"),
        pytest.param(
            lambda _: PinnedMemoryResource(PinnedMemoryResourceOptions(max_size=POOL_SIZE, numa_id=0)),
            need_pinned_pools,
            True,
            CUDA_HOST,
            id="pinned-pool",
        ),
        pytest.param(lambda _: ManagedMemoryResource(), need_managed_pools, True, CUDA_MANAGED, id="managed"),
        pytest.param(lambda _: Recording(), None, False, CUDA, id="user"),
    ],
)
def test_each_resource_holds_data(device, stream, make, needs, on_host, dlpack_device):
    if needs:
        needs(device)
    resource, source = make(device), pinned(DATA)
    buffer = resource.allocate(DATA.nbytes, stream=stream)
    assert (buffer.size, buffer.memory_resource) == (DATA.nbytes, resource)
    assert (buffer.is_device_accessible, buffer.is_host_accessible) == (True, on_host)
    assert (resource.is_device_accessible, resource.is_host_accessible) == (True, on_host)
    assert buffer.is_managed is (dlpack_device == CUDA_MANAGED)
    assert buffer.__dlpack_device__() == dlpack_device
    buffer.copy_from(source, stream=stream)
    assert download(buffer, stream) == DATA.tolist()
    if on_host:
        assert host_view(buffer).tolist() == DATA.tolist()


def test_copy_to_allocates_from_the_same_resource(device, stream):
    source = upload(DATA, stream)
    copy = source.copy_to(stream=stream)
    assert int(copy.handle) != int(source.handle)
    assert (copy.memory_resource, copy.device_id) == (device.memory_resource, 0)
    assert download(copy, stream) == DATA.tolist()
    assert source.copy_to(copy, stream=stream) is copy


@pytest.mark.parametrize("method", ["copy_to", "copy_from"])
def test_a_copy_needs_equal_sizes_and_a_stream(stream, method):
    small, large = zeros(8, stream), zeros(16, stream)
    with pytest.raises(ValueError, match="size"):
        getattr(small, method)(large, stream=stream)
    with pytest.raises(TypeError, match="stream"):
        getattr(small, method)(small, stream=None)


@pytest.mark.parametrize(
    ("value", "pattern"),
    [(255, b"\xff"), (b"a", b"a"), (b"ab", b"ab"), (bytearray(b"abcd"), b"abcd"), (np.float32(1), b"\0\0\x80\x3f")],
    ids=["int", "one", "two", "four", "numpy"],
)
def test_fill_repeats_the_pattern(stream, value, pattern):
    buffer = zeros(24, stream)
    buffer.fill(value, stream=stream)
    assert bytes(download(buffer, stream)) == pattern * (24 // len(pattern))


@pytest.mark.parametrize(
    ("value", "error"),
    [(256, OverflowError), (-1, OverflowError), (1.0, TypeError), (b"abc", ValueError), (b"abcd", ValueError)],
    ids=["large", "negative", "float", "three", "indivisible"],
)
def test_a_bad_fill_changes_nothing(stream, value, error):
    buffer = zeros(6, stream)
    with pytest.raises(error):
        buffer.fill(value, stream=stream)
    assert download(buffer, stream) == [0] * 6


def test_an_empty_buffer(device, stream):
    for resource in (device.memory_resource, LegacyPinnedMemoryResource()):
        with resource.allocate(0, stream=stream) as empty:
            assert empty.size == 0


def test_a_bad_size_is_refused(device, stream):
    with pytest.raises((OverflowError, ValueError)):
        device.allocate(-1, stream=stream)
    with pytest.raises(TypeError):
        device.allocate("8", stream=stream)


def test_running_out_of_memory_is_named_and_survivable(device, stream):
    pool = DeviceMemoryResource(device, {"max_size": POOL_SIZE})
    with pytest.raises(Exception, match="OUT_OF_MEMORY"):
        pool.allocate(16 * POOL_SIZE, stream=stream)
    assert pool.allocate(8, stream=stream).size == 8


def test_pool_attributes_follow_its_use(device, stream):
    pool = DeviceMemoryResource(device, {"max_size": POOL_SIZE})
    assert (pool.is_handle_owned, pool.device_id, pool.attributes.used_mem_current) == (True, 0, 0)
    with pool.allocate(4096, stream=stream):
        stream.sync()
        assert pool.attributes.reserved_mem_current >= pool.attributes.used_mem_current >= 4096
    stream.sync()
    assert pool.attributes.used_mem_current == 0
    assert pool.attributes.used_mem_high >= 4096
    assert pool.attributes.reuse_allow_opportunistic is True


def test_without_options_a_resource_borrows_the_devices_pool(device, stream):
    borrowed = DeviceMemoryResource(device)
    assert (borrowed.is_handle_owned, int(borrowed.handle)) == (False, int(check(driver.cuDeviceGetMemPool(0))))
    borrowed.close()
    assert download(zeros(4, stream), stream) == [0] * 4


def test_peer_access_to_a_pool(device, second_device):
    if not second_device.can_access_peer(device):
        pytest.skip("the GPUs are not peers")
    pool, location = DeviceMemoryResource(device, {}), driver.CUmemLocation()
    location.type, location.id = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE, 1
    for peers in ([second_device], []):
        pool.peer_accessible_by = peers
        assert list(pool.peer_accessible_by) == peers
        assert bool(check(driver.cuMemPoolGetAccess(pool.handle, location))) is bool(peers)


@pytest.mark.parametrize(
    ("location", "kind", "expected"),
    [(0, None, ("device", 0)), (-1, None, ("host", None)), (0, "host_numa", ("host_numa", 0)), (None, None, None)],
    ids=["device", "host", "numa", "anywhere"],
)
def test_managed_memory_has_a_preferred_location(device, location, kind, expected):
    need_managed_pools(device)
    options = ManagedMemoryResourceOptions(preferred_location=location, preferred_location_type=kind)
    assert ManagedMemoryResource(options).preferred_location == expected


@pytest.mark.parametrize(("location", "kind"), [(-2, None), (None, "device"), (0, "moon")])
def test_a_bad_preferred_location_is_refused(device, location, kind):
    need_managed_pools(device)
    with pytest.raises(ValueError, match=r"(?i)location"):
        ManagedMemoryResource({"preferred_location": location, "preferred_location_type": kind})


def test_a_users_resource_frees_once_on_the_closing_stream(device, stream):
    resource = Recording()
    buffer = resource.allocate(32, stream=stream)
    pointer = int(buffer.handle)
    buffer.close(stream)
    buffer.close(stream)
    del buffer
    assert resource.freed == [(pointer, 32, stream)]


def test_a_buffer_over_foreign_memory_keeps_its_owner(stream):
    array = np.zeros_like(DATA)
    watch, wrapped = weakref.ref(array), Buffer.from_handle(array.ctypes.data, array.nbytes, owner=array)
    del array
    assert (wrapped.is_host_accessible, wrapped.is_device_accessible) == (True, False)
    upload(DATA, stream).copy_to(wrapped, stream=stream)
    stream.sync()
    assert wrapped.owner.tolist() == DATA.tolist()
    wrapped.close()
    assert watch() is None


def test_a_buffer_over_a_bare_pointer_asks_the_driver_and_frees_nothing(device, stream):
    real = upload(DATA, stream)
    with Buffer.from_handle(int(real.handle), 8) as part:
        assert (part.is_host_accessible, part.is_device_accessible, part.device_id) == (False, True, 0)
        part.fill(0, stream=stream)
        with pytest.raises(ValueError, match=r"destination|dst"):
            part.copy_to(stream=stream)
    assert download(real, stream) == [0] * 8 + DATA[8:].tolist()
    with pytest.raises(ValueError, match="owner"):
        Buffer.from_handle(int(real.handle), 8, mr=device.memory_resource, owner=real)


def test_numpy_shares_a_pinned_buffer(stream):
    buffer = pinned(DATA)
    array = np.from_dlpack(buffer)
    assert (array.ctypes.data, array.dtype, array.tolist()) == (int(buffer.handle), np.int8, DATA.tolist())
    buffer.fill(1, stream=stream)
    stream.sync()
    assert array.tolist() == [1] * 64


@pytest.mark.parametrize(
    ("version", "name"), [(None, "dltensor"), ((0, 8), "dltensor"), ((1, 0), "dltensor_versioned")]
)
def test_the_capsule_suits_the_consumers_version(stream, version, name):
    is_valid = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_IsValid", ctypes.pythonapi)
    )
    assert is_valid(zeros(8, stream).__dlpack__(max_version=version), name.encode())


@pytest.mark.parametrize("request_", [{"copy": True}, {"dl_device": (1, 0)}], ids=["copy", "device"])
def test_dlpack_refuses_to_copy(stream, request_):
    with pytest.raises(BufferError):
        zeros(8, stream).__dlpack__(**request_)


def test_trimming_gives_unused_memory_back(device, stream):
    pool = DeviceMemoryResource(device)
    pool.allocate(1 << 26, stream=stream).close()
    stream.sync()
    reserved = pool.attributes.reserved_mem_current
    pool.trim(reserved)
    assert pool.attributes.reserved_mem_current == reserved >= 1 << 26
    pool.trim()
    assert pool.attributes.reserved_mem_current < reserved


def test_a_lack_of_memory_is_a_memory_error(device, stream):
    with pytest.raises(MemoryError, match="CUDA_ERROR_OUT_OF_MEMORY"):
        device.allocate(1 << 44, stream=stream)


def test_another_librarys_pointer_is_an_address():
    class Pointer:
        def __int__(self):
            return 4096

    assert int(Buffer.from_handle(Pointer(), 8).handle) == 4096
