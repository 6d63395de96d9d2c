"""Compiling C++, PTX and NVVM IR."""

from __future__ import annotations

import copy
import dataclasses
import os
import threading
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol

from cuda.core._base.options import as_options
from cuda.core._compile import _native
from cuda.core._compile.linker import Linker
from cuda.core._compile.object_code import ObjectCode, c_string
from cuda.core._compile.program_options import TARGETS, ProgramOptions
from cuda.core.typing import CompilerBackendType, ObjectCodeFormatType, PCHStatusType, SourceCodeType

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

Name = str | bytes


class ProgramCache(Protocol):
    """Any mapping from bytes to bytes."""

    def get(self, key: bytes, /) -> bytes | None: ...
    def __setitem__(self, key: bytes, value: bytes, /) -> None: ...


class _Compiler:
    backend: CompilerBackendType
    kind: SourceCodeType
    libdevice: bytes | None = None
    pch_status: PCHStatusType | None = None

    def __init__(self, source: bytes, options: ProgramOptions) -> None:
        self.source, self.options = source, options
        self.name = c_string(options.name or "default_program", "the option name")

    def handle(self) -> Any:
        raise NotImplementedError

    def compile(self, target: str, names: list[Name]) -> tuple[bytes, dict[Name, bytes], str]:
        """The code, the mangled names and the log."""
        raise NotImplementedError


class _Nvrtc(_Compiler):
    backend = CompilerBackendType.NVRTC
    kind = SourceCodeType.CXX

    def __init__(self, source: bytes, options: ProgramOptions) -> None:
        super().__init__(source, options)
        self.more_flags: list[bytes] = []
        if options.debug or options.lineinfo:
            self._name_a_real_file()
        self.program = _native.NvrtcProgram(source, self.name)
        self.used = False

    def _name_a_real_file(self) -> None:
        """A debugger opens the program's name as a file. A name that is a file already, or has a folder, is kept."""
        from cuda.core._compile.files import store_source

        name = os.fsdecode(self.name)
        if os.path.dirname(name) or os.path.isfile(name):
            return
        try:
            self.name = os.fsencode(
                store_source(self.source, "default_program.cu" if name == "default_program" else name)
            )
        except OSError as error:
            warnings.warn(f"A debugger will not find the source, which could not be stored: {error}", stacklevel=4)
            return
        # NVRTC looks for headers beside the source, which was in the working directory.
        if not self.options.no_source_include:
            self.more_flags = [b"--include-path=."]

    def handle(self) -> Any:
        from cuda.bindings import nvrtc

        return nvrtc.nvrtcProgram(self.program.address)

    def compile(self, target: str, names: list[Name]) -> tuple[bytes, dict[Name, bytes], str]:
        flags = self.more_flags + self.options.as_bytes("nvrtc")
        if target == "ltoir" and not self.options.link_time_optimization:
            flags.append(b"--dlink-time-opt")
        expressions = [c_string(name, "a name expression") for name in names]
        self._run(flags, expressions)
        if self.options.pch or self.options.create_pch:
            if self.program.grow_pch_heap():
                self._run(flags, expressions)
            self.pch_status = PCHStatusType(self.program.pch_status())
        symbols = {name: self.program.lowered_name(text) for name, text in zip(names, expressions, strict=True)}
        return self.program.output(target), symbols, self.program.log()

    def _run(self, flags: list[bytes], expressions: list[bytes]) -> None:
        # NVRTC takes no name expressions after a compilation, and keeps that one's outputs.
        if self.used:
            self.program = _native.NvrtcProgram(self.source, self.name)
        self.used = True
        self.program.compile(flags, expressions)


class _Nvvm(_Compiler):
    backend = CompilerBackendType.NVVM
    kind = SourceCodeType.NVVM

    def __init__(self, source: bytes, options: ProgramOptions) -> None:
        super().__init__(source, options)
        self.program = _native.NvvmProgram()
        self.program.add(source, self.name, False)
        for name, module in options._extra_modules():
            self.program.add(module, c_string(name, "a module's name"), False)
        if options.use_libdevice:
            from cuda.pathfinder import find_bitcode_lib  # type: ignore[import-untyped, unused-ignore]

            with open(find_bitcode_lib("device"), "rb") as file:
                self.libdevice = file.read()
            self.program.add(self.libdevice, b"libdevice", True)

    def handle(self) -> Any:
        return self.program.address

    def compile(self, target: str, names: list[Name]) -> tuple[bytes, dict[Name, bytes], str]:
        return self.program.compile(self.options.as_bytes("nvvm", target)), {}, self.program.log()


class _Ptx(_Compiler):
    kind = SourceCodeType.PTX

    def __init__(self, source: bytes, options: ProgramOptions) -> None:
        super().__init__(source, options)
        self.linker = Linker(ObjectCode.from_ptx(source, name=options.name or ""), options=options._for_linker())
        self.backend = Linker.which_backend()

    def handle(self) -> Any:
        return self.linker.handle

    def compile(self, target: str, names: list[Name]) -> tuple[bytes, dict[Name, bytes], str]:
        return self.linker.link(target)._bytes(), {}, self.linker.get_info_log()


