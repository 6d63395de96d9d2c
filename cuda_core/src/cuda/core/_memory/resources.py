"""The interface of a memory resource, and the resources that have no pool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cuda.core import _runtime
from cuda.core._runtime import Buffer, Context, Handle, Origin

if TYPE_CHECKING:
    from cuda.core._device import Device
    from cuda.core.typing import DevicePointerType, IsStreamType


class MemoryResource:
    """A source of buffers. A subclass makes them with `Buffer.from_handle(ptr, size, mr=self)`."""

    def allocate(self, size: int, *, stream: IsStreamType) -> Buffer:
        raise TypeError(f"{type(self).__name__} must implement allocate")

    def deallocate(self, ptr: DevicePointerType, size: int, *, stream: IsStreamType) -> None:
        """A Buffer calls this once, when it is closed or collected."""
        raise TypeError(f"{type(self).__name__} must implement deallocate")

    @property
    def is_device_accessible(self) -> bool:
        raise TypeError(f"{type(self).__name__} must implement is_device_accessible")

    @property
    def is_host_accessible(self) -> bool:
        raise TypeError(f"{type(self).__name__} must implement is_host_accessible")

    @property
    def is_managed(self) -> bool:
        return False

    @property
    def device_id(self) -> int:
        raise TypeError(f"{type(self).__name__} must implement device_id")


class DriverResource(MemoryResource):
    """A resource whose buffers free themselves, unless a subclass overrides `deallocate`."""

    _origin: Origin

    def _allocate(
        self, size: int, stream: IsStreamType | None, pool: Handle | None = None, context: Context | None = None
    ) -> Buffer:
        overridden = type(self).deallocate is not DriverResource.deallocate
        return _runtime.allocate(self._origin, size, self, stream, pool, context, overridden)

    def deallocate(self, ptr: DevicePointerType, size: int, *, stream: IsStreamType | None = None) -> None:
        """Frees memory after the work that is now in `stream`. A pool needs a stream."""
        _runtime.deallocate(self._origin, 0 if ptr is None else int(ptr), stream)

    @property
    def is_device_accessible(self) -> bool:
        return True


class LegacyPinnedMemoryResource(DriverResource):
    """Page-locked host memory from `cuMemAllocHost`. Allocating and freeing it make the host wait."""

    _origin = Origin.HOST

    def allocate(self, size: int, *, stream: IsStreamType | None = None) -> Buffer:
        return self._allocate(size, stream)

    @property
    def is_host_accessible(self) -> bool:
        return True

    @property
    def device_id(self) -> int:
        raise RuntimeError("a pinned memory resource is not bound to any GPU")


class UnpooledResource(DriverResource):
    """Device memory from `cuMemAlloc`, for a device that has no pools."""

    _origin = Origin.DEVICE

    def __init__(self, device: Device) -> None:
        self._device = device

    def allocate(self, size: int, *, stream: IsStreamType | None = None) -> Buffer:
        return self._allocate(size, stream, context=self._device.context)

    @property
    def is_host_accessible(self) -> bool:
        return False

    @property
    def device_id(self) -> int:
        return self._device.device_id
