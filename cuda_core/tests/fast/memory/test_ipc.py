import os
import pickle
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from cuda.core import Buffer, DeviceMemoryResource

from cutesting import child
from cutesting.platforms import needs_posix_ipc
from cutesting.simulator import processes
from cutesting.waiting import eventually

pytestmark = needs_posix_ipc

PROGRAM = """
import multiprocessing, pickle
import numpy as np
from cuda.core import *

def bytes_of(buffer, stream):
    array = np.zeros(buffer.size, np.uint8)
    buffer.copy_to(Buffer.from_handle(array.ctypes.data, array.size), stream=stream)
    stream.sync()
    return np.unique(array).tolist()

def importer(pipe, early, event):
    Device().set_current()
    stream = Device().create_stream()
    stream.wait(event)
    assert event.is_ipc_enabled and bytes_of(early, stream) == [1, 2]
    early.close()
    for buffer in iter(pipe.recv, None):
        resource = buffer.memory_resource
        assert buffer.is_mapped and resource.is_ipc_enabled
        if isinstance(buffer, VirtualMemoryBuffer):
            refused = lambda: buffer.ipc_descriptor
        else:
            assert type(resource).from_registry(resource.uuid) is resource
            with pickle.loads(pickle.dumps(buffer)) as twin:
                assert twin == buffer
            refused = lambda: resource.allocate(8, stream=stream)
        try:
            refused()
        except (TypeError, RuntimeError):
            seen = bytes_of(buffer, stream)
        buffer.fill(9, stream=stream)
        buffer.close(stream)
        stream.sync()
        pipe.send(seen)

if __name__ == "__main__":
    device = Device()
    device.set_current()
    stream = device.create_stream()
    virtual = VirtualMemoryResource(device)
    first = virtual.allocate(1)
    grown = virtual.modify_allocation(first, first.size + 1)
    grown.fill(2, stream=stream)
    first.fill(1, stream=stream)
    event = stream.record(options={"ipc_enabled": True})
    spawn = multiprocessing.get_context("spawn")
    pipe, other_end = spawn.Pipe()
    process = spawn.Process(target=importer, args=(other_end, grown, event))
    process.start()
    other_end.close()
    shared = {"ipc_enabled": True}
    resources = [DeviceMemoryResource(device, shared), PinnedMemoryResource(shared), virtual]
    for value, resource in enumerate(resources, 3):
        with resource.allocate(64, stream=stream) as buffer:
            buffer.fill(value, stream=stream)
            stream.sync()
            pipe.send(buffer)
            print(pipe.recv(), bytes_of(buffer, stream))
    pipe.send(None)
    process.join()
    print(process.exitcode)
"""


@pytest.fixture
def shared(device):
    resource = DeviceMemoryResource(device, {"ipc_enabled": True})
    yield resource
    resource.close()


def test_another_process_reads_and_writes_each_kind_of_memory(backend, device, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    code = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"
    output = child.run(code, tmp_path / "program.py", env=processes.variables(backend))
    assert output.splitlines() == ["[3] [9]", "[4] [9]", "[5] [9]", "0"]


def test_a_pool_is_mapped_from_a_file_descriptor_and_found_by_its_uuid(simulator, shared, stream):
    with shared.allocate(64, stream=stream) as buffer:
        with pytest.raises(RuntimeError, match="was not found"):
            pickle.loads(pickle.dumps(buffer))
        mapped = DeviceMemoryResource.from_allocation_handle(0, int(shared.allocation_handle))
        assert (mapped.uuid, mapped.is_mapped, shared.is_mapped) == (None, True, False)
        assert mapped.register(shared.uuid) is mapped is pickle.loads(pickle.dumps(shared))
        one, two = (pickle.loads(pickle.dumps(buffer)) for _ in range(2))
        assert one.handle == two.handle != buffer.handle and one.ipc_descriptor.size == 64
        mapped.close()
        one.close()
        two.fill(1, stream=stream)
        two.close(stream)
    assert simulator.calls("cuMemPoolDestroy") == ["cuMemPoolDestroy"]


def test_a_close_frees_nothing_that_an_import_under_way_is_given(simulator, shared, stream):
    from cuda.core._memory.sharing import _Import

    mapped = DeviceMemoryResource.from_allocation_handle(0, int(shared.allocation_handle))
    with shared.allocate(64, stream=stream) as buffer, ThreadPoolExecutor(1) as thread:
        # Without the GIL, an object is finalised by the thread that made it.
        first = thread.submit(Buffer.from_ipc_descriptor, mapped, buffer.ipc_descriptor, stream=stream).result()
        with _Import._lock:
            closing = thread.submit(first.close)
            assert eventually(lambda: simulator.calls("cuStreamSynchronize")) and not wait([closing], 0.05).done
            second = Buffer.from_ipc_descriptor(mapped, buffer.ipc_descriptor, stream=stream)
        closing.result()
        second.fill(1, stream=stream)
        second.close()
    assert simulator.calls("cuMemPoolImportPointer", "cuMemFree") == ["cuMemPoolImportPointer", "cuMemFree"]


def test_the_last_close_frees_what_another_thread_imported(simulator, shared, stream):
    mapped = DeviceMemoryResource.from_allocation_handle(0, int(shared.allocation_handle))
    with shared.allocate(64, stream=stream) as buffer, ThreadPoolExecutor(1) as thread:
        first = thread.submit(Buffer.from_ipc_descriptor, mapped, buffer.ipc_descriptor, stream=stream).result()
        second = Buffer.from_ipc_descriptor(mapped, buffer.ipc_descriptor, stream=stream)
        thread.submit(first.close).result()
        assert simulator.calls("cuMemFree") == []
        second.close()
        # A later free would take the memory of the next import, which gets the same address.
        assert simulator.calls("cuMemFree") == ["cuMemFree"]


def test_a_descriptor_cannot_claim_more_than_was_allocated(simulator, shared, stream):
    mapped = DeviceMemoryResource.from_allocation_handle(0, shared.allocation_handle)
    with shared.allocate(64, stream=stream) as buffer:
        too_large = type(buffer.ipc_descriptor)(buffer.ipc_descriptor._payload, 1 << 30)
        with pytest.raises(ValueError, match="claims"):
            Buffer.from_ipc_descriptor(mapped, too_large, stream=stream)
        with pytest.raises(TypeError, match="mapped"):
            Buffer.from_ipc_descriptor(shared, buffer.ipc_descriptor, stream=stream)


def test_the_file_descriptor_is_closed_with_its_resource(shared):
    handle, number = shared.allocation_handle, int(shared.allocation_handle)
    with pytest.raises(TypeError, match="pickl"):
        pickle.dumps(handle)
    shared.close()
    assert handle.is_closed and handle.uuid == shared.uuid
    with pytest.raises(OSError):
        os.fstat(number)


def test_what_is_not_ipc_enabled_says_so(device, stream):
    with device.allocate(8, stream=stream) as buffer:
        for thing, name in (buffer, "ipc_descriptor"), (stream.record(), "ipc_descriptor"):
            with pytest.raises(RuntimeError, match="not IPC-enabled"):
                getattr(thing, name)
            with pytest.raises((TypeError, RuntimeError)):
                pickle.dumps(thing)
        assert not (buffer.is_mapped or device.memory_resource.is_ipc_enabled or device.memory_resource.uuid)
    with pytest.raises(TypeError, match="timing"):
        stream.record(options={"ipc_enabled": True, "timing_enabled": True})
