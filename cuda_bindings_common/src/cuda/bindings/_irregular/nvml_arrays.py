"""NVML functions that return arrays in a way that the generator's roles do not cover."""

from __future__ import annotations

import array
import ctypes
from collections.abc import Sequence
from typing import Any, TypeVar

from cuda.bindings import nvml
from cuda.bindings._direct import arguments, lists, structs
from cuda.bindings._direct.annotations import Numbers
from cuda.bindings._direct.errors import Checked
from cuda.bindings._runtime import pinned_address

S = TypeVar("S", bound=structs.Struct)
TOO_SMALL = nvml.Return.ERROR_INSUFFICIENT_SIZE


def with_array(call: Checked, cls: type[S], pointer: str, *leading: object, **members: object) -> S:
    """A struct whose member `pointer` holds as many items as the library has."""
    member = getattr(cls, pointer)
    struct = cls._versioned(**members)

    def attempt(room: int) -> tuple[lists.Outcome, int]:
        setattr(struct, pointer, member.cls._zeros(room) if member.cls else [0] * room)
        return call.unchecked(*leading, struct), getattr(struct, member.count)

    call.check(lists.grow(attempt, TOO_SMALL)[0])
    return struct


def with_tail(call: Checked, cls: type[S], handle: int) -> S:
    """A struct that ends in opaque data of any length."""
    size, block = cls._dtype.itemsize, bytearray()

    def attempt(room: int) -> tuple[lists.Outcome, int]:
        nonlocal block
        block = bytearray(size + room)
        needed = ctypes.c_uint(len(block))
        return call.unchecked(handle, block, needed), max(needed.value - size, 0)

    call.check(lists.grow(attempt, TOO_SMALL)[0])
    return cls.from_buffer(memoryview(block)[:size])


def fetch(call: Checked, leading: tuple[object, ...], *items: lists.Item) -> list[Any]:
    outcome, *arrays = lists.fetch(lambda *rest: call.unchecked(*leading, *rest), *items, too_small=TOO_SMALL)
    call.check(outcome)
    return arrays


def with_bytes(
    call: Checked, cls: type[structs.Struct], pointer: str, size: str, *leading: object, **members: object
) -> bytes:
    """The data that the library writes behind the member `pointer`. Without a buffer, it reports the size."""
    struct, data = cls._versioned(**members), bytearray()

    def attempt(room: int) -> tuple[lists.Outcome, int]:
        nonlocal data
        data = bytearray(room)
        struct[pointer], struct[size] = pinned_address("setattr", pointer, data if room else None)[0], room
        return call.unchecked(*leading, struct), getattr(struct, size)

    outcome, length = lists.grow(attempt, TOO_SMALL)
    call.check(outcome)
    return bytes(data[:length])


def _with_fields(call: Checked, device: int, values: Any) -> nvml.FieldValue:
    fields = values
    if not isinstance(values, nvml.FieldValue):
        if isinstance(values, str) or not hasattr(values, "__len__"):
            raise TypeError(f"values must be a FieldValue or a sequence of field ids, not {type(values).__name__}")
        fields = nvml.FieldValue(len(values))
        for field, value in zip(fields, values, strict=True):
            field.field_id, field.scope_id = value if isinstance(value, Sequence) else (value, 0)
    if fields:
        fields._require_writable()
        call(device, len(fields), fields)
    return fields  # type: ignore[no-any-return]


def device_get_field_values(
    call: Checked, device: int, values: nvml.FieldValue | Sequence[int | tuple[int, int]]
) -> nvml.FieldValue:
    """values (in, out): Any number of field ids, each alone or with a scope. A FieldValue is filled in."""
    if not structs.are_usual(values, nvml.FieldValue):
        return _with_fields(call, device, values)
    call(device, len(values), values)
    return values


def device_clear_field_values(
    call: Checked, device: int, values: nvml.FieldValue | Sequence[int | tuple[int, int]]
) -> None:
    """values (in, out): Any number of field ids, each alone or with a scope."""
    if not structs.are_usual(values, nvml.FieldValue):
        _with_fields(call, device, values)
        return
    call(device, len(values), values)


def device_get_supported_performance_states(call: Checked, device: int) -> Numbers:
    """MAX_GPU_PERF_PSTATES values of Pstates. Those that are not in use are UNKNOWN."""
    states = lists.zeros("u4", nvml.MAX_GPU_PERF_PSTATES)
    call(device, states, arguments.size_of(states))
    return states  # type: ignore[no-any-return]


