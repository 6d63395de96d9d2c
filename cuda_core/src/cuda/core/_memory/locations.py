"""The driver's names for a place where memory lies."""

from __future__ import annotations

from typing import Any

from cuda.bindings import driver
from cuda.core._device import Device
from cuda.core._device.host import Host

# The members of CUmemLocationType.
DEVICE, HOST, HOST_NUMA, HOST_NUMA_CURRENT = 1, 2, 3, 4
_KINDS = {member.value: member for member in driver.CUmemLocationType}


def to_driver(place: object) -> Any:
    """The CUmemLocation of a Device or a Host."""
    if isinstance(place, Device):
        kind, number = DEVICE, place.device_id
    elif isinstance(place, Host):
        kind = HOST_NUMA_CURRENT if place.is_numa_current else HOST if place.numa_id is None else HOST_NUMA
        number = place.numa_id or 0
    elif place is None:
        raise ValueError("a location is required: a Device or a Host")
    else:
        raise TypeError(f"a location must be a Device or a Host, not {place!r}")
    location = driver.CUmemLocation()
    location.type, location.id = _KINDS[kind], number
    return location


def from_driver(kind: int, number: int) -> Device | Host | None:
    if kind == DEVICE:
        return Device(number)
    return Host(number) if kind == HOST_NUMA else Host() if kind == HOST else None
