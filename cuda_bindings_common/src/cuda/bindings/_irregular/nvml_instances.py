"""The lists of MIG instances. NVML is not told how much room there is, and cannot be asked for the length."""

from __future__ import annotations

import array
import functools
from collections.abc import Callable
from typing import Any

from cuda.bindings import nvml
from cuda.bindings._direct.annotations import Numbers
from cuda.bindings._direct.errors import Checked

# Far more than a GPU has slices, for a profile that only a later header names.
_LEAST_ROOM = 64
_NO_INSTANCES, _NO_COUNT = array.array("q", [0]) * _LEAST_ROOM, array.array("I", [0])
_SHARED, _COMPUTE_PROFILES = nvml.ComputeInstanceEngineProfile.SHARED, nvml.ComputeInstanceProfile.PROFILE_COUNT


def device_get_gpu_instances(call: Checked, device: int, profile_id: int) -> Numbers:
    """The handle of each instance."""
    try:
        most = nvml.device_get_gpu_instance_profile_info_by_id_v(device, profile_id).instance_count
    except (
        AttributeError,
        RuntimeError,
        nvml.NvmlError,
    ):  # Older headers and drivers find a profile only by its index.
        info = functools.partial(nvml.device_get_gpu_instance_profile_info_v, device)
        most = _most_instances(info, profile_id, nvml.GpuInstanceProfile.PROFILE_COUNT)
    return _instances(call, device, profile_id, most)


def gpu_instance_get_compute_instances(call: Checked, gpu_instance: int, profile_id: int) -> Numbers:
    """The handle of each instance."""

    def info(profile: int) -> Any:
        return nvml.gpu_instance_get_compute_instance_profile_info_v(gpu_instance, profile, _SHARED)

    return _instances(call, gpu_instance, profile_id, _most_instances(info, profile_id, _COMPUTE_PROFILES))


def _most_instances(info: Callable[[int], Any], profile_id: int, profiles: int) -> int:
    # A profile's id is mostly its index.
    likely = profile_id if type(profile_id) is int and 0 <= profile_id < profiles else 0
    for step in range(profiles):
        try:
            found = info((likely + step) % profiles)
        except nvml.NvmlError:  # Each GPU has only some of the profiles.
            continue
        if found.id == profile_id:
            return int(found.instance_count)
    return 0


def _instances(call: Checked, owner: int, profile_id: int, most: int) -> Numbers:
    instances, count = _NO_INSTANCES * (most // _LEAST_ROOM + 1), _NO_COUNT * 1
    if status := call.unchecked(owner, profile_id, instances, count)[0]:
        raise call.error(status)
    return instances[: count[0]]
