"""Advice to the driver on where managed memory should lie."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableSet
from typing import TYPE_CHECKING, Any

from cuda.bindings import driver
from cuda.core._device import Device
from cuda.core._device.host import Host
from cuda.core._launch._native import Buffer, call, submit
from cuda.core._memory._native import HAS_HOST_AND_MANAGED_POOLS as IS_CUDA_13
from cuda.core._memory._native import range_attribute
from cuda.core._memory.locations import from_driver, to_driver

if TYPE_CHECKING:
    from cuda.core._launch.interfaces import MemoryResource
    from cuda.core.typing import DevicePointerType, IsStreamType

# In CUDA 12, the forms that take a CUmemLocation have this suffix.
_FORM = "" if IS_CUDA_13 else "_v2"
_CPU, _NOBODY = -1, -2


class ManagedBuffer(Buffer):
    """Unified memory, with advice on where it should lie. Advice changes its speed, never its contents."""

    __slots__ = ()

    @staticmethod
    def from_handle(
        ptr: DevicePointerType,
        size: int,
        mr: MemoryResource | None = None,
        owner: object = None,
        *,
        stream: IsStreamType | None = None,
    ) -> ManagedBuffer:
        """As `Buffer.from_handle`, for managed memory."""
        return Buffer.from_handle(ptr, size, mr, owner, stream=stream)._become(ManagedBuffer)

    def _read(self, name: str) -> list[int]:
        size, memory = self.size, self._share()
        attribute = getattr(driver.CUmem_range_attribute, f"CU_MEM_RANGE_ATTRIBUTE_{name}")
        return range_attribute(attribute, memory.address, size)

    def _advise(self, name: str, place: object) -> None:
        size, memory = self.size, self._share()
        advice = getattr(driver.CUmem_advise, f"CU_MEM_ADVISE_{name}")
        call(f"cuMemAdvise{_FORM}", memory.address, size, advice, to_driver(place))

    def _place(self, name: str) -> Device | Host | None:
        return from_driver(*self._read(f"{name}_TYPE"), *self._read(f"{name}_ID"))

    @property
    def read_mostly(self) -> bool:
        """Whether each processor that reads the memory gets a copy of its own."""
        return self._read("READ_MOSTLY") != [0]

    @read_mostly.setter
    def read_mostly(self, value: bool) -> None:
        self._advise("SET_READ_MOSTLY" if value else "UNSET_READ_MOSTLY", Host())

    @property
    def preferred_location(self) -> Device | Host | None:
        """Where the driver tries to keep the memory, if anywhere."""
        return self._place("PREFERRED_LOCATION")

    @preferred_location.setter
    def preferred_location(self, place: Device | Host | None) -> None:
        if place is None:
            self._advise("UNSET_PREFERRED_LOCATION", Host())
        else:
            self._advise("SET_PREFERRED_LOCATION", place)

    @property
    def last_prefetch_location(self) -> Device | Host | None:
        """Where all of it was last asked to go, whether or not it has arrived."""
        return self._place("LAST_PREFETCH_LOCATION")

    @property
    def accessed_by(self) -> Accessors:
        """The processors that keep it mapped wherever it lies: a set to change or to assign."""
        return Accessors(self)

    @accessed_by.setter
    def accessed_by(self, places: Iterable[Device | Host]) -> None:
        accessors, wanted = Accessors(self), {_accessor(place) for place in places}
        accessors -= set(accessors) - wanted
        accessors |= wanted

    def prefetch(self, location: Device | Host, *, stream: IsStreamType) -> None:
        """Moves the memory to `location`, in the order of `stream`."""
        size, memory = self.size, self._share()
        submit(stream, memory, f"cuMemPrefetchAsync{_FORM}", memory.address, size, to_driver(location), 0)

    def discard(self, *, stream: IsStreamType) -> None:
        """Gives up the contents, so that their pages need not be kept. Needs CUDA 13."""
        self._discard(stream, "cuMemDiscardBatchAsync")

    def discard_prefetch(self, location: Device | Host, *, stream: IsStreamType) -> None:
        """Gives up the contents, and gives the memory pages at `location`. Needs CUDA 13."""
        self._discard(stream, "cuMemDiscardAndPrefetchBatchAsync", [to_driver(location)], [0], 1)

    def _discard(self, stream: IsStreamType, function: str, *destination: object) -> None:
        if not IS_CUDA_13:
            raise NotImplementedError("Discarding managed memory needs CUDA 13. Install cuda-bindings 13 or later.")
        size, memory = self.size, self._share()
        submit(stream, memory, function, [memory.address], [size], 1, *destination, 0)


def _accessor(place: object) -> Device | Host:
    if not isinstance(place, Device | Host):
        raise TypeError(f"a location must be a Device or a Host, not {place!r}")
    if isinstance(place, Host) and place is not Host():
        raise ValueError(f"accessed_by takes a Device or the whole Host(), not {place!r}")
    return place


class Accessors(MutableSet[Device | Host]):
    """A live set: the driver is asked each time."""

    def __init__(self, buffer: ManagedBuffer) -> None:
        self._buffer = buffer

    @classmethod
    def _from_iterable(cls, items: Iterable[Any]) -> set[Any]:
        return set(items)

    def _places(self) -> list[Device | Host]:
        numbers = self._buffer._read("ACCESSED_BY")
        return [Host() if number == _CPU else Device(number) for number in numbers if number != _NOBODY]

    def __contains__(self, place: object) -> bool:
        return place in self._places()

    def __iter__(self) -> Iterator[Device | Host]:
        return iter(self._places())

    def __len__(self) -> int:
        return len(self._places())

    def __repr__(self) -> str:
        return f"Accessors({self._places()})"

    def add(self, location: Device | Host) -> None:
        """Keeps the memory mapped for this processor."""
        self._buffer._advise("SET_ACCESSED_BY", _accessor(location))

    def discard(self, location: Device | Host) -> None:
        """Withdraws that advice, if it was given."""
        if location in self:
            self._buffer._advise("UNSET_ACCESSED_BY", location)
