"""Hand-written NVML functions that older headers lack."""

from __future__ import annotations

from cuda.bindings import nvml
from cuda.bindings._direct import arguments
from cuda.bindings._direct.annotations import Buffer
from cuda.bindings._direct.errors import Checked
from cuda.bindings._irregular import nvml_arrays, nvml_requests


def device_get_nvlink_info(call: Checked, device: int) -> nvml.NvLinkInfo:
    return nvml_requests.newest(call, "NvLinkInfo", device)  # type: ignore[no-any-return]


def device_read_write_prm_v1(call: Checked, device: int, in_data: Buffer) -> tuple[int, bytes]:
    """The status of the register's access, and its data.

    in_data (in): At most PRM_DATA_MAX_SIZE bytes.
    """
    answer = nvml_requests.request(
        call,
        nvml.PRMTLV_v1,
        device,
        in_data=nvml_requests.pad("in_data", in_data, nvml.PRM_DATA_MAX_SIZE),
        data_size=arguments.size_of(in_data),
    )
    return answer.status, nvml_requests.used_bytes(answer, "out_data", "data_size")


def device_read_prm_counters_v1(call: Checked, device: int, counters: nvml.PRMCounter_v1) -> nvml.PRMCounter_v1:
    """counters (in, out): Any number of items. They are filled in and returned."""
    nvml_requests.request(call, nvml.PRMCounterList_v1, device, counters=counters)
    return counters


def device_get_pdi(call: Checked, device: int) -> int:
    return nvml_requests.request(call, nvml.Pdi, device).value


def device_get_unrepairable_memory_flag_v1(call: Checked, device: int) -> int:
    return nvml_requests.request(call, nvml.UnrepairableMemoryStatus_v1, device).b_unrepairable_memory


def device_get_hostname_v1(call: Checked, device: int) -> str:
    return nvml_requests.request(call, nvml.Hostname_v1, device).value


def device_set_hostname_v1(call: Checked, device: int, hostname: str) -> None:
    nvml_requests.request(call, nvml.Hostname_v1, device, value=hostname)


def device_set_rusd_settings_v1(call: Checked, device: int, poll_mask: int) -> None:
    nvml_requests.request(call, nvml.RusdSettings_v1, device, poll_mask=poll_mask)


def device_get_sram_unique_uncorrected_ecc_error_counts(
    call: Checked, device: int
) -> nvml.EccSramUniqueUncorrectedErrorCounts_v1:
    return nvml_arrays.with_array(call, nvml.EccSramUniqueUncorrectedErrorCounts_v1, "entries", device)
