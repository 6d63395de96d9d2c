"""The exceptions that stand for a library's statuses."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar


class StatusError(Exception):
    """A call failed. `status` is its number, even one that only a newer library knows."""

    statuses: ClassVar[type[enum.IntEnum]]
    _subclasses: ClassVar[dict[int, type[StatusError]]]

    def __init_subclass__(cls, status: int | None = None) -> None:
        if status is not None:
            cls._subclasses[status] = cls
        elif "statuses" in vars(cls):
            cls._subclasses = {}

    def __init__(self, status: int) -> None:
        self.status = status
        self.args = (self._message(),)

    @classmethod
    def for_status(cls, status: int, *details: int) -> StatusError:
        return cls._subclasses.get(status, cls)(int(status), *details)

    def _message(self) -> str:
        return status_text(self.statuses, self.status)

    def __reduce__(self) -> tuple[Any, ...]:
        """The text is kept, because the process that reads it may have no library to ask."""
        return _restore, (type(self), self.args), vars(self)


def _restore(cls: type[StatusError], args: tuple[object, ...]) -> StatusError:
    return cls.__new__(cls, *args)


@functools.lru_cache
def status_text(statuses: type[enum.IntEnum], status: int) -> str:
    try:
        return f"{statuses(status).name} ({int(status)})"
    except ValueError:
        return f"UNKNOWN ({status})"


@dataclass(frozen=True)
class Checked:
    """What a hand-written function is handed: the C function, which takes a buffer or None for each pointer."""

    # Returns `(status,)`, and C's result after it if that is not a status.
    unchecked: Callable[..., tuple[int, ...]]
    error: Callable[[int], StatusError]

    def __call__(self, *arguments: object) -> None:
        if status := self.unchecked(*arguments)[0]:
            raise self.error(status)

    def check(self, outcome: tuple[int, ...]) -> None:
        if outcome[0]:
            raise self.error(outcome[0])
