"""The types in the generated signatures. They import nothing at run time, so that only structs need numpy."""

from typing import TYPE_CHECKING, Any, SupportsInt

if TYPE_CHECKING:
    from array import array

    from numpy.typing import NDArray
    from typing_extensions import Buffer

    Array = NDArray[Any]
    Numbers = array[int]
else:
    Array = Buffer = Numbers = Any

Address = SupportsInt

__all__ = ["Address", "Array", "Buffer", "Numbers"]
