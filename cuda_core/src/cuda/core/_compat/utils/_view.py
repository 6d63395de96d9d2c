from cuda.core.utils import StridedMemoryView, args_viewable_as_strided_memory


class _Array:
    """The state of a pickled view."""
