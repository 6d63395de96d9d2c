"""The memory that a texture or a surface reads."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from cuda.bindings import driver
from cuda.core._launch._native import Buffer, handle_of
from cuda.core.texture._arrays import MipmappedArray, OpaqueArray
from cuda.core.texture._formats import Item

if TYPE_CHECKING:
    from cuda.core._base.handles import Handle
    from cuda.core.typing import ArrayFormatType

# In the order of CUresourcetype.
_KINDS = ("array", "mipmapped_array", "linear", "pitch2d")


class ResourceDescriptor:
    """An array, or a Buffer with the format and the extent of its items. Make one with a `from_` method."""

    _kind: str
    _source: OpaqueArray | MipmappedArray | Buffer
    _item: Item | None
    # By the driver's names.
    _extent: dict[str, int]

    def __init__(self) -> None:
        raise RuntimeError("ResourceDescriptor cannot be instantiated directly. Use one of its from_ methods.")

    @classmethod
    def _of(cls, kind: str, source: Any, wanted: type, item: Item | None = None) -> ResourceDescriptor:
        if not isinstance(source, wanted):
            raise TypeError(f"expected {wanted.__name__}, got {type(source).__name__}")
        descriptor = cls.__new__(cls)
        vars(descriptor).update(_kind=kind, _source=source, _item=item, _extent={})
        handle_of(descriptor._source)
        return descriptor

    @classmethod
    def from_opaque_array(cls, array: OpaqueArray) -> ResourceDescriptor:
        """For a texture or a surface."""
        return cls._of("array", array, OpaqueArray)

    @classmethod
    def from_mipmapped_array(cls, mipmapped_array: MipmappedArray) -> ResourceDescriptor:
        """For a texture. A surface takes one level, from `get_level`."""
        return cls._of("mipmapped_array", mipmapped_array, MipmappedArray)

    @classmethod
    def from_linear(
        cls, buffer: Buffer, *, format: object, num_channels: int, size_bytes: int | None = None
    ) -> ResourceDescriptor:
        """For a texture that `tex1Dfetch` reads, with no filtering. By default it covers the whole buffer."""
        descriptor = cls._of("linear", buffer, Buffer, item := Item.parse(format, num_channels))
        size = buffer.size if size_bytes is None else operator.index(size_bytes)
        if not 0 < size <= buffer.size or size % item.size:
            raise ValueError(f"size_bytes must be a multiple of {item.size} within (0, {buffer.size}], got {size}")
        descriptor._extent = {"sizeInBytes": size}
        return descriptor

    @classmethod
    def from_pitch2d(
        cls, buffer: Buffer, *, format: object, num_channels: int, width: int, height: int, pitch_bytes: int
    ) -> ResourceDescriptor:
        """For a texture whose rows lie `pitch_bytes` apart, a multiple of the device's `texture_pitch_alignment`."""
        descriptor = cls._of("pitch2d", buffer, Buffer, item := Item.parse(format, num_channels))
        width, height, pitch = map(operator.index, (width, height, pitch_bytes))
        if width < 1 or height < 1:
            raise ValueError(f"width and height must be >= 1, got {width} and {height}")
        if pitch < width * item.size:
            raise ValueError(f"pitch_bytes must be at least a row's {width * item.size}, got {pitch}")
        if pitch * height > buffer.size:
            raise ValueError(f"{height} rows of {pitch} bytes exceed the buffer's {buffer.size}")
        descriptor._extent = {"width": width, "height": height, "pitchInBytes": pitch}
        return descriptor

    def _to_driver(self) -> tuple[object, Handle]:
        """The CUDA_RESOURCE_DESC, and what keeps the memory."""
        memory = handle_of(self._source)
        native: Any = driver.CUDA_RESOURCE_DESC()
        native.resType = driver.CUresourcetype(_KINDS.index(self._kind))
        if self._item is not None:
            part = native.res.linear if self._kind == "linear" else native.res.pitch2D
            part.devPtr, part.format, part.numChannels = memory.address, self._item.code, self._item.channels
            for name, value in self._extent.items():
                setattr(part, name, value)
        elif self._kind == "array":
            native.res.array.hArray = memory.address
        else:
            native.res.mipmap.hMipmappedArray = memory.address
        return native, memory

    def __repr__(self) -> str:
        return f"ResourceDescriptor(kind={self._kind!r})"

    @property
    def kind(self) -> str:
        """One of "array", "mipmapped_array", "linear" and "pitch2d"."""
        return self._kind

    @property
    def source(self) -> OpaqueArray | MipmappedArray | Buffer:
        """The array or the Buffer."""
        return self._source

    @property
    def format(self) -> ArrayFormatType | None:
        """The type of each channel of a Buffer's items."""
        return None if self._item is None else self._item.format

    @property
    def num_channels(self) -> int | None:
        """The channels of each of a Buffer's items."""
        return None if self._item is None else self._item.channels

    @property
    def size_bytes(self) -> int | None:
        """The bytes that a linear resource covers."""
        return self._extent.get("sizeInBytes")

    @property
    def width(self) -> int | None:
        """The items in each row of a pitched resource."""
        return self._extent.get("width")

    @property
    def height(self) -> int | None:
        """The rows of a pitched resource."""
        return self._extent.get("height")

    @property
    def pitch_bytes(self) -> int | None:
        """The distance between the rows of a pitched resource."""
        return self._extent.get("pitchInBytes")
