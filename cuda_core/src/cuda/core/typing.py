"""The types that appear in cuda.core's signatures. Wherever an enum is taken, so is its value."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, Protocol, SupportsInt, TypeAlias

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = [
    "CompilerBackendType",
    "DevicePointerType",
    "IsStreamType",
    "ManagedMemoryLocationType",
    "ObjectCodeFormatType",
    "PCHStatusType",
    "SourceCodeType",
]

# An address: an int, a driver.CUdeviceptr, or None for 0.
DevicePointerType: TypeAlias = SupportsInt | None


class IsStreamType(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]:
        """The protocol's version, 0, and the address of a `CUstream`."""


class _Text(str, Enum):
    """enum.StrEnum, which Python 3.10 lacks."""

    def __str__(self) -> str:
        return str(self.value)

    @classmethod
    def _find(cls, text: object) -> Self | None:
        """The member with this value, in any case."""
        return next((member for member in cls if member.lower() == str(text).lower()), None)


class CompilerBackendType(_Text):
    NVRTC = "NVRTC"
    NVVM = "NVVM"
    NVJITLINK = "nvJitLink"
    DRIVER = "driver"


class SourceCodeType(_Text):
    CXX = "c++"
    PTX = "ptx"
    NVVM = "nvvm"


class ObjectCodeFormatType(_Text):
    PTX = "ptx"
    CUBIN = "cubin"
    LTOIR = "ltoir"
    FATBIN = "fatbin"
    OBJECT = "object"
    LIBRARY = "library"


class PCHStatusType(_Text):
    CREATED = "created"
    NOT_ATTEMPTED = "not_attempted"
    FAILED = "failed"


class ManagedMemoryLocationType(_Text):
    DEVICE = "device"
    HOST = "host"
    HOST_NUMA = "host_numa"
