"""The docstrings of enums, which are made when they are read. Each other module here words one library's statuses."""

from __future__ import annotations

import enum
import functools
import importlib
import importlib.util
import re
from collections.abc import Callable

_WORDS = re.compile(r"[A-Z][a-z]+|[A-Z0-9]+(?![a-z])|[a-z]+")


def enum_doc(cls: type[enum.IntEnum], member: enum.IntEnum | None) -> str:
    """One line about a status, and otherwise about the class."""
    describe = _describer(cls)
    if member is None or describe is None:
        return f"The {'statuses' if describe else 'values'} of {cls.__module__}.{cls.__name__}."
    if member.name not in cls.__members__:
        return f"Status {int(member)}, which is newer than these bindings."
    line, words = describe(member.name)
    return line or f"{' '.join(words).capitalize()}."


def undescribed_statuses(cls: type[enum.IntEnum]) -> list[str]:
    """Those whose line is made from their name."""
    describe = _describer(cls)
    return [member.name for member in cls if not (describe and describe(member.name)[0])]


@functools.cache
def _describer(cls: type[enum.IntEnum]) -> Callable[[str], tuple[str, list[str]]] | None:
    """For a class of statuses: from a member's name to our line, if there is one, and the name's own words."""
    module = f"{__name__}.{cls.__module__.rpartition('.')[2]}"
    if not importlib.util.find_spec(module):
        return None
    library = importlib.import_module(module)
    classes = {library.STATUS_CLASS: library.LINES, **getattr(library, "OTHER_CLASSES", {})}
    if cls.__name__ not in classes:
        return None
    lines = {name.replace("_", ""): line for name, line in classes[cls.__name__].items()}

    def describe(name: str) -> tuple[str, list[str]]:
        words = _WORDS.findall(re.sub(f"^({library.PREFIXES})", "", name))
        return lines.get("".join(words).upper(), ""), words

    return describe
