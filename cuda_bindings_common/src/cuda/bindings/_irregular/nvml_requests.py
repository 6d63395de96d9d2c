"""NVML functions whose arguments and results are members of one struct, which the caller never makes."""

from __future__ import annotations

import functools
from typing import Any, TypeVar

from cuda.bindings import nvml
from cuda.bindings._direct import arguments, structs
from cuda.bindings._direct.annotations import Address, Buffer
from cuda.bindings._direct.errors import Checked
from cuda.bindings._runtime import LengthError

S = TypeVar("S", bound=structs.Base)


def request(call: Checked, cls: type[S], *leading: object, **members: object) -> S:
    """Calls C with the leading arguments and a new struct, and returns that."""
    struct = cls._versioned(**members)
    call(*leading, struct)
    return struct


@functools.cache
def _versions(family: str) -> list[Any]:
    versions = (getattr(nvml, f"{family}_v{version}", None) for version in range(9, 0, -1))
    # Those without a version member belong to functions of their own.
    return [cls for cls in versions if cls and cls._version]


def newest(call: Checked, family: str, device: int) -> Any:
    """The newest version of a struct that both the header and the installed driver know."""
    *newer, oldest = _versions(family)
    for cls in newer:
        try:
            return request(call, cls, device)
        except nvml.ArgumentVersionMismatchError:
            continue
    return request(call, oldest, device)


def pad(name: str, value: Buffer, length: int, *, exact: bool = False) -> bytes:
    raw = bytes(memoryview(value))
    if len(raw) > length or (exact and len(raw) < length):
        raise LengthError(f"{name} takes {'exactly' if exact else 'at most'} {length} bytes, not {len(raw)}")
    return raw.ljust(length, b"\0")


def used_bytes(struct: structs.Struct, member: str, size: str) -> bytes:
    return bytes(getattr(struct, member)[: getattr(struct, size)])


def device_get_gpu_fabric_info_v(call: Checked, device: int) -> nvml.GpuFabricInfoV:
    return newest(call, "GpuFabricInfo", device)  # type: ignore[no-any-return]


def system_get_driver_branch(call: Checked) -> str:
    info = nvml.SystemDriverBranchInfo._versioned()
    call(info, nvml.SYSTEM_DRIVER_VERSION_BUFFER_SIZE)
    return info.branch


def device_get_handle_by_uuidv(call: Checked, type: int, uuid: Buffer) -> int:
    """The device's handle.

    type (in): A value of UUIDType.
    uuid (in): At most 40 bytes of text, or exactly 16 binary ones.
    """
    if type not in (nvml.UUIDType.ASCII,):
        return _by_binary_uuid(call, type, uuid)
    query = nvml.UUID._versioned(type=type)
    query.value.str = arguments.decoded(pad("uuid", uuid, nvml.DEVICE_UUID_ASCII_LEN - 1))
    return request(call, nvml.Value, query).sll_val


def _by_binary_uuid(call: Checked, type: int, uuid: Buffer) -> int:
    if type != nvml.UUIDType.BINARY:
        raise ValueError(f"device_get_handle_by_uuidv(): type must be UUIDType.ASCII or UUIDType.BINARY, not {type}")
    query = nvml.UUID._versioned(type=type)
    query.value.bytes = pad("uuid", uuid, nvml.DEVICE_UUID_BINARY_LEN, exact=True)
    return request(call, nvml.Value, query).sll_val


def device_get_dram_encryption_mode(call: Checked, device: int) -> tuple[int, int]:
    """The current and the pending EnableState."""
    current = nvml.DramEncryptionInfo._versioned()
    pending = request(call, nvml.DramEncryptionInfo, device, current)
    return current.encryption_state, pending.encryption_state


def device_get_conf_compute_gpu_attestation_report(
    call: Checked, device: int, nonce: Buffer
) -> nvml.ConfComputeGpuAttestationReport:
    """nonce (in): At most CC_GPU_CEC_NONCE_SIZE bytes. It is padded with zeros."""
    return request(
        call, nvml.ConfComputeGpuAttestationReport, device, nonce=pad("nonce", nonce, nvml.CC_GPU_CEC_NONCE_SIZE)
    )


def get_vgpu_compatibility(
    call: Checked, vgpu_metadata: nvml.VgpuMetadata, pgpu_metadata: nvml.VgpuPgpuMetadata
) -> nvml.VgpuPgpuCompatibility:
    virtual = structs.address("get_vgpu_compatibility", "vgpu_metadata", vgpu_metadata, nvml.VgpuMetadata)
    physical = structs.address("get_vgpu_compatibility", "pgpu_metadata", pgpu_metadata, nvml.VgpuPgpuMetadata)
    return request(call, nvml.VgpuPgpuCompatibility, virtual, physical)


