"""The plan: how a library looks from Python, in either convention. Its enums mirror native/tables.h."""

from __future__ import annotations

import ast
import enum
import functools
from dataclasses import dataclass, field
from typing import Any, Literal, SupportsIndex

from cubindgen.headers.model import Api, Function, Number, RecordRef, TypedefRef
from cubindgen.libraries import Library
from cubindgen.plan.unsettled import Open
from cubindgen.rules.vocabulary import Export

# Only the rows of the direct convention's tables have the last three kinds, the last two roles, GROWN and USUAL.
Kind = enum.Enum(
    "Kind",
    "INTEGER BOOL FLOAT ENUM HANDLE RECORD ADDRESS STRING BYTES TEXT ARRAY LIST KERNEL_PARAMS STR STR_ARRAY STRUCTS",
)
Role = enum.Enum("Role", "IN REF IN_LIST BUFFER INOUT OUT OUT_TEXT OUT_LIST OUT_BORROWED MEMBER LENGTH")


class Flag(enum.Flag):
    NONE = 0
    TAKEN = enum.auto()
    RETURNED = enum.auto()
    OPTIONAL = enum.auto()
    NULLABLE = enum.auto()
    WRITTEN = enum.auto()
    TRUNCATED = enum.auto()
    REPLACED = enum.auto()
    TERMINATED = enum.auto()
    GROWN = enum.auto()
    ALWAYS = enum.auto()
    USUAL = enum.auto()


@dataclass(eq=False)
class Shape:
    """A way to convert a value. Enums, handles and records are also Python classes, called `name`."""

    kind: Kind
    name: str
    c_type: str
    signed: bool = False
    # The arithmetic type behind a number or an integer handle.
    number: Number | None = None
    is_pointer: bool = False
    is_stream: bool = False
    length: int = 0
    element: Shape | None = None
    base: Shape | None = None
    foreign_base: str = ""
    members: list[Field] = field(default_factory=list)
    enumerators: tuple[tuple[str, int], ...] = ()
    # Of a record: its bytes, whether an instance holds any number of them, what its `version` member must hold if
    # the header says, and the name of its numpy dtype if it has one.
    size: int = 0
    is_array: bool = False
    version: int = 0
    dtype: str = ""

    @property
    def is_class(self) -> bool:
        return self.kind in (Kind.ENUM, Kind.HANDLE, Kind.RECORD)

    @property
    def family(self) -> Shape:
        return self.base.family if self.base else self

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """The constants below are told by identity, which a pickled plan must keep."""
        names = [name for name in ("ADDRESS", "STRING", "KERNEL_PARAMS") if globals()[name] is self]
        return names[0] if names else super().__reduce_ex__(protocol)


INT = Number("int", 4, True)
ADDRESS = Shape(Kind.ADDRESS, "void *", "void *")
STRING = Shape(Kind.STRING, "const char *", "const char *")
KERNEL_PARAMS = Shape(Kind.KERNEL_PARAMS, "void **", "void **")


@functools.cache
def number_shape(number: Number) -> Shape:
    kind = Kind.FLOAT if number.floating else Kind.BOOL if "bool" in number.name.lower() else Kind.INTEGER
    return Shape(kind, number.name, number.name, number.signed, number)


@dataclass
class Field:
    """A parameter or a member. `count`, `pitch` and `rows` are positions of siblings, from 1."""

    name: str
    shape: Shape
    role: Role = Role.IN
    # A parameter that is neither taken nor returned is supplied by the bindings.
    flags: Flag = Flag.NONE
    count: int = 0
    # Added to a count that the caller gives, and otherwise the whole length.
    extra: int = 0
    pitch: int = 0
    rows: int = 0
    sizer: str = ""
    initial: int = 0
    cython: str = ""
    # For `help()`: why a wrapper handles it.
    note: str = ""
    offset_bits: int = 0
    bit_width: int = 0
    # A second name, which an earlier release gave it.
    former: str = ""


@dataclass
class Call:
    name: str
    function: Function
    # One for each C parameter, and a last one for a C result that is not a status.
    params: list[Field]
    bare_result: bool = False
    keeps_gil: bool = False
    # In a row of the tables: it has the direct convention, and how a result that is no plain status shows a failure.
    raises: bool = False
    failure: Literal["", "PAIR", "ERRNO"] = ""
    # A hand-written `module.function`, and the binding that it is handed.
    wrapper: str = ""
    plain: Call | None = None
    # The wrapper's source, where that gives the public signature.
    definition: ast.FunctionDef | None = None
    # Further rows of the tables: one that spares the wrapper the usual calls, and one for the status `outdated`.
    shortcut: Call | None = None
    older: Call | None = None
    outdated: int = 0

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
    # Each name that is left out, and why.
    exclusions: dict[str, str]
    # The Cython layer, under C's names.
    status: Shape
    macros: dict[str, int | str]
    twins: list[Call]
    # The Python layer. A class may stand under several names.
    status_class: str
    classes: dict[str, Shape]
    constants: dict[str, int | str]
    calls: list[Call]
    exports: tuple[Export, ...]
    # What the Python layer lacks because nobody has settled it, under the name that it would have there.
    left_out: dict[str, list[Open]] = field(default_factory=dict)

    def returns_status_struct(self, call: Call) -> bool:
        """A struct that starts with the status."""
        status = self.api.resolve(TypedefRef(self.library.status_type))
        return isinstance(status, RecordRef) and self.api.resolve(call.function.result) == status
