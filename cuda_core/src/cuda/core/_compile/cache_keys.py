"""The key under which a cache holds a compilation's result."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence

from cuda.core._base.options import as_options
from cuda.core._compile import _native
from cuda.core._compile.linker import Linker
from cuda.core._compile.program_options import TARGETS, ProgramOptions
from cuda.core._launch._native import call
from cuda.core.typing import CompilerBackendType, SourceCodeType

# Raise it when the same inputs come to mean another result, or an entry another format. Old entries are then missed.
_FORMAT = 2

_READ_FILES = ("include_path", "pre_include", "pch", "use_pch", "pch_dir")
_WRITE_FILES = ("create_pch", "time", "fdevice_time_trace")


def make_program_cache_key(
    *,
    code: str | bytes,
    code_type: SourceCodeType | str,
    options: ProgramOptions,
    target_type: str,
    name_expressions: Sequence[str | bytes] = (),
    extra_digest: bytes | None = None,
) -> bytes:
    """32 bytes that stand for these inputs and the compiler's version, the same in every process.

    The key cannot see files. With options that read some, pass a digest of their contents as `extra_digest`.
    Options that write files are refused, because a hit would not write them.
    """
    kind, target = SourceCodeType._find(code_type), str(target_type)
    if kind is None:
        raise ValueError(f"code_type={code_type!r} is not supported. Use one of {tuple(map(str, SourceCodeType))}.")
    if target not in TARGETS[kind]:
        raise ValueError(f"target_type={target!r} is not supported for {kind} code. Use one of {TARGETS[kind]}.")
    if not isinstance(code, str | bytes | bytearray if kind is SourceCodeType.NVVM else str):
        raise TypeError(f"code must be a str for code_type='{kind}', not {type(code).__name__}")
    options = as_options(ProgramOptions, options)
    if options.extra_sources is not None and kind is not SourceCodeType.NVVM:
        raise ValueError(f"extra_sources is not supported for {kind} code, only for NVVM IR")
    _refuse_unseen_files(kind, options, has_digest=extra_digest is not None)
    inputs = (
        _FORMAT,
        str(kind),
        _compiler_version(kind),
        target,
        repr(options),
        _names(name_expressions) if kind is SourceCodeType.CXX else [],
        None if extra_digest is None else memoryview(extra_digest).tobytes(),
    )
    source = code.encode(errors="surrogateescape") if isinstance(code, str) else code
    return hashlib.sha256(ascii(inputs).encode() + b"\0" + source).digest()


def _refuse_unseen_files(kind: SourceCodeType, options: ProgramOptions, has_digest: bool) -> None:
    read = ["use_libdevice"] if kind is SourceCodeType.NVVM and options.use_libdevice else []
    if kind is SourceCodeType.CXX:
        if written := [name for name in _WRITE_FILES if getattr(options, name)]:
            raise ValueError(
                f"A cache hit would skip the side effect of {', '.join(written)}. Compile without a cache."
            )
        read = [name for name in _READ_FILES if getattr(options, name)]
        # NVRTC looks for headers in the name's folder.
        if os.path.dirname(options.name or "") and not options.no_source_include:
            read.append("a name with a directory")
    if read and not has_digest:
        raise ValueError(
            f"A cache key cannot see the files that are read for {', '.join(read)}. "
            "Call make_program_cache_key with a digest of them as extra_digest, and use the cache as a mapping."
        )


def _names(expressions: Sequence[str | bytes]) -> list[str]:
    names = list(expressions or ())
    if isinstance(expressions, str | bytes) or not all(isinstance(name, str | bytes) for name in names):
        raise TypeError("name_expressions must be a list or a tuple of str or bytes, and no bytearray")
    return sorted({repr(name) for name in names})


def _compiler_version(kind: SourceCodeType) -> tuple[int, ...]:
    if kind is SourceCodeType.PTX:
        by_driver = Linker.which_backend() is CompilerBackendType.DRIVER
        return (call("cuDriverGetVersion"),) if by_driver else _native.nvjitlink_version()
    # libNVVM's own versions do not change with each toolkit, but that of the NVRTC beside it does.
    return *(_native.nvvm_version() if kind is SourceCodeType.NVVM else ()), *_native.nvrtc_version()
