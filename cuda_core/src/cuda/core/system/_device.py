"""A GPU or a MIG instance, with the parts that lead to other devices: MIG, events and topology."""

from __future__ import annotations

import contextlib
import os
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cuda.bindings import nvml
from cuda.core._device import Device as CudaDevice
from cuda.core.system import _board, _clocks, _cooling, typing
from cuda.core.system._buses import NvlinkInfo, PciInfo
from cuda.core.system._fields import FieldValue, FieldValues
from cuda.core.system._nvml import Codes, Local, Reading, Wrapper, flag, free_with, rows, set_bits, since_13, start

_ADDRESSING = Codes(typing.AddressingMode, (1, 2))
_SCOPES = Codes(typing.AffinityScope, (0, 1))
_EVENTS = Codes(typing.EventType, (0, *(1 << bit for bit in (*range(5), *range(7, 16)))))
_LEVELS = Codes(typing.GpuTopologyLevel, range(0, 60, 10))
_P2P_KINDS = Codes(typing.GpuP2PCapsIndex, (0, 1, 2, 3, 4, 4, 5))
_P2P_STATUSES = Codes(typing.GpuP2PStatus, range(7))
# By nvmlBrandType_t.
_BRAND_NAMES = (
    "Unknown, Quadro, Tesla, NVS, GRID, GeForce, Titan, NVIDIA vApps, NVIDIA VPC, NVIDIA VCS, NVIDIA VWS, "
    "NVIDIA vGaming, Quadro RTX, NVIDIA RTX, NVIDIA, GeForce RTX, Titan RTX, NVIDIA DLA, NVIDIA vGameDev, NVIDIA NPU"
)
_BRANDS = dict(enumerate(_BRAND_NAMES.split(", ")))
_UUID_PREFIXES = ("GPU-", "MIG-", "DLA-")
_ULONG_BITS = 8 * struct.calcsize("L")


def _text(value: bytes | str) -> str:
    return value.decode() if isinstance(value, bytes) else value


def _architecture(handle: int) -> typing.DeviceArch:
    code = nvml.device_get_architecture(handle)
    return next((known for known in typing.DeviceArch if known == code), typing.DeviceArch.UNKNOWN)


def _pci_info(handle: int) -> PciInfo:
    try:
        return PciInfo(nvml.device_get_pci_info_ext(handle), handle)
    except nvml.InvalidArgumentError:
        raise RuntimeError("This device has no PCI attributes. For a MIG instance, ask its `mig.parent`.") from None


def _pstate(code: int) -> int | None:
    return int(code) if code in _clocks.PSTATES else None


def _loads(handle: int) -> _clocks.GpuDynamicPstatesInfo:
    loads = rows(nvml.device_get_dynamic_pstates_info(handle).utilization)
    return _clocks.GpuDynamicPstatesInfo(map(_clocks.GpuDynamicPstatesUtilization, loads))


