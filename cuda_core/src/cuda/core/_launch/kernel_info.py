"""What the driver can tell about a kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from cuda.core._base import factories
from cuda.core._base.attributes import Attribute, Attributes

if TYPE_CHECKING:
    from cuda.core import Device


class ParamInfo(NamedTuple):
    offset: int
    size: int


class MaxPotentialBlockSizeOccupancyResult(NamedTuple):
    min_grid_size: int
    max_block_size: int


class KernelAttributes(Attributes):
    """The members of CUfunction_attribute, on the current device. Index it with a device for another."""

    __slots__ = ()

    def __getitem__(self, device: Device | int) -> KernelAttributes:
        return self._on(factories.device(device).device_id)

    max_threads_per_block = Attribute(0, int, "Threads in a block of this kernel, at most.")
    shared_size_bytes = Attribute(1, int, "Bytes of static shared memory in each block.")
    const_size_bytes = Attribute(2, int, "Bytes of constant memory that it needs.")
    local_size_bytes = Attribute(3, int, "Bytes of local memory for each thread.")
    num_regs = Attribute(4, int, "Registers for each thread.")
    ptx_version = Attribute(5, int, "The virtual architecture that it was compiled for, such as 90.")
    binary_version = Attribute(6, int, "The real architecture that it was compiled for, such as 90.")
    cache_mode_ca = Attribute(7, bool, "Whether its global loads are cached in L1.")
    max_dynamic_shared_size_bytes = Attribute(8, int, "Bytes of dynamic shared memory for each block, at most.")
    preferred_shared_memory_carveout = Attribute(9, int, "The percent of L1 that it wants as shared memory, or -1.")
    cluster_size_must_be_set = Attribute(10, bool, "Whether it can only be launched in clusters.")
    required_cluster_width = Attribute(11, int, "The blocks that a cluster must have along x, or 0.")
    required_cluster_height = Attribute(12, int, "The blocks that a cluster must have along y, or 0.")
    required_cluster_depth = Attribute(13, int, "The blocks that a cluster must have along z, or 0.")
    non_portable_cluster_size_allowed = Attribute(14, bool, "Whether clusters may be larger than all GPUs allow.")
    cluster_scheduling_policy_preference = Attribute(15, int, "Its `CUclusterSchedulingPolicy`.")

    @property
    def device_node_update_supported(self) -> bool:
        """Whether a kernel can update a graph's node that launches this one. Needs a driver for CUDA 13.3."""
        from cuda.bindings import driver

        if driver.cuDriverGetVersion()[1] < 13030:
            raise NotImplementedError("device_node_update_supported needs a driver for CUDA 13.3 or later")
        return Attribute(16, bool).__get__(self, type(self))
