"""NVML functions whose one struct holds the question and the answer.

NVIDIA's bindings give no way to put the question, so the arguments that do so here are optional.
"""

from __future__ import annotations

from cuda.bindings import nvml
from cuda.bindings._direct.errors import Checked
from cuda.bindings._irregular import nvml_requests
from cuda.bindings._runtime import LengthError


def device_get_accounting_stats_v2(call: Checked, device: int, pid: int = 0) -> nvml.AccountingStats_v2:
    return nvml_requests.request(call, nvml.AccountingStats_v2, device, pid=pid)


def device_get_memory_limits_v1(call: Checked, device: int, name_space: str | None = None) -> nvml.GetMemoryLimits_v1:
    return nvml_requests.request(call, nvml.GetMemoryLimits_v1, device, name_space=name_space)


def device_set_nvlink_bw_mode_async_v1(
    call: Checked, device: int, bw_mode: int = 0, b_set_best: int = 0
) -> nvml.NvlinkSetBwModeAsync_v1:
    return nvml_requests.request(call, nvml.NvlinkSetBwModeAsync_v1, device, bw_mode=bw_mode, b_set_best=b_set_best)


def device_get_nv_link_telemetry_samples_v1(
    call: Checked, device: int, telemetry_samples: nvml.NvlinkTelemetrySample_v1 | None = None
) -> nvml.NvlinkTelemetrySamples_v1:
    """Each item asks for as many samples as its `samples` holds. With none, its `sample_count` receives the most.

    telemetry_samples (in, out): Any number of items.
    """
    if telemetry_samples is not None:
        _require_room(telemetry_samples)
        return nvml_requests.request(call, nvml.NvlinkTelemetrySamples_v1, device, telemetry_samples=telemetry_samples)
    return nvml_requests.request(call, nvml.NvlinkTelemetrySamples_v1, device)


def _require_room(telemetry_samples: nvml.NvlinkTelemetrySample_v1) -> None:
    if not isinstance(telemetry_samples, nvml.NvlinkTelemetrySample_v1):
        raise TypeError(f"telemetry_samples must be a NvlinkTelemetrySample_v1, not {type(telemetry_samples).__name__}")
    for item in telemetry_samples:
        if len(item.samples) < item.sample_count:
            raise LengthError(
                f"sample_count is {item.sample_count}, but samples holds {len(item.samples)}. "
                "Assign that many zeros to samples."
            )
