"""Memory whose addresses are reserved apart from its pages, so that a buffer can grow without a copy."""

from __future__ import annotations

import dataclasses
import operator
from typing import TYPE_CHECKING, Any, NamedTuple

from cuda.bindings import driver
from cuda.core._base.errors import CUDAError
from cuda.core._base.options import as_options
from cuda.core._device import Device
from cuda.core._device.host import Host
from cuda.core._launch._native import (
    LEGACY_DEFAULT_STREAM,
    Buffer,
    backing_of,
    buffer_over,
    call,
    call_in,
    own,
    own_range,
    submit,
)
from cuda.core._launch.interfaces import MemoryResource
from cuda.core._memory.locations import DEVICE, to_driver
from cuda.core._memory.sharing import IPCAllocationHandle
from cuda.core._memory.virtual_descriptors import (
    Descriptor,
    VirtualMemoryFabricBufferDescriptor,
    VirtualMemoryFdBufferDescriptor,
)
from cuda.core._memory.virtual_options import VirtualMemoryResourceOptions

if TYPE_CHECKING:
    from cuda.core._base.handles import Handle
    from cuda.core.typing import DevicePointerType, IsStreamType

_Options = VirtualMemoryResourceOptions | dict[str, Any] | None
# The members of CUmemAllocationHandleType and of CUmemAccess_flags.
_HANDLE_TYPES: dict[str | None, int] = {None: 0, "posix_fd": 1, "win32_kmt": 4, "fabric": 8}
_ACCESS: dict[str, int] = {"r": 1, "rw": 3}


class _Piece(NamedTuple):
    physical: Handle
    size: int
    access: list[Any]
    is_imported: bool = False


class _Layout(NamedTuple):
    """Pieces of physical memory, mapped one after another."""

    start: int = 0
    pieces: tuple[_Piece, ...] = ()
    mappings: tuple[Handle, ...] = ()

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

    def extended(self, pieces: tuple[_Piece, ...], reservation: Handle) -> _Layout:
        mappings, address = list(self.mappings), self.start + self.size
        for piece in pieces:
            call_in(None, "cuMemMap", address, piece.size, 0, piece.physical.address, 0)
            mappings.append(own_range(address, piece.size, True, (reservation, piece.physical)))
            if piece.access:
                call_in(None, "cuMemSetAccess", address, piece.size, piece.access, len(piece.access))
            address += piece.size
        return _Layout(self.start, self.pieces + pieces, tuple(mappings))


class VirtualMemoryBuffer(Buffer):
    """A buffer of a VirtualMemoryResource. Closing it waits for its stream, because unmapping does not."""

    __slots__ = ()

    @property
    def is_mapped(self) -> bool:
        """Whether any of the memory was imported from another process."""
        return any(piece.is_imported for piece in backing_of(self._share()).pieces)


