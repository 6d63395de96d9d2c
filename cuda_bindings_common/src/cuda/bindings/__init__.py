"""Python bindings for the CUDA driver, runtime and libraries, generated from the toolkit's headers."""

from cuda.bindings._version import __version__ as __version__
