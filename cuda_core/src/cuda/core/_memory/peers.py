"""Which devices may use another device's pool."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, MutableSet
from numbers import Integral
from typing import Any

from cuda.core._base.handles import device_count
from cuda.core._device import Device
from cuda.core._memory._native import Pool


class PeerAccess(MutableSet[Device]):
    """A live set: the driver is asked each time. It takes ordinals too, and ignores the pool's own device."""

    def __init__(self, pool: Callable[[], Pool], owner: int) -> None:
        self._pool, self._owner = pool, owner

    @classmethod
    def _from_iterable(cls, items: Iterable[Any]) -> set[Any]:
        return set(items)

    def _ordinals(self) -> set[int]:
        pool = self._pool()
        peers = set(range(device_count())) - {self._owner}
        return {peer for peer in peers if pool.is_accessible_by(peer)}

    def _parse(self, devices: Iterable[Device | int]) -> set[int]:
        return {Device(device).device_id for device in devices} - {self._owner}

    def _become(self, wanted: set[int]) -> None:
        pool, current = self._pool(), self._ordinals()
        for peer in wanted - current:
            if not Device(peer).can_access_peer(self._owner):
                raise ValueError(f"Device {peer} cannot access the memory of device {self._owner}")
        for peer in sorted(wanted ^ current):
            pool.set_access(peer, peer in wanted)

    def __contains__(self, device: object) -> bool:
        return isinstance(device, Device | Integral) and int(device) in self._ordinals()

    def __iter__(self) -> Iterator[Device]:
        return map(Device, sorted(self._ordinals()))

    def __len__(self) -> int:
        return len(self._ordinals())

    def __repr__(self) -> str:
        return f"PeerAccess({set(self)})"

    def add(self, value: Device | int) -> None:
        """Lets a device use the pool."""
        self.update([value])

    def discard(self, value: Device | int) -> None:
        """Withdraws a device's access, if it has any."""
        if value in self:
            self.difference_update([value])

    def replace(self, devices: Iterable[Device | int]) -> None:
        """Gives access to these devices and to no other."""
        self._become(self._parse(devices))

    def update(self, *others: Iterable[Device | int]) -> None:
        """Adds all these devices."""
        self._become(self._ordinals().union(*map(self._parse, others)))

    def difference_update(self, *others: Iterable[Device | int]) -> None:
        """Removes all these devices."""
        self._become(self._ordinals().difference(*map(self._parse, others)))

    def intersection_update(self, *others: Iterable[Device | int]) -> None:
        """Keeps only the devices that are in each of `others`."""
        self._become(self._ordinals().intersection(*map(self._parse, others)))

    def symmetric_difference_update(self, other: Iterable[Device | int]) -> None:
        """Adds those of the devices that are absent, and removes the others."""
        self._become(self._ordinals() ^ self._parse(other))
