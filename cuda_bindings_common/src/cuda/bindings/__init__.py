"""Python bindings for the CUDA driver, runtime and libraries, generated from the toolkit's headers."""

from cuda.bindings._version import __version__ as __version__

TYPE_CHECKING = False  # Importing `typing` for this would slow every import of the package.
if TYPE_CHECKING:
    from cuda.bindings import utils as utils
else:

    def __getattr__(name):
        """Programs use `cuda.bindings.utils` after importing only the package."""
        if name == "utils":
            return __import__(f"{__name__}.utils", fromlist=["*"])
        if name == "cufile" and __import__(f"{__name__}._platform", fromlist=["*"]).IS_WINDOWS:
            from cuda.bindings._left_out import refuse

            refuse(f"{__name__}.cufile needs Linux: CUDA has no cuFile on Windows.")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


del TYPE_CHECKING