class Device(Wrapper):
    """A GPU or a MIG instance, by exactly one of its names. NVML's index need not be CUDA's ordinal.

    What a GPU cannot tell raises NotSupportedError, and a setting without the privileges NoPermissionError.
    """

    def __init__(
        self, index: int | None = None, *, uuid: bytes | str | None = None, pci_bus_id: bytes | str | None = None
    ) -> None:
        if sum(name is not None for name in (index, uuid, pci_bus_id)) != 1:
            raise ValueError("Pass exactly one of `index`, `uuid` and `pci_bus_id`.")
        start()
        if index is not None:
            super().__init__(nvml.device_get_handle_by_index_v2(index))
        elif uuid is not None:
            super().__init__(nvml.device_get_handle_by_uuid(_text(uuid)))
        elif pci_bus_id is not None:
            super().__init__(nvml.device_get_handle_by_pci_bus_id_v2(_text(pci_bus_id)))

    @classmethod
    def _at(cls, handle: int) -> Device:
        device = cls.__new__(cls)
        device._source = int(handle)
        return device

    @classmethod
    def _of(cls, device: CudaDevice) -> Device:
        """CUDA's UUID does not say what kind of device it names."""
        for prefix in _UUID_PREFIXES:
            with contextlib.suppress(nvml.NotFoundError):
                return cls(uuid=prefix + device.uuid)
        return cls(uuid=device.uuid)

    @classmethod
    def get_device_count(cls) -> int:
        """How many GPUs the machine has."""
        start()
        return nvml.device_get_count_v2()

    @classmethod
    def get_all_devices(cls) -> Iterator[Device]:
        """Every GPU, by index."""
        return (cls(index) for index in range(cls.get_device_count()))

    @classmethod
    def get_all_devices_with_cpu_affinity(cls, cpu_index: int) -> Iterator[Device]:
        """The GPUs that are near a CPU. Linux only."""
        start()
        return map(cls._at, nvml.system_get_topology_gpu_set(cpu_index))

    def to_cuda_device(self) -> CudaDevice:
        """The cuda.core.Device with this UUID."""
        uuid = self.uuid_without_prefix
        for device in CudaDevice.get_all_devices():
            if device.uuid == uuid:
                return device
        raise RuntimeError(
            f"CUDA has no device {self.uuid}. CUDA_VISIBLE_DEVICES may hide it, and of a GPU in MIG mode CUDA sees "
            "only the instances."
        )

    index = Reading(nvml.device_get_index, "Its index, which may change when the machine restarts.")
    name = Reading(nvml.device_get_name, "The product's name.")
    uuid = Reading(nvml.device_get_uuid, "Its lasting name, which mostly begins with `GPU-` or `MIG-`.")
    uuid_without_prefix = Reading(
        lambda gpu: re.sub(f"^({'|'.join(_UUID_PREFIXES)})", "", nvml.device_get_uuid(gpu)), "The UUID as CUDA has it."
    )
    serial = Reading(nvml.device_get_serial, "The number that is printed on its board.")
    brand = Reading(lambda gpu: _BRANDS.get(nvml.device_get_brand(gpu), "Unknown"), "The product line's name.")
    arch = Reading(_architecture, "The chip's generation.")
    cuda_compute_capability = Reading(nvml.device_get_cuda_compute_capability, "`(major, minor)`.")
    module_id = Reading(nvml.device_get_module_id, "Its place on a baseboard, or 0.")
    minor_number = Reading(nvml.device_get_minor_number, "The N of its `/dev/nvidiaN`.")
    numa_node_id = Reading(nvml.device_get_numa_node_id, "The NUMA node that it is, where GPUs are such nodes.")
    pci_info = Reading(_pci_info, "Its PCI address and link. A MIG instance raises RuntimeError.")
    pci_bus_id = Reading(lambda gpu: _pci_info(gpu).bus_id, "Its PCI address.")
    is_c2c_enabled = flag(
        lambda gpu: nvml.device_get_c2c_mode_info_v(gpu).is_c2c_enabled, "Whether it has a chip-to-chip link to a CPU."
    )
    addressing_mode = Reading(
        lambda gpu: _ADDRESSING.find(since_13("device_get_addressing_mode", gpu).value),
        "How it reaches ordinary host memory, or None if it cannot. Needs CUDA 13.",
    )
    is_display_connected = flag(nvml.device_get_display_mode, "Whether a monitor is plugged in.")
    is_display_active = flag(nvml.device_get_display_active, "Whether it holds a screen, with or without a monitor.")

    attributes = Reading(lambda gpu: _board.DeviceAttributes(nvml.device_get_attributes_v2(gpu)), "Its engines.")
    memory_info = Reading(lambda gpu: _board.MemoryInfo(nvml.device_get_memory_info_v2(gpu)), "Its memory now.")
    bar1_memory_info = Reading(
        lambda gpu: _board.BAR1MemoryInfo(nvml.device_get_bar1_memory_info(gpu)), "Its BAR1 window now."
    )
    utilization = Reading(lambda gpu: _board.Utilization(nvml.device_get_utilization_rates(gpu)), "How busy it is.")
    compute_running_processes = Reading(
        lambda gpu: [_board.ProcessInfo(row) for row in rows(nvml.device_get_compute_running_processes_v3(gpu))],
        "The processes that have a CUDA context on it.",
    )
    inforom = Reading(_board.InforomInfo, "Its InfoROM.")
    repair_status = Reading(_board.RepairStatus, "The repairs that wait for a reset.")

    performance_state = Reading(
        lambda gpu: _pstate(nvml.device_get_performance_state(gpu)), "From 0, the fastest, to 15. None if unknown."
    )
    supported_pstates = Reading(
        lambda gpu: [
            int(code) for code in nvml.device_get_supported_performance_states(gpu) if code in _clocks.PSTATES
        ],
        "The performance states that it has.",
    )
    dynamic_pstates_info = Reading(_loads, "The loads from which its performance state is chosen.")
    is_auto_boosted_clocks_enabled = Reading(
        lambda gpu: tuple(map(bool, nvml.device_get_auto_boosted_clocks_enabled(gpu))),
        "Whether it boosts its clocks by itself: now, and by default.",
    )
    current_clock_event_reasons = Reading(
        lambda gpu: _clocks.REASONS.members_in(nvml.device_get_current_clocks_event_reasons(gpu)),
        "What holds its clocks down now.",
    )
    supported_clock_event_reasons = Reading(
        lambda gpu: _clocks.REASONS.members_in(nvml.device_get_supported_clocks_event_reasons(gpu)),
        "What can hold its clocks down.",
    )

    num_fans = Reading(nvml.device_get_num_fans, "How many fans it has.")
    cooler = Reading(lambda gpu: _cooling.CoolerInfo(nvml.device_get_cooler_info(gpu)), "Its cooler.")
    temperature = Reading(_cooling.Temperature, "Its temperatures.")

    @property
    def mig(self) -> MigInfo:
        """Its MIG mode and instances."""
        return MigInfo(self._source)

    @property
    def is_persistence_mode_enabled(self) -> bool:
        """Whether the driver stays loaded while nobody uses the GPU. It can be set. Linux only."""
        return bool(nvml.device_get_persistence_mode(self._source))

    @is_persistence_mode_enabled.setter
    def is_persistence_mode_enabled(self, enabled: bool) -> None:
        nvml.device_set_persistence_mode(self._source, int(bool(enabled)))

    def get_clock(self, clock_type: typing.ClockType | str) -> _clocks.ClockInfo:
        """One of its clocks."""
        return _clocks.ClockInfo(self._source, clock_type)

    def get_fan(self, fan: int = 0) -> _cooling.FanInfo:
        """One of its `num_fans` fans."""
        if fan not in range(count := self.num_fans):
            raise ValueError(f"Fan index {fan} is out of range [0, {count})")
        return _cooling.FanInfo((self._source, fan))

    def get_nvlink_count(self) -> int:
        """How many NVLinks it has."""
        return int(self.get_field_values([typing.FieldId.DEV_NVLINK_LINK_COUNT])[0].value)

    def get_nvlink(self, link: int) -> NvlinkInfo:
        """One of its NVLinks."""
        if link not in range(count := self.get_nvlink_count()):
            raise ValueError(f"Link index {link} is out of range [0, {count})")
        return NvlinkInfo(self, link)

    def get_nvlinks(self) -> Iterator[NvlinkInfo]:
        """All its NVLinks."""
        return (NvlinkInfo(self, link) for link in range(self.get_nvlink_count()))

    def get_field_values(self, field_ids: Iterable[int | tuple[int, int]]) -> FieldValues:
        """A reading for each FieldId, or each `(FieldId, scope)`."""
        wanted = _fields(field_ids)
        return FieldValues(map(FieldValue, rows(nvml.device_get_field_values(self._source, wanted)) if wanted else ()))

    def clear_field_values(self, field_ids: Iterable[int | tuple[int, int]]) -> None:
        """Sets these counters back to 0."""
        if wanted := _fields(field_ids):
            nvml.device_clear_field_values(self._source, wanted)

    def get_supported_event_types(self) -> list[typing.EventType]:
        """What `register_events` takes on this GPU."""
        return _EVENTS.members_in(nvml.device_get_supported_event_types(self._source))

    def register_events(self, events: typing.EventType | str | list[typing.EventType | str]) -> DeviceEvents:
        """Starts to record these kinds of events. Linux only."""
        return DeviceEvents(self._source, events)

    def get_cpu_affinity(self, scope: typing.AffinityScope | str = typing.AffinityScope.NODE) -> list[int]:
        """The CPUs that are nearest to it. Linux only."""
        return self._near(nvml.device_get_cpu_affinity_within_scope, scope)

    def get_memory_affinity(self, scope: typing.AffinityScope | str = typing.AffinityScope.NODE) -> list[int]:
        """The NUMA nodes or sockets that are nearest to it. Linux only."""
        return self._near(nvml.device_get_memory_affinity, scope)

    def _near(self, ask: Callable[[int, int, int], Iterable[int]], scope: object) -> list[int]:
        # CPUs that are offline leave gaps in the numbers, so their count is not enough.
        words = ask(self._source, max(os.cpu_count() or 0, 1024) // _ULONG_BITS + 1, _SCOPES.code(scope))
        return set_bits(sum(int(word) << _ULONG_BITS * place for place, word in enumerate(words)))

    def set_cpu_affinity(self) -> None:
        """Keeps this thread on the CPUs that are nearest to it. Linux only."""
        nvml.device_set_cpu_affinity(self._source)

    def clear_cpu_affinity(self) -> None:
        """Lets this thread run on any CPU. Linux only."""
        nvml.device_clear_cpu_affinity(self._source)

    def get_topology_nearest_gpus(self, level: typing.GpuTopologyLevel | str) -> Iterator[Device]:
        """The other GPUs that it reaches within `level`. Linux only."""
        return map(self._at, nvml.device_get_topology_nearest_gpus(self._source, _LEVELS.code(level)))

    def __eq__(self, other: object) -> bool:
        return self._source == other._source if isinstance(other, Device) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._source)

    def __repr__(self) -> str:
        return f"<system.Device {self.uuid} ({self.name})>"

    def __reduce__(self) -> tuple[Callable[[str], Device], tuple[str]]:
        return _with_uuid, (self.uuid,)


