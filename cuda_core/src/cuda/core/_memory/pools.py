"""Resources on the driver's stream-ordered pools. With options, a resource creates a pool; without, it borrows one."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, SupportsIndex

from cuda.core._base.attributes import Attribute, Attributes
from cuda.core._base.options import as_options
from cuda.core._device import Device
from cuda.core._launch._native import Buffer, call_in
from cuda.core._memory._native import HAS_HOST_AND_MANAGED_POOLS, Pool, PoolSource
from cuda.core._memory.peers import PeerAccess
from cuda.core._memory.resources import DriverResource, UnpooledResource
from cuda.core._platform import require_linux
from cuda.core.typing import IsStreamType, ManagedMemoryLocationType

if TYPE_CHECKING:
    from uuid import UUID

    from cuda.bindings import driver
    from cuda.core._base.handles import Handle
    from cuda.core._memory.managed import ManagedBuffer
    from cuda.core._memory.sharing import IPCAllocationHandle
    from typing_extensions import Self

Location = tuple[ManagedMemoryLocationType, int | None]
_DEVICE, _HOST, _HOST_NUMA = ManagedMemoryLocationType


@dataclass
class DeviceMemoryResourceOptions:
    """A `max_size` of 0 leaves the pool's limit to the driver."""

    ipc_enabled: bool = False
    max_size: int = 0


@dataclass
class PinnedMemoryResourceOptions:
    """`numa_id` is the host's NUMA node to allocate on. A `max_size` of 0 leaves the pool's limit to the driver."""

    ipc_enabled: bool = False
    max_size: int = 0
    numa_id: int | None = None


@dataclass
class ManagedMemoryResourceOptions:
    """The location is a device's ordinal or a NUMA node, as its type says. Without a type, -1 is the host."""

    preferred_location: int | None = None
    preferred_location_type: ManagedMemoryLocationType | str | None = None


class PoolAttributes(Attributes):
    """The members of CUmemPool_attribute, read anew each time."""

    __slots__ = ()

    reuse_follow_event_dependencies = Attribute(1, bool, "Whether it reuses frees that a stream waits for.")
    reuse_allow_opportunistic = Attribute(2, bool, "Whether it reuses memory whose free has completed.")
    reuse_allow_internal_dependencies = Attribute(3, bool, "Whether it adds waits, to reuse memory.")
    release_threshold = Attribute(4, int, "The unused bytes that it keeps at a synchronisation.")
    reserved_mem_current = Attribute(5, int, "The bytes that it holds now.")
    reserved_mem_high = Attribute(6, int, "The most bytes that it has held.")
    used_mem_current = Attribute(7, int, "The bytes that are allocated from it now.")
    used_mem_high = Attribute(8, int, "The most bytes that were allocated from it.")


class PoolResource(PoolSource, DriverResource):
    _attributes_type = PoolAttributes
    _shared: IPCAllocationHandle | None = None
    _uuid: UUID | None = None

    def _open(self, location: Location | None, *, create: bool, max_size: int = 0, shareable: bool = False) -> Pool:
        self._owned = create
        self._pool = Pool(location, self.is_managed, create, max_size, shareable)
        return self._pool

    def close(self) -> None:
        """A pool that this resource created is destroyed, once its last buffer is freed."""
        self._pool = None
        if self._shared is not None:
            self._shared.close()

    def trim(self, min_bytes_to_keep: int = 0) -> None:
        """Gives the pool's unused memory back to the system. What was freed counts once its stream was waited for."""
        self._live().trim(min_bytes_to_keep)

    @property
    def is_closed(self) -> bool:
        """Whether `close` was called."""
        return self._pool is None

    @property
    def handle(self) -> driver.CUmemoryPool:
        """The `CUmemoryPool`, which is 0 once closed."""
        from cuda.bindings import driver

        pool = self._pool
        return driver.CUmemoryPool(pool.address if pool else 0)

    @property
    def is_handle_owned(self) -> bool:
        """Whether the resource created its pool, and so destroys it."""
        return self._owned

    @property
    def is_ipc_enabled(self) -> bool:
        """Whether its buffers can be shared between processes."""
        return self._shared is not None

    @property
    def is_mapped(self) -> bool:
        """Whether its pool is another process's. Then it imports buffers, and allocates none."""
        return self._is_mapped

    @property
    def uuid(self) -> UUID | None:
        """The name that an IPC-enabled resource has in every process."""
        return self._uuid


