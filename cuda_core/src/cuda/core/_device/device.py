"""A GPU. What a program calls in a loop is in the compiled base class."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cuda.core._base import factories
from cuda.core._device._native import DeviceBase, call_directly, find_device
from cuda.core._device.properties import DeviceProperties

if TYPE_CHECKING:
    from cuda.core import Context, ContextOptions, DeviceResources, system, texture
    from cuda.core.graph import GraphBuilder


class Device(DeviceBase):
    """The GPU with this ordinal; by default that of the current context, or else 0. Call `set_current` before use.

    A pickle names it by its UUID, so another process gets the same GPU even under another ordinal.
    """

    __slots__ = ("__weakref__",)
    _properties_type = DeviceProperties

    def __new__(cls, device_id: Device | int | None = None) -> Device:
        return find_device(cls, device_id)

    def to_system_device(self) -> system.Device:
        """The same GPU, as NVML sees it."""
        return factories.system_device(self)

    def can_access_peer(self, peer: Device | int) -> bool:
        """Whether its kernels can be given access to the other device's memory."""
        other = Device(peer).device_id
        return other == self._ordinal or self._can_access(other)

    def create_graph_builder(self) -> GraphBuilder:
        """A builder with a stream of its own."""
        return factories.graph_builder(self.create_stream(), True)

    @property
    def resources(self) -> DeviceResources:
        """Its multiprocessors and work queues, which can be divided among green contexts."""
        kind: type[DeviceResources] = factories.public("DeviceResources")
        return kind._of(self._ordinal, None)

    def create_context(self, options: ContextOptions | dict[str, Any] | None = None) -> Context:
        """A green context, whose work runs on the given part of the device. It is not made current."""
        return self.resources._create_context(options)

    def create_opaque_array(self, options: texture.OpaqueArrayOptions | dict[str, Any]) -> texture.OpaqueArray:
        """An array in the GPU's own layout, for a texture or a surface."""
        kind: type[texture.OpaqueArray] = factories.public("texture").OpaqueArray
        return kind._create(self, options)

    def create_mipmapped_array(self, options: texture.MipmappedArrayOptions | dict[str, Any]) -> texture.MipmappedArray:
        """Such an array at several sizes."""
        kind: type[texture.MipmappedArray] = factories.public("texture").MipmappedArray
        return kind._create(self, options)

    def create_texture_object(
        self,
        *,
        resource: texture.ResourceDescriptor,
        options: texture.TextureObjectOptions | dict[str, Any] | None = None,
    ) -> texture.TextureObject:
        """A texture, through which kernels sample the resource."""
        kind: type[texture.TextureObject] = factories.public("texture").TextureObject
        return kind._create(self, resource, options)

    def create_surface_object(self, *, resource: texture.ResourceDescriptor) -> texture.SurfaceObject:
        """A surface, through which kernels read and write an array."""
        kind: type[texture.SurfaceObject] = factories.public("texture").SurfaceObject
        return kind._create(self, resource)

    def __repr__(self) -> str:
        return f"<Device {self._ordinal} ({self.name})>"

    def __reduce__(self) -> tuple[Callable[[str], Device], tuple[str]]:
        return _with_uuid, (self.uuid,)


call_directly(Device)


def _with_uuid(uuid: str) -> Device:
    for device in Device.get_all_devices():
        if device.uuid == uuid:
            return device
    raise RuntimeError(f"This process does not see the GPU {uuid}. Check CUDA_VISIBLE_DEVICES.")
