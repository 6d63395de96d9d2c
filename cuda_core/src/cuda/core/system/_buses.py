"""PCI Express and NVLink."""

from __future__ import annotations

import warnings
from collections.abc import Callable

from cuda.bindings import nvml
from cuda.core.system._nvml import Local, Reading, Wrapper, flag

_SENT, _RECEIVED = 0, 1
_NVLINK_VERSIONS = dict(enumerate([(1, 0), (2, 0), (2, 2), (3, 0), (3, 1), (4, 0), (5, 0), (6, 0)], start=1))


def _fixed(read: Callable[[nvml.PciInfoExt_v1], int], doc: str) -> Reading[int]:
    return Reading(lambda source: read(source[0]), doc)


def _live(ask: Callable[[int], int], doc: str) -> Reading[int]:
    return Reading(lambda source: ask(source[1]), doc)


class PciInfo(Wrapper, Local):
    """A GPU's place on the PCI bus, and the state of its link."""

    def __init__(self, pci_info_ext: nvml.PciInfoExt_v1, handle: int) -> None:
        super().__init__((pci_info_ext, handle))

    bus_id = Reading(lambda source: str(source[0].bus_id), "Its address, as `domain:bus:device.function`.")
    domain = _fixed(lambda pci: pci.domain, "The first part of its address.")
    bus = _fixed(lambda pci: pci.bus, "The second part of its address.")
    device = _fixed(lambda pci: pci.device_, "The third part of its address.")
    vendor_id = _fixed(lambda pci: pci.pci_device_id & 0xFFFF, "The number of the chip's maker.")
    device_id = _fixed(lambda pci: pci.pci_device_id >> 16, "The number of the chip's model.")
    subsystem_id = _fixed(lambda pci: pci.pci_sub_system_id, "The numbers of the board's model and maker.")
    base_class = _fixed(lambda pci: pci.base_class, "Its PCI class.")
    sub_class = _fixed(lambda pci: pci.sub_class, "Its PCI subclass.")
    max_link_generation = _live(nvml.device_get_gpu_max_pcie_link_generation, "The newest generation that it has.")
    link_generation = _live(nvml.device_get_max_pcie_link_generation, "The newest that both it and its slot have.")
    current_link_generation = _live(nvml.device_get_curr_pcie_link_generation, "The generation in use now.")
    max_link_width = _live(nvml.device_get_max_pcie_link_width, "The lanes that both it and its slot have.")
    current_link_width = _live(nvml.device_get_curr_pcie_link_width, "The lanes in use now.")
    replay_counter = _live(nvml.device_get_pcie_replay_counter, "How many packets had to be sent again.")
    rx_throughput = _live(lambda gpu: nvml.device_get_pcie_throughput(gpu, _RECEIVED), "KB/s received. Takes 20 ms.")
    tx_throughput = _live(lambda gpu: nvml.device_get_pcie_throughput(gpu, _SENT), "KB/s sent. Takes 20 ms.")


def _version(link: tuple[int, int]) -> tuple[int, int]:
    code = nvml.device_get_nvlink_version(*link)
    if code not in _NVLINK_VERSIONS:
        raise RuntimeError(f"NVML answered {code}, which is no NVLink version that this cuda.core knows.")
    return _NVLINK_VERSIONS[code]


class _MostLinks:
    """Deprecated: the most links that any GPU has."""

    def __get__(self, instance: object, owner: type) -> int:
        warnings.warn("max_links is deprecated; use Device.get_nvlink_count().", DeprecationWarning, stacklevel=2)
        return int(nvml.NVLINK_MAX_LINKS)


class NvlinkInfo(Wrapper, Local):
    """One NVLink of a system.Device."""

    def __init__(self, device: Wrapper, link: int) -> None:
        super().__init__((device._source, link))

    state = flag(lambda link: nvml.device_get_nvlink_state(*link), "Whether it is up.")
    version = Reading(_version, "Its `(major, minor)` version.")
    max_links = _MostLinks()
