"""The overrides of a library in the direct convention."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cubindgen import toml_file
from cubindgen.overrides import Overrides, Rule

Role = Literal[
    "",
    "in",
    "copy",
    "address",
    "buffer",
    "text",
    "text-list",
    "out",
    "out-buffer",
    "out-text",
    "out-struct",
    "out-list",
]


@dataclass(frozen=True, eq=False)
class ArgumentRule(Rule):
    """Matches `function.parameter`."""

    role: Role = ""
    # The parameter that holds the length: the first of these that the function has.
    count: tuple[str, ...] = ()
    # The function that reports an output buffer's length. `{}` stands for this function's name.
    sizer: str = ""
    # The bytes to allocate for text. Without it, the caller or the library says.
    size: int = 0
    # The version of a struct to pass, where that is not the declared one.
    struct: str = ""


@dataclass(frozen=True, eq=False)
class FieldRule(Rule):
    """Matches `struct.member`, an array or a pointer to one."""

    # The member that says how many items are valid. Without it, a pointer is a plain address.
    count: str = ""


@dataclass(frozen=True, eq=False)
class WrapperRule(Rule):
    """Matches functions that are written by hand, under their Python names."""

    # The module of cuda.bindings._irregular that holds them.
    module: str


@dataclass(frozen=True, eq=False)
class NameRule(Rule):
    """Matches any C name, `function.parameter` or `struct.member` whose Python name the usual rule gets wrong."""

    # The Python name. `{}` stands for what the rule gives.
    name: str = "{}"
    # Parts of that to respell.
    replace: dict[str, str] = dataclasses.field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class EnumRule(Rule):
    """Matches a C enum, or with `name` the macros to gather into a class."""

    name: str = ""
    # Each member loses the first of these prefixes that it has.
    strip: tuple[str, ...] = ()


@dataclass(frozen=True)
class Export:
    """A further name for the module, taken from `source`, a dotted name under cuda.bindings."""

    name: str
    source: str
    reason: str


@dataclass(frozen=True)
class Addition:
    """Members that only a later header gives an enum. Both are under their Python names."""

    enum: str
    members: dict[str, int]
    reason: str


@dataclass(frozen=True)
class _File:
    exclude: tuple[Rule, ...] = ()
    argument: tuple[ArgumentRule, ...] = ()
    field: tuple[FieldRule, ...] = ()
    # Structs whose class holds any number of them.
    array: tuple[Rule, ...] = ()
    wrapper: tuple[WrapperRule, ...] = ()
    rename: tuple[NameRule, ...] = ()
    enum: tuple[EnumRule, ...] = ()
    export: tuple[Export, ...] = ()
    addition: tuple[Addition, ...] = ()
    # Short for an `enum` rule with this name, for all the macros with this prefix.
    macro_enums: dict[str, str] = dataclasses.field(default_factory=dict)


class DirectOverrides(Overrides):
    def __init__(self, paths: Iterable[Path]) -> None:
        super().__init__()
        self.argument: list[ArgumentRule] = []
        self.field: list[FieldRule] = []
        self.array: list[Rule] = []
        self.wrapper: list[WrapperRule] = []
        self.rename: list[NameRule] = []
        self.enum: list[EnumRule] = []
        self.export: list[Export] = []
        self.addition: list[Addition] = []
        for path in filter(Path.exists, paths):
            tables = dict(vars(toml_file.read(path, _File)))
            self.export += tables.pop("export")
            self.addition += tables.pop("addition")
            short = tables.pop("macro_enums").items()
            tables["enum"] += tuple(EnumRule((f"{prefix}*",), "", name, (prefix,)) for name, prefix in short)
            self.add(path, tables)
