"""The tables and keys of an override file. A key that `LACKS` does not list means the same in both conventions."""

from dataclasses import dataclass, field
from typing import Literal

RoleName = Literal["", "in", "ref", "list", "buffer", "copy", "inout", "out", "out-text", "out-list", "out-borrowed"]

# The tables and keys that each convention has no use for.
LACKS = {
    "tuple": {"array", "rename", "enum", "macro-enums", "export", "addition"},
    "direct": {
        *(f"param.{key}" for key in ("extra", "pitch", "rows", "nullable", "optional", "returned", "always")),
        *(f"member.{key}" for key in ("size", "extra", "initial")),
        *(f"function.{key}" for key in ("converts", "decodes", "supplies", "optional")),
    },
}


@dataclass(frozen=True, eq=False)
class Rule:
    # Shell-style patterns.
    match: tuple[str, ...]
    reason: str


@dataclass(frozen=True, eq=False)
class DeclarationRule(Rule):
    # It applies only where the function or member is declared in just this way.
    signature: str = ""


@dataclass(frozen=True, eq=False)
class ValueRule(DeclarationRule):
    # The C type to treat the value as, or what a pointer points at: a typedef, `int`, `void *`, `text` or
    # `kernel-params`.
    type: str = ""
    # The sibling that holds the length: the first of these that exists.
    count: tuple[str, ...] = ()
    # Added to the count.
    extra: int = 0
    # A fixed length.
    size: int = 0


@dataclass(frozen=True, eq=False)
class ParamRule(ValueRule):
    """Matches `function.parameter`."""

    role: RoleName = ""
    # The function that reports the length. `{}` stands for this function's name.
    sizer: str = ""
    pitch: str = ""
    rows: str = ""
    nullable: bool = False
    optional: bool = False
    returned: bool = False
    # An `out` that C sets when it fails, too.
    always: bool = False
    # C only reads it, although the header does not say so.
    const: bool = False
    # Its type in the Cython layer, where clients were compiled against another spelling than the header's.
    cython: str = ""


@dataclass(frozen=True, eq=False)
class MemberRule(ValueRule):
    """Matches `struct.member`."""

    type: Literal["", "text", "void *", "kernel-params"] = ""
    # Its value in a new record. On a nested record, any number but 0 lets that record's own apply.
    initial: int = 0


@dataclass(frozen=True, eq=False)
class FunctionRule(DeclarationRule):
    # What takes the call: `module.function` under cuda.bindings._irregular, or `module` for the function's own name.
    wrapper: str = ""
    # The wrapper passes plain addresses for these three kinds of parameter: those that it converts from the caller's
    # argument, those that it decodes into the result, and those that the caller never sees.
    converts: tuple[str, ...] = ()
    decodes: tuple[str, ...] = ()
    supplies: tuple[str, ...] = ()
    # Those of `converts` that the caller may leave out. The wrapper then gets 0, and returns one more output.
    optional: tuple[str, ...] = ()
    # A second name to bind the function under.
    alias: str = ""
    # It takes no lock, waits for nothing and calls nothing back, so a call need not release the GIL.
    keeps_gil: bool = False


@dataclass(frozen=True, eq=False)
class NameRule(Rule):
    """Matches any C name, `function.parameter` or `struct.member` whose Python name the usual rule gets wrong."""

    # The Python name. `{}` stands for what the rule gives.
    name: str = "{}"
    # Parts of that to respell.
    replace: dict[str, str] = field(default_factory=dict)
    # The parameter or member keeps its usual name, and also answers to this one, which an earlier release gave it.
    former: bool = False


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


@dataclass
class Tables:
    exclude: tuple[Rule, ...] = ()
    param: tuple[ParamRule, ...] = ()
    member: tuple[MemberRule, ...] = ()
    function: tuple[FunctionRule, ...] = ()
    # Structs whose class holds any number of them.
    array: tuple[Rule, ...] = ()
    rename: tuple[NameRule, ...] = ()
    enum: tuple[EnumRule, ...] = ()
    export: tuple[Export, ...] = ()
    addition: tuple[Addition, ...] = ()
    # Short for an `enum` rule with this name, for all the macros with this prefix.
    macro_enums: dict[str, str] = field(default_factory=dict)
