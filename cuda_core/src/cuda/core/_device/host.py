"""The host, as a place for memory."""

from __future__ import annotations

from typing import ClassVar


class Host:
    """Any NUMA node of the host, the one with `numa_id`, or that of the calling thread. Each has one object."""

    __slots__ = ("__weakref__", "_is_numa_current", "_numa_id")
    _known: ClassVar[dict[tuple[int | None, bool], Host]] = {}
    _numa_id: int | None
    _is_numa_current: bool

    def __new__(cls, numa_id: int | None = None, *, is_numa_current: bool = False) -> Host:
        if numa_id is not None:
            if is_numa_current:
                raise ValueError("numa_id and is_numa_current are mutually exclusive")
            if not hasattr(numa_id, "__index__") or isinstance(numa_id, bool) or numa_id < 0:
                raise ValueError(f"numa_id must be a non-negative int, got {numa_id!r}")
            numa_id = numa_id.__index__()
        try:
            return cls._known[numa_id, is_numa_current]
        except (KeyError, TypeError):
            host = super().__new__(cls)
            host._numa_id, host._is_numa_current = key = numa_id, bool(is_numa_current)
            return cls._known.setdefault(key, host)

    @classmethod
    def numa_current(cls) -> Host:
        """The node on which the calling thread runs, whichever that is at the time."""
        return cls(is_numa_current=True)

    @property
    def numa_id(self) -> int | None:
        """The node's number, if one was named."""
        return self._numa_id

    @property
    def is_numa_current(self) -> bool:
        """Whether this is `numa_current()`."""
        return self._is_numa_current

    def __repr__(self) -> str:
        if self._is_numa_current:
            return "Host.numa_current()"
        return "Host()" if self._numa_id is None else f"Host(numa_id={self._numa_id})"

    def __reduce__(self) -> tuple[object, ...]:
        return (Host.numa_current, ()) if self._is_numa_current else (Host, (self._numa_id,))