def _with_uuid(uuid: str) -> Device:
    return Device(uuid=uuid)


def _fields(given: Iterable[int | tuple[int, int]]) -> list[int | tuple[int, int]]:
    fields = list(given)
    for field in fields:
        if not (hasattr(field, "__index__") or (isinstance(field, tuple) and len(field) == 2)):
            raise ValueError(f"Each entry must be a FieldId or a (FieldId, scope), not {field!r}")
    return fields


class MigInfo(Wrapper, Local):
    """Multi-Instance GPU: how a GPU is divided."""

    is_mig_device = flag(nvml.device_is_mig_device_handle, "Whether this is an instance and not a whole GPU.")
    pending_mode = flag(lambda gpu: nvml.device_get_mig_mode(gpu)[1], "What `mode` will be after the next reset.")
    device_count = Reading(nvml.device_get_max_mig_device_count, "How many instances there is room for.")
    parent = Reading(
        lambda instance: Device._at(nvml.device_get_device_handle_from_mig_device_handle(instance)),
        "An instance's GPU.",
    )

    @property
    def mode(self) -> bool:
        """Whether MIG is on. A change may wait for a reset; see `pending_mode`."""
        return bool(nvml.device_get_mig_mode(self._source)[0])

    @mode.setter
    def mode(self, enabled: bool) -> None:
        nvml.device_set_mig_mode(self._source, int(bool(enabled)))

    def get_device_by_index(self, index: int) -> Device:
        """The instance in a slot. An empty one raises NotFoundError."""
        return Device._at(nvml.device_get_mig_device_handle_by_index(self._source, index))

    def get_all_devices(self) -> Iterator[Device]:
        """The instances that exist."""
        for index in range(self.device_count):
            try:
                instance = self.get_device_by_index(index)
            except nvml.NotFoundError:
                continue
            yield instance


