"""How a library looks from Python: the analysis's result and the emitters' input. It mirrors native/tables.h."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

from cubindgen.libraries import Library
from cubindgen.model import Api, Function

Kind = enum.Enum("Kind", "INTEGER BOOL FLOAT ENUM HANDLE RECORD ADDRESS STRING BYTES TEXT ARRAY LIST KERNEL_PARAMS")
Role = enum.Enum("Role", "IN REF IN_LIST BUFFER INOUT OUT OUT_CHARS OUT_LIST OUT_BORROWED")


class Flag(enum.Flag):
    NONE = 0
    TAKEN = enum.auto()
    RETURNED = enum.auto()
    OPTIONAL = enum.auto()
    NULLABLE = enum.auto()
    WRITTEN = enum.auto()


@dataclass(eq=False)
class Shape:
    """A way to convert a value. Enums, handles and records are also Python classes, called `name`."""

    kind: Kind
    name: str
    c_type: str
    signed: bool = False
    is_pointer: bool = False
    length: int = 0
    element: Shape | None = None
    base: Shape | None = None
    foreign_base: str = ""
    members: list[Field] = field(default_factory=list)
    enumerators: tuple[tuple[str, int], ...] = ()

    @property
    def is_class(self) -> bool:
        return self.kind in (Kind.ENUM, Kind.HANDLE, Kind.RECORD)

    @property
    def family(self) -> Shape:
        return self.base.family if self.base else self


@dataclass
class Field:
    """A parameter or a member. `count`, `pitch` and `rows` are positions of siblings, from 1."""

    name: str
    shape: Shape
    role: Role = Role.IN
    flags: Flag = Flag.NONE
    count: int = 0
    extra: int = 0
    pitch: int = 0
    rows: int = 0
    sizer: str = ""
    initial: int = 0
    cython: str = ""
    # Bit fields have no `offsetof`, so theirs come from the parser.
    offset_bits: int = 0
    bit_width: int = 0


@dataclass
class Call:
    name: str
    function: Function
    # One for each C parameter, and a last one for a C result that is not a status.
    params: list[Field]
    bare_result: bool = False
    wrapper: str = ""
    # The binding that the wrapper is handed.
    plain: Call | None = None

    @property
    def taken(self) -> list[Field]:
        return [param for param in self.params if Flag.TAKEN in param.flags]

    @property
    def returned(self) -> list[Field]:
        return [param for param in self.params if Flag.RETURNED in param.flags]


@dataclass
class Module:
    library: Library
    api: Api
    status: Shape
    classes: dict[str, Shape]
    constants: dict[str, int | str]
    calls: list[Call]
    # Each name that is left out, and why.
    exclusions: dict[str, str]
