"""What the driver's resources share, and those that have no pool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cuda.core._launch._native import Buffer, Context
from cuda.core._launch.interfaces import MemoryResource
from cuda.core._memory._native import DEVICE_ALLOCATOR, HOST_ALLOCATOR, Allocator

if TYPE_CHECKING:
    from cuda.core._device import Device
    from cuda.core.typing import DevicePointerType, IsStreamType


class DriverResource(MemoryResource):
    """A resource whose buffers free themselves, unless a subclass overrides `deallocate`."""

    _allocator: Allocator

    def _allocate(self, size: int, stream: IsStreamType | None, context: Context | None = None) -> Buffer:
        overridden = type(self).deallocate is not DriverResource.deallocate
        return self._allocator.allocate(size, self, stream, context, overridden)

    def deallocate(self, ptr: DevicePointerType, size: int, *, stream: IsStreamType | None = None) -> None:
        """Frees memory after the work that is now in `stream`."""
        self._allocator.deallocate(0 if ptr is None else int(ptr), stream)

    @property
    def is_device_accessible(self) -> bool:
        """Whether a kernel can use its memory."""
        return True


class LegacyPinnedMemoryResource(DriverResource):
    """Page-locked host memory from `cuMemAllocHost`. Allocating and freeing it make the host wait."""

    _allocator = HOST_ALLOCATOR

    def allocate(self, size: int, *, stream: IsStreamType | None = None) -> Buffer:
        """A Buffer of `size` bytes, which is ready at once. Its free waits for `stream`."""
        return self._allocate(size, stream)

    @property
    def is_host_accessible(self) -> bool:
        """Whether the host can read and write its memory."""
        return True

    @property
    def device_id(self) -> int:
        """-1, because the memory is on no device."""
        return -1


class UnpooledResource(DriverResource):
    """Device memory from `cuMemAlloc`, for a device that has no pools."""

    _allocator = DEVICE_ALLOCATOR

    def __init__(self, device: Device) -> None:
        self._device = device

    def allocate(self, size: int, *, stream: IsStreamType | None = None) -> Buffer:
        """A Buffer of `size` bytes, which is ready at once. Its free waits for `stream`."""
        return self._allocate(size, stream, context=self._device.context)

    @property
    def is_host_accessible(self) -> bool:
        """Whether the host can read and write its memory."""
        return False

    @property
    def device_id(self) -> int:
        """The ordinal of the device that holds its memory."""
        return self._device.device_id
