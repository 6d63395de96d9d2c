"""Linking with nvJitLink."""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cuda.core._compilers import JitLink
from cuda.core._device import default_arch
from cuda.core._flags import Flag, boolean, repeated, spell, switch, valued
from cuda.core._object_code import ObjectCode, c_string
from cuda.core._options import as_options
from cuda.core.typing import CompilerBackendType, ObjectCodeFormatType

_FLAGS: dict[str, Flag] = {
    "arch": valued("-arch="),
    "max_register_count": valued("-maxrregcount="),
    "time": switch("-time"),
    "verbose": switch("-verbose"),
    "link_time_optimization": switch("-lto"),
    "ptx": switch("-ptx"),
    "optimization_level": valued("-O"),
    "debug": switch("-g"),
    "lineinfo": switch("-lineinfo"),
    "ftz": boolean("-ftz="),
    "prec_div": boolean("-prec-div="),
    "prec_sqrt": boolean("-prec-sqrt="),
    "fma": boolean("-fma="),
    "kernels_used": repeated("-kernels-used="),
    "variables_used": repeated("-variables-used="),
    "optimize_unused_variables": switch("-optimize-unused-variables"),
    "ptxas_options": repeated("-Xptxas="),
    "split_compile": valued("-split-compile="),
    "split_compile_extended": valued("-split-compile-extended="),
    "no_cache": switch("-no-cache"),
}


@dataclass
class LinkerOptions:
    """A field that is None is left to nvJitLink. `arch`, such as `sm_80`, defaults to that of the current device."""

    name: str | None = "<default linker>"
    arch: str | None = None
    max_register_count: int | None = None
    time: bool | None = None
    verbose: bool | None = None
    link_time_optimization: bool | None = None
    ptx: bool | None = None
    optimization_level: int | None = None
    debug: bool | None = None
    lineinfo: bool | None = None
    ftz: bool | None = None
    prec_div: bool | None = None
    prec_sqrt: bool | None = None
    fma: bool | None = None
    kernels_used: str | Sequence[str] | None = None
    variables_used: str | Sequence[str] | None = None
    optimize_unused_variables: bool | None = None
    ptxas_options: str | Sequence[str] | None = None
    split_compile: int | None = None
    split_compile_extended: int | None = None
    no_cache: bool | None = None

    def as_bytes(self, backend: str = "nvjitlink") -> list[bytes]:
        if CompilerBackendType._find(backend) is not CompilerBackendType.NVJITLINK:
            raise ValueError(f"as_bytes() only supports 'nvjitlink' backend, got '{backend}'")
        return spell(replace(self, arch=self.arch or default_arch()), _FLAGS)


class Linker:
    """Links cubins, PTX, LTO-IR, fatbins, host objects and host libraries into one ObjectCode."""

    def __init__(self, *object_codes: ObjectCode, options: LinkerOptions | dict[str, Any] | None = None) -> None:
        if not object_codes:
            raise ValueError("At least one ObjectCode object must be provided")
        for code in object_codes:
            if not isinstance(code, ObjectCode):
                raise TypeError(f"Expected type ObjectCode, but got {type(code).__name__}")
        self._options = replace(as_options(LinkerOptions, options))
        # CUDA 13's nvJitLink ends the process if the arch's number has one digit, as it reads `sm_8.0` to have.
        if re.match(r"[a-z]+_0*\d(?!\d)", str(self._options.arch)):
            raise ValueError(f"arch={self._options.arch!r} names no GPU. Write compute capability 8.0 as 'sm_80'.")
        # nvJitLink's handles are not thread-safe.
        self._lock = threading.Lock()
        self._completed = False
        self._last_logs: tuple[str, str] | None = None
        self._link: JitLink | None = JitLink(self._options.as_bytes())
        for code in object_codes:
            name = code.name or (code.code if isinstance(code.code, str) else f"<{code.code_type}>")
            if not (data := code._bytes()):
                raise ValueError(f"the {code.code_type} {name} is empty")
            self._link.add(code.code_type, data, c_string(name, "an ObjectCode's name"))

    @classmethod
    def which_backend(cls) -> CompilerBackendType:
        return CompilerBackendType.NVJITLINK

    def _live(self) -> JitLink:
        if self._link is None:
            raise RuntimeError("this Linker is closed")
        return self._link

    @property
    def handle(self) -> int:
        link = self._link
        return link.address if link else 0

    def link(self, target_type: ObjectCodeFormatType | str) -> ObjectCode:
        """To `cubin`; or to `ptx`, from LTO-IR with the options `link_time_optimization` and `ptx`."""
        if target_type not in ("cubin", "ptx"):
            raise ValueError(f"Unsupported target type: {target_type}. A Linker makes 'cubin' or 'ptx'.")
        with self._lock:
            link = self._live()
            if target_type == "ptx" and not self._options.link_time_optimization:
                raise ValueError("Linking to PTX needs LTO-IR, and the options link_time_optimization and ptx")
            if not self._completed:
                link.complete()
                self._completed = True
            code = link.output(str(target_type))
            self._last_logs = link.error_log(), link.info_log()
        return ObjectCode._init(code, target_type, self._options.name or "")

    def get_error_log(self) -> str:
        return self._logs()[0]

    def get_info_log(self) -> str:
        return self._logs()[1]

    def _logs(self) -> tuple[str, str]:
        """Those of a finished link outlast closing."""
        with self._lock:
            return self._last_logs or (self._live().error_log(), self._live().info_log())

    def close(self) -> None:
        with self._lock:
            self._link = None
