"""Compiled code, and the kernels in it."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from cuda.core._compile._native import Library
from cuda.core._launch._native import Kernel
from cuda.core.typing import ObjectCodeFormatType

if TYPE_CHECKING:
    from cuda.bindings import driver

# The code itself, or the path of its file.
Module: TypeAlias = bytes | bytearray | str | os.PathLike[str]
Symbols: TypeAlias = Mapping[Any, str | bytes]

_LOADABLE = ("cubin", "ptx", "fatbin")


class ObjectCode:
    """Code in one of CUDA's formats. It is loaded, and so needs a driver, only when a kernel is asked for."""

    __slots__ = ("__weakref__", "_code", "_code_type", "_kernels", "_library", "_lock", "_name", "_symbols")
    _code: bytes | str
    _code_type: str
    _kernels: dict[bytes | str, Kernel]
    _library: Library | None
    _lock: threading.Lock
    _name: str
    _symbols: dict[Any, str | bytes]

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise RuntimeError(
            "ObjectCode objects cannot be instantiated directly. Use ObjectCode.from_cubin and its like, or a Program."
        )

    @classmethod
    def _init(cls, module: Module, code_type: str, name: str = "", symbol_mapping: Symbols | None = None) -> ObjectCode:
        self = object.__new__(cls)
        if isinstance(module, str | os.PathLike):
            self._code = os.fspath(module)
        elif isinstance(module, bytes | bytearray | memoryview):
            self._code = bytes(module)
        else:
            raise TypeError(f"module must be bytes, or the path of a file, not {type(module).__name__}")
        self._code_type = str(ObjectCodeFormatType(code_type))
        self._name, self._symbols = name or "", dict(symbol_mapping or {})
        self._library, self._lock, self._kernels = None, threading.Lock(), {}
        return self

    @staticmethod
    def from_cubin(module: Module, *, name: str = "", symbol_mapping: Symbols | None = None) -> ObjectCode:
        """From the bytes of a cubin, or the path of its file."""
        return ObjectCode._init(module, "cubin", name, symbol_mapping)

    @staticmethod
    def from_ptx(module: Module, *, name: str = "", symbol_mapping: Symbols | None = None) -> ObjectCode:
        """From the bytes of PTX, or the path of its file."""
        return ObjectCode._init(module, "ptx", name, symbol_mapping)

    @staticmethod
    def from_ltoir(module: Module, *, name: str = "", symbol_mapping: Symbols | None = None) -> ObjectCode:
        """From the bytes of LTO-IR, or the path of its file. Only a Linker can use it."""
        return ObjectCode._init(module, "ltoir", name, symbol_mapping)

    @staticmethod
    def from_fatbin(module: Module, *, name: str = "", symbol_mapping: Symbols | None = None) -> ObjectCode:
        """From the bytes of a fatbin, or the path of its file."""
        return ObjectCode._init(module, "fatbin", name, symbol_mapping)

    @staticmethod
    def from_object(module: Module, *, name: str = "", symbol_mapping: Symbols | None = None) -> ObjectCode:
        """From the bytes of a host object, or the path of its file. Only a Linker can use it."""
        return ObjectCode._init(module, "object", name, symbol_mapping)

    @staticmethod
    def from_library(module: Module, *, name: str = "", symbol_mapping: Symbols | None = None) -> ObjectCode:
        """From the bytes of a host library, or the path of its file. Only a Linker can use it."""
        return ObjectCode._init(module, "library", name, symbol_mapping)

    @property
    def code(self) -> bytes | str:
        """The bytes of the code, or the path of its file."""
        return self._code

    @property
    def name(self) -> str:
        """The name in a Linker's messages."""
        return self._name

    @property
    def code_type(self) -> str:
        """The code's format, such as `cubin`."""
        return self._code_type

    @property
    def symbol_mapping(self) -> dict[Any, str | bytes]:
        """The mangled name of each name expression."""
        return dict(self._symbols)

    @property
    def handle(self) -> driver.CUlibrary:
        """Loads the code, and gives its `CUlibrary`. From then on, only the caller may unload it."""
        from cuda.bindings import driver

        return driver.CUlibrary((self._library or self._loaded()).disown())

    def get_module(self) -> driver.CUmodule:
        """The code's `CUmodule` in the current context. As after reading `handle`, the code stays loaded for good."""
        from cuda.bindings import driver

        return driver.CUmodule(self._loaded().module())

    def get_kernel(self, name: str | bytes) -> Kernel:
        """By its name expression, or by its name in the code."""
        if (kernel := self._kernels.get(name)) is None:
            symbol = c_string(self._symbols.get(name, name), "a kernel's name")
            kernel = self._kernels[name] = self._loaded().kernel(symbol)
        return kernel

    def _loaded(self) -> Library:
        if self._code_type not in _LOADABLE:
            raise RuntimeError(f'Unsupported code type "{self._code_type}": only {_LOADABLE} load. Link it first.')
        with self._lock:
            if self._library is None:
                # The driver takes no size, so it would read past the end of nothing.
                if not self._code:
                    raise ValueError(f"this {self._code_type} is empty")
                from cuda.core._platform import path_for_c

                code = self._code
                self._library = Library(path_for_c(code), True) if isinstance(code, str) else Library(code, False)
            return self._library

    def _bytes(self) -> bytes:
        if isinstance(self._code, bytes):
            return self._code
        with open(self._code, "rb") as file:
            return file.read()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._init, (self._code, self._code_type, self._name, self._symbols)

    def __repr__(self) -> str:
        return f"<ObjectCode name={self._name!r} code_type={self._code_type!r}>"


def c_string(text: object, what: str) -> bytes:
    """C would silently stop reading at a NUL. Those at the end, as compilers leave them, are dropped."""
    if not isinstance(text, str | bytes | bytearray):
        raise TypeError(f"{what} must be a str, not {type(text).__name__}")
    encoded = (text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)).rstrip(b"\0")
    if b"\0" in encoded:
        raise ValueError(f"{what} has a NUL character in it")
    return encoded
