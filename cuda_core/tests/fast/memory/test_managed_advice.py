import pytest
from cuda.bindings import driver
from cuda.core import Host, ManagedBuffer, ManagedMemoryResource

from cutesting import environment
from cutesting.calls import check

IS_CUDA_12 = int(environment.major()) == 12


@pytest.fixture
def buffer(device):
    if not device.properties.concurrent_managed_access:
        pytest.skip("needs concurrent managed access")
    pointer = check(driver.cuMemAllocManaged(1 << 16, driver.CUmemAttach_flags.CU_MEM_ATTACH_GLOBAL))
    yield ManagedBuffer.from_handle(pointer, 1 << 16)
    check(driver.cuMemFree(pointer))


def test_advice_is_read_back_and_withdrawn(device, buffer):
    assert (buffer.read_mostly, buffer.preferred_location, buffer.accessed_by) == (False, None, set())
    buffer.read_mostly, buffer.preferred_location, buffer.accessed_by = True, device, [device, Host()]
    assert (buffer.read_mostly, buffer.preferred_location, buffer.accessed_by) == (True, device, {device, Host()})
    buffer.read_mostly, buffer.preferred_location, buffer.accessed_by = False, Host(), [device]
    assert (buffer.read_mostly, buffer.preferred_location, buffer.accessed_by) == (False, Host(), {device})
    buffer.preferred_location = None
    buffer.accessed_by.clear()
    assert (buffer.preferred_location, len(buffer.accessed_by)) == (None, 0)


def test_a_prefetch_is_remembered(device, stream, buffer):
    assert buffer.last_prefetch_location is None
    for place in device, Host():
        buffer.prefetch(place, stream=stream)
        stream.sync()
        assert buffer.last_prefetch_location == place


def test_discarding_needs_cuda_13(device, stream, buffer):
    if IS_CUDA_12:
        with pytest.raises(NotImplementedError, match="CUDA 13"):
            buffer.discard(stream=stream)
        return
    with ManagedMemoryResource().allocate(1 << 16, stream=stream) as pooled:
        pooled.discard(stream=stream)
        pooled.discard_prefetch(device, stream=stream)
        stream.sync()
        assert pooled.last_prefetch_location == device


def test_wrong_locations_and_a_closed_buffer_are_refused(stream, buffer):
    with pytest.raises(TypeError, match=r"Device.*Host"):
        buffer.prefetch(0, stream=stream)
    with pytest.raises((TypeError, ValueError), match=r"(?i)host"):
        buffer.accessed_by.add(Host(0))
    buffer.close()
    with pytest.raises(RuntimeError, match="closed"):
        buffer.read_mostly = True
