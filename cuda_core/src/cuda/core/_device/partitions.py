"""The parts of a device, and the green contexts that are made from them."""

from __future__ import annotations

import operator
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cuda.bindings import driver
from cuda.core._base import factories
from cuda.core._base.options import as_options
from cuda.core._launch._native import Context, call_in, green_context, own
from cuda.core.typing import WorkqueueSharingScopeType

if TYPE_CHECKING:
    from cuda.core import Device
    from cuda.core._base.handles import Handle
    from cuda.core.typing import DeviceResourcesType
    from typing_extensions import Self

# Its names differ between toolkits.
_cu: Any = driver
_BACKFILL = 1
_SCOPES = list(WorkqueueSharingScopeType)


def _is_cuda_13_1() -> bool:
    return hasattr(_cu, "cuDevSmResourceSplit") and call_in(None, "cuDriverGetVersion") >= 13010


@dataclass
class ContextOptions:
    """The SMResource, and any WorkqueueResource, that a green context gets."""

    resources: DeviceResourcesType


@dataclass
class SMResourceOptions:
    """Each field is one value, or one for each group of `count`. A `count` of None takes as many as there are.

    `coscheduled_sm_count` multiprocessors can run a cluster together; `backfill` lets the driver add others that
    cannot. Those, their preferred number and groups of different sizes need CUDA 13.1.
    """

    count: int | Sequence[int | None] | None = None
    coscheduled_sm_count: int | Sequence[int | None] | None = None
    preferred_coscheduled_sm_count: int | Sequence[int | None] | None = None
    backfill: bool | Sequence[bool] = False

    def _groups(self) -> list[tuple[int, ...]]:
        number = len(self.count) if isinstance(self.count, Collection) else 1
        if not number:
            raise ValueError("count must name at least one group")
        columns = []
        for name, given in vars(self).items():
            values = [operator.index(v or 0) for v in (given if isinstance(given, Collection) else [given] * number)]
            if len(values) != number:
                raise ValueError(f"{name} has length {len(values)}, which does not match the {number} of count")
            if min(values) < 0:
                raise ValueError(f"{name} must be non-negative, got {given}")
            columns.append(values)
        return list(zip(*columns, strict=True))


@dataclass
class WorkqueueResourceOptions:
    """With whom work queues are shared, and how many streams should run at once. None leaves a setting as it is."""

    sharing_scope: WorkqueueSharingScopeType | str | None = None
    concurrency_limit: int | None = None

    def __post_init__(self) -> None:
        if self.sharing_scope is not None:
            self.sharing_scope = WorkqueueSharingScopeType._choose("sharing_scope", self.sharing_scope)
        if self.concurrency_limit is not None and operator.index(self.concurrency_limit) < 1:
            raise ValueError(f"concurrency_limit must be >= 1, got {self.concurrency_limit}")


class _Part:
    _ordinal: int
    # The CUdevResource, or the context's Handle.
    _source: Any

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise RuntimeError(f"{type(self).__name__} cannot be instantiated directly. Start from Device.resources.")

    @classmethod
    def _of(cls, ordinal: int, source: object) -> Self:
        part = cls.__new__(cls)
        part._ordinal, part._source = ordinal, source
        return part


class SMResource(_Part):
    """Some or all of a device's multiprocessors."""

    _is_usable = True

    @property
    def handle(self) -> int:
        """The address of its `CUdevResource`."""
        return int(self._source.getPtr())

    @property
    def sm_count(self) -> int:
        """The number of multiprocessors."""
        return int(self._source.sm.smCount)

    @property
    def min_partition_size(self) -> int:
        """The fewest multiprocessors that a group can have."""
        return self._told("minSmPartitionSize", {6: 2, 7: 2, 8: 4})

    @property
    def coscheduled_alignment(self) -> int:
        """The number of multiprocessors that are sure to be scheduled together."""
        return self._told("smCoscheduledAlignment", {6: 2, 7: 2, 8: 2})

    @property
    def flags(self) -> int:
        """The driver's flags, of which there are none before CUDA 13.1."""
        return int(getattr(self._source.sm, "flags", 0))

    def _told(self, field: str, by_major: dict[int, int]) -> int:
        """CUDA 12 does not tell. Its cuda.h lists the numbers for each architecture, at cuDevSmResourceSplitByCount."""
        told = int(getattr(self._source.sm, field, 0))
        return told or by_major.get(factories.device(self._ordinal).compute_capability.major, 8)

    def split(
        self, options: SMResourceOptions | dict[str, Any], *, dry_run: bool = False
    ) -> tuple[list[SMResource], SMResource]:
        """Groups that share no multiprocessor, and the rest. Those of a dry run only tell their sizes."""
        if options is None:
            raise TypeError("options must be SMResourceOptions. With its defaults, one group gets all that it can.")
        wanted = as_options(SMResourceOptions, options)._groups()
        groups, rest = self._split_freely(wanted) if _is_cuda_13_1() else self._split_evenly(wanted)
        parts = [SMResource._of(self._ordinal, each) for each in (*groups, rest)]
        for part in parts:
            part._is_usable = self._is_usable and not dry_run
        return parts[:-1], parts[-1]

    def _split_freely(self, wanted: list[tuple[int, ...]]) -> Any:
        groups = [_cu.CU_DEV_SM_RESOURCE_GROUP_PARAMS() for _ in wanted]
        for group, (count, together, preferred, backfill) in zip(groups, wanted, strict=True):
            group.smCount, group.coscheduledSmCount, group.preferredCoscheduledSmCount = count, together, preferred
            group.flags = _BACKFILL if backfill else 0
        return call_in(None, "cuDevSmResourceSplit", len(groups), self._source, 0, groups)

    def _split_evenly(self, wanted: list[tuple[int, ...]]) -> Any:
        if len(set(wanted)) > 1 or any(wanted[0][1:]):
            raise RuntimeError(
                "Groups of different sizes, co-scheduling and backfill need CUDA 13.1's bindings and driver"
            )
        count = wanted[0][0] or self.sm_count // len(wanted)
        groups, made, rest = call_in(None, "cuDevSmResourceSplitByCount", len(wanted), self._source, 0, count)
        if made < len(wanted):
            raise ValueError(f"{self.sm_count} multiprocessors make {made} groups of {count}, not {len(wanted)}")
        return groups, rest


