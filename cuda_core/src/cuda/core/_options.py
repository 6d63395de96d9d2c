"""The options of streams and events, and how any options are taken."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

_Options = TypeVar("_Options")
_PER_THREAD_VARIABLE = "CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM"


@dataclass
class StreamOptions:
    """A nonblocking stream does not wait for the legacy default stream. A lower `priority` is more urgent."""

    nonblocking: bool = True
    priority: int | None = None


@dataclass
class EventOptions:
    """With `blocking_sync`, a thread that waits for the event sleeps and does not spin."""

    timing_enabled: bool | None = False
    blocking_sync: bool | None = False
    ipc_enabled: bool | None = False


def as_options(kind: type[_Options], given: _Options | dict[str, Any] | None) -> _Options:
    if given is None:
        return kind()
    if isinstance(given, dict):
        return kind(**given)
    if not isinstance(given, kind):
        raise TypeError(f"options must be {kind.__name__} or a dict of their fields, not {given!r}")
    return given


def refuse_ipc() -> NoReturn:
    raise NotImplementedError("this cuda.core has no IPC, so ipc_enabled must be false")


def per_thread_default_stream() -> bool:
    """The variable that the bindings follow. They report a value that is not a number."""
    try:
        return int(os.environ.get(_PER_THREAD_VARIABLE, "")) != 0
    except ValueError:
        return False
