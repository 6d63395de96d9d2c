"""Views of other libraries' arrays."""

from cuda.core.utils._view import StridedMemoryView, args_viewable_as_strided_memory

__all__ = ["StridedMemoryView", "args_viewable_as_strided_memory"]
