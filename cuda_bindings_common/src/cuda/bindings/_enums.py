"""Real `enum.IntEnum` classes, made several times faster than the enum module makes them.

A module `__getattr__` that made them on first use would slow every `driver.name` look-up. So all are made at import,
by copying the private layout of one class that the enum module made. A test holds the two ways equal.
"""

import enum
import operator

from cuda.bindings._runtime import call_enum, enum_member, fill_enum

# What the runtime sets on each member.
MEMBER_KEYS = ("_value_", "_name_", "__objclass__", "_sort_order_")
# What `call_enum` reads, and what it falls back on.
BY_VALUE, GENERAL_CALL = "_value2member_map_", enum.EnumMeta.__call__


class _Doc:
    """The `__doc__` of an enum class and of its members, made when it is read."""

    def __get__(self, member: enum.IntEnum | None, cls: type[enum.IntEnum]) -> str:
        from cuda.bindings._help import enum_doc

        return enum_doc(cls, member)


def _reduce(member: enum.IntEnum, protocol: int) -> tuple[object, ...]:
    return enum_member, (type(member), member._value_)


class _EnumType(enum.EnumMeta):
    __call__ = call_enum

    def __dir__(cls) -> list[str]:
        """The enum module leaves out aliases, and most of NVML's members have two names."""
        return sorted({*super().__dir__(), *cls.__members__})


class _Layout(enum.IntEnum):
    MEMBER = 0


_LAYOUT = {key: part for key, part in vars(_Layout).items() if key != "MEMBER"}
_LAYOUT |= {"__reduce_ex__": _reduce, "__doc__": _Doc()}
# The enum module's own descriptors run Python code.
_LAYOUT |= {key: property(operator.attrgetter(f"_{key}_")) for key in ("name", "value")}
_LAYOUT.pop("__firstlineno__", None)
_CONTAINERS = [(key, type(part)) for key, part in _LAYOUT.items() if type(part) in (list, dict, set)]


def blank_enum(name: str, module_name: str) -> type[enum.IntEnum]:
    namespace = _LAYOUT | {key: container() for key, container in _CONTAINERS}
    namespace["__module__"] = module_name
    return type.__new__(_EnumType, name, (enum.IntEnum,), namespace)  # type: ignore[return-value]


def int_enum(name: str, module_name: str, members: dict[str, int]) -> type[enum.IntEnum]:
    return fill_enum(blank_enum(name, module_name), members)
