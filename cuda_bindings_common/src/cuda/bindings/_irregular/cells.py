"""Storage for one attribute's value, in the C type that the attribute has."""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from cuda.bindings import driver
from cuda.bindings._irregular import Call
from cuda.bindings._runtime import Record, checked_integer


@dataclass(frozen=True)
class Number:
    size: int
    signed: bool = False
    convert: Callable[[int], object] = int

    def empty(self) -> bytearray:
        # Never narrower than a pointer: the headers leave the width of several attributes unsaid.
        return bytearray(8)

    def encode(self, call: Call, value: object) -> bytearray:
        number = checked_integer(call.__name__, "value", value, self.size * 8, self.signed)
        return bytearray((bool(number) if self.convert is bool else number).to_bytes(8, "little", signed=self.signed))

    def decode(self, cell: bytearray) -> object:
        return self.convert(int.from_bytes(cell[: self.size], "little", signed=self.signed))


@dataclass(frozen=True)
class Struct:
    cls: type[Record]

    def empty(self) -> Record:
        return self.cls()

    def encode(self, call: Call, value: object) -> object:
        if not isinstance(value, Record) or not issubclass(self.cls, type(value)):
            raise TypeError(f"{call.__name__}(): value must be a {self.cls.__name__}, not {type(value).__name__}")
        return value

    def decode(self, cell: Record) -> Record:
        return cell


INT, UINT, UINT64, BOOL = Number(4, signed=True), Number(4), Number(8), Number(4, convert=bool)
CUUINT64 = Number(8, convert=driver.cuuint64_t)


class Selector:
    """The C type that each member of one of the driver's enums stands for."""

    def __init__(self, members: type[enum.IntEnum], prefix: str, types: Mapping[str, Any]) -> None:
        self.members = members
        self.types = {int(member): types.get(name.removeprefix(prefix)) for name, member in members.__members__.items()}

    def __call__(self, call: Call, attribute: object) -> Any:
        found = self.types.get(checked_integer(call.__name__, "attribute", attribute, 32, False))
        if found is None:
            raise ValueError(
                f"{call.__name__}(): the type of {attribute!r} is unknown. Pass a member of {self.members.__name__}."
            )
        return found
