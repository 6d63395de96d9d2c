"""The machine and its GPUs as NVML sees them. It sees them all, whatever CUDA_VISIBLE_DEVICES says."""

from cuda.core.system import exceptions, typing
from cuda.core.system._buses import NvlinkInfo
from cuda.core.system._device import Device, get_p2p_status, get_topology_common_ancestor
from cuda.core.system._machine import (
    get_driver_branch,
    get_kernel_mode_driver_version,
    get_num_devices,
    get_nvml_version,
    get_process_name,
    get_user_mode_driver_version,
    register_events,
)
from cuda.core.system.exceptions import *  # noqa: F403

# All bindings from the floor up have NVML.
CUDA_BINDINGS_NVML_IS_COMPATIBLE = True

__all__ = [
    "CUDA_BINDINGS_NVML_IS_COMPATIBLE",
    "Device",
    "NvlinkInfo",
    "exceptions",
    "get_driver_branch",
    "get_kernel_mode_driver_version",
    "get_num_devices",
    "get_nvml_version",
    "get_p2p_status",
    "get_process_name",
    "get_topology_common_ancestor",
    "get_user_mode_driver_version",
    "register_events",
    "typing",
]
__all__ += exceptions.__all__
