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