def device_get_retired_pages_v2(call: Checked, device: int, cause: int) -> tuple[Numbers, Numbers]:
    """The address of each page, and the time when it was retired."""
    addresses, times = fetch(call, (device, cause), "u8", "u8")
    return addresses, times


def device_get_vgpu_utilization(
    call: Checked, device: int, last_seen_time_stamp: int
) -> tuple[Numbers, nvml.VgpuInstanceUtilizationSample]:
    """The ValueType of each sample, and the samples."""
    kind = ctypes.c_int()
    (samples,) = fetch(call, (device, last_seen_time_stamp, kind), nvml.VgpuInstanceUtilizationSample)
    # C reports one type for all the samples, and callers expect one for each.
    return array.array("i", [kind.value]) * len(samples), samples


def system_event_set_wait(call: Checked, event_set: int, timeout_ms: int, buffer_size: int) -> nvml.SystemEventData_v1:
    """buffer_size (in): The most events to return."""
    if type(buffer_size) is not int or not 0 <= buffer_size <= arguments.MAX_OUTPUT_ITEMS:
        buffer_size = arguments.length("system_event_set_wait", "buffer_size", buffer_size)
    events, request = nvml.SystemEventData_v1(buffer_size), nvml.SystemEventSetWaitRequest()
    request.version, request.set, request.timeoutms, request.data = request._version, event_set, timeout_ms, events
    if status := call.unchecked(request)[0]:
        raise call.error(status)
    return events[: request.num_event]  # type: ignore[no-any-return]


def vgpu_instance_get_metadata(call: Checked, vgpu_instance: int) -> nvml.VgpuMetadata:
    return with_tail(call, nvml.VgpuMetadata, vgpu_instance)


def device_get_vgpu_metadata(call: Checked, device: int) -> nvml.VgpuPgpuMetadata:
    return with_tail(call, nvml.VgpuPgpuMetadata, device)


def device_get_running_process_detail_list(call: Checked, device: int, mode: int) -> nvml.ProcessDetailList_v1:
    return with_array(call, nvml.ProcessDetailList_v1, "proc_array", device, mode=mode)


def device_get_processes_utilization_info(
    call: Checked, device: int, last_seen_time_stamp: int
) -> nvml.ProcessesUtilizationInfo_v1:
    return with_array(
        call, nvml.ProcessesUtilizationInfo_v1, "proc_util_array", device, last_seen_time_stamp=last_seen_time_stamp
    )


def device_get_vgpu_instances_utilization_info(call: Checked, device: int) -> nvml.VgpuInstancesUtilizationInfo_v1:
    return with_array(call, nvml.VgpuInstancesUtilizationInfo_v1, "vgpu_util_array", device)


def device_get_vgpu_processes_utilization_info(
    call: Checked, device: int, last_seen_time_stamp: int
) -> nvml.VgpuProcessesUtilizationInfo_v1:
    return with_array(
        call,
        nvml.VgpuProcessesUtilizationInfo_v1,
        "vgpu_proc_util_array",
        device,
        last_seen_time_stamp=last_seen_time_stamp,
    )


def device_get_vgpu_type_creatable_placements(
    call: Checked, device: int, vgpu_type_id: int, mode: int
) -> nvml.VgpuPlacementList_v2:
    return with_array(call, nvml.VgpuPlacementList_v2, "placement_ids", device, vgpu_type_id, mode=mode)


def device_get_vgpu_type_supported_placements(
    call: Checked, device: int, vgpu_type_id: int, mode: int
) -> nvml.VgpuPlacementList_v2:
    return with_array(call, nvml.VgpuPlacementList_v2, "placement_ids", device, vgpu_type_id, mode=mode)


def gpu_instance_get_creatable_vgpus(call: Checked, gpu_instance: int) -> nvml.VgpuTypeIdInfo_v1:
    return with_array(call, nvml.VgpuTypeIdInfo_v1, "vgpu_type_ids", gpu_instance)


def gpu_instance_get_active_vgpus(call: Checked, gpu_instance: int) -> nvml.ActiveVgpuInstanceInfo_v1:
    return with_array(call, nvml.ActiveVgpuInstanceInfo_v1, "vgpu_instances", gpu_instance)


def gpu_instance_get_vgpu_type_creatable_placements(
    call: Checked, gpu_instance: int, vgpu_type_id: int
) -> nvml.VgpuCreatablePlacementInfo_v1:
    return with_array(
        call, nvml.VgpuCreatablePlacementInfo_v1, "placement_ids", gpu_instance, vgpu_type_id=vgpu_type_id
    )
