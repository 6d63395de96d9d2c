"""One description of an array, whichever protocol it came through. Making one is in the compiled base class."""

from __future__ import annotations

import copyreg
import warnings
from typing import TYPE_CHECKING, Any

from cuda.core._base.options import as_options
from cuda.core._device import Device
from cuda.core.utils._layout import Layout
from cuda.core.utils._native import EXCHANGE_TABLE, ViewBase, complete_with
from cuda.core.utils._strided_copy import copy_items

if TYPE_CHECKING:
    from cuda.core.typing import IsStreamType
    from cuda.core.utils._tensor_map import TensorMapDescriptor, TensorMapDescriptorOptions

_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_ALIGNMENT = 1, 2, 256


class StridedMemoryView(ViewBase):
    """An array's address, shape, strides and dtype. It keeps the array's memory alive, and copies nothing.

    `stream_ptr` is the address of the stream that will use the view, which is made to wait for the array's producer.
    -1 asks for no waiting.
    """

    __slots__ = ()
    # The second is the name that DLPack 1.2 had for it.
    __dlpack_c_exchange_api__ = __c_dlpack_exchange_api__ = EXCHANGE_TABLE

    def __init__(self, obj: object = None, stream_ptr: int | None = None) -> None:
        warnings.warn(
            "Constructing a StridedMemoryView directly is deprecated; use StridedMemoryView.from_any_interface.",
            DeprecationWarning,
            stacklevel=2,
        )
        if obj is not None:
            self._become(self.from_any_interface(obj, stream_ptr))

    def copy_from(
        self,
        other: StridedMemoryView,
        stream: IsStreamType | None,
        allocator: object = None,
        blocking: bool | None = None,
    ) -> None:
        """Copies the items of a view with the same shape and dtype, in the order of `stream` or the default one.

        By default the call waits for the copy if either side is ordinary host memory. No temporary is made, so
        `allocator` is never used. Layouts that differ in more than two axes take one driver call for each plane.
        """
        copy_items(self, other, stream, blocking)

    def copy_to(
        self,
        other: StridedMemoryView,
        stream: IsStreamType | None = None,
        allocator: object = None,
        blocking: bool | None = None,
    ) -> None:
        """`copy_from`, the other way."""
        copy_items(other, self, stream, blocking)

    def as_tensor_map(
        self,
        box_dim: tuple[int, ...] | None = None,
        *,
        options: TensorMapDescriptorOptions | dict[str, Any] | None = None,
        element_strides: tuple[int, ...] | None = None,
        data_type: object = None,
        interleave: object = None,
        swizzle: object = None,
        l2_promotion: object = None,
        oob_fill: object = None,
    ) -> TensorMapDescriptor:
        """A kernel argument for copying tiles of the view. Give `options`, or else its fields one by one."""
        from cuda.core.utils._tensor_map import TensorMapDescriptor, TensorMapDescriptorOptions

        fields = {"box_dim": box_dim, "element_strides": element_strides, "data_type": data_type, "swizzle": swizzle}
        fields |= {"interleave": interleave, "l2_promotion": l2_promotion, "oob_fill": oob_fill}
        given = {name: value for name, value in fields.items() if value is not None}
        if given and options is not None:
            raise TypeError("Give either options or its fields, not both")
        return TensorMapDescriptor._tiled(self, as_options(TensorMapDescriptorOptions, given or options))

    @staticmethod
    def _new_memory(device_type: int, ordinal: int, size: int) -> tuple[object, int]:
        """For the exchange table: what keeps the memory, and its address."""
        if device_type == _DLPACK_CUDA:
            device = Device(ordinal)
            buffer = device.allocate(size, stream=device.default_stream)
            return buffer, buffer.handle
        if device_type != _DLPACK_CPU:
            raise BufferError(f"only host and CUDA memory can be allocated, not DLPack's device type {device_type}")
        import ctypes

        room = ctypes.create_string_buffer(size + _DLPACK_ALIGNMENT)
        return room, ctypes.addressof(room) + -ctypes.addressof(room) % _DLPACK_ALIGNMENT

    def __repr__(self) -> str:
        names = ("ptr", "shape", "strides", "dtype", "device_id", "is_device_accessible", "readonly")
        return f"StridedMemoryView({', '.join(f'{name}={getattr(self, name)}' for name in names)})"

    def __copy__(self) -> StridedMemoryView:
        return self.view(self._layout)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.ptr or self.exporting_obj is not None:
            raise TypeError("a StridedMemoryView holds an address in this process, and cannot be pickled")
        return copyreg.__newobj__, (type(self),)  # type: ignore[attr-defined]

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        """For pickles of the first release. They hold a copy of the array, so their address is of no use."""
        array = state[1]["_array"]
        if array.exporter is not None:
            on_host = array.dlpack_device[0] == _DLPACK_CPU
            view = self.from_array_interface(array.exporter) if on_host else self.from_any_interface(array.exporter, -1)
            self._become(view.view(dtype=array.item_type))


complete_with(Layout, StridedMemoryView)
