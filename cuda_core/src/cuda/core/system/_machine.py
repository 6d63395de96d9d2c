"""What belongs to the machine and not to one GPU."""

from __future__ import annotations

import contextlib

from cuda.bindings import nvml
from cuda.core._base.handles import device_count
from cuda.core.system._device import Device
from cuda.core.system._nvml import Codes, Items, Local, Reading, Wrapper, free_with, number, rows, start
from cuda.core.system.typing import SystemEventType
from cuda.pathfinder import DynamicLibNotFoundError  # type: ignore[import-untyped, unused-ignore]

_EVENTS = Codes(SystemEventType, (1, 2))


def get_num_devices() -> int:
    """How many GPUs NVML sees. Where it is not installed, as in some containers, how many CUDA sees."""
    with contextlib.suppress(DynamicLibNotFoundError):
        return Device.get_device_count()
    return device_count()


def get_user_mode_driver_version() -> tuple[int, ...]:
    """The newest CUDA that the driver supports, such as `(13, 0)`."""
    from cuda.bindings import driver

    status, version = driver.cuDriverGetVersion()
    if status:
        start()
        version = nvml.system_get_cuda_driver_version_v2()
    return version // 1000, version % 1000 // 10


def get_kernel_mode_driver_version() -> tuple[int, ...]:
    """The driver's own version, such as `(580, 65, 6)`."""
    start()
    return tuple(map(int, nvml.system_get_driver_version().split(".")))


def get_nvml_version() -> tuple[int, ...]:
    """The version of the NVML library."""
    start()
    return tuple(map(int, nvml.system_get_nvml_version().split(".")))


def get_driver_branch() -> str:
    """The name of the driver's release branch."""
    start()
    return nvml.system_get_driver_branch()


def get_process_name(pid: int) -> str:
    """The name of a process."""
    start()
    return nvml.system_get_process_name(pid)


def _device_at(gpu_id: int) -> Device:
    return Device(pci_bus_id=f"{gpu_id >> 16:08X}:{gpu_id >> 8 & 0xFF:02X}:{gpu_id & 0xFF:02X}.0")


class SystemEvent(Wrapper):
    """The driver has taken a GPU over, or let go of it."""

    event_type = Reading(lambda event: _EVENTS.member(int(event.event_type)), "Which of the two.")
    gpu_id = number("gpu_id", "The GPU's PCI domain, bus and slot, in 16, 8 and 8 bits.")
    device = Reading(lambda event: _device_at(int(event.gpu_id)), "The GPU, while the driver has it.")


class SystemEvents(Items[SystemEvent]):
    """The events that one wait delivered."""


class RegisteredSystemEvents(Local):
    """Records the machine's events for as long as it exists."""

    def __init__(self, events: SystemEventType | str | list[SystemEventType | str]) -> None:
        mask = _EVENTS.mask(events)
        start()
        self._set = nvml.system_event_set_create()
        free_with(self, nvml.system_event_set_free, self._set)
        nvml.system_register_events(mask, self._set)

    def wait(self, timeout_ms: int = 0, buffer_size: int = 1) -> SystemEvents:
        """Up to `buffer_size` events. Raises NvmlTimeoutError if none comes in time."""
        return SystemEvents(map(SystemEvent, rows(nvml.system_event_set_wait(self._set, timeout_ms, buffer_size))))


def register_events(events: SystemEventType | str | list[SystemEventType | str]) -> RegisteredSystemEvents:
    """Starts to record these kinds of events. Linux only."""
    return RegisteredSystemEvents(events)