class WorkqueueResource(_Part):
    """The queues through which a device takes work. Needs CUDA 13.1."""

    @property
    def handle(self) -> int:
        """The address of the `CUdevResource` with its settings."""
        return int(self._source.getPtr())

    @property
    def device(self) -> Device:
        """The Device that has the queues."""
        return factories.device(self._ordinal)

    @property
    def concurrency_limit(self) -> int:
        """The most streams that are expected to have work at once."""
        return int(self._source.wqConfig.wqConcurrencyLimit)

    @property
    def sharing_scope(self) -> WorkqueueSharingScopeType:
        """With whom the queues are shared."""
        return _SCOPES[int(self._source.wqConfig.sharingScope)]

    def configure(self, options: WorkqueueResourceOptions | dict[str, Any]) -> None:
        """Changes the settings, for the contexts that are made from this object from now on."""
        chosen = as_options(WorkqueueResourceOptions, options)
        if chosen.sharing_scope is not None:
            scope = _SCOPES.index(WorkqueueSharingScopeType(chosen.sharing_scope))
            self._source.wqConfig.sharingScope = _cu.CUdevWorkqueueConfigScope(scope)
        if chosen.concurrency_limit is not None:
            self._source.wqConfig.wqConcurrencyLimit = chosen.concurrency_limit


class DeviceResources(_Part):
    """What a device has, or what a context was given."""

    def _ask(self, name: str) -> object:
        kind = getattr(_cu.CUdevResourceType, f"CU_DEV_RESOURCE_TYPE_{name}")
        context: Handle | None = self._source
        if context is None:
            return call_in(None, "cuDeviceGetDevResource", self._ordinal, kind)
        return call_in(None, "cuCtxGetDevResource", context.address, kind)

    @property
    def sm(self) -> SMResource:
        """The multiprocessors."""
        return SMResource._of(self._ordinal, self._ask("SM"))

    @property
    def workqueue(self) -> WorkqueueResource:
        """The work queues. Needs CUDA 13.1."""
        if not _is_cuda_13_1():
            raise RuntimeError("WorkqueueResource needs the bindings and the driver of CUDA 13.1 or later")
        return WorkqueueResource._of(self._ordinal, self._ask("WORKQUEUE_CONFIG"))

    def _create_context(self, options: ContextOptions | dict[str, Any] | None) -> Context:
        parts = [] if options is None else list(as_options(ContextOptions, options).resources)
        if not parts:
            raise ValueError("A context needs resources. Pass ContextOptions with groups from resources.sm.split.")
        for part in parts:
            if not isinstance(part, SMResource | WorkqueueResource):
                raise TypeError(f"a resource must be an SMResource or a WorkqueueResource, not {type(part).__name__}")
            if isinstance(part, SMResource) and not part._is_usable:
                raise ValueError("The groups of a dry run cannot make a context. Split with dry_run=False.")
            if part._ordinal != self._ordinal:
                raise ValueError(f"a resource of device {part._ordinal} cannot make a context on {self._ordinal}")
        description = call_in(None, "cuDevResourceGenerateDesc", [part._source for part in parts], len(parts))
        flags = int(_cu.CUgreenCtxCreate_flags.CU_GREEN_CTX_DEFAULT_STREAM)
        green = call_in(None, "cuGreenCtxCreate", description, self._ordinal, flags)
        return green_context(own("green context", green, None, None))
