"""OpenGL's buffers and images, as CUDA sees them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from cuda.bindings import driver
from cuda.core._device import Device
from cuda.core._launch._native import Buffer, Wrapper, call_in, handle_of, own, submit
from cuda.core._launch.interfaces import MemoryResource

if TYPE_CHECKING:
    from cuda.core._base.handles import Handle
    from cuda.core.typing import DevicePointerType, IsStreamType

# The members of CUgraphicsRegisterFlags.
_FLAGS = {"none": 0, "read_only": 1, "write_discard": 2, "surface_load_store": 4, "texture_gather": 8}


class _Mapping(MemoryResource):
    """The resource of a mapped buffer. It keeps the registration, and unmaps, once, where others free."""

    is_device_accessible, is_host_accessible = True, False

    def __init__(self, registration: Handle, ordinal: int) -> None:
        # A list, so that of two threads that close the buffer, only one gets it.
        self._registration = [registration]
        self._ordinal = ordinal

    @property
    def device_id(self) -> int:
        return self._ordinal

    def deallocate(self, ptr: DevicePointerType, size: int, *, stream: IsStreamType) -> None:
        try:
            registration = self._registration.pop()
        except IndexError:
            return
        try:
            submit(stream, None, "cuGraphicsUnmapResources", 1, driver.CUgraphicsResource(registration.address))
        except BaseException:
            self._registration.append(registration)
            raise


class _MappedBuffer(Buffer):
    __slots__ = ()

    def close(self, stream: IsStreamType | None = None) -> None:
        """Unmaps the memory now, because OpenGL is about to use it. Views of it must not be used afterwards."""
        if (mapping := self.memory_resource) is not None:
            queue = self._deallocation_stream() if stream is None else stream
            mapping.deallocate(None, 0, stream=cast("IsStreamType", queue))
        super().close(stream)


class GraphicsResource(Wrapper):
    """An OpenGL object that is registered with CUDA. Its OpenGL context must be current whenever it is used."""

    _device: Device
    _buffer: Buffer | None = None
    _stream: IsStreamType | None = None

    @classmethod
    def _register(cls, function: str, flags: str | Sequence[str] | None, *names: int) -> GraphicsResource:
        chosen = {flags} if isinstance(flags, str) else set(flags or ())
        if unknown := chosen - _FLAGS.keys():
            raise ValueError(f"Unknown register flag {unknown.pop()!r}. Choose from {', '.join(_FLAGS)}.")
        device = Device()
        context = device._any_context()
        registered = call_in(context, function, *names, sum(_FLAGS[flag] for flag in chosen))
        resource = cls._of(own("graphics", registered, context, None))
        resource._device = device
        return resource

    @classmethod
    def from_gl_buffer(
        cls, gl_buffer: int, *, flags: str | Sequence[str] | None = None, stream: IsStreamType | None = None
    ) -> GraphicsResource:
        """Registers a buffer object. With `stream`, a `with` block maps it and gives the Buffer."""
        resource = cls._register("cuGraphicsGLRegisterBuffer", flags, gl_buffer)
        resource._stream = stream
        return resource

    @classmethod
    def from_gl_image(cls, image: int, target: int, *, flags: str | Sequence[str] | None = None) -> GraphicsResource:
        """Registers a texture or a renderbuffer. An image has no address, so pass `handle` to the driver's calls."""
        return cls._register("cuGraphicsGLRegisterImage", flags, image, target)

    @property
    def resource_handle(self) -> int:
        """The same as `handle`."""
        return self.handle

    @property
    def is_mapped(self) -> bool:
        """Whether the Buffer that `map` gave is open."""
        return self._buffer is not None and not self._buffer.is_closed

    def map(self, *, stream: IsStreamType) -> Buffer:
        """The memory, for work in `stream`. Closing the Buffer gives it back to OpenGL."""
        registration = handle_of(self)
        if self.is_mapped:
            raise RuntimeError("this GraphicsResource is already mapped")
        mapping = _Mapping(registration, self._device.device_id)
        submit(stream, None, "cuGraphicsMapResources", 1, driver.CUgraphicsResource(registration.address))
        try:
            found = call_in(self._device._any_context(), "cuGraphicsResourceGetMappedPointer", registration.address)
        except BaseException:
            mapping.deallocate(None, 0, stream=stream)
            raise
        self._buffer = buffer = Buffer.from_handle(found[0], found[1], mapping, stream=stream)._become(_MappedBuffer)
        return buffer

    def unmap(self, *, stream: IsStreamType | None = None) -> None:
        """Closes the Buffer that `map` gave, in the order of `stream` or else of the one that mapped it."""
        handle_of(self)
        if self._buffer is None or not self.is_mapped:
            raise RuntimeError("this GraphicsResource is not mapped")
        self._buffer.close(stream)

    def close(self, stream: IsStreamType | None = None) -> None:
        """Unmaps it if need be, and ends the registration."""
        if self._buffer is not None:
            self._buffer.close(stream)
        super().close()

    def __enter__(self) -> Any:
        return super().__enter__() if self._stream is None else self.map(stream=self._stream)