class SharedPoolResource(PoolResource):
    """A pool that `ipc_enabled` opens to other processes. What does the work is loaded only then."""

    def _create(self, location: Location, max_size: int, shareable: bool) -> Pool:
        if shareable:
            require_linux("IPC of memory pools")
        pool = self._open(location, create=True, max_size=max_size, shareable=shareable)
        if shareable:
            from uuid import uuid4

            from cuda.core._memory import sharing

            self._uuid = uuid4()
            exported = call_in(None, "cuMemPoolExportToShareableHandle", pool.address, sharing.POSIX_FD, 0)
            self._shared = sharing.IPCAllocationHandle(int(exported), self._uuid)
            sharing.send_by_multiprocessing(type(self))
        return pool

    @classmethod
    def _mapped(cls, handle: int | IPCAllocationHandle) -> Self:
        from cuda.core._memory import sharing

        require_linux("IPC of memory pools")
        if not isinstance(handle, SupportsIndex | sharing.IPCAllocationHandle):
            raise TypeError(f"alloc_handle must be an allocation_handle or a file descriptor, not {handle!r}")
        uuid = handle.uuid if isinstance(handle, sharing.IPCAllocationHandle) else None
        if uuid is not None and isinstance(known := sharing.registered(uuid), cls):
            return known
        resource = cls.__new__(cls)
        resource._shared = sharing.IPCAllocationHandle(os.dup(int(handle)), uuid)
        resource._pool = Pool.imported(int(resource._shared))
        resource._owned = resource._is_mapped = True
        sharing.send_by_multiprocessing(cls)
        return resource if uuid is None else resource.register(uuid)

    @property
    def allocation_handle(self) -> IPCAllocationHandle:
        """What `from_allocation_handle` takes in another process. It is closed with this resource."""
        self._live()
        if self._shared is None:
            raise RuntimeError("Memory resource is not IPC-enabled. Create it with ipc_enabled=True.")
        return self._shared

    def register(self, uuid: UUID) -> Self:
        """Lets pickled buffers find this resource by the exporter's `uuid`. Returns the first to be so registered."""
        from cuda.core._memory import sharing

        handle = self.allocation_handle
        if self._uuid not in (None, uuid):
            raise ValueError(f"this resource has the UUID {self._uuid}, and cannot be registered as {uuid}")
        known: Self | None = sharing.registered(uuid)
        if known is not None:
            return known
        self._uuid = handle._uuid = uuid
        sharing.registry[uuid] = self
        return self

    @classmethod
    def from_registry(cls, uuid: UUID) -> Self:
        """The open resource that was registered with `uuid`."""
        from cuda.core._memory import sharing

        if not isinstance(known := sharing.registered(uuid), cls):
            raise RuntimeError(f"Memory resource {uuid} was not found. Send it by multiprocessing first, and keep it.")
        return known

    def _export(self, memory: Handle, size: int) -> object:
        from cuda.core._memory import sharing

        return sharing.export_buffer(memory, size)

    def _import(self, descriptor: object, stream: IsStreamType) -> Buffer:
        from cuda.core._memory import sharing

        return sharing.import_buffer(self, descriptor, stream)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return (type(self).from_registry, (self._uuid,)) if self.is_ipc_enabled else super().__reduce_ex__(protocol)


class DeviceMemoryResource(SharedPoolResource):
    """Memory on a device."""

    def __init__(
        self, device_id: Device | int, options: DeviceMemoryResourceOptions | dict[str, Any] | None = None
    ) -> None:
        chosen = as_options(DeviceMemoryResourceOptions, options)
        self._ordinal = Device(device_id).device_id
        if options is None:
            self._open((_DEVICE, self._ordinal), create=False).keep_freed_memory()
        else:
            self._create((_DEVICE, self._ordinal), chosen.max_size, chosen.ipc_enabled)

    @classmethod
    def from_allocation_handle(cls, device_id: Device | int, alloc_handle: int | IPCAllocationHandle) -> Self:
        """Maps another process's pool. The caller still closes a file descriptor that it gives as an int."""
        ordinal = Device(device_id).device_id
        resource = cls._mapped(alloc_handle)
        # An imported pool does not inherit the exporter's access.
        resource._live().set_access(ordinal, True)
        if resource._ordinal < 0:
            resource._ordinal = ordinal
        return resource

    @property
    def is_host_accessible(self) -> bool:
        """Whether the host can read and write its memory."""
        return False

    @property
    def peer_accessible_by(self) -> PeerAccess:
        """The other devices that may read and write this pool's memory: a set to change or to assign."""
        self._live()
        return PeerAccess(self._live, self._ordinal)

    @peer_accessible_by.setter
    def peer_accessible_by(self, devices: Iterable[Device | int]) -> None:
        self.peer_accessible_by.replace(devices)


