"""Many copies, prefetches or discards in one call of the driver."""

from __future__ import annotations

import functools
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cuda.core._device import Device
from cuda.core._device.host import Host
from cuda.core._launch._native import Buffer
from cuda.core.typing import _Text
from cuda.core.utils._native import HAS_BATCHES, migrate, queue_copies

if TYPE_CHECKING:
    from cuda.core.typing import IsStreamType


class MemcpySrcAccessOrder(_Text):
    """When a copy reads its source: in stream order, before the call returns, or at any time until the copy is done."""

    STREAM = "stream"
    DURING_API_CALL = "during_api_call"
    ANY = "any"


class MemcpyOverlapMode(_Text):
    """Whether a copy had better run beside kernels. The driver may ignore it."""

    DEFAULT = "default"
    PREFER_OVERLAP_WITH_COMPUTE = "prefer_overlap_with_compute"


def _location(place: object) -> bytes:
    """A CUmemLocation."""
    if isinstance(place, Device):
        return struct.pack("ii", 1, place.device_id)
    if not isinstance(place, Host):
        raise TypeError(f"a location must be a Device or a Host, not {place!r}")
    return struct.pack("ii", 4 if place.is_numa_current else 2 if place.numa_id is None else 3, place.numa_id or 0)


@dataclass(frozen=True)
class CopyOptions:
    """What the driver may assume of a copy. The hints say where managed or pageable memory lies, and move nothing."""

    src_access_order: MemcpySrcAccessOrder | str = "stream"
    src_location_hint: Device | Host | None = None
    dst_location_hint: Device | Host | None = None
    overlap_mode: MemcpyOverlapMode | str = "default"

    def __post_init__(self) -> None:
        for name, kind in (("src_access_order", MemcpySrcAccessOrder), ("overlap_mode", MemcpyOverlapMode)):
            if (member := kind._find(getattr(self, name))) is None:
                raise ValueError(f"invalid {name}: {getattr(self, name)!r}. Choose from {', '.join(kind)}.")
            object.__setattr__(self, name, member)

    @functools.cached_property
    def _packed(self) -> bytes:
        """A CUmemcpyAttributes."""
        if not HAS_BATCHES and self.src_access_order == MemcpySrcAccessOrder.DURING_API_CALL:
            raise RuntimeError("src_access_order='during_api_call' needs CUDA 13. Install cuda-bindings 13 or later.")
        order = list(MemcpySrcAccessOrder).index(MemcpySrcAccessOrder(self.src_access_order)) + 1
        hints = (bytes(8) if h is None else _location(h) for h in (self.src_location_hint, self.dst_location_hint))
        return struct.pack("i8s8sI", order, *hints, self.overlap_mode != MemcpyOverlapMode.DEFAULT)


_IN_STREAM_ORDER = CopyOptions()._packed


def _items(name: str, given: Any, count: int | None = None) -> tuple[Any, ...]:
    if type(given) is not list and not isinstance(given, Sequence):
        raise TypeError(f"{name} must be a sequence, not {type(given).__name__}. Put a single one in a list.")
    items = tuple(given)
    if not items:
        raise ValueError(f"{name} is empty")
    if count not in (None, len(items)):
        raise ValueError(f"{name} has length {len(items)}, which does not match the {count} buffers")
    return items


def copy_batch(
    stream: IsStreamType,
    srcs: Sequence[Buffer],
    dsts: Sequence[Buffer],
    *,
    options: CopyOptions | Sequence[CopyOptions] | None = None,
) -> None:
    """Copies each source to its destination, in any order. `options` is for all the copies, or one for each.

    The stream must be neither captured nor the legacy default one. On CUDA 12 the copies are queued one by one.
    """
    sources = _items("srcs", srcs)
    if options is None:
        packed = _IN_STREAM_ORDER
    else:
        each = (options,) if isinstance(options, CopyOptions) else _items("options", options, len(sources))
        if not all(isinstance(one, CopyOptions) for one in each):
            raise TypeError(f"options must be CopyOptions or a sequence of them, not {options!r}")
        packed = b"".join(one._packed for one in each)
    queue_copies(stream, sources, _items("dsts", dsts, len(sources)), packed)


def _migrate(stream: IsStreamType, buffers: Sequence[Buffer], locations: object, *, discard: bool) -> None:
    if discard and not HAS_BATCHES:
        raise NotImplementedError("Discarding managed memory needs CUDA 13. Install cuda-bindings 13 or later.")
    ranges = _items("buffers", buffers)
    for place, buffer in enumerate(ranges):
        if isinstance(buffer, Buffer) and not buffer.is_managed:
            raise ValueError(f"item {place} of buffers is not managed memory")
    if isinstance(locations, Device | Host) or not isinstance(locations, Sequence):
        packed = b"" if locations is ... else _location(locations) * len(ranges)
    else:
        packed = b"".join(map(_location, _items("locations", locations, len(ranges))))
    migrate(stream, ranges, packed, discard)


def prefetch_batch(
    stream: IsStreamType, buffers: Sequence[Buffer], locations: Device | Host | Sequence[Device | Host]
) -> None:
    """Moves managed buffers to one location, or each to its own."""
    _migrate(stream, buffers, locations, discard=False)


def discard_batch(stream: IsStreamType, buffers: Sequence[Buffer]) -> None:
    """Gives up the contents of managed buffers, so that their pages need not be kept. Needs CUDA 13."""
    _migrate(stream, buffers, ..., discard=True)


def discard_prefetch_batch(
    stream: IsStreamType, buffers: Sequence[Buffer], locations: Device | Host | Sequence[Device | Host]
) -> None:
    """Gives up the contents of managed buffers, and gives them pages at the locations. Needs CUDA 13."""
    _migrate(stream, buffers, locations, discard=True)
