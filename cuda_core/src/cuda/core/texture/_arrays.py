"""Arrays whose layout only the driver knows."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy
from cuda.bindings import driver
from cuda.core._base.options import as_options
from cuda.core._launch._native import Buffer, Wrapper, call_in, handle_of, own, submit
from cuda.core.texture._formats import Item

if TYPE_CHECKING:
    from cuda.core import Device
    from cuda.core._base.handles import Handle
    from cuda.core.typing import ArrayFormatType, IsStreamType
    from typing_extensions import Self

_Memory = TypeVar("_Memory")
_SURFACE_LOAD_STORE = 2


def _normalise(options: OpaqueArrayOptions | MipmappedArrayOptions) -> None:
    options.shape = tuple(map(operator.index, options.shape))
    if not 1 <= len(options.shape) <= 3 or min(options.shape) < 1:
        raise ValueError(f"shape must be one to three sizes, each >= 1, got {options.shape}")
    options.format = Item.parse(options.format, options.num_channels).format


@dataclass
class OpaqueArrayOptions:
    """`shape` is width, height and depth, as far as there are any. `format` may be a NumPy dtype."""

    shape: tuple[int, ...]
    format: object
    num_channels: int
    is_surface_load_store: bool = False

    def __post_init__(self) -> None:
        _normalise(self)


@dataclass
class MipmappedArrayOptions:
    """As OpaqueArrayOptions, for level 0. Each further level has half the size in each dimension."""

    shape: tuple[int, ...]
    format: object
    num_channels: int
    num_levels: int
    is_surface_load_store: bool = False

    def __post_init__(self) -> None:
        _normalise(self)
        if not 1 <= operator.index(self.num_levels) <= (most := max(self.shape).bit_length()):
            raise ValueError(f"num_levels must be within [1, {most}] for the shape {self.shape}, got {self.num_levels}")


class _Array(Wrapper):
    _device: Device
    _shape: tuple[int, ...]
    _item: Item
    _is_surface: bool

    @classmethod
    def _wrap(cls, handle: Handle, device: Device, shape: tuple[int, ...], item: Item, is_surface: bool) -> Self:
        array = cls._of(handle)
        array._device, array._shape, array._item, array._is_surface = device, shape, item, is_surface
        return array

    @classmethod
    def _allocate(cls, device: Device, options: Any, kind: str, function: str, *more: int) -> Self:
        context, item = handle_of(device.context), Item.parse(options.format, options.num_channels)
        wanted = driver.CUDA_ARRAY3D_DESCRIPTOR()
        wanted.Width, wanted.Height, wanted.Depth = (*options.shape, 0, 0)[:3]
        wanted.Format, wanted.NumChannels = item.code, item.channels
        wanted.Flags = _SURFACE_LOAD_STORE if options.is_surface_load_store else 0
        handle = own(kind, call_in(context, function, wanted, *more), context, None)
        return cls._wrap(handle, device, options.shape, item, bool(options.is_surface_load_store))

    def __repr__(self) -> str:
        item = f"format={self.format.name}, num_channels={self.num_channels}"
        return f"{type(self).__name__}(shape={self._shape}, {item})"

    @property
    def device(self) -> Device:
        """The Device that holds it."""
        return self._device

    @property
    def shape(self) -> tuple[int, ...]:
        """Its width, height and depth in items, as far as it has them."""
        return self._shape

    @property
    def format(self) -> ArrayFormatType:
        """The type of each channel."""
        return self._item.format

    @property
    def num_channels(self) -> int:
        """The channels of each item: 1, 2 or 4."""
        return self._item.channels

    @property
    def is_surface_load_store(self) -> bool:
        """Whether a surface can be made of it."""
        return self._is_surface


class OpaqueArray(_Array):
    """It has no address: kernels use it through a texture or a surface, and other code copies it."""

    @classmethod
    def _create(cls, device: Device, options: OpaqueArrayOptions | dict[str, Any]) -> OpaqueArray:
        return cls._allocate(device, as_options(OpaqueArrayOptions, options), "array", "cuArray3DCreate")

    @property
    def element_bytes(self) -> int:
        """The bytes of one item, with all its channels."""
        return self._item.size

    @property
    def size_bytes(self) -> int:
        """The bytes of all items."""
        return math.prod(self._shape) * self._item.size

    def copy_from(self, src: object, *, stream: IsStreamType) -> None:
        """Fills the array, row by row, from the start of a Buffer or of contiguous host memory."""
        self._copy("dst", "src", src, stream)

    def copy_to(self, dst: _Memory, *, stream: IsStreamType) -> _Memory:
        """Copies the array, row by row, to the start of a Buffer or of contiguous host memory. Returns `dst`."""
        self._copy("src", "dst", dst, stream)
        return dst

    def _copy(self, ours: str, theirs: str, other: Any, stream: IsStreamType) -> None:
        array, copy, kinds = handle_of(self), driver.CUDA_MEMCPY3D(), driver.CUmemorytype
        width, height, depth = (*self._shape, 1, 1)[:3]
        copy.WidthInBytes, copy.Height, copy.Depth = width * self._item.size, height, depth
        fields: dict[str, object] = {"Pitch": copy.WidthInBytes, "Height": height}
        memory: Any
        if isinstance(other, Buffer):
            size, memory = other.size, other._share()
            fields |= {"MemoryType": kinds.CU_MEMORYTYPE_UNIFIED, "Device": memory.address}
        else:
            view = memoryview(other)
            if view.readonly and theirs == "dst":
                raise BufferError("dst is not writable")
            if not view.c_contiguous:
                raise ValueError(f"{theirs} must be C-contiguous")
            size, memory = view.nbytes, numpy.frombuffer(view, numpy.uint8)
            fields |= {"MemoryType": kinds.CU_MEMORYTYPE_HOST, "Host": memory.ctypes.data}
        if size < self.size_bytes:
            raise ValueError(f"{theirs} has {size} bytes, and is smaller than the array's {self.size_bytes}")
        for name, value in fields.items():
            setattr(copy, theirs + name, value)
        setattr(copy, f"{ours}MemoryType", kinds.CU_MEMORYTYPE_ARRAY)
        setattr(copy, f"{ours}Array", array.address)
        submit(stream, (array, memory), "cuMemcpy3DAsync", copy)


class MipmappedArray(_Array):
    """One image at several sizes, between which a texture can blend."""

    _levels: int

    @classmethod
    def _create(cls, device: Device, options: MipmappedArrayOptions | dict[str, Any]) -> MipmappedArray:
        chosen = as_options(MipmappedArrayOptions, options)
        mipmap = cls._allocate(device, chosen, "mipmap", "cuMipmappedArrayCreate", chosen.num_levels)
        mipmap._levels = chosen.num_levels
        return mipmap

    @property
    def num_levels(self) -> int:
        """The number of sizes."""
        return self._levels

    def get_level(self, level: int) -> OpaqueArray:
        """One of the sizes. It keeps the whole alive."""
        mipmap = handle_of(self)
        if not 0 <= operator.index(level) < self._levels:
            raise ValueError(f"level must be within [0, {self._levels}), got {level}")
        array = call_in(self._device._any_context(), "cuMipmappedArrayGetLevel", mipmap.address, level)
        shape = tuple(max(size >> int(level), 1) for size in self._shape)
        return OpaqueArray._wrap(own(None, array, None, mipmap), self._device, shape, self._item, self._is_surface)