def gpu_instance_set_vgpu_scheduler_state(call: Checked, gpu_instance: int, p_scheduler: Address) -> None:
    """p_scheduler (in): One VgpuSchedulerState, or its address."""
    call(gpu_instance, with_version("gpu_instance_set_vgpu_scheduler_state", p_scheduler, nvml.VgpuSchedulerState))


def device_set_nvlink_bw_mode(call: Checked, device: int, set_bw_mode: Address) -> None:
    """set_bw_mode (in): One NvlinkSetBwMode, or its address."""
    call(device, with_version("device_set_nvlink_bw_mode", set_bw_mode, nvml.NvlinkSetBwMode))


def with_version(function: str, value: Address, cls: type[structs.Struct]) -> structs.Struct:
    """Callers of these two leave the version to the bindings, even when they pass an address."""
    struct = cls.from_ptr(structs.address(function, "the struct", value, cls))
    struct["version"] = cls._version
    return struct


def device_get_temperature_v(call: Checked, device: int, sensorType: int) -> int:
    return request(call, nvml.Temperature, device, sensor_type=sensorType).temperature


def device_get_margin_temperature(call: Checked, device: int) -> int:
    return request(call, nvml.MarginTemperature, device).margin_temperature


def device_get_fan_speed_rpm(call: Checked, device: int, fan: int) -> int:
    return request(call, nvml.FanSpeedInfo, device, fan=fan).speed


def device_get_clock_offsets(call: Checked, device: int, clock_type: int, pstate: int) -> nvml.ClockOffset_v1:
    return request(call, nvml.ClockOffset_v1, device, type=clock_type, pstate=pstate)


def device_get_performance_modes(call: Checked, device: int) -> str:
    return request(call, nvml.DevicePerfModes, device).str


def device_get_current_clock_freqs(call: Checked, device: int) -> str:
    return request(call, nvml.DeviceCurrentClockFreqs, device).str


def device_get_capabilities(call: Checked, device: int) -> int:
    return request(call, nvml.DeviceCapabilities, device).cap_mask


def device_set_dram_encryption_mode(call: Checked, device: int, dram_encryption: int) -> None:
    request(call, nvml.DramEncryptionInfo, device, encryption_state=dram_encryption)


def device_set_nvlink_device_low_power_threshold(call: Checked, device: int, threshold: int) -> None:
    request(call, nvml.NvLinkPowerThres, device, low_pwr_threshold=threshold)


def device_set_power_management_limit_v2(call: Checked, device: int, power_scope: int, power_value_mw: int) -> None:
    request(call, nvml.PowerValue_v2, device, power_scope=power_scope, power_value_mw=power_value_mw)


def device_get_vgpu_heterogeneous_mode(call: Checked, device: int) -> int:
    return request(call, nvml.VgpuHeterogeneousMode, device).mode


def device_set_vgpu_heterogeneous_mode(call: Checked, device: int, mode: int) -> None:
    request(call, nvml.VgpuHeterogeneousMode, device, mode=mode)


def gpu_instance_get_vgpu_heterogeneous_mode(call: Checked, gpu_instance: int) -> int:
    return request(call, nvml.VgpuHeterogeneousMode, gpu_instance).mode


def gpu_instance_set_vgpu_heterogeneous_mode(call: Checked, gpu_instance: int, mode: int) -> None:
    request(call, nvml.VgpuHeterogeneousMode, gpu_instance, mode=mode)


def vgpu_instance_get_placement_id(call: Checked, vgpu_instance: int) -> int:
    return request(call, nvml.VgpuPlacementId, vgpu_instance).placement_id


def vgpu_instance_get_runtime_state_size(call: Checked, vgpu_instance: int) -> int:
    return request(call, nvml.VgpuRuntimeState, vgpu_instance).size_


def vgpu_type_get_max_instances_per_gpu_instance(call: Checked, vgpu_type_id: int) -> int:
    return request(call, nvml.VgpuTypeMaxInstance, vgpu_type_id=vgpu_type_id).max_instance_per_gi


def system_get_conf_compute_key_rotation_threshold_info(call: Checked) -> int:
    return request(call, nvml.ConfComputeGetKeyRotationThresholdInfo).attacker_advantage


def system_set_conf_compute_key_rotation_threshold_info(call: Checked, max_attacker_advantage: int) -> None:
    request(call, nvml.ConfComputeSetKeyRotationThresholdInfo, max_attacker_advantage=max_attacker_advantage)


def system_event_set_create(call: Checked) -> int:
    return request(call, nvml.SystemEventSetCreateRequest).set


def system_event_set_free(call: Checked, event_set: int) -> None:
    request(call, nvml.SystemEventSetFreeRequest, set=event_set)


def system_register_events(call: Checked, event_types: int, event_set: int) -> None:
    request(call, nvml.SystemRegisterEventRequest, event_types=event_types, set=event_set)
