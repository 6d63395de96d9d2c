"""The options of a Program, and their spelling for each compiler."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypeAlias

from cuda.core._device import default_arch
from cuda.core._flags import Flag, boolean, repeated, spell, switch, valued
from cuda.core._linker import LinkerOptions
from cuda.core._utils.cuda_utils import CUDAError
from cuda.core.typing import CompilerBackendType, ObjectCodeFormatType

_Macro: TypeAlias = str | tuple[str, str]
_Path: TypeAlias = str | os.PathLike[str]


@dataclass(repr=False)
class ProgramOptions:
    """A field that is None is left to the compiler. `_NVRTC_FLAGS` below gives the flag behind each.

    `arch`, such as `sm_80`, defaults to that of the current device. A macro is `NAME`, `NAME=VALUE` or `(name, value)`.
    `extra_sources`, as `(name, IR)`, and `use_libdevice` are for NVVM IR.
    """

    name: str | None = "default_program"
    arch: str | None = None
    relocatable_device_code: bool | None = None
    extensible_whole_program: bool | None = None
    debug: bool | None = None
    lineinfo: bool | None = None
    device_code_optimize: bool | None = None
    ptxas_options: str | Sequence[str] | None = None
    max_register_count: int | None = None
    ftz: bool | None = None
    prec_sqrt: bool | None = None
    prec_div: bool | None = None
    fma: bool | None = None
    use_fast_math: bool | None = None
    extra_device_vectorization: bool | None = None
    link_time_optimization: bool | None = None
    gen_opt_lto: bool | None = None
    define_macro: _Macro | Sequence[_Macro] | None = None
    undefine_macro: str | Sequence[str] | None = None
    include_path: _Path | Sequence[_Path] | None = None
    pre_include: _Path | Sequence[_Path] | None = None
    no_source_include: bool | None = None
    std: str | None = None
    builtin_move_forward: bool | None = None
    builtin_initializer_list: bool | None = None
    disable_warnings: bool | None = None
    restrict: bool | None = None
    device_as_default_execution_space: bool | None = None
    device_int128: bool | None = None
    optimization_info: str | None = None
    no_display_error_number: bool | None = None
    diag_error: int | Sequence[int] | None = None
    diag_suppress: int | Sequence[int] | None = None
    diag_warn: int | Sequence[int] | None = None
    brief_diagnostics: bool | None = None
    time: str | None = None
    split_compile: int | None = None
    fdevice_syntax_only: bool | None = None
    minimal: bool | None = None
    no_cache: bool | None = None
    fdevice_time_trace: str | None = None
    device_float128: bool | None = None
    frandom_seed: str | None = None
    ofast_compile: str | None = None
    pch: bool | None = None
    create_pch: str | None = None
    use_pch: str | None = None
    pch_dir: str | None = None
    pch_verbose: bool | None = None
    pch_messages: bool | None = None
    instantiate_templates_in_pch: bool | None = None
    extra_sources: Sequence[tuple[str, str | bytes | bytearray]] | None = None
    use_libdevice: bool | None = None
    numba_debug: bool | None = None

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
        if refused := [name for name in _NOT_FOR_NVVM if spell(self, {name: _NVRTC_FLAGS[name]})]:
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

    def _for_linker(self) -> LinkerOptions:
        """PTX is compiled by the linker, which takes the fields that it shares with this class."""
        shared = {field.name for field in fields(LinkerOptions)} & {field.name for field in fields(self)}
        return LinkerOptions(**{name: getattr(self, name) for name in shared})

    def __repr__(self) -> str:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        return f"ProgramOptions({', '.join(f'{name}={value!r}' for name, value in values if value is not None)})"


def _is_pair(macro: object) -> bool:
    return isinstance(macro, tuple) and len(macro) == 2 and all(isinstance(part, str) for part in macro)


def _define(value: _Macro | Sequence[_Macro]) -> list[str]:
    macros = value if isinstance(value, list | tuple) and not _is_pair(value) else [value]
    if not all(isinstance(macro, str) or _is_pair(macro) for macro in macros):
        raise RuntimeError(f"Expected define_macro to be a str, a (str, str) or a list of those, got {value!r}")
    return [f"--define-macro={macro if isinstance(macro, str) else '='.join(map(str, macro))}" for macro in macros]


_NVRTC_FLAGS: dict[str, Flag] = {
    "arch": valued("-arch="),
    "relocatable_device_code": boolean("--relocatable-device-code="),
    "extensible_whole_program": switch("--extensible-whole-program"),
    "debug": switch("--device-debug"),
    "lineinfo": switch("--generate-line-info"),
    "device_code_optimize": switch("--dopt=on"),
    "ptxas_options": repeated("--ptxas-options="),
    "max_register_count": valued("--maxrregcount="),
    "ftz": boolean("--ftz="),
    "prec_sqrt": boolean("--prec-sqrt="),
    "prec_div": boolean("--prec-div="),
    "fma": boolean("--fmad="),
    "use_fast_math": switch("--use_fast_math"),
    "extra_device_vectorization": switch("--extra-device-vectorization"),
    "link_time_optimization": switch("--dlink-time-opt"),
    "gen_opt_lto": switch("--gen-opt-lto"),
    "define_macro": _define,
    "undefine_macro": repeated("--undefine-macro="),
    "include_path": repeated("--include-path="),
    "pre_include": repeated("--pre-include="),
    "no_source_include": switch("--no-source-include"),
    "std": valued("--std="),
    "builtin_move_forward": boolean("--builtin-move-forward="),
    "builtin_initializer_list": boolean("--builtin-initializer-list="),
    "disable_warnings": switch("--disable-warnings"),
    "restrict": switch("--restrict"),
    "device_as_default_execution_space": switch("--device-as-default-execution-space"),
    "device_int128": switch("--device-int128"),
    "device_float128": switch("--device-float128"),
    "optimization_info": valued("--optimization-info="),
    "no_display_error_number": switch("--no-display-error-number"),
    "diag_error": repeated("--diag-error="),
    "diag_suppress": repeated("--diag-suppress="),
    "diag_warn": repeated("--diag-warn="),
    "brief_diagnostics": boolean("--brief-diagnostics="),
    "time": valued("--time="),
    "split_compile": valued("--split-compile="),
    "fdevice_syntax_only": switch("--fdevice-syntax-only"),
    "minimal": switch("--minimal"),
    "no_cache": switch("--no-cache"),
    "fdevice_time_trace": valued("--fdevice-time-trace="),
    "frandom_seed": valued("--frandom-seed="),
    "ofast_compile": valued("--Ofast-compile="),
    "pch": switch("--pch"),
    "create_pch": valued("--create-pch="),
    "use_pch": valued("--use-pch="),
    "pch_dir": valued("--pch-dir="),
    "pch_verbose": boolean("--pch-verbose="),
    "pch_messages": boolean("--pch-messages="),
    "instantiate_templates_in_pch": boolean("--instantiate-templates-in-pch="),
    "numba_debug": switch("--numba-debug"),
}

_NVVM_FLAGS: dict[str, Flag] = {
    "arch": lambda arch: [f"-arch={arch.replace('sm_', 'compute_')}"],
    "debug": switch("-g"),
    "device_code_optimize": boolean("-opt=", "3", "0"),
    "ftz": boolean("-ftz=", "1", "0"),
    "prec_sqrt": boolean("-prec-sqrt=", "1", "0"),
    "prec_div": boolean("-prec-div=", "1", "0"),
    "fma": boolean("-fma=", "1", "0"),
}

# These do not change what IR compiles to, so one set of options can serve both compilers.
_IGNORED_BY_NVVM = {
    "link_time_optimization",
    "no_cache",
    "fdevice_time_trace",
    "device_float128",
    "frandom_seed",
    "ofast_compile",
    "pch",
    "create_pch",
    "use_pch",
    "pch_dir",
    "pch_verbose",
    "pch_messages",
    "instantiate_templates_in_pch",
}
_NOT_FOR_NVVM = [name for name in _NVRTC_FLAGS if name not in _NVVM_FLAGS and name not in _IGNORED_BY_NVVM]
