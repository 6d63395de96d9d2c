"""JIT and library options: an array of `void *`, each a number or a pointer as its option says."""

from __future__ import annotations

import numbers
from array import array
from typing import Any

from cuda.bindings import driver
from cuda.bindings._irregular import Call, Result, unless_numbers
from cuda.bindings._irregular.cells import UINT, UINT64, first_items
from cuda.bindings._runtime import LengthError, checked_integer, pinned_address

_JIT = driver.CUjit_option
_LOG_SIZES: dict[int, int] = {
    _JIT.CU_JIT_INFO_LOG_BUFFER: _JIT.CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
    _JIT.CU_JIT_ERROR_LOG_BUFFER: _JIT.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
}
_LIST_SIZES: dict[int, int] = {
    _JIT.CU_JIT_GLOBAL_SYMBOL_NAMES: _JIT.CU_JIT_GLOBAL_SYMBOL_COUNT,
    _JIT.CU_JIT_GLOBAL_SYMBOL_ADDRESSES: _JIT.CU_JIT_GLOBAL_SYMBOL_COUNT,
    _JIT.CU_JIT_REFERENCED_KERNEL_NAMES: _JIT.CU_JIT_REFERENCED_KERNEL_COUNT,
    _JIT.CU_JIT_REFERENCED_VARIABLE_NAMES: _JIT.CU_JIT_REFERENCED_VARIABLE_COUNT,
}
_ARRAYS = {
    "options": (UINT, "numOptions"),
    "optionValues": (UINT64, "numOptions"),
    "jitOptions": (UINT, "numJitOptions"),
    "jitOptionsValues": (UINT64, "numJitOptions"),
    "libraryOptions": (UINT, "numLibraryOptions"),
    "libraryOptionValues": (UINT64, "numLibraryOptions"),
}

# The driver writes to a link's options and logs until the link is destroyed.
_open_links: dict[int, _Options] = {}


def _are_numbers(items: list[Any]) -> bool:
    """Whether each would do as an option and as a value, as it is."""
    for item in items:  # noqa: SIM110, a generator takes three times as long
        if not isinstance(item, int) or not 0 <= item < 2**32:
            return False
    return True


class _Options:
    """The two C arrays. It holds whatever they point at."""

    def __init__(self, call: Call, count: Any, options: Any, values: Any, jit: bool = True) -> None:
        if type(count) is not int or count < 0:
            count = checked_integer(call.__name__, "the number of options", count, 32, False)
        keys, slots = first_items(call, "options", options, count), first_items(call, "optionValues", values, count)
        if not _are_numbers(keys + slots):
            self._function, self._jit = call.__name__, jit
            self._held: list[object] = []
            keys = [checked_integer(self._function, "an option", key, 32, False) for key in keys]
            self._given = dict(zip(keys, slots, strict=True))
            slots = [*map(self._slot, keys, slots)]
        self.count = count
        self.arrays = (array("I", keys), array("Q", slots)) if count else (None, None)

    def _slot(self, option: int, value: Any) -> int:
        if not self._jit:
            return self._address(value)
        if option in _LOG_SIZES:
            address = self._address(value, written=True)
            if self._held[-1] is not None:
                self._require(option, memoryview(value).nbytes, _LOG_SIZES[option])
            return address
        if option in _LIST_SIZES and isinstance(value, list | tuple):
            self._require(option, len(value), _LIST_SIZES[option])
            return self._address(array("Q", map(self._address, value)))
        if option == _JIT.CU_JIT_WALL_TIME and isinstance(value, numbers.Real):
            return 0  # An output only.
        return checked_integer(self._function, f"the value of option {option}", value, 64, False)

    def _address(self, value: object, *, written: bool = False) -> int:
        address, holder = pinned_address(self._function, "an option's value", value, written)
        self._held.append(holder)
        return address

    def _require(self, option: int, length: int, size_option: int) -> None:
        size = checked_integer(self._function, _JIT(size_option).name, self._given.get(size_option, 0), 64, False)
        if length < size:
            raise LengthError(
                f"{self._function}(): {_JIT(option).name} has a length of {length}, but {_JIT(size_option).name} is "
                f"{size}. Make them agree."
            )


@unless_numbers(_ARRAYS)
def with_trailing_options(call: Call, *arguments: Any) -> Result:
    *leading, count, options, values = arguments
    packed = _Options(call, count, options, values)
    return call(*leading, packed.count, *packed.arrays)


add_link_data = with_trailing_options


def create_link(call: Call, count: object, options: object, values: object) -> Result:
    packed = _Options(call, count, options, values)
    status, state = call(packed.count, *packed.arrays)
    if not status:
        _open_links[int(state)] = packed
    return status, state


def destroy_link(call: Call, state: Any) -> Result:
    # Taken out first: once the link is gone, another thread's new link may get the same address.
    key = int(driver.CUlinkState(state))
    packed = _open_links.pop(key, None)
    result = call(state)
    if result[0] and packed:
        _open_links[key] = packed
    return result


@unless_numbers(_ARRAYS)
def load_library(call: Call, source: object, *arguments: Any) -> Result:
    jit_options, jit_values, jit_count, library_options, library_values, library_count = arguments
    jit = _Options(call, jit_count, jit_options, jit_values)
    library = _Options(call, library_count, library_options, library_values, jit=False)
    return call(source, *jit.arrays, jit.count, *library.arrays, library.count)
