"""Outputs whose length only the library knows. NVML reports it when it is given too little room."""

from __future__ import annotations

import array
import ctypes
from collections.abc import Callable
from typing import Any

from cuda.bindings._direct import arguments
from cuda.bindings._direct.structs import Base

INSUFFICIENT_SIZE = 7
# The list may grow between two calls, as when a process starts, but not for ever.
ATTEMPTS = 8

# `bytearray`, a numpy type code or a struct class.
Item = type[bytearray] | str | type[Base]
Outcome = tuple[int, ...]

_ARRAY_CODES = {"u4": "I", "i4": "i", "u8": "Q", "i8": "q"}


def zeros(item: Item, count: int) -> Any:
    if isinstance(item, str):
        return array.array(_ARRAY_CODES[item], [0]) * count
    return item._zeros(count) if issubclass(item, Base) else bytearray(count)


def grow(attempt: Callable[[int], tuple[Outcome, int]]) -> tuple[Outcome, int]:
    """`attempt(room)` calls C, and returns the outcome and the count that C left. The last of those is the result."""
    room = 0
    for _ in range(ATTEMPTS):
        outcome, count = attempt(room)
        if outcome[0] not in (0, INSUFFICIENT_SIZE):
            return outcome, 0
        if count <= room:
            # With no room and nothing to return, "too small" is no failure.
            return ((0, *outcome[1:]) if room == 0 else outcome), count
        room = arguments.length("the library", "the length of its answer", count)
    return (INSUFFICIENT_SIZE, *outcome[1:]), 0


def fetch(call: Callable[..., Outcome], *items: Item) -> tuple[Any, ...]:
    """`call(count, *arrays)` calls C with an array of each kind of item. Returns its outcome, then the arrays."""
    arrays: list[Any] = []

    def attempt(room: int) -> tuple[Outcome, int]:
        count = ctypes.c_uint(room)
        arrays[:] = [zeros(item, room) for item in items]
        return call(count, *(each if room else None for each in arrays)), count.value

    outcome, count = grow(attempt)
    return outcome, *(each if isinstance(each, bytearray) else each[:count] for each in arrays)


def check_status_size(status: int) -> int:
    """Like `nvml.check_status`, but a buffer that was too small is no failure."""
    from cuda.bindings import nvml

    return 0 if status == INSUFFICIENT_SIZE else nvml.check_status(status)
