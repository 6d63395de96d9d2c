"""Reads a library's override files, and finds the rule for a name."""

import fnmatch
import functools
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from cubindgen import toml_file
from cubindgen.errors import GeneratorError
from cubindgen.libraries import Library
from cubindgen.rules import version_1
from cubindgen.rules.vocabulary import LACKS, EnumRule, Rule, Tables

FORMAT_VERSION = 2
# What the reason of a proposed override starts as.
NO_REASON = "..."
R = TypeVar("R", bound=Rule)


class Overrides(Tables):
    """The tables of every directory's file, one after the other."""

    def __init__(self, library: Library, directories: Iterable[Path]) -> None:
        super().__init__()
        self._files: dict[Rule, Path] = {}
        self._used: set[tuple[Rule, str]] = set()
        for path in filter(Path.exists, (each / "overrides" / f"{library.name}.toml" for each in directories)):
            for table, rules in vars(read(path, library.convention)).items():
                if isinstance(rules, tuple):
                    setattr(self, table, getattr(self, table) + rules)
                    self._files |= {rule: path for rule in rules if isinstance(rule, Rule)}

    def find(self, rules: Sequence[R], name: str, signature: str = "") -> R | None:
        """The last rule that matches, so a line's own file wins over the common one."""
        for rule in reversed(rules):
            if _matcher(rule.match)(name) and getattr(rule, "signature", "") in ("", signature):
                self._used.update((rule, pattern) for pattern in rule.match if _matcher((pattern,))(name))
                return rule
        return None

    def matching(self, rule: Rule, names: Iterable[str]) -> list[str]:
        return [name for name in filter(_matcher(rule.match), names) if self.find([rule], name)]

    def unused(self) -> list[tuple[Path, str]]:
        """The patterns that have decided nothing so far. A rule with a signature may serve an unregistered toolkit."""
        files = {rule: path for rule, path in self._files.items() if not getattr(rule, "signature", "")}
        return [(path, p) for rule, path in files.items() for p in rule.match if (rule, p) not in self._used]


def matches(patterns: tuple[str, ...], name: str) -> bool:
    return bool(_matcher(patterns)(name))


@functools.cache
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    """Most patterns are plain names, which need no regular expression to be compiled."""
    names = frozenset(pattern for pattern in patterns if not re.search(r"[*?\[]", pattern))
    if names.issuperset(patterns):
        return names.__contains__
    match = re.compile("|".join(fnmatch.translate(pattern) for pattern in patterns if pattern not in names)).match
    return (lambda name: name in names or match(name)) if names else match


def read(path: Path, convention: str) -> Tables:
    version, content = toml_file.load(path, FORMAT_VERSION)
    where = str(path)
    if version == 1:
        content, where = version_1.translate(content), f"{path} (version 1, in today's words)"
    tables = toml_file.convert(content, Tables, where, version_1.FORMER_WORDS)
    for table, rules in content.items():
        used = {table, *(f"{table}.{key}" for rule in rules if isinstance(rule, dict) for key in rule)}
        for word in sorted(used & LACKS[convention]):
            raise GeneratorError(f"{where}: `{word}` has no meaning in the {convention} convention. Remove it.")
    for rule in (*tables.exclude, *tables.param, *tables.member, *tables.function):
        if rule.reason == NO_REASON:
            raise GeneratorError(f"{where}: the rule for {rule.match[0]} has no reason. Say what the header told you.")
    tables.enum += tuple(EnumRule((f"{prefix}*",), "", name, (prefix,)) for name, prefix in tables.macro_enums.items())
    return tables
