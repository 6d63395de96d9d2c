"""Descriptions of tiled tensors, for the copy unit (TMA) of GPUs of compute capability 9.0 and later."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Iterable
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any

import numpy
from cuda.bindings import driver
from cuda.core._device import Device
from cuda.core._launch._native import call_in
from cuda.core._launch.interfaces import HandleArgument
from cuda.core.utils._native import ViewBase

_BYTES = 128


class TensorMapDataType(IntEnum):
    """The type of a tensor's items."""

    UINT8, UINT16, UINT32, INT32, UINT64, INT64, FLOAT16, FLOAT32, FLOAT64 = range(9)
    BFLOAT16, FLOAT32_FTZ, TFLOAT32, TFLOAT32_FTZ = range(9, 13)


class TensorMapInterleave(IntEnum):
    """How channels are interleaved in global memory."""

    NONE, INTERLEAVE_16B, INTERLEAVE_32B = range(3)


class TensorMapSwizzle(IntEnum):
    """How a tile is spread over the banks of shared memory."""

    NONE, SWIZZLE_32B, SWIZZLE_64B, SWIZZLE_128B = range(4)


class TensorMapL2Promotion(IntEnum):
    """In which pieces the L2 cache is filled."""

    NONE, L2_64B, L2_128B, L2_256B = range(4)


class TensorMapOOBFill(IntEnum):
    """What a tile holds outside the tensor: zeros, or NaNs."""

    NONE, NAN_REQUEST_ZERO_FMA = range(2)


_ITEM_SIZES = dict(zip(TensorMapDataType, (1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4), strict=True))


@dataclass
class TensorMapDescriptorOptions:
    """`box_dim` is a tile's shape, and `element_strides` the steps within it. `data_type` replaces the view's dtype."""

    box_dim: tuple[int, ...]
    element_strides: tuple[int, ...] | None = None
    data_type: object = None
    interleave: TensorMapInterleave = TensorMapInterleave.NONE
    swizzle: TensorMapSwizzle = TensorMapSwizzle.NONE
    l2_promotion: TensorMapL2Promotion = TensorMapL2Promotion.NONE
    oob_fill: TensorMapOOBFill = TensorMapOOBFill.NONE

    def __post_init__(self) -> None:
        if not isinstance(self.box_dim, Iterable):
            raise TypeError(f"box_dim must be a tuple of ints, one for each axis, not {self.box_dim!r}")
        for field in fields(self):
            if isinstance(field.default, IntEnum):
                kind, given = type(field.default), getattr(self, field.name)
                if not hasattr(given, "__index__"):
                    raise TypeError(f"{field.name} must be a {kind.__name__}, not {given!r}")
                setattr(self, field.name, kind(given))


def _data_type(given: Any) -> TensorMapDataType:
    if isinstance(given, TensorMapDataType):
        return given
    name = "none" if given is None else str(numpy.dtype(given))
    # The unit only moves bytes, and has no signed type of these sizes.
    name = {"int8": "uint8", "int16": "uint16"}.get(name, name).upper()
    if name not in TensorMapDataType.__members__:
        raise ValueError(f"Unsupported dtype {given} for a tensor map. Pass a data_type of the same size.")
    return TensorMapDataType[name]


def _per_axis(name: str, given: tuple[int, ...], rank: int, most: int) -> list[object]:
    values = list(map(operator.index, given))
    if len(values) != rank or not all(1 <= value <= most for value in values):
        raise ValueError(f"{name} must have {rank} entries, one for each axis, each within [1, {most}], got {given}")
    return [driver.cuuint32_t(value) for value in reversed(values)]


def _check_address(view: ViewBase) -> None:
    if not view.is_device_accessible:
        raise ValueError("The tensor must be device-accessible")
    if view.ptr % 16:
        raise ValueError(f"The tensor's address must be 16-byte aligned, got {view.ptr:#x}")


class TensorMapDescriptor(HandleArgument):
    """A kernel's `const __grid_constant__ CUtensorMap`. It keeps the tensor alive."""

    _view: ViewBase
    _device: Device
    _encoded: bytes

    def __init__(self) -> None:
        raise RuntimeError("TensorMapDescriptor cannot be instantiated directly. Use StridedMemoryView.as_tensor_map.")

    @classmethod
    def _tiled(cls, view: ViewBase, options: TensorMapDescriptorOptions) -> TensorMapDescriptor:
        _check_address(view)
        rank, size, strides = len(view.shape), view._layout.itemsize, view._layout.explicit_strides()
        if not 1 <= rank <= 5:
            raise ValueError(f"a tensor map takes 1 to 5 axes, not {rank}")
        kind = _data_type(view.dtype if options.data_type is None else options.data_type)
        if _ITEM_SIZES[kind] != size:
            raise ValueError(f"{kind.name} has {_ITEM_SIZES[kind]} bytes, but the tensor's items have {size}")
        if strides[-1] != 1 or any(stride < 0 or stride * size % 16 for stride in strides[:-1]):
            raise ValueError(f"the last axis must be contiguous, and other strides multiples of 16 bytes: {strides}")
        device = Device()
        if not device.properties.tensor_map_access_supported:
            raise RuntimeError(f"Tensor maps need compute capability 9.0 or later, and the device has {device.arch}")
        # The driver counts axes from the innermost, and leaves out its stride.
        encoded = call_in(
            device._any_context(),
            "cuTensorMapEncodeTiled",
            driver.CUtensorMapDataType(kind),
            rank,
            view.ptr,
            [driver.cuuint64_t(extent) for extent in reversed(view.shape)],
            [driver.cuuint64_t(stride * size) for stride in reversed(strides[:-1])] or [driver.cuuint64_t(0)],
            _per_axis("box_dim", options.box_dim, rank, 256),
            _per_axis("element_strides", options.element_strides or (1,) * rank, rank, 8),
            driver.CUtensorMapInterleave(options.interleave),
            driver.CUtensorMapSwizzle(options.swizzle),
            driver.CUtensorMapL2promotion(options.l2_promotion),
            driver.CUtensorMapFloatOOBfill(options.oob_fill),
        )
        made = cls.__new__(cls)
        made._view, made._device, made._encoded = view, device, ctypes.string_at(encoded.getPtr(), _BYTES)
        return made

    @property
    def device(self) -> Device:
        """The Device that was current when it was made."""
        return self._device

    def replace_address(self, tensor: object) -> None:
        """Points it at another tensor of the same layout, for later launches."""
        view = tensor if isinstance(tensor, ViewBase) else type(self._view).from_any_interface(tensor, -1)
        _check_address(view)
        space = ctypes.create_string_buffer(2 * _BYTES)
        aligned = -(-ctypes.addressof(space) // _BYTES) * _BYTES
        ctypes.memmove(aligned, self._encoded, _BYTES)
        call_in(self._device._any_context(), "cuTensorMapReplaceAddress", driver.CUtensorMap(_ptr=aligned), view.ptr)
        self._view, self._encoded = view, ctypes.string_at(aligned, _BYTES)

    def __repr__(self) -> str:
        return f"TensorMapDescriptor(ptr={self._view.ptr:#x}, shape={self._view.shape})"

    def _as_argument(self) -> bytes:
        return self._encoded

    def _needed(self) -> object:
        return self._view