class VirtualMemoryResource(MemoryResource):
    """Allocates with the driver's virtual memory management. Sizes are rounded up to its granularity."""

    def __init__(self, device_id: Device | int, config: _Options = None) -> None:
        self._device = Device(device_id)
        self._config = self._checked(config)
        if self._is_on_device and not self._device.properties.virtual_memory_management_supported:
            raise RuntimeError(f"Device {self._device.device_id} does not support virtual memory management")

    def _checked(self, given: _Options) -> VirtualMemoryResourceOptions:
        config = dataclasses.replace(as_options(VirtualMemoryResourceOptions, given))
        config._check()
        config.peers = tuple(Device(peer).device_id for peer in config.peers)
        if config.gpu_direct_rdma and not self._device.properties.gpu_direct_rdma_supported:
            raise RuntimeError(f"Device {self._device.device_id} does not support GPUDirect RDMA")
        if config.handle_type == "fabric" and not self._device.properties.handle_type_fabric_supported:
            raise RuntimeError(f"Device {self._device.device_id} does not support fabric handles. Use 'posix_fd'.")
        return config

    @property
    def config(self) -> VirtualMemoryResourceOptions:
        """Its options."""
        return self._config

    @property
    def device(self) -> Device | None:
        """The Device that holds its memory, or None for the host."""
        return self._device if self._is_on_device else None

    @property
    def device_id(self) -> int:
        """The ordinal of the device that holds its memory, or -1."""
        return self._device.device_id if self._is_on_device else -1

    @property
    def _is_on_device(self) -> bool:
        return self._config.location_type == "device"

    @property
    def is_device_accessible(self) -> bool:
        """Whether a kernel can use its memory. Host memory is open only to `peers`."""
        return self._is_on_device or bool(self._config.peers and self._config.peer_access)

    @property
    def is_host_accessible(self) -> bool:
        """Whether the host can read and write its memory."""
        return not self._is_on_device

    @property
    def is_ipc_enabled(self) -> bool:
        """Whether other processes can import its buffers."""
        return self._is_on_device and self._config.handle_type in ("posix_fd", "fabric")

    def allocate(self, size: int, *, stream: IsStreamType | None = None) -> VirtualMemoryBuffer:
        """A buffer that is ready at once. Closing it waits for `stream`, or else for the device's legacy stream."""
        return self._buffer(self._grown(_Layout(), size, self._config), stream)

    def modify_allocation(self, buf: Buffer, new_size: int, config: _Options = None) -> VirtualMemoryBuffer:
        """A new buffer of at least `new_size` bytes, which begins with the very memory of `buf`. Both stay open.

        It has the same address if the addresses after `buf` are free. `config` is for the added memory alone.
        """
        if not isinstance(buf, VirtualMemoryBuffer):
            raise TypeError(f"buf must be a VirtualMemoryBuffer of this resource, not {type(buf).__name__}")
        memory = buf._share()
        if buf.memory_resource is not self:
            raise TypeError("buf came from another resource")
        chosen = self._config if config is None else self._checked(config)
        for name in ("location_type", "handle_type", "numa_id"):
            if getattr(chosen, name) != getattr(self._config, name):
                raise ValueError(f"config must keep the resource's {name}, {getattr(self._config, name)}")
        return self._buffer(self._grown(backing_of(memory), new_size, chosen), buf._deallocation_stream())

    def deallocate(self, ptr: DevicePointerType, size: int, *, stream: IsStreamType | None = None) -> None:
        """Waits for `stream`, and unmaps and frees a reservation that the caller made. Our buffers never call this."""
        if ptr is None or not size:
            return
        if stream is not None and (self._is_on_device or stream is not self._device.default_stream):
            submit(stream, None, "cuStreamSynchronize")
        call("cuMemUnmap", int(ptr), size)
        call("cuMemAddressFree", int(ptr), size)

    def _buffer(self, layout: _Layout, stream: IsStreamType | None, size: int | None = None) -> VirtualMemoryBuffer:
        context = self._device._any_context() if self._is_on_device or stream is not None else None
        if stream is None and self._is_on_device:
            stream = LEGACY_DEFAULT_STREAM
        backing = own(None, layout.start, None, layout)
        return buffer_over(VirtualMemoryBuffer, backing, layout.size if size is None else size, self, stream, context)

    def _place(self) -> Device | Host:
        return self._device if self._is_on_device else Host(self._config.numa_id)

    def _handle_type(self) -> Any:
        return driver.CUmemAllocationHandleType(_HANDLE_TYPES[self._config.handle_type])

    def _properties(self, config: VirtualMemoryResourceOptions) -> tuple[Any, int]:
        """The CUmemAllocationProp, and its granularity."""
        wanted = driver.CUmemAllocationProp()
        wanted.type = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
        wanted.location, wanted.requestedHandleTypes = to_driver(self._place()), self._handle_type()
        wanted.allocFlags.gpuDirectRDMACapable = int(config.gpu_direct_rdma)
        option = driver.CUmemAllocationGranularity_flags(int(config.granularity == "recommended"))
        return wanted, call_in(None, "cuMemGetAllocationGranularity", wanted, option)

    def _access(self, config: VirtualMemoryResourceOptions) -> list[Any]:
        rights: dict[object, str | None] = {Device(peer): config.peer_access for peer in config.peers}
        rights[self._place()] = config.self_access
        granted = []
        for place, right in rights.items():
            if right is not None:
                granted.append(access := driver.CUmemAccessDesc())
                access.location, access.flags = to_driver(place), driver.CUmemAccess_flags(_ACCESS[right])
        return granted

    def _grown(self, layout: _Layout, size: int, config: VirtualMemoryResourceOptions) -> _Layout:
        if not 0 <= (size := operator.index(size)) < 1 << 63:
            raise OverflowError(f"size must be within [0, 2**63), got {size}")
        if size <= layout.size:
            return layout
        wanted, granularity = self._properties(config)
        added = -((layout.size - size) // granularity) * granularity
        physical = own("physical memory", call_in(None, "cuMemCreate", added, wanted, 0), None, None)
        piece = _Piece(physical, added, self._access(config))
        if layout.pieces and (reservation := _reserve_at(layout.start + layout.size, added)):
            return layout.extended((piece,), reservation)
        return _map((*layout.pieces, piece), config.addr_align or granularity, config.addr_hint or 0)

    def _export(self, memory: Handle, size: int) -> object:
        if not isinstance(layout := backing_of(memory), _Layout):
            raise RuntimeError("only a buffer that this resource allocated can be exported")
        if any(piece.is_imported for piece in layout.pieces):
            raise RuntimeError("Imported memory cannot be exported again. Forward the descriptor that it came from.")
        kind, sizes = self._handle_type(), [piece.size for piece in layout.pieces]
        names = (call_in(None, "cuMemExportToShareableHandle", p.physical.address, kind, 0) for p in layout.pieces)
        if self._config.handle_type == "fabric":
            handles = [bytes(name.data) for name in names]
            return VirtualMemoryFabricBufferDescriptor.from_handles(
                handles, sizes, size=size, owner_uuid=self._device.uuid
            )
        return VirtualMemoryFdBufferDescriptor((IPCAllocationHandle(int(name)) for name in names), sizes, size)

    def _import(self, descriptor: Any, stream: IsStreamType) -> VirtualMemoryBuffer:
        config, pieces = self._config, []
        is_fabric = config.handle_type == "fabric"
        if not isinstance(descriptor, Descriptor):
            raise TypeError(f"expected the ipc_descriptor of a VirtualMemoryBuffer, not {type(descriptor).__name__}")
        if descriptor.handle_type != config.handle_type:
            raise ValueError(f"Import this descriptor with a resource whose handle_type is '{descriptor.handle_type}'")
        smallest = self._properties(dataclasses.replace(config, granularity="minimum"))[1]
        if any(size % smallest for size in descriptor.sizes):
            raise ValueError(f"the descriptor's sizes {descriptor.sizes} are not multiples of {smallest} bytes")
        fabric = driver.CUmemFabricHandle()
        for name, size in zip(descriptor.handles, descriptor.sizes, strict=True):
            if is_fabric:
                fabric.data = name
            source = fabric.getPtr() if is_fabric else int(name)
            imported = call_in(None, "cuMemImportFromShareableHandle", source, self._handle_type())
            pieces.append(_Piece(own("physical memory", imported, None, None), size, self._access(config), True))
            place = call_in(None, "cuMemGetAllocationPropertiesFromHandle", imported).location
            if (int(place.type), place.id) != (DEVICE, self.device_id):
                holder = getattr(descriptor, "owner_uuid", None) or place.id
                raise ValueError(
                    f"The memory is on device {holder}, but this resource is for device {self.device_id}. "
                    "Import it with a resource for that device, and name others as its peers."
                )
        alignment = config.addr_align or self._properties(config)[1]
        layout = _map(tuple(pieces), alignment, config.addr_hint or 0) if pieces else _Layout()
        return self._buffer(layout, stream, descriptor.size)

    def __reduce__(self) -> tuple[Any, ...]:
        # A Device is pickled by its UUID, and an ordinal would not be.
        peers: Any = [Device(peer) for peer in self._config.peers]
        return type(self), (self._device, dataclasses.replace(self._config, peers=peers))


def _map(pieces: tuple[_Piece, ...], alignment: int, hint: int) -> _Layout:
    size = sum(piece.size for piece in pieces)
    start = int(call_in(None, "cuMemAddressReserve", size, alignment, hint, 0))
    return _Layout(start).extended(pieces, own_range(start, size, False, None))


def _reserve_at(address: int, size: int) -> Handle | None:
    """The driver takes the address as a hint, and may answer with another or with an error."""
    try:
        start = int(call_in(None, "cuMemAddressReserve", size, 0, address, 0))
    except CUDAError:
        return None
    reservation = own_range(start, size, False, None)
    return reservation if start == address else None
