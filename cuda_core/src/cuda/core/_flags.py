"""How the fields of an options class become a compiler's flags."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from cuda.core._object_code import c_string

# Spells a field's value, which is not None.
Flag = Callable[[Any], list[str]]


def switch(flag: str) -> Flag:
    return lambda value: [flag] if value else []


def boolean(prefix: str, true: str = "true", false: str = "false") -> Flag:
    return lambda value: [prefix + (true if value else false)]


def valued(prefix: str) -> Flag:
    return lambda value: [f"{prefix}{value}"]


def repeated(prefix: str) -> Flag:
    return lambda value: [f"{prefix}{item}" for item in (value if isinstance(value, list | tuple) else [value])]


def spell(options: object, flags: Mapping[str, Flag]) -> list[bytes]:
    values = {field: getattr(options, field) for field in flags}
    return [
        c_string(flag, f"the option {field}")
        for field, value in values.items()
        if value is not None
        for flag in flags[field](value)
    ]
