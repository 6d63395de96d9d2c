"""Read-only properties that stand for the members of one of the driver's attribute enums."""

from __future__ import annotations

from typing import TYPE_CHECKING, Generic, TypeVar, overload

from cuda.core._base.handles import AttributeBase, AttributesBase

if TYPE_CHECKING:
    from typing_extensions import Self

Value = TypeVar("Value", bound=int)


class Attribute(AttributeBase, Generic[Value]):
    def __init__(self, number: int, kind: type[Value], doc: str = "") -> None:
        self.number, self.__doc__ = number, doc
        self.kind: type[Value] = kind

    if TYPE_CHECKING:

        @overload
        def __get__(self, instance: None, owner: type) -> Self: ...
        @overload
        def __get__(self, instance: Attributes, owner: type) -> Value: ...
        def __get__(self, instance: Attributes | None, owner: type) -> Self | Value: ...


class Attributes(AttributesBase):
    """Made by `new_attributes`, with the function that reads one. Subclasses have slots, so that none is assigned."""

    __slots__ = ()

    def __repr__(self) -> str:
        names = sorted(name for name, member in vars(type(self)).items() if isinstance(member, Attribute))
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)}' for name in names)})"
