"""What the driver can tell about a kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, SupportsInt

from cuda.core import _driver
from cuda.core._attributes import Attribute, Attributes, Value
from cuda.core._device import Device

if TYPE_CHECKING:
    from cuda.core._runtime import Kernel, LaunchConfig
    from cuda.core.typing import IsStreamType


class ParamInfo(NamedTuple):
    offset: int
    size: int


class MaxPotentialBlockSizeOccupancyResult(NamedTuple):
    min_grid_size: int
    max_block_size: int


class KernelAttributes(Attributes):
    """The members of CUfunction_attribute, on the current device. Index it with a device for another."""

    __slots__ = ("_device", "_kernel")

    def __init__(self, kernel: Kernel, device: Device | None = None) -> None:
        self._kernel, self._device = kernel, device

    def __getitem__(self, device: Device | int) -> KernelAttributes:
        return KernelAttributes(self._kernel, Device(device))

    def _read(self, attribute: Attribute[Value]) -> int:
        return _driver.kernel_attribute(self._kernel._live().address, attribute.number, Device(self._device).device_id)

    max_threads_per_block = Attribute(0, int)
    shared_size_bytes = Attribute(1, int)
    const_size_bytes = Attribute(2, int)
    local_size_bytes = Attribute(3, int)
    num_regs = Attribute(4, int)
    ptx_version = Attribute(5, int)
    binary_version = Attribute(6, int)
    cache_mode_ca = Attribute(7, bool)
    max_dynamic_shared_size_bytes = Attribute(8, int)
    preferred_shared_memory_carveout = Attribute(9, int)
    cluster_size_must_be_set = Attribute(10, bool)
    required_cluster_width = Attribute(11, int)
    required_cluster_height = Attribute(12, int)
    required_cluster_depth = Attribute(13, int)
    non_portable_cluster_size_allowed = Attribute(14, bool)
    cluster_scheduling_policy_preference = Attribute(15, int)


class KernelOccupancy:
    """How a kernel fills the device of the current context."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel

    def max_active_blocks_per_multiprocessor(self, block_size: int, dynamic_shared_memory_size: int) -> int:
        return _driver.max_active_blocks(self._kernel._live().address, block_size, dynamic_shared_memory_size)

    def max_potential_block_size(
        self, dynamic_shared_memory_needed: SupportsInt, block_size_limit: int
    ) -> MaxPotentialBlockSizeOccupancyResult:
        """The shared memory is a number of bytes, or a `driver.CUoccupancyB2DSize`. A limit of 0 is none."""
        from cuda.bindings.driver import CUoccupancyB2DSize

        is_function = isinstance(dynamic_shared_memory_needed, CUoccupancyB2DSize)
        if not is_function and not hasattr(dynamic_shared_memory_needed, "__index__"):
            raise TypeError(
                "dynamic_shared_memory_needed must be an int or a CUoccupancyB2DSize, "
                f"not {type(dynamic_shared_memory_needed).__name__}"
            )
        value = int(dynamic_shared_memory_needed)
        function, size = (value, 0) if is_function else (0, value)
        sizes = _driver.max_potential_block_size(self._kernel._live().address, function, size, block_size_limit)
        return MaxPotentialBlockSizeOccupancyResult(*sizes)

    def available_dynamic_shared_memory_per_block(self, num_blocks_per_multiprocessor: int, block_size: int) -> int:
        return _driver.available_shared_memory(self._kernel._live().address, num_blocks_per_multiprocessor, block_size)

    def max_potential_cluster_size(self, config: LaunchConfig, *, stream: IsStreamType) -> int:
        return config._cluster_occupancy(self._kernel, stream, True)

    def max_active_clusters(self, config: LaunchConfig, *, stream: IsStreamType) -> int:
        return config._cluster_occupancy(self._kernel, stream, False)
