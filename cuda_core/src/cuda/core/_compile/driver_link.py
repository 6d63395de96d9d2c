"""Linking with the driver, where nvJitLink is not installed."""

from __future__ import annotations

import ctypes
import warnings
import weakref
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from cuda.bindings import driver
from cuda.core._base.errors import CUDAError
from cuda.core._device import Device
from cuda.core._launch._native import call_in

if TYPE_CHECKING:
    from cuda.core._base.handles import Handle
    from cuda.core._compile.linker import LinkerOptions

_LOG_BYTES = 1 << 16
_INPUT_TYPES = {"cubin": "CUBIN", "ptx": "PTX", "fatbin": "FATBINARY", "object": "OBJECT", "library": "LIBRARY"}
_NUMBERS = {"max_register_count": "MAX_REGISTERS", "optimization_level": "OPTIMIZATION_LEVEL"}
_SWITCHES = {"verbose": "LOG_VERBOSE", "debug": "GENERATE_DEBUG_INFO", "lineinfo": "GENERATE_LINE_INFO"}
# These only tune link-time optimisation.
_IDLE = ("ftz", "prec_div", "prec_sqrt", "fma", "kernels_used", "variables_used", "optimize_unused_variables")
_REMEDY = "Install CUDA's nvJitLink library."


def _jit_options(options: LinkerOptions) -> dict[str, Any]:
    """By the names of CUjit_option."""
    chosen: dict[str, Any] = {}
    for field in fields(options):
        name, value = field.name, getattr(options, field.name)
        if value is None or name == "name":
            continue
        if name in _NUMBERS:
            chosen[_NUMBERS[name]] = value
        elif name == "arch":
            target = f"CU_TARGET_COMPUTE_{str(value).rpartition('_')[2].upper()}"
            if not hasattr(driver.CUjit_target, target):
                raise ValueError(f"arch={value!r} names no GPU that the driver's linker knows")
            chosen["TARGET"] = getattr(driver.CUjit_target, target)
        elif name in _IDLE:
            warnings.warn(f"{name} has no effect with the driver's linker. {_REMEDY}", stacklevel=4)
        elif value and name in _SWITCHES:
            chosen[_SWITCHES[name]] = 1
        elif value and name == "no_cache":
            chosen["CACHE_MODE"] = driver.CUjit_cacheMode.CU_JIT_CACHE_OPTION_NONE
        elif value:
            raise ValueError(f"{name} is not supported by the driver's linker. {_REMEDY}")
    return chosen


def _destroy(context: Handle, state: object, logs: object) -> None:
    """The driver may write to the logs until then."""
    call_in(context, "cuLinkDestroy", state)


class DriverLink:
    """Stands in for a JitLink. It needs a GPU, and makes only cubins."""

    def __init__(self, options: LinkerOptions) -> None:
        chosen = _jit_options(options)
        self._logs = {kind: bytearray(_LOG_BYTES) for kind in ("INFO", "ERROR")}
        for kind, log in self._logs.items():
            chosen |= {f"{kind}_LOG_BUFFER": log, f"{kind}_LOG_BUFFER_SIZE_BYTES": _LOG_BYTES}
        self._context = Device()._any_context()
        names = [getattr(driver.CUjit_option, f"CU_JIT_{name}") for name in chosen]
        self._state = call_in(self._context, "cuLinkCreate", len(names), names, list(chosen.values()))
        weakref.finalize(self, _destroy, self._context, self._state, self._logs)
        self.address = int(self._state)
        self._cubin = b""

    def _call(self, function: str, *arguments: object) -> Any:
        try:
            return call_in(self._context, function, self._state, *arguments)
        except CUDAError as error:
            raise type(error)(f"{error}\nLinker error log: {self.error_log()}") from None

    def add(self, kind: str, code: bytes, name: bytes) -> None:
        if kind not in _INPUT_TYPES:
            raise ValueError(f"The driver's linker takes no {kind}. {_REMEDY}")
        data = code.rstrip(b"\0") + b"\0" if kind == "ptx" else code
        input_type = getattr(driver.CUjitInputType, f"CU_JIT_INPUT_{_INPUT_TYPES[kind]}")
        self._call("cuLinkAddData", input_type, data, len(data), name, 0, None, None)

    def complete(self) -> None:
        address, size = self._call("cuLinkComplete")
        self._cubin = ctypes.string_at(int(address), size)

    def output(self, kind: str) -> bytes:
        return self._cubin

    def _log(self, kind: str) -> str:
        return self._logs[kind].partition(b"\0")[0].decode(errors="backslashreplace")

    def error_log(self) -> str:
        return self._log("ERROR")

    def info_log(self) -> str:
        return self._log("INFO")
