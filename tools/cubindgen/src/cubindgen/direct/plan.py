"""How a library in the direct convention looks from Python: the analysis's result and the emitter's input."""

from __future__ import annotations

from dataclasses import dataclass, field

from cubindgen import model
from cubindgen.binding import Module
from cubindgen.direct.rules import Export, Role


@dataclass
class Argument:
    name: str
    # `length` is a number that the generated code supplies for the sibling whose `count` it is.
    role: Role | str
    # The Python type of the value, or of one item.
    annotation: str = "int"
    count: Argument | None = None
    by_pointer: bool = False
    size: int = 0
    # For a struct or list: its class, or a numpy type code.
    item: str = ""

    @property
    def taken(self) -> bool:
        return self.role in ("in", "copy", "address", "buffer", "text", "text-list", "out-buffer")


@dataclass
class Function:
    name: str
    c: model.Function
    arguments: list[Argument]
    # What C returns: `status`, `status-struct`, `nothing`, `number` or `text`.
    result: str
    signature: str = ""
    # The module of its hand-written body, and the parameters that this takes.
    wrapper: str = ""
    wrapper_params: tuple[str, ...] = ()


@dataclass
class Member:
    name: str
    offset: int
    # A numpy type code, or the name of a struct class.
    item: str
    is_struct: bool = False
    is_text: bool = False
    # An array's capacity; 0 for one value.
    length: int = 0
    is_pointer: bool = False
    count: str = ""


@dataclass
class Struct:
    name: str
    dtype_name: str
    size: int
    members: list[Member]
    # An instance holds any number of them.
    is_array: bool
    # What its `version` member must hold, if the header says.
    version: int


@dataclass
class DirectModule:
    # The Cython layer, under C's names, and the private table module, under Python's.
    twins: Module
    tables: Module
    status_enum: str
    functions: list[Function]
    enums: dict[str, dict[str, int]]
    # Each follows those that it holds.
    structs: list[Struct]
    aliases: dict[str, str]
    constants: dict[str, int | str]
    exports: list[Export] = field(default_factory=list)
