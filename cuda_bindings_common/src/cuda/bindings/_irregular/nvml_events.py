"""NVML's structured events and error records."""

from __future__ import annotations

from cuda.bindings import nvml
from cuda.bindings._direct.errors import Checked
from cuda.bindings._irregular import nvml_arrays, nvml_requests


def event_set_wait_v3(call: Checked, set: int, timeout_ms: int) -> nvml.EventSetWait_v3:
    return nvml_requests.request(call, nvml.EventSetWait_v3, set, timeout_ms=timeout_ms)


def event_set_get_context_info_v1(call: Checked, set: int, index: int) -> nvml.EventSetGetContextInfo_v1:
    return nvml_requests.request(call, nvml.EventSetGetContextInfo_v1, set, index=index)


def event_set_get_gpu_operational_event_context_legacy_xid_v1(
    call: Checked, set: int, index: int
) -> nvml.EventSetGetGpuOperationalEventContextLegacyXid_v1:
    return nvml_requests.request(call, nvml.EventSetGetGpuOperationalEventContextLegacyXid_v1, set, index=index)


def event_set_get_context_data_v1(call: Checked, set: int, index: int) -> bytes:
    return nvml_arrays.with_bytes(call, nvml.EventSetGetContextData_v1, "data", "data_size", set, index=index)


def system_get_cper_v1(call: Checked, cursor: nvml.CPERCursor_v1 | None = None) -> nvml.GetCPER_v1:
    """The next records.

    cursor (in, out): One struct. It says which records, and is advanced past them.
    """
    if cursor is not None:
        records = nvml_arrays.with_array(call, nvml.GetCPER_v1, "buffer", cursor=cursor)
        cursor.handle = records.cursor.handle
        return records
    return nvml_arrays.with_array(call, nvml.GetCPER_v1, "buffer")
