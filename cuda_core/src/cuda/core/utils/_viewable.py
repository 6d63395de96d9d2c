"""Functions whose arguments arrive ready to be viewed."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from cuda.core.utils._strided_view import StridedMemoryView

_Result = TypeVar("_Result")
_view_of = StridedMemoryView.from_any_interface


class ViewableArgument:
    """An argument whose view is made once the function knows its stream."""

    __slots__ = ("obj",)

    def __init__(self, obj: object) -> None:
        self.obj = obj

    def view(self, stream_ptr: int | None = None) -> StridedMemoryView:
        """As `StridedMemoryView.from_any_interface`."""
        return _view_of(self.obj, stream_ptr)


def args_viewable_as_strided_memory(
    arg_indices: Iterable[int],
) -> Callable[[Callable[..., _Result]], Callable[..., _Result]]:
    """A decorator: the positional arguments at these indices arrive as objects with `view(stream_ptr)`."""
    indices = tuple(arg_indices)

    def decorate(function: Callable[..., _Result]) -> Callable[..., _Result]:
        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> _Result:
            arguments = list(args)
            for index in indices:
                try:
                    arguments[index] = ViewableArgument(args[index])
                except IndexError:
                    raise TypeError(f"argument {index} of {wrapper.__name__}() must be given by position") from None
            return function(*arguments, **kwargs)

        return wrapper

    return decorate
