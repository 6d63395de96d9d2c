"""The C types of attributes' values, and the lists that name attributes or options."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import Any

from cuda.bindings._irregular import Call
from cuda.bindings._runtime import Handle, LengthError, Record

# A handle or struct class, or one of the following. C always gets room for eight bytes, because the headers leave the
# width of several attributes unsaid.
Form = type[Handle] | type[Record] | str
INT, UINT, UINT64, BOOL, ONE_BYTE_BOOL, PATH = "i4", "u4", "u8", "b4", "b1", "path"


class Selector:
    """The C type that each member of one of the driver's enums stands for.

    As a wrapper it gives that type to a function's first `void *`, as its first enum argument, or list of them, says.
    A parameter that the wrapper supplies points at the value's size.
    """

    def __init__(self, members: type[enum.IntEnum], prefix: str, types: Mapping[str, Form]) -> None:
        self.members = members
        self.types = {int(member): types.get(name.removeprefix(prefix)) for name, member in members.__members__.items()}
        # The runtime reads this.
        self.forms = {value: form for value, form in self.types.items() if form}


def first_items(call: Call, name: str, items: Any, count: int) -> list[Any]:
    """A new list of exactly `count` items, from what a list parameter of the tables would take."""
    if type(items) is not list:
        if items is not None and (isinstance(items, str | bytes | bytearray) or not hasattr(items, "__len__")):
            raise TypeError(f"{call.__name__}(): {name} must be a list or tuple, not {type(items).__name__}")
        items = [] if items is None else list(items)
    first: list[Any] = items[:count]
    if len(first) < count:
        raise LengthError(
            f"{call.__name__}(): {name} holds {len(first)} items, but {count} are needed. "
            "Pass a larger one, or ask for less."
        )
    return first
