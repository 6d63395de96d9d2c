"""What another process needs to map virtual memory: a name and a size for each piece of physical memory."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable
from typing import ClassVar, Generic, TypeVar

from cuda.core._memory.sharing import IPCAllocationHandle
from cuda.core.typing import VirtualMemoryHandleType

_Name = TypeVar("_Name")
_FABRIC_HANDLE_BYTES = 64


class Descriptor(Generic[_Name]):
    _handle_type: ClassVar[VirtualMemoryHandleType]

    def __init__(self, names: Iterable[_Name], sizes: Iterable[int], size: int | None = None) -> None:
        self._names, self._sizes = tuple(names), tuple(map(operator.index, sizes))
        self._size = sum(self._sizes) if size is None else operator.index(size)
        if len(self._names) != len(self._sizes) or any(each <= 0 for each in self._sizes):
            raise ValueError(f"each of the {len(self._names)} handles needs a positive size, but got {self._sizes}")
        if not 0 <= self._size <= sum(self._sizes):
            raise ValueError(f"size must be within [0, {sum(self._sizes)}], the sum of the sizes, got {size}")

    @property
    def handle_type(self) -> VirtualMemoryHandleType:
        """The `handle_type` that the importing resource must have."""
        return self._handle_type

    @property
    def handles(self) -> tuple[_Name, ...]:
        """What names each piece, in the order of their addresses."""
        return self._names

    @property
    def sizes(self) -> tuple[int, ...]:
        """The bytes of each piece, in the order of their addresses."""
        return self._sizes

    @property
    def size(self) -> int:
        """The bytes of the buffer."""
        return self._size


class VirtualMemoryFdBufferDescriptor(Descriptor[IPCAllocationHandle]):
    """File descriptors, which keep the physical memory allocated. `multiprocessing` can send them."""

    _handle_type = VirtualMemoryHandleType.POSIX_FD

    @classmethod
    def from_fds(
        cls, fds: Iterable[int | IPCAllocationHandle], sizes: Iterable[int], *, size: int | None = None
    ) -> VirtualMemoryFdBufferDescriptor:
        """For file descriptors that came another way. An int is duplicated, so the caller still closes its own."""
        handles = [each if isinstance(each, IPCAllocationHandle) else IPCAllocationHandle(os.dup(each)) for each in fds]
        if any(handle.is_closed for handle in handles):
            raise RuntimeError("this IPCAllocationHandle is closed")
        return cls(handles, sizes, size)

    @property
    def fds(self) -> tuple[int, ...]:
        """The file descriptors, which are open for as long as this object lives."""
        return tuple(map(int, self._names))


class VirtualMemoryFabricBufferDescriptor(Descriptor[bytes]):
    """Fabric handles, which can be pickled. The exporter must keep its buffer until they have been imported."""

    _handle_type = VirtualMemoryHandleType.FABRIC
    _owner_uuid: str | None = None

    @classmethod
    def from_handles(
        cls, handles: Iterable[bytes], sizes: Iterable[int], *, size: int | None = None, owner_uuid: str | None = None
    ) -> VirtualMemoryFabricBufferDescriptor:
        """For handles of 64 bytes each that came another way."""
        names = [memoryview(handle).tobytes() for handle in handles]
        if any(len(name) != _FABRIC_HANDLE_BYTES for name in names):
            raise ValueError(f"a fabric handle has {_FABRIC_HANDLE_BYTES} bytes")
        descriptor = cls(names, sizes, size)
        descriptor._owner_uuid = owner_uuid
        return descriptor

    @property
    def owner_uuid(self) -> str | None:
        """The UUID of the device that holds the memory, if the exporter told it."""
        return self._owner_uuid
