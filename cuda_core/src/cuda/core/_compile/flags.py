"""How the fields of an options class become a compiler's flags."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import field, fields
from numbers import Number
from typing import Any

from cuda.core._compile.object_code import c_string
from cuda.core._device import Device

# Spells a field's value, which is not None.
Flag = Callable[[Any], Sequence[str | bytes]]


def _is_on(value: object) -> bool:
    if isinstance(value, str) and value.lower() in ("false", "no", "off", "0"):
        raise TypeError(f"the text {value!r} would count as true. Pass False.")
    return bool(value)


def _text(value: object) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if not isinstance(value, Number):
        raise TypeError(f"expected text, a path or a number, not {type(value).__name__}")
    return str(value)


def switch(flag: str) -> Flag:
    return lambda value: [flag] if _is_on(value) else []


def boolean(prefix: str, true: str = "true", false: str = "false") -> Flag:
    return lambda value: [prefix + (true if _is_on(value) else false)]


def valued(prefix: str) -> Flag:
    return lambda value: [prefix + _text(value)]


def number(prefix: str) -> Flag:
    """NVRTC aborts the process on one that does not fit an int."""

    def flag(value: object) -> list[str]:
        text = _text(value)
        if any(int(digits) >= 2**31 for digits in re.findall(r"\d+", text)):
            raise OverflowError(f"{value} does not fit 32 bits")
        return [prefix + text]

    return flag


def repeated(prefix: str) -> Flag:
    def flag(value: object) -> list[str]:
        if isinstance(value, Set):
            return sorted(prefix + _text(item) for item in value)
        items = value if isinstance(value, Sequence) and not isinstance(value, str | bytes) else [value]
        return [prefix + _text(item) for item in items]

    return flag


def paths(prefix: str) -> Flag:
    def flag(value: object) -> list[bytes]:
        from cuda.core._platform import path_for_c

        return [prefix.encode() + path_for_c(path) for path in repeated("")(value)]

    return flag


def ignored(value: object) -> list[str]:
    """For an option that this compiler lacks and only warns of, so that one set of options can serve two."""
    return []


def option(flag: Flag, *, nvvm: Flag | None = None) -> Any:
    """A field that is None by default. libNVVM refuses one that has no flag for it."""
    return field(default=None, metadata={"flag": flag, "nvvm": nvvm})


def flags_of(options_class: Any, key: str = "flag") -> dict[str, Flag]:
    return {each.name: flag for each in fields(options_class) if (flag := each.metadata.get(key))}


def spell(options: object, flags: Mapping[str, Flag]) -> list[bytes]:
    spelled = []
    for name, flag in flags.items():
        if (value := getattr(options, name)) is not None:
            try:
                texts = flag(value)
            except (TypeError, OverflowError) as error:
                raise type(error)(f"the option {name}: {error}") from None
            spelled += [c_string(text, f"the option {name}") for text in texts]
    return spelled


def default_arch() -> str:
    """What to compile for when no `arch` is given."""
    try:
        return f"sm_{Device().arch}"
    except Exception as error:
        raise RuntimeError(
            f"No arch was given, and there is no GPU to take it from ({error}). Pass one, such as arch='sm_80'."
        ) from error