_COMPILERS = {SourceCodeType.CXX: _Nvrtc, SourceCodeType.PTX: _Ptx, SourceCodeType.NVVM: _Nvvm}


class Program:
    """Source code of the type `c++`, `ptx` or `nvvm`. With an `arch` in the options, no GPU or driver is needed."""

    def __init__(
        self,
        code: str | bytes | bytearray,
        code_type: SourceCodeType | str,
        options: ProgramOptions | dict[str, Any] | None = None,
    ) -> None:
        kind = SourceCodeType._find(code_type)
        if kind is None:
            supported = tuple(map(str, SourceCodeType))
            raise RuntimeError(f"Unsupported code_type='{code_type}' (supported_code_types={supported})")
        if not isinstance(code, str | bytes | bytearray if kind is SourceCodeType.NVVM else str):
            raise TypeError(f"Expected type str, but got {type(code).__name__}")
        chosen = copy.copy(as_options(ProgramOptions, options))
        if chosen.extra_sources is not None and kind is not SourceCodeType.NVVM:
            raise ValueError(f"extra_sources is not supported for {kind} code, only for NVVM IR")
        # Text that was read from a file may start with a byte order mark.
        source = c_string(code.removeprefix("\ufeff"), "the code") if isinstance(code, str) else bytes(code)
        self._lock = threading.Lock()
        self._compiler: _Compiler | None = _COMPILERS[kind](source, chosen)
        self._backend = self._compiler.backend
        self._pch_status: PCHStatusType | None = None

    @property
    def backend(self) -> CompilerBackendType:
        """The library that compiles this program."""
        return self._backend

    @property
    def handle(self) -> Any:
        """An `nvrtc.nvrtcProgram`, or the address of libNVVM's or nvJitLink's handle. 0 once closed."""
        compiler = self._compiler
        return compiler.handle() if compiler else 0

    @property
    def pch_status(self) -> PCHStatusType | None:
        """What became of the precompiled header that the last compilation was asked to create."""
        return self._pch_status

    @property
    def is_closed(self) -> bool:
        """Whether `close` was called."""
        return self._compiler is None

    def compile(
        self,
        target_type: ObjectCodeFormatType | str,
        name_expressions: Iterable[Name] = (),
        logs: SupportsWrite[str] | None = None,
        *,
        cache: ProgramCache | None = None,
    ) -> ObjectCode:
        """`name_expressions`, such as `scale<float>`, instantiate templates and name them for `get_kernel`.

        The compiler's log is written to `logs`; that of a failure is in the exception. `cache` is asked first:
        one of the program caches in `cuda.core.utils`, or any mapping from bytes to bytes.
        """
        if isinstance(name_expressions, str | bytes):
            raise TypeError("name_expressions must be a list or a tuple of names, not one name")
        names, target = list(name_expressions or ()), str(target_type)
        with self._lock:
            compiler = self._compiler
            if compiler is None:
                raise RuntimeError("this Program is closed")
            if target not in TARGETS[compiler.kind]:
                raise ValueError(
                    f'Unsupported target_type="{target}" for {compiler.backend} (supported: {TARGETS[compiler.kind]})'
                )
            idle = compiler.options._without_effect(compiler.backend, target)
            if idle := idle + ["name_expressions"] * bool(names and compiler.backend is not CompilerBackendType.NVRTC):
                warnings.warn(f"These have no effect with {compiler.backend}: {', '.join(idle)}", stacklevel=2)
            key = b"" if cache is None else _cache_key(compiler, target, names)
            if cache is not None and (code := cache.get(key)) is not None:
                return ObjectCode._init(code, target, compiler.options.name or "")
            code, symbols, log = compiler.compile(target, names)
            self._pch_status = compiler.pch_status
        if logs is not None and log:
            logs.write(log)
        if not code and not compiler.options.fdevice_syntax_only:
            remedy = "A cubin needs a real arch, such as sm_80, and link_time_optimization makes only ltoir."
            warnings.warn(f"These options give no {target}. {remedy}", RuntimeWarning, stacklevel=2)
        if cache is not None and code:
            cache[key] = code
        return ObjectCode._init(code, target, compiler.options.name or "", symbols)

    def close(self) -> None:
        """Frees the compiler's state. What it has compiled lives on."""
        with self._lock:
            self._compiler = None

    def __repr__(self) -> str:
        return f"<Program backend='{self._backend}'>"


def _cache_key(compiler: _Compiler, target: str, names: list[Name]) -> bytes:
    from cuda.core._compile.cache_keys import make_program_cache_key

    if names:
        raise ValueError("cache= cannot be used with name_expressions, because a cache holds only the code")
    source, options = compiler.source, compiler.options
    # The name's folder is searched for headers, which does not matter to a source that asks for none.
    if compiler.kind is SourceCodeType.CXX and os.path.dirname(options.name or "") and b"include" not in source:
        options = dataclasses.replace(options, no_source_include=True)
    return make_program_cache_key(
        code=source if compiler.kind is SourceCodeType.NVVM else source.decode(errors="surrogateescape"),
        code_type=compiler.kind,
        options=options,
        target_type=target,
        extra_digest=compiler.libdevice,
    )
