"""Private names kept for clients: see this package's docstring."""

from cuda.bindings._loader import FunctionNotFoundError

__all__ = ["FunctionNotFoundError", "NotSupportedError"]


class NotSupportedError(RuntimeError):
    """Clients catch this for a driver too old to load a library with. These bindings load without asking it."""
