"""A board's memory, engines, processes and InfoROM."""

from __future__ import annotations

from typing import Any

from cuda.bindings import nvml
from cuda.core.system._nvml import Codes, Local, Reading, Wrapper, flag, number, since_13
from cuda.core.system.typing import InforomObject

_INFOROM_OBJECTS = Codes(InforomObject, range(4))
_NO_INSTANCE = 0xFFFFFFFF


class MemoryInfo(Wrapper):
    """A GPU's memory at one moment, in bytes."""

    total = number("total", "All that there is.")
    free = number("free", "What can still be allocated.")
    used = number("used", "What is allocated.")
    reserved = number("reserved", "What the driver and the firmware keep for themselves.")


class BAR1MemoryInfo(MemoryInfo):
    """The window through which the CPU and other PCI devices reach a GPU's memory, in bytes."""

    total = number("bar1_total", "The whole window.")
    free = number("bar1_free", "What can still be mapped.")
    used = number("bar1_used", "What is mapped.")
    reserved = Reading(lambda window: int(window.bar1_total - window.bar1_free - window.bar1_used), "The rest.")


class Utilization(Wrapper):
    """Percentages of NVML's last sampling period."""

    gpu = number("gpu", "In which a kernel ran.")
    memory = number("memory", "In which device memory was read or written.")


class DeviceAttributes(Wrapper):
    """What a MIG instance has of its GPU."""

    multiprocessor_count = number("multiprocessor_count", "Streaming multiprocessors.")
    shared_copy_engine_count = number("shared_copy_engine_count", "Copy engines that it shares.")
    shared_decoder_count = number("shared_decoder_count", "Video decoders that it shares.")
    shared_encoder_count = number("shared_encoder_count", "Video encoders that it shares.")
    shared_jpeg_count = number("shared_jpeg_count", "JPEG engines that it shares.")
    shared_ofa_count = number("shared_ofa_count", "Optical flow accelerators that it shares.")
    gpu_instance_slice_count = number("gpu_instance_slice_count", "Slices of its GPU instance.")
    compute_instance_slice_count = number("compute_instance_slice_count", "Slices of its compute instance.")
    memory_size_mb = number("memory_size_mb", "Memory, in MiB.")


def _instance(identifier: Any) -> int:
    if identifier == _NO_INSTANCE:
        raise nvml.NotSupportedError(nvml.Return.ERROR_NOT_SUPPORTED)
    return int(identifier)


class ProcessInfo(Wrapper):
    """A process with a CUDA context. Outside MIG, asking for an instance raises NotSupportedError."""

    pid = number("pid", "Its process id.")
    used_gpu_memory = number("used_gpu_memory", "Its device memory, in bytes.")
    gpu_instance_id = Reading(lambda process: _instance(process.gpu_instance_id), "Its MIG GPU instance.")
    compute_instance_id = Reading(lambda process: _instance(process.compute_instance_id), "Its MIG compute instance.")


def _repairs(handle: int) -> Any:
    return since_13("device_get_repair_status", handle)


class RepairStatus(Wrapper, Local):
    """Faulty parts that the next reset will replace with spares. Needs CUDA 13."""

    channel_repair_pending = flag(lambda handle: _repairs(handle).b_channel_repair_pending, "A memory channel.")
    tpc_repair_pending = flag(lambda handle: _repairs(handle).b_tpc_repair_pending, "A texture processing cluster.")


class InforomInfo(Wrapper, Local):
    """The board's own store of settings and history."""

    image_version = Reading(nvml.device_get_inforom_image_version, "The version of the whole image.")
    board_part_number = Reading(nvml.device_get_board_part_number, "The board's part number.")
    configuration_checksum = Reading(
        nvml.device_get_inforom_configuration_checksum, "A number that is the same for boards that are set up alike."
    )
    bbx_flush_time = Reading(
        nvml.device_get_last_bbx_flush_time, "When the black box was last written, and for how many microseconds."
    )

    def get_version(self, inforom: InforomObject | str) -> str:
        """The version of one part."""
        return nvml.device_get_inforom_version(self._source, _INFOROM_OBJECTS.code(inforom))

    def validate(self) -> None:
        """Raises CorruptedInforomError if a checksum is wrong."""
        nvml.device_validate_inforom(self._source)
