"""Where the parts of a range of memory reside. The number of answers follows from two other arguments."""

from __future__ import annotations

import ctypes
from typing import Any

from cuda.bindings import driver, runtime
from cuda.bindings._irregular import Call, Result
from cuda.bindings._runtime import LengthError, Record, checked_integer, pinned_address, record_room

_MOST_LOCATIONS = 1 << 24


def _wrapper(library: Any, family: Any, cls: Any) -> Call:
    def locate(call: Call, start: object, size: Any, summary: Any, sampling: object, given: object) -> Result:
        if type(given) is cls and type(size) is type(summary) is int and size <= summary:  # Any struct holds one.
            return call(start, size, summary, sampling, given)
        return _locate(call, library, family, cls, start, size, summary, sampling, given)

    return locate


of_driver = _wrapper(driver, driver.CUmemLocation_st, driver.CUmemLocation)
of_runtime = _wrapper(runtime, runtime.cudaMemLocation, runtime.cudaMemLocation)


def _locate(call: Call, library: Any, family: Any, cls: Any, *arguments: Any) -> Result:
    """`given` is a list of structs, or the first of an array. Left out, it is 0, and the list is returned instead."""
    start, size, summary, sampling, given = arguments
    size = checked_integer(call.__name__, "size", size, 64, False)
    summary = checked_integer(call.__name__, "summaryGranularity", summary, 64, False)
    # The library refuses a granularity of 0.
    count, stride = -(-size // summary) if summary else 0, library.sizeof(cls)
    is_omitted = type(given) is int and given == 0
    if not is_omitted and not isinstance(given, list | tuple):
        address, holder = pinned_address(call.__name__, "location_out", given, True)
        if isinstance(given, family):
            room = record_room(given)
        elif isinstance(given, Record):
            raise TypeError(f"{call.__name__}(): location_out must be a {cls.__name__}, not {type(given).__name__}")
        else:
            room = None if holder is None else memoryview(given).nbytes
        if room is not None:
            _require(call, room // stride, count)
        return call(start, size, summary, sampling, address)

    if count > _MOST_LOCATIONS:
        raise LengthError(f"{call.__name__}(): that is {count} locations. Choose a larger summaryGranularity.")
    locations = [cls() for _ in range(count)] if is_omitted else list(given)
    if not all(isinstance(each, family) for each in locations):
        raise TypeError(f"{call.__name__}(): each of location_out must be a {cls.__name__}")
    _require(call, len(locations), count)
    array = ctypes.create_string_buffer(stride * max(count, 1))
    (status,) = call(start, size, summary, sampling, array)
    for index in range(0 if status else count):
        ctypes.memmove(locations[index].getPtr(), ctypes.byref(array, index * stride), stride)
    return (status, None if status else locations) if is_omitted else (status,)


def _require(call: Call, length: int, count: int) -> None:
    if length < count:
        raise LengthError(
            f"{call.__name__}(): location_out holds {length} locations, but {count} are needed, one for each "
            "summaryGranularity bytes. Pass a list of that many, or leave it out to receive one."
        )
