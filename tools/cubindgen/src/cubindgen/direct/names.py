"""Python's names for C's."""

from __future__ import annotations

import keyword
import re

from cubindgen.direct.rules import DirectOverrides
from cubindgen.libraries import Library

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])")


def snake_case(name: str) -> str:
    return _WORD_BREAK.sub("_", name).lower()


class Names:
    def __init__(self, library: Library, overrides: DirectOverrides) -> None:
        self.library, self.overrides = library, overrides

    def bare(self, name: str) -> str:
        """Without the library's prefix, in whatever case and with whatever underscores it is written."""
        letters = "_?".join(self.library.prefix)
        return re.sub(f"^{letters}_?", "", name, flags=re.IGNORECASE)

    def renamed(self, c_name: str, usual: str) -> str:
        if rule := self.overrides.find(self.overrides.rename, c_name):
            for old, new in rule.replace.items():
                usual = usual.replace(old, new)
            usual = rule.name.format(usual)
        return f"{usual}_" if keyword.iskeyword(usual) else usual

    def function(self, name: str) -> str:
        return self.renamed(name, snake_case(self.bare(name)))

    def part(self, owner: str, name: str) -> str:
        """A parameter or a member."""
        return self.renamed(f"{owner}.{name}", snake_case(name))

    def type(self, name: str) -> str:
        return self.renamed(name, self.bare(name).removesuffix("_t"))

    def dtype(self, class_name: str) -> str:
        usual = f"{snake_case(class_name)}_dtype"
        return self.renamed(usual, usual)

    def member_of_enum(self, name: str, prefixes: tuple[str, ...]) -> str:
        stripped = next((name.removeprefix(each) for each in prefixes if name.startswith(each)), self.bare(name))
        stripped = stripped if stripped.isidentifier() else name
        return self.renamed(name, stripped if stripped.isupper() else snake_case(stripped).upper())
