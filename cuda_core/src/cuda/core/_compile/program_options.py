"""The options of a Program, and their spelling for each compiler."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypeAlias

from cuda.core._base.errors import CUDAError
from cuda.core._compile._native import nvrtc_version
from cuda.core._compile.flags import (
    boolean,
    default_arch,
    flags_of,
    ignored,
    number,
    option,
    paths,
    repeated,
    spell,
    switch,
    valued,
)
from cuda.core._compile.linker import LinkerOptions
from cuda.core.typing import CompilerBackendType, ObjectCodeFormatType, SourceCodeType

_Macro: TypeAlias = str | tuple[str, str]
_Path: TypeAlias = str | os.PathLike[str]

TARGETS = {
    SourceCodeType.CXX: ("ptx", "cubin", "ltoir"),
    SourceCodeType.NVVM: ("ptx", "ltoir"),
    SourceCodeType.PTX: ("cubin",),
}


def _is_pair(macro: object) -> bool:
    return isinstance(macro, tuple) and len(macro) == 2 and all(isinstance(part, str) for part in macro)


def _define(value: _Macro | Sequence[_Macro]) -> list[str]:
    macros = value if isinstance(value, list | tuple) and not _is_pair(value) else [value]
    if not all(isinstance(macro, str) or _is_pair(macro) for macro in macros):
        raise RuntimeError(f"Expected define_macro to be a str, a (str, str) or a list of those, got {value!r}")
    return [f"--define-macro={macro if isinstance(macro, str) else '='.join(map(str, macro))}" for macro in macros]


def _bundled_headers(wanted: bool) -> list[str]:
    if not wanted:
        return []
    from cuda.core._platform import cache_directory

    major, minor = nvrtc_version()
    if (major, minor) < (13, 3):
        raise RuntimeError(
            f"use_bundled_headers requires NVRTC >= 13.3, but found {major}.{minor}. Upgrade it, or give include_path."
        )
    return [f"--use-bundled-headers={cache_directory() / f'nvrtc-headers-{major}.{minor}'}"]


@dataclass(repr=False)
class ProgramOptions:
    """A field that is None is left to the compiler.

    `arch`, such as `sm_80`, defaults to that of the current device. A macro is `NAME`, `NAME=VALUE` or `(name, value)`.
    `extra_sources`, as `(name, IR)`, and `use_libdevice` are for NVVM IR. `use_bundled_headers` installs NVRTC's
    own CUDA and CCCL headers in the user's cache directory, and needs NVRTC 13.3.
    """

    name: str | None = "default_program"
    arch: str | None = option(valued("-arch="), nvvm=lambda arch: [f"-arch={arch.replace('sm_', 'compute_')}"])
    relocatable_device_code: bool | None = option(boolean("--relocatable-device-code="))
    extensible_whole_program: bool | None = option(switch("--extensible-whole-program"))
    debug: bool | None = option(switch("--device-debug"), nvvm=switch("-g"))
    lineinfo: bool | None = option(switch("--generate-line-info"))
    device_code_optimize: bool | None = option(switch("--dopt=on"), nvvm=boolean("-opt=", "3", "0"))
    ptxas_options: str | Sequence[str] | None = option(repeated("--ptxas-options="))
    max_register_count: int | None = option(number("--maxrregcount="))
    ftz: bool | None = option(boolean("--ftz="), nvvm=boolean("-ftz=", "1", "0"))
    prec_sqrt: bool | None = option(boolean("--prec-sqrt="), nvvm=boolean("-prec-sqrt=", "1", "0"))
    prec_div: bool | None = option(boolean("--prec-div="), nvvm=boolean("-prec-div=", "1", "0"))
    fma: bool | None = option(boolean("--fmad="), nvvm=boolean("-fma=", "1", "0"))
    use_fast_math: bool | None = option(switch("--use_fast_math"))
    extra_device_vectorization: bool | None = option(switch("--extra-device-vectorization"))
    link_time_optimization: bool | None = option(switch("--dlink-time-opt"), nvvm=ignored)
    gen_opt_lto: bool | None = option(switch("--gen-opt-lto"))
    define_macro: _Macro | Sequence[_Macro] | None = option(_define)
    undefine_macro: str | Sequence[str] | None = option(repeated("--undefine-macro="))
    include_path: _Path | Sequence[_Path] | None = option(paths("--include-path="))
    pre_include: _Path | Sequence[_Path] | None = option(paths("--pre-include="))
    no_source_include: bool | None = option(switch("--no-source-include"))
    std: str | None = option(valued("--std="))
    builtin_move_forward: bool | None = option(boolean("--builtin-move-forward="))
    builtin_initializer_list: bool | None = option(boolean("--builtin-initializer-list="))
    disable_warnings: bool | None = option(switch("--disable-warnings"))
    restrict: bool | None = option(switch("--restrict"))
    device_as_default_execution_space: bool | None = option(switch("--device-as-default-execution-space"))
    device_int128: bool | None = option(switch("--device-int128"))
    optimization_info: str | None = option(valued("--optimization-info="))
    no_display_error_number: bool | None = option(switch("--no-display-error-number"))
    diag_error: int | Sequence[int] | None = option(repeated("--diag-error="))
    diag_suppress: int | Sequence[int] | None = option(repeated("--diag-suppress="))
    diag_warn: int | Sequence[int] | None = option(repeated("--diag-warn="))
    brief_diagnostics: bool | None = option(boolean("--brief-diagnostics="))
    time: str | None = option(paths("--time="))
    split_compile: int | None = option(number("--split-compile="))
    fdevice_syntax_only: bool | None = option(switch("--fdevice-syntax-only"))
    minimal: bool | None = option(switch("--minimal"))
    no_cache: bool | None = option(switch("--no-cache"), nvvm=ignored)
    fdevice_time_trace: str | None = option(paths("--fdevice-time-trace="), nvvm=ignored)
    device_float128: bool | None = option(switch("--device-float128"), nvvm=ignored)
    frandom_seed: str | None = option(valued("--frandom-seed="), nvvm=ignored)
    ofast_compile: str | None = option(valued("--Ofast-compile="), nvvm=ignored)
    pch: bool | None = option(switch("--pch"), nvvm=ignored)
    create_pch: str | None = option(paths("--create-pch="), nvvm=ignored)
    use_pch: str | None = option(paths("--use-pch="), nvvm=ignored)
    pch_dir: str | None = option(paths("--pch-dir="), nvvm=ignored)
    pch_verbose: bool | None = option(boolean("--pch-verbose="), nvvm=ignored)
    pch_messages: bool | None = option(boolean("--pch-messages="), nvvm=ignored)
    instantiate_templates_in_pch: bool | None = option(boolean("--instantiate-templates-in-pch="), nvvm=ignored)
    extra_sources: Sequence[tuple[str, str | bytes | bytearray]] | None = None
    use_libdevice: bool | None = None
    numba_debug: bool | None = option(switch("--numba-debug"), nvvm=switch("-numba-debug"))
    use_bundled_headers: bool | None = option(_bundled_headers)

    def __post_init__(self) -> None:
        self._extra_modules()
        if self.arch is None:
            self.arch = default_arch()

    def as_bytes(
        self, backend: CompilerBackendType | str, target_type: ObjectCodeFormatType | str | None = None
    ) -> list[bytes]:
        """The flags for `nvrtc` or for `nvvm`."""
        compiler = CompilerBackendType._find(backend)
        if compiler is CompilerBackendType.NVRTC:
            return spell(self, _NVRTC_FLAGS)
        if compiler is not CompilerBackendType.NVVM:
            raise ValueError(f"Unknown backend '{backend}'. Must be one of: 'nvrtc', 'nvvm'")
        unknown = {name: flag for name, flag in _NVRTC_FLAGS.items() if name not in _NVVM_FLAGS}
        if refused := [name for name, flag in unknown.items() if spell(self, {name: flag})]:
            raise CUDAError(f"The following options are not supported by NVVM backend: {', '.join(refused)}")
        return spell(self, _NVVM_FLAGS) + [b"-gen-lto"] * (target_type == "ltoir")

    def _extra_modules(self) -> list[tuple[str, bytes]]:
        modules = []
        for index, module in enumerate(self.extra_sources or ()):
            if not isinstance(module, tuple) or len(module) != 2:
                raise TypeError(f"Each extra module must be a 2-tuple (name, source), got {module!r} at index {index}")
            name, source = module
            if not isinstance(name, str):
                raise TypeError(f"Module name at index {index} must be a string, got {type(name).__name__}")
            if not isinstance(source, str | bytes | bytearray):
                raise TypeError(f"Module source at index {index} must be str or bytes, got {type(source).__name__}")
            if not source:
                raise ValueError(f"Module source for '{name}' (index {index}) cannot be empty")
            modules.append((name, source.encode() if isinstance(source, str) else bytes(source)))
        return modules

    def _without_effect(self, backend: CompilerBackendType, target: str) -> list[str]:
        """The fields that ask for something which this compiler neither does nor refuses."""
        if backend is CompilerBackendType.NVVM:
            lacking = {name: _NVRTC_FLAGS[name] for name, flag in _NVVM_FLAGS.items() if flag is ignored}
            if target == "ltoir":
                del lacking["link_time_optimization"]
            return [name for name, flag in lacking.items() if spell(self, {name: flag})]
        idle = ["use_libdevice"] * bool(self.use_libdevice)
        # No flag turns the optimiser off; `debug` does.
        idle += ["device_code_optimize"] * (self.device_code_optimize is False and not self.debug)
        if backend is not CompilerBackendType.NVRTC:
            lacking = {name: flag for name, flag in _NVRTC_FLAGS.items() if name not in _LINKER_FIELDS}
            lacking["use_bundled_headers"] = switch("")
            idle += [name for name, flag in lacking.items() if spell(self, {name: flag})]
        return idle

    def _for_linker(self) -> LinkerOptions:
        """PTX is compiled by the linker, which takes the fields that it shares with this class."""
        return LinkerOptions(**{name: getattr(self, name) for name in _LINKER_FIELDS})

    def __repr__(self) -> str:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        return f"ProgramOptions({', '.join(f'{name}={value!r}' for name, value in values if value is not None)})"


_LINKER_FIELDS = {field.name for field in fields(LinkerOptions)} & {field.name for field in fields(ProgramOptions)}
_LINKER_FIELDS.remove("numba_debug")
_NVRTC_FLAGS = flags_of(ProgramOptions)
# `as_bytes` gives this flag earlier than its field stands.
_names = list(_NVRTC_FLAGS)
_names.insert(_names.index("device_int128") + 1, "device_float128")
_NVRTC_FLAGS = {name: _NVRTC_FLAGS[name] for name in _names}
_NVVM_FLAGS = flags_of(ProgramOptions, "nvvm")
