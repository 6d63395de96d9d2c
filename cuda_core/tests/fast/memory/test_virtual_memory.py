import pickle

import numpy as np
import pytest
from cuda.bindings import driver
from cuda.core import Buffer, CUDAError, VirtualMemoryResource
from cuda.core._memory._ipc import VirtualMemoryFdBufferDescriptor

from cutesting.calls import check
from cutesting.platforms import needs_posix_ipc


def values(buffer, stream):
    array = np.zeros(buffer.size, np.uint8)
    buffer.copy_to(Buffer.from_handle(array.ctypes.data, array.size), stream=stream)
    stream.sync()
    return array[[0, -1]].tolist()


@pytest.mark.parametrize("crowded", [False, True])
def test_a_grown_buffer_shares_the_memory_of_the_first(backend, device, stream, crowded):
    resource = VirtualMemoryResource(device)
    first = resource.allocate(1, stream=stream)
    with resource.allocate(int(crowded)), resource.modify_allocation(first, first.size + 1) as grown:
        assert grown.size == 2 * first.size > 2 and not grown.is_mapped
        assert not backend or (grown.handle != first.handle) == crowded
        grown.fill(2, stream=stream)
        first.fill(1, stream=stream)
        first.close()
        assert values(grown, stream) == [1, 2]
        with resource.modify_allocation(grown, 1) as alias:
            assert alias == grown and alias is not grown


def test_a_graph_keeps_the_mapping_and_a_capture_survives_a_release(device, stream):
    resource = VirtualMemoryResource(device, {"handle_type": None})
    kept, dropped = resource.allocate(1), resource.allocate(1)
    builder = device.create_graph_builder().begin_building("global")
    kept.fill(3, stream=builder)
    del dropped
    view = Buffer.from_handle(kept.handle, kept.size)
    kept.close()
    graph = builder.end_building().complete()
    graph.launch(stream)
    assert values(view, stream) == [3, 3]


def test_the_host_writes_host_memory(simulator, device):
    with VirtualMemoryResource(device, {"location_type": "host_numa", "numa_id": 0}).allocate(8) as buffer:
        np.from_dlpack(buffer)[:] = 4
        assert (buffer.device_id, buffer.memory_resource.device, np.from_dlpack(buffer)[-1]) == (-1, None, 4)


@pytest.mark.parametrize("function", ["cuMemCreate", "cuMemAddressReserve", "cuMemMap", "cuMemSetAccess"])
def test_a_failed_allocation_leaves_nothing(simulator, device, function):
    with simulator.failing(function, "OUT_OF_MEMORY"), pytest.raises(CUDAError, match="OUT_OF_MEMORY"):
        VirtualMemoryResource(device).allocate(1)


@needs_posix_ipc
@pytest.mark.parametrize("handle_type", ["posix_fd", "fabric"])
def test_a_descriptor_is_rebuilt_from_its_parts(simulator, device, stream, handle_type):
    resource = pickle.loads(pickle.dumps(VirtualMemoryResource(device, {"handle_type": handle_type, "peers": [1]})))
    assert resource.config.peers == (1,)
    with resource.allocate(1) as buffer:
        buffer.fill(5, stream=stream)
        sent = buffer.ipc_descriptor
        if handle_type == "fabric":
            rebuilt = pickle.loads(
                pickle.dumps(sent.from_handles(sent.handles, sent.sizes, size=8, owner_uuid=sent.owner_uuid))
            )
            assert rebuilt.owner_uuid == device.uuid
        else:
            rebuilt = sent.from_fds(sent.fds, sent.sizes, size=8)
            assert sent.from_fds(sent.handles, sent.sizes).fds == sent.fds
        assert rebuilt.handle_type == handle_type
        with Buffer.from_ipc_descriptor(resource, rebuilt, stream=stream) as imported:
            assert (imported.size, imported.is_mapped, values(imported, stream)) == (8, True, [5, 5])


@needs_posix_ipc
def test_an_import_that_cannot_be_right_is_refused(simulator, device, stream):
    resource = VirtualMemoryResource(device)
    sent = resource.allocate(1).ipc_descriptor
    for importer, descriptor, words in [
        (VirtualMemoryResource(1), sent, "on device 0"),
        (VirtualMemoryResource(device, {"handle_type": "fabric"}), sent, "handle_type"),
        (resource, VirtualMemoryFdBufferDescriptor.from_fds(sent.fds, [5]), "multiple"),
    ]:
        with pytest.raises(ValueError, match=words):
            Buffer.from_ipc_descriptor(importer, descriptor, stream=stream)


def test_it_frees_a_range_that_the_caller_mapped(simulator, device, stream):
    resource = VirtualMemoryResource(device)
    wanted, size = driver.CUmemAllocationProp(), 2 << 20
    wanted.type = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
    wanted.location.type = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
    start, physical = check(driver.cuMemAddressReserve(size, 0, 0, 0)), check(driver.cuMemCreate(size, wanted, 0))
    check(driver.cuMemMap(start, size, 0, physical, 0))
    check(driver.cuMemRelease(physical))
    Buffer.from_handle(start, size, resource, stream=stream).close()
    assert simulator.calls("cuMemUnmap", "cuMemAddressFree") == ["cuMemUnmap", "cuMemAddressFree"]


@pytest.mark.parametrize(
    "config",
    [
        {"allocation_type": "managed"},
        {"location_type": "host", "handle_type": "fabric"},
        {"numa_id": 0},
        {"self_access": "x"},
        {"peers": [99]},
    ],
)
def test_wrong_options_are_refused(device, config):
    with pytest.raises(ValueError):
        VirtualMemoryResource(device, config)
