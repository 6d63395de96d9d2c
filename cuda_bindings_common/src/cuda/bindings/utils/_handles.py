"""The C value behind a handle object."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from cuda.bindings._runtime import is_pointer_handle

_getters: dict[type, Callable[[Any], int]] = {}


def _add_cuda_native_handle_getter(t: type, getter: Callable[[Any], int]) -> None:
    """Lets another package's class stand for a handle."""
    _getters[t] = getter


def get_cuda_native_handle(obj: Any) -> int:
    """The address that a handle, such as a `CUstream`, holds."""
    if getter := _getters.get(type(obj)):
        return getter(obj)
    if is_pointer_handle(obj):
        return int(obj)
    raise TypeError(f"Unknown type: {type(obj)}. Pass a handle of cuda.bindings, such as a CUstream.")
