"""What buffers and launches expect of the features that are built on them."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cuda.core import Buffer
    from cuda.core.typing import DevicePointerType, IsStreamType


class StreamHolder:
    """Stands in for the Stream that is its `stream`."""

    __slots__ = ()


class HandleArgument:
    """A kernel takes it as the 8 bytes of its `handle`."""

    handle: int

    def _as_argument(self) -> bytes:
        return self.handle.to_bytes(8, "little")

    def _needed(self) -> object:
        """What a graph must keep, for as long as it has a launch with this argument."""
        return self


class MemoryResource:
    """A source of buffers. A subclass makes them with `Buffer.from_handle(ptr, size, mr=self)`."""

    def allocate(self, size: int, *, stream: IsStreamType) -> Buffer:
        """A Buffer of `size` bytes, which work in `stream` may use at once."""
        raise TypeError(f"{type(self).__name__} must implement allocate")

    def deallocate(self, ptr: DevicePointerType, size: int, *, stream: IsStreamType) -> None:
        """A Buffer calls this once, when it is closed or collected."""
        raise TypeError(f"{type(self).__name__} must implement deallocate")

    @property
    def is_device_accessible(self) -> bool:
        """Whether a kernel can use its memory."""
        raise TypeError(f"{type(self).__name__} must implement is_device_accessible")

    @property
    def is_host_accessible(self) -> bool:
        """Whether the host can read and write its memory."""
        raise TypeError(f"{type(self).__name__} must implement is_host_accessible")

    @property
    def is_managed(self) -> bool:
        """Whether its memory is unified, and moves to wherever it is used."""
        return False

    @property
    def device_id(self) -> int:
        """The ordinal of the device that holds its memory."""
        raise TypeError(f"{type(self).__name__} must implement device_id")