def _of_xid(member: str, doc: str) -> Reading[int]:
    def read(event: Any) -> int:
        if event.event_type != _EVENTS.code(typing.EventType.XID_CRITICAL_ERROR):
            raise ValueError(f"{member} is only available for Xid critical error events.")
        return int(getattr(event, member))

    return Reading(read, f"{doc} Other kinds of event raise ValueError.")


class EventData(Wrapper, Local):
    """Something that happened to a GPU."""

    device = Reading(lambda event: Device._at(event.device_), "The GPU.")
    event_type = Reading(lambda event: _EVENTS.member(event.event_type), "What happened.")
    event_data = _of_xid("event_data", "An Xid error's number.")
    gpu_instance_id = _of_xid("gpu_instance_id", "The MIG GPU instance of an Xid error.")
    compute_instance_id = _of_xid("compute_instance_id", "The MIG compute instance of an Xid error.")


class DeviceEvents(Local):
    """Records a GPU's events for as long as it exists."""

    def __init__(self, device_handle: int, events: typing.EventType | str | list[typing.EventType | str]) -> None:
        mask = _EVENTS.mask(events)
        self._set = nvml.event_set_create()
        free_with(self, nvml.event_set_free, self._set)
        nvml.device_register_events(device_handle, mask, self._set)

    def wait(self, timeout_ms: int = 0) -> EventData:
        """The next event. Raises NvmlTimeoutError if none comes in time."""
        return EventData(nvml.event_set_wait_v2(self._set, timeout_ms))


def _handles(one: Device, other: Device) -> tuple[int, int]:
    for device in (one, other):
        if not isinstance(device, Device):
            raise TypeError(f"expected a system.Device, not {device!r}. A cuda.core.Device has to_system_device().")
    return one._source, other._source


def get_p2p_status(device1: Device, device2: Device, index: typing.GpuP2PCapsIndex | str) -> typing.GpuP2PStatus:
    """Whether one GPU can use the other's memory in this way."""
    code = nvml.device_get_p2p_status(*_handles(device1, device2), _P2P_KINDS.code(index))
    return _P2P_STATUSES.find(code) or typing.GpuP2PStatus.UNKNOWN


def get_topology_common_ancestor(device1: Device, device2: Device) -> typing.GpuTopologyLevel:
    """What lies between two GPUs. Linux only."""
    return _LEVELS.member(nvml.device_get_topology_common_ancestor(*_handles(device1, device2)))