class PinnedMemoryResource(SharedPoolResource):
    """Page-locked host memory. CUDA 12 has no pool to borrow, so there one is always created."""

    def __init__(self, options: PinnedMemoryResourceOptions | dict[str, Any] | None = None) -> None:
        chosen = as_options(PinnedMemoryResourceOptions, options)
        node = chosen.numa_id
        if node is not None and node < 0:
            raise ValueError(f"numa_id must be >= 0, got {node}")
        # Only a pool on one node can be shared.
        if node is None and (chosen.ipc_enabled or not HAS_HOST_AND_MANAGED_POOLS):
            node = max(Device().properties.host_numa_id, 0)
        self._numa_id = -1 if node is None else node
        if options is None and node is None:
            self._open((_HOST, None), create=False)
        else:
            self._create((_HOST if node is None else _HOST_NUMA, node), chosen.max_size, chosen.ipc_enabled)
        self._open_to_devices(on_any_node=node is None)

    @classmethod
    def from_allocation_handle(cls, alloc_handle: int | IPCAllocationHandle) -> Self:
        """Maps another process's pool. The caller still closes a file descriptor that it gives as an int."""
        resource = cls._mapped(alloc_handle)
        resource._numa_id = -1
        resource._open_to_devices(on_any_node=False)
        return resource

    def _open_to_devices(self, *, on_any_node: bool) -> None:
        """The driver makes a host pool accessible to the host alone."""
        ability = "host_memory_pools_supported" if on_any_node else "host_numa_memory_pools_supported"
        pooled = [device for device in Device.get_all_devices() if device.properties.memory_pools_supported]
        # A driver that is older than these properties has them all false.
        for device in [device for device in pooled if getattr(device.properties, ability)] or pooled:
            self._live().set_access(device.device_id, True)

    @property
    def numa_id(self) -> int:
        """-1 where the system chooses the node."""
        return self._numa_id

    @property
    def is_host_accessible(self) -> bool:
        """Whether the host can read and write its memory."""
        return True


class ManagedMemoryResource(PoolResource):
    """Unified memory, which moves to wherever it is used. Needs CUDA 13."""

    def __init__(self, options: ManagedMemoryResourceOptions | dict[str, Any] | None = None) -> None:
        self._location = _managed_location(as_options(ManagedMemoryResourceOptions, options))
        if not HAS_HOST_AND_MANAGED_POOLS:
            raise RuntimeError("ManagedMemoryResource requires CUDA 13.0 or later, and these bindings are older")
        from cuda.core._memory.managed import ManagedBuffer

        self._buffer_type = ManagedBuffer
        if self._location and self._location[0] is _DEVICE:
            self._ordinal = self._location[1] or 0
        self._open(self._location, create=options is not None)
        if not Device().properties.concurrent_managed_access:
            warnings.warn("On this platform the host must not touch managed memory while a kernel runs.", stacklevel=2)

    if TYPE_CHECKING:

        def allocate(self, size: int, *, stream: IsStreamType) -> ManagedBuffer: ...

    @property
    def preferred_location(self) -> Location | None:
        """The type and the number of the place where the memory is best kept, or None."""
        return self._location

    @property
    def is_host_accessible(self) -> bool:
        """Whether the host can read and write its memory."""
        return True

    @property
    def is_managed(self) -> bool:
        """Whether its memory is unified, and moves to wherever it is used."""
        return True


def default_resource(device: Device) -> DriverResource:
    return DeviceMemoryResource(device) if device.properties.memory_pools_supported else UnpooledResource(device)


def _managed_location(options: ManagedMemoryResourceOptions) -> Location | None:
    number, name = options.preferred_location, options.preferred_location_type
    if name is None:
        if number is not None and number < -1:
            raise ValueError(
                "preferred_location must be a device ordinal (>= 0), -1 for host, or None for no preference, "
                f"got {number}"
            )
        return None if number is None else (_HOST, None) if number == -1 else (_DEVICE, number)
    kind = ManagedMemoryLocationType._find(name)
    if kind is None:
        names = tuple(map(str, ManagedMemoryLocationType))
        raise ValueError(f"preferred_location_type must be one of {names} or None, got {name!r}")
    if kind is _HOST:
        if number is not None:
            raise ValueError(f"preferred_location must be None when preferred_location_type is 'host', got {number}")
        return kind, None
    if kind is _HOST_NUMA and number is None:
        number = Device().properties.host_numa_id
        if number < 0:
            raise RuntimeError("The current device has no nearest NUMA node. Give one as preferred_location.")
    if number is None or number < 0:
        what = "a device ordinal" if kind is _DEVICE else "a NUMA node ID"
        raise ValueError(
            f"preferred_location must be {what} (>= 0) when preferred_location_type is '{kind}', got {number}"
        )
    return kind, number
