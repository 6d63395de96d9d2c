"""How pools and their buffers reach other processes. This needs Linux, where a pool is named by a file descriptor."""

from __future__ import annotations

import os
import threading
from dataclasses import dataclass
from multiprocessing import context, reduction
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn
from weakref import WeakKeyDictionary, WeakValueDictionary, finalize

from cuda.bindings import driver
from cuda.core._device import Device
from cuda.core._launch._native import Buffer, buffer_over, call_in, own, release_now

if TYPE_CHECKING:
    from uuid import UUID

    from cuda.core._base.handles import Handle
    from cuda.core._memory.pools import SharedPoolResource
    from cuda.core.typing import IsStreamType

POSIX_FD = driver.CUmemAllocationHandleType.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

registry: WeakValueDictionary[UUID, Any] = WeakValueDictionary()
_descriptors: WeakKeyDictionary[Handle, IPCBufferDescriptor] = WeakKeyDictionary()


class _Import:
    """One buffer's share of imported memory.

    A second import gives the same address, which must be freed only once, and not between that import and its use.
    So the last share frees it under the lock that imports take.
    """

    _lock = threading.RLock()
    # The memory, with the ids of its shares.
    _imported: ClassVar[dict[tuple[int, bytes], tuple[Handle, set[int]]]] = {}

    def __init__(self, pool: Handle, payload: bytes, context: Handle) -> None:
        self._key, self._shares = (pool.address, payload), set[int]()
        with self._lock:
            if known := self._imported.get(self._key):
                known[1].add(id(self))
            # The collector may have dropped the last other share just now, on this thread.
            if known is None or self._key not in self._imported:
                data = driver.CUmemPoolPtrExportData()
                data.reserved = payload
                pointer = call_in(context, "cuMemPoolImportPointer", pool.address, data)
                known = own("imported memory", pointer, context, pool), {id(self)}
                self._imported[self._key] = known
            self.address, self._shares = known[0].address, known[1]

    def __del__(self) -> None:
        with self._lock:
            if id(self) in self._shares:
                self._shares.remove(id(self))
                if not self._shares:
                    release_now(self._imported.pop(self._key)[0])


class IPCAllocationHandle:
    """Owns the file descriptor of a pool or of physical memory. `multiprocessing` can send it; plain pickle cannot."""

    def __init__(self, descriptor: int, uuid: UUID | None = None) -> None:
        self._descriptor, self._uuid = descriptor, uuid
        self._close = finalize(self, os.close, descriptor)

    def close(self) -> None:
        """Closes the file descriptor."""
        self._close()

    @property
    def is_closed(self) -> bool:
        """Whether `close` was called."""
        return not self._close.alive

    @property
    def handle(self) -> int:
        """The file descriptor, which is -1 once closed."""
        return -1 if self.is_closed else self._descriptor

    @property
    def uuid(self) -> UUID | None:
        """That of the pool's resource."""
        return self._uuid

    def __int__(self) -> int:
        if self.is_closed:
            raise ValueError("this IPCAllocationHandle is closed")
        return self._descriptor

    def __reduce__(self) -> NoReturn:
        raise TypeError("A file descriptor cannot be pickled. Send it through multiprocessing.")


def _send_handle(handle: IPCAllocationHandle) -> tuple[Any, ...]:
    # A new process inherits the descriptor after the pickling, so it must stay open until then.
    if (starting := context.get_spawning_popen()) is not None:
        vars(starting).setdefault("_cuda_core_handles", []).append(handle)
    return _receive_handle, (reduction.DupFd(int(handle)), handle.uuid)


def _receive_handle(sent: Any, uuid: UUID | None) -> IPCAllocationHandle:
    return IPCAllocationHandle(sent.detach(), uuid)


reduction.register(IPCAllocationHandle, _send_handle)


@dataclass(frozen=True)
class IPCBufferDescriptor:
    """Names a buffer of `size` bytes within a shared pool. It can be pickled."""

    _payload: bytes
    size: int


def send_by_multiprocessing(kind: type[SharedPoolResource]) -> None:
    reduction.register(kind, _send_pool)


def _send_pool(resource: SharedPoolResource) -> tuple[Any, ...]:
    if not resource.is_ipc_enabled:
        raise TypeError("Memory resource is not IPC-enabled. Create it with ipc_enabled=True.")
    device = Device(resource.device_id) if resource.device_id >= 0 else None
    return _receive_pool, (type(resource), device, resource.allocation_handle, resource.uuid)


def _receive_pool(kind: Any, device: Device | None, handle: IPCAllocationHandle, uuid: UUID | None) -> Any:
    place = () if device is None else (device,)
    mapped = kind.from_allocation_handle(*place, handle)
    return mapped if uuid is None else mapped.register(uuid)


def registered(uuid: UUID) -> Any:
    resource = registry.get(uuid)
    return None if resource is None or resource.is_closed else resource


def export_buffer(memory: Handle, size: int) -> IPCBufferDescriptor:
    if (known := _descriptors.get(memory)) is not None:
        return known
    payload = bytes(call_in(None, "cuMemPoolExportPointer", memory.address).reserved) if size else b""
    return _descriptors.setdefault(memory, IPCBufferDescriptor(payload, size))


def import_buffer(resource: SharedPoolResource, descriptor: object, stream: IsStreamType) -> Buffer:
    if not isinstance(descriptor, IPCBufferDescriptor):
        raise TypeError(f"a pool imports the ipc_descriptor of a pool's buffer, not {type(descriptor).__name__}")
    pool = resource._live()
    if not resource.is_mapped:
        raise TypeError("Only a mapped resource imports buffers. Make one with from_allocation_handle.")
    place = Device(resource.device_id if resource.device_id >= 0 else None)._any_context()
    memory = own(None, 0, None, None)
    if descriptor.size:
        share = _Import(pool, descriptor._payload, place)
        memory = own(None, share.address, None, share)
        size_of_range = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_RANGE_SIZE
        if descriptor.size > (size := call_in(place, "cuPointerGetAttribute", size_of_range, memory.address)):
            raise ValueError(f"the descriptor claims {descriptor.size} bytes, but the allocation has {size}")
    buffer = buffer_over(Buffer, memory, descriptor.size, resource, stream, place)
    _descriptors[buffer._share()] = descriptor
    return buffer
