"""Private names kept for clients: see this package's docstring."""

from __future__ import annotations

import enum


class FastEnumMetaclass(enum.EnumMeta):
    pass


class FastEnum(enum.IntEnum, metaclass=FastEnumMetaclass):
    """An `IntEnum` whose members may be written `NAME = (value, docstring)`."""

    def __new__(cls, value: int, doc: str | None = None) -> FastEnum:
        member = int.__new__(cls, value)
        member._value_ = int(value)
        member.__doc__ = doc
        return member
