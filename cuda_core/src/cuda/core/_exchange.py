"""Where memory is, and how it is offered through DLPack."""

from __future__ import annotations

from typing import NamedTuple

from cuda.core import _dlpack, _driver
from cuda.core._device import device_count
from cuda.core._runtime import Buffer

# DLPack's device types.
CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
_INT8 = (0, 8, 1)


class Placement(NamedTuple):
    is_host_accessible: bool
    is_device_accessible: bool
    is_managed: bool
    device_id: int


def locate(pointer: int) -> Placement:
    """An address that the driver does not know is ordinary host memory."""
    device_count()
    known, on_host, managed, device = _driver.pointer_attributes(pointer)
    return Placement(on_host or managed, True, managed, device) if known else Placement(True, False, False, -1)


def buffer_device(buffer: Buffer) -> tuple[int, int]:
    on_host, on_device = buffer.is_host_accessible, buffer.is_device_accessible
    if on_device and on_host:
        return CUDA_MANAGED if buffer.is_managed else CUDA_HOST, 0
    if on_device:
        return CUDA, buffer.device_id
    if on_host:
        return CPU, 0
    raise BufferError("the buffer is accessible neither to the host nor to a device")


def accept_request(device: tuple[int, int], max_version: object, dl_device: object, copy: bool | None) -> bool:
    """Checks the arguments of `__dlpack__`, and returns whether the consumer reads versioned capsules."""
    if copy:
        raise BufferError("copy=True is not supported. Copy the memory first.")
    if dl_device is not None and dl_device != device:
        raise BufferError(f"the memory is on DLPack device {device}, and cannot be exported to dl_device={dl_device}")
    if max_version is None:
        return False
    if not isinstance(max_version, tuple):
        raise TypeError(f"max_version must be a tuple, not {type(max_version).__name__}")
    if len(max_version) != 2:
        raise BufferError(f"max_version must be (major, minor), not {max_version}")
    return bool(max_version[0] >= 1)


def export_buffer(buffer: Buffer, max_version: object, dl_device: object, copy: bool | None) -> object:
    device = buffer_device(buffer)
    versioned = accept_request(device, max_version, dl_device, copy)
    pointer, size = buffer.handle, buffer.size
    return _dlpack.export(buffer._share(), pointer, device, _INT8, (size,), (1,), False, versioned)
