"""Pythonic CUDA: compile, link and launch kernels, and manage memory, streams and graphs."""

# ruff: noqa: E402
import typing as _typing

from cuda.core import _halves

# Before anything else, as the compiled modules are found through this.
_halves.install(__path__[0])

from cuda.core import typing
from cuda.core._base import factories as _factories
from cuda.core._base.errors import CUDAError, CUDAOutOfMemoryError, CUDAWarning, NVRTCError
from cuda.core._compile.linker import Linker, LinkerOptions
from cuda.core._compile.object_code import ObjectCode
from cuda.core._compile.program import Program
from cuda.core._compile.program_options import ProgramOptions
from cuda.core._device import Device
from cuda.core._device.host import Host
from cuda.core._launch._native import (
    LEGACY_DEFAULT_STREAM,
    PER_THREAD_DEFAULT_STREAM,
    Buffer,
    Context,
    Event,
    Kernel,
    LaunchConfig,
    Stream,
    host_launch,
    launch,
)
from cuda.core._launch.interfaces import MemoryResource
from cuda.core._launch.options import EventOptions, StreamOptions
from cuda.core._memory.pools import (
    DeviceMemoryResource,
    DeviceMemoryResourceOptions,
    ManagedMemoryResource,
    ManagedMemoryResourceOptions,
    PinnedMemoryResource,
    PinnedMemoryResourceOptions,
)
from cuda.core._memory.pools import default_resource as _default_resource
from cuda.core._memory.resources import LegacyPinnedMemoryResource
from cuda.core._version import __version__ as __version__

if _typing.TYPE_CHECKING:
    from cuda.core import checkpoint, graph, system, texture, utils
    from cuda.core._device.partitions import (
        ContextOptions,
        DeviceResources,
        SMResource,
        SMResourceOptions,
        WorkqueueResource,
        WorkqueueResourceOptions,
    )
    from cuda.core._launch.host_copies import HOST_COPY_FN, pack_host_copy_args
    from cuda.core._memory.graphics import GraphicsResource
    from cuda.core._memory.managed import ManagedBuffer
    from cuda.core._memory.virtual import VirtualMemoryBuffer, VirtualMemoryResource
    from cuda.core._memory.virtual_options import VirtualMemoryResourceOptions
    from cuda.core.graph._memory_resource import GraphMemoryResource
    from cuda.core.utils._tensor_map import TensorMapDescriptor, TensorMapDescriptorOptions
else:

    def __getattr__(name):
        """The areas that many programs never use are loaded on first use."""
        if name == "graph":
            import cuda.core.graph as area
        elif name == "system":
            import cuda.core.system as area
        elif name == "texture":
            import cuda.core.texture as area
        elif name == "checkpoint":
            import cuda.core.checkpoint as area
        elif name == "utils":
            import cuda.core.utils as area
        elif name == "GraphMemoryResource":
            from cuda.core.graph._memory_resource import GraphMemoryResource

            return GraphMemoryResource
        elif name in ("HOST_COPY_FN", "pack_host_copy_args"):
            from cuda.core._launch import host_copies

            return getattr(host_copies, name)
        elif name in __all__:
            globals()[name] = found = getattr(_home_of(name), name)
            return found
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return area

    def _home_of(name):
        if name == "ManagedBuffer":
            from cuda.core._memory import managed as home
        elif name == "GraphicsResource":
            from cuda.core._memory import graphics as home
        elif name.startswith("TensorMap"):
            from cuda.core.utils import _tensor_map as home
        elif name.startswith("VirtualMemory"):
            from cuda.core._memory import virtual as home
        else:
            from cuda.core._device import partitions as home
        return home

    def _graph_builder(stream, owned):
        _factories.graph_builder = make = __getattr__("graph").GraphBuilder._on
        return make(stream, owned)

    def __dir__():
        return {*globals(), *__all__}

    _factories.device, _factories.default_memory_resource = Device, _default_resource
    _factories.graph_builder = _graph_builder
    _factories.public = __getattr__
    _factories.system_device = lambda device: __getattr__("system").Device._of(device)

__all__ = [
    "HOST_COPY_FN",
    "LEGACY_DEFAULT_STREAM",
    "PER_THREAD_DEFAULT_STREAM",
    "Buffer",
    "CUDAError",
    "CUDAOutOfMemoryError",
    "CUDAWarning",
    "Context",
    "ContextOptions",
    "Device",
    "DeviceMemoryResource",
    "DeviceMemoryResourceOptions",
    "DeviceResources",
    "Event",
    "EventOptions",
    "GraphMemoryResource",
    "GraphicsResource",
    "Host",
    "Kernel",
    "LaunchConfig",
    "LegacyPinnedMemoryResource",
    "Linker",
    "LinkerOptions",
    "ManagedBuffer",
    "ManagedMemoryResource",
    "ManagedMemoryResourceOptions",
    "MemoryResource",
    "NVRTCError",
    "ObjectCode",
    "PinnedMemoryResource",
    "PinnedMemoryResourceOptions",
    "Program",
    "ProgramOptions",
    "SMResource",
    "SMResourceOptions",
    "Stream",
    "StreamOptions",
    "TensorMapDescriptor",
    "TensorMapDescriptorOptions",
    "VirtualMemoryBuffer",
    "VirtualMemoryResource",
    "VirtualMemoryResourceOptions",
    "WorkqueueResource",
    "WorkqueueResourceOptions",
    "checkpoint",
    "graph",
    "host_launch",
    "launch",
    "pack_host_copy_args",
    "system",
    "texture",
    "typing",
    "utils",
]
