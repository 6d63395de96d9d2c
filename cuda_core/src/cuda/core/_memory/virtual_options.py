"""What kind of virtual memory to allocate."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field

from cuda.core._platform import IS_WINDOWS, require_linux
from cuda.core.typing import (
    VirtualMemoryAccessType,
    VirtualMemoryAllocationType,
    VirtualMemoryGranularityType,
    VirtualMemoryHandleType,
    VirtualMemoryLocationType,
)


@dataclass
class VirtualMemoryResourceOptions:
    """Where the memory lies, who may use it, and how it can be shared.

    A `handle_type` of "posix_fd" or "fabric" lets other processes import it; "host" memory needs None. `numa_id` goes
    with "host_numa". `peers` are further devices to give `peer_access`. An access of None gives none.
    """

    allocation_type: VirtualMemoryAllocationType | str = VirtualMemoryAllocationType.PINNED
    location_type: VirtualMemoryLocationType | str = VirtualMemoryLocationType.DEVICE
    handle_type: VirtualMemoryHandleType | str | None = field(
        default_factory=lambda: None if IS_WINDOWS else VirtualMemoryHandleType.POSIX_FD
    )
    granularity: VirtualMemoryGranularityType | str = VirtualMemoryGranularityType.RECOMMENDED
    gpu_direct_rdma: bool = False
    addr_hint: int | None = 0
    addr_align: int | None = None
    peers: Iterable[int] = field(default_factory=tuple)
    self_access: VirtualMemoryAccessType | str | None = VirtualMemoryAccessType.READ_WRITE
    peer_access: VirtualMemoryAccessType | str | None = VirtualMemoryAccessType.READ_WRITE
    numa_id: int | None = None

    def __post_init__(self) -> None:
        self.peers = tuple(self.peers)

    def _check(self) -> None:
        self.allocation_type = VirtualMemoryAllocationType._choose("allocation_type", self.allocation_type)
        self.location_type = VirtualMemoryLocationType._choose("location_type", self.location_type)
        self.granularity = VirtualMemoryGranularityType._choose("granularity", self.granularity)
        if self.handle_type is not None:
            self.handle_type = VirtualMemoryHandleType._choose("handle_type", self.handle_type)
        if self.handle_type == "posix_fd":
            require_linux("handle_type='posix_fd'")
        for name in ("self_access", "peer_access"):
            if getattr(self, name) is not None:
                setattr(self, name, VirtualMemoryAccessType._choose(name, getattr(self, name)))
        if self.allocation_type != "pinned":
            raise ValueError("allocation_type must be 'pinned'. For managed memory, use ManagedMemoryResource.")
        if self.location_type == "host_numa_current":
            raise ValueError("The driver cannot allocate at 'host_numa_current'. Use 'host_numa' with a numa_id.")
        if self.location_type == "host" and self.handle_type is not None:
            raise ValueError("location_type='host' cannot be shared, so it needs handle_type=None")
        if (self.location_type == "host_numa") != (self.numa_id is not None):
            raise ValueError("numa_id must be given with location_type='host_numa', and with no other")
        if self.numa_id is not None and operator.index(self.numa_id) < 0:
            raise ValueError(f"numa_id must be >= 0, got {self.numa_id}")
