"""Pythonic CUDA: compile, link and launch kernels, and manage memory, streams and graphs."""

# ruff: noqa: E402
from cuda.core import _halves

# Before anything else, as the compiled modules are found through this path.
__path__.append(_halves.choose(__path__[0]))

from cuda.core import graph, typing, utils
from cuda.core._device import Device
from cuda.core._linker import Linker, LinkerOptions
from cuda.core._memory.pools import (
    DeviceMemoryResource,
    DeviceMemoryResourceOptions,
    ManagedMemoryResource,
    ManagedMemoryResourceOptions,
    PinnedMemoryResource,
    PinnedMemoryResourceOptions,
)
from cuda.core._memory.resources import LegacyPinnedMemoryResource, MemoryResource
from cuda.core._object_code import ObjectCode
from cuda.core._options import EventOptions, StreamOptions
from cuda.core._program import Program
from cuda.core._program_options import ProgramOptions
from cuda.core._runtime import (
    LEGACY_DEFAULT_STREAM,
    PER_THREAD_DEFAULT_STREAM,
    Buffer,
    Context,
    Event,
    Kernel,
    LaunchConfig,
    Stream,
    launch,
)
from cuda.core._utils.cuda_utils import CUDAError, NVRTCError
from cuda.core._version import __version__ as __version__

__all__ = [
    "LEGACY_DEFAULT_STREAM",
    "PER_THREAD_DEFAULT_STREAM",
    "Buffer",
    "CUDAError",
    "Context",
    "Device",
    "DeviceMemoryResource",
    "DeviceMemoryResourceOptions",
    "Event",
    "EventOptions",
    "Kernel",
    "LaunchConfig",
    "LegacyPinnedMemoryResource",
    "Linker",
    "LinkerOptions",
    "ManagedMemoryResource",
    "ManagedMemoryResourceOptions",
    "MemoryResource",
    "NVRTCError",
    "ObjectCode",
    "PinnedMemoryResource",
    "PinnedMemoryResourceOptions",
    "Program",
    "ProgramOptions",
    "Stream",
    "StreamOptions",
    "graph",
    "launch",
    "typing",
    "utils",
]
