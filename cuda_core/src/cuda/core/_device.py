"""A GPU."""

from __future__ import annotations

import functools
import operator
import threading
from typing import TYPE_CHECKING, NamedTuple

from cuda.core import _driver
from cuda.core._device_properties import DeviceProperties
from cuda.core._runtime import DEFAULT_STREAM, Buffer, Context, DeviceBase, Stream
from cuda.core.graph import GraphBuilder

if TYPE_CHECKING:
    from cuda.core._memory.resources import MemoryResource
    from cuda.core.typing import IsStreamType


class ComputeCapability(NamedTuple):
    major: int
    minor: int


class _ThreadDevices(threading.local):
    """The current context is a thread's own, so each thread has its own Device objects."""

    def __init__(self) -> None:
        self.by_ordinal: dict[int, Device] = {}


_devices = _ThreadDevices()

# Starts the driver if need be. A failure is not cached.
device_count = functools.cache(_driver.initialize)
# Kept for the life of the process, as the CUDA runtime does: releasing it would free memory that others still use.
_primary_context = functools.cache(_driver.retain_primary_context)


class Device(DeviceBase):
    """The GPU with this ordinal; by default that of the current context, or else 0. Call `set_current` before use."""

    __slots__ = ("__weakref__", "_memory_resource", "_properties")
    _memory_resource: MemoryResource | None
    _properties: DeviceProperties

    def __new__(cls, device_id: Device | int | None = None) -> Device:
        if isinstance(device_id, Device):
            return device_id
        count = device_count()
        ordinal = _driver.current_device() if device_id is None else operator.index(device_id)
        if not 0 <= ordinal < count:
            raise ValueError(f"device_id must be >= 0 and within [0, {count}), got {ordinal}")
        device = _devices.by_ordinal.get(ordinal)
        if device is None:
            device = _devices.by_ordinal[ordinal] = super().__new__(cls)
            device._ordinal = ordinal
            device._memory_resource = None
            device._properties = DeviceProperties(ordinal)
        return device

    @classmethod
    def get_all_devices(cls) -> tuple[Device, ...]:
        return tuple(cls(ordinal) for ordinal in range(device_count()))

    @property
    def device_id(self) -> int:
        return self._ordinal

    @property
    def name(self) -> str:
        return _driver.device_name(self._ordinal)

    @property
    def pci_bus_id(self) -> str:
        return _driver.device_pci_bus_id(self._ordinal)

    @property
    def uuid(self) -> str:
        digits = _driver.device_uuid(self._ordinal).hex()
        return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"

    @property
    def properties(self) -> DeviceProperties:
        return self._properties

    @property
    def compute_capability(self) -> ComputeCapability:
        return ComputeCapability(self._properties.compute_capability_major, self._properties.compute_capability_minor)

    @property
    def arch(self) -> str:
        """The compute capability as in `sm_90`, without the prefix."""
        return "{}{}".format(*self.compute_capability)

    @property
    def default_stream(self) -> Stream:
        """The legacy default stream, or with CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM=1 the per-thread one."""
        return DEFAULT_STREAM

    @property
    def memory_resource(self) -> MemoryResource:
        """What `allocate` uses: the device's current pool, unless it has no pools or another resource was assigned."""
        if self._memory_resource is None:
            from cuda.core._memory import pools, resources

            pooled = self._properties.memory_pools_supported
            self._memory_resource = (pools.DeviceMemoryResource if pooled else resources.UnpooledResource)(self)
        return self._memory_resource

    @memory_resource.setter
    def memory_resource(self, resource: MemoryResource) -> None:
        from cuda.core._memory.resources import MemoryResource

        if not isinstance(resource, MemoryResource):
            raise TypeError(f"Expected type MemoryResource, but got {type(resource).__name__}")
        self._memory_resource = resource

    def can_access_peer(self, peer: Device | int) -> bool:
        other = Device(peer).device_id
        return other == self._ordinal or _driver.can_access_peer(self._ordinal, other)

    def set_current(self, ctx: Context | None = None) -> Context | None:
        """Makes the primary context current on this thread. With `ctx`, makes that current and returns the last one."""
        if ctx is None:
            address = _primary_context(self._ordinal)
        elif not isinstance(ctx, Context):
            raise TypeError(f"ctx must be a Context, not {type(ctx).__name__}")
        elif ctx._device_id != self._ordinal:
            raise RuntimeError(f"the context was created on device {ctx._device_id}, not on device {self._ordinal}")
        else:
            address = ctx._live().address
        previous = _driver.swap_context(address)
        self._use_context(address)
        return Context._borrow(previous) if ctx is not None and previous else None

    def allocate(self, size: int, *, stream: IsStreamType) -> Buffer:
        """`size` bytes from `memory_resource`, which work in `stream` may use at once."""
        self._require_context()
        return self.memory_resource.allocate(size, stream=stream)

    def create_graph_builder(self) -> GraphBuilder:
        """A builder with a stream of its own."""
        return GraphBuilder._on(self.create_stream(), owns_stream=True)

    def __int__(self) -> int:
        return self._ordinal

    def __eq__(self, other: object) -> bool:
        return self._ordinal == other._ordinal if isinstance(other, Device) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._ordinal)

    def __repr__(self) -> str:
        return f"<Device {self._ordinal} ({self.name})>"

    def __reduce__(self) -> tuple[type[Device], tuple[int]]:
        return Device, (self._ordinal,)


def default_arch() -> str:
    """What to compile for when no `arch` is given."""
    try:
        return f"sm_{Device().arch}"
    except Exception as error:
        raise RuntimeError(
            f"No arch was given, and there is no GPU to take it from ({error}). Pass one, such as arch='sm_80'."
        ) from error
