"""What a header cannot say, as data: `overrides/LIBRARY.toml` in the common directory and in a line's root."""

from __future__ import annotations

import fnmatch
import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

from cubindgen import toml_file


@dataclass(frozen=True, eq=False)
class Rule:
    # Shell-style patterns.
    match: tuple[str, ...]
    reason: str


@dataclass(frozen=True, eq=False)
class ParamRule(Rule):
    """Matches `function.parameter`."""

    role: Literal["", "in", "ref", "list", "buffer", "inout", "out", "out-chars", "out-list", "out-borrowed"] = ""
    # The C type to treat the value as, or what a pointer points at: `int`, `void *` or `kernel-params`.
    type: str = ""
    # The parameter that holds the length: the first of these that the function has.
    count: tuple[str, ...] = ()
    # Added to the count, or the whole length where there is none.
    extra: int = 0
    # The function that reports the length. `{}` stands for this function's name.
    sizer: str = ""
    pitch: str = ""
    rows: str = ""
    nullable: bool = False
    optional: bool = False
    returned: bool = False
    # C only reads it, although the header does not say so.
    const: bool = False
    # Its type in the Cython layer, where clients were compiled against another spelling than the header's.
    cython: str = ""


@dataclass(frozen=True, eq=False)
class MemberRule(Rule):
    """Matches `record.member`."""

    type: Literal["", "text", "void *", "kernel-params"] = ""
    # Its value in a new record. On a nested record, any number but 0 lets that record's own apply.
    initial: int = 0
    count: tuple[str, ...] = ()
    extra: int = 0


@dataclass(frozen=True, eq=False)
class FunctionRule(Rule):
    # The function that takes the call, as `module.function` under cuda.bindings._irregular.
    wrapper: str = ""
    # The wrapper passes plain addresses for these three kinds of parameter: those that it converts from the caller's
    # argument, those that it decodes into the result, and those that the caller never sees.
    converts: tuple[str, ...] = ()
    decodes: tuple[str, ...] = ()
    supplies: tuple[str, ...] = ()
    # A second name to bind the function under.
    alias: str = ""


@dataclass(frozen=True)
class _File:
    exclude: tuple[Rule, ...] = ()
    param: tuple[ParamRule, ...] = ()
    member: tuple[MemberRule, ...] = ()
    function: tuple[FunctionRule, ...] = ()


R = TypeVar("R", bound=Rule)


@dataclass
class Overrides:
    exclude: list[Rule] = field(default_factory=list)
    param: list[ParamRule] = field(default_factory=list)
    member: list[MemberRule] = field(default_factory=list)
    function: list[FunctionRule] = field(default_factory=list)
    files: dict[Rule, Path] = field(default_factory=dict)
    _used: set[tuple[Rule, str]] = field(default_factory=set)

    def add(self, path: Path, tables: Mapping[str, Sequence[Rule]]) -> None:
        for table, rules in tables.items():
            getattr(self, table).extend(rules)
            self.files.update(dict.fromkeys(rules, path))

    def find(self, rules: Sequence[R], name: str) -> R | None:
        """The last rule that matches, so a line's own file wins over the common one."""
        for rule in reversed(rules):
            if _matcher(rule.match).match(name):
                self._used.update((rule, pattern) for pattern in rule.match if fnmatch.fnmatchcase(name, pattern))
                return rule
        return None

    def matching(self, rule: Rule, names: Iterable[str]) -> list[str]:
        return [name for name in filter(_matcher(rule.match).match, names) if self.find([rule], name)]

    def unused(self) -> list[tuple[Path, str]]:
        """The patterns that have decided nothing so far."""
        return [(path, p) for rule, path in self.files.items() for p in rule.match if (rule, p) not in self._used]


@functools.cache
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(pattern) for pattern in patterns))


def load_overrides(paths: Iterable[Path]) -> Overrides:
    overrides = Overrides()
    for path in filter(Path.exists, paths):
        overrides.add(path, vars(toml_file.read(path, _File)))
    return overrides
