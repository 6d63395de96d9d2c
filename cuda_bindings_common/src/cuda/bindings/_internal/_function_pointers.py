"""Tells a client which functions the installed library has."""

from __future__ import annotations

import ctypes
import importlib

from cuda.bindings._loader import open_library


class FunctionPointers:
    def __init__(self, module: str, library: str) -> None:
        self._module, self._library = module, library

    def all(self) -> dict[str, int]:
        """Each function's address, or 0, by its name with `__` in front. Raises if the library is missing."""
        library = ctypes.CDLL(None, handle=open_library(self._library)[0])
        names = importlib.import_module(f"cuda.bindings.cy{self._module}").__pyx_capi__
        return {f"__{name}": ctypes.cast(getattr(library, name, 0), ctypes.c_void_p).value or 0 for name in names}

    def one(self, name: str) -> int:
        return self.all()[name]
