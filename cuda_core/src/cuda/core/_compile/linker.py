"""Linking, with nvJitLink where it is installed."""

from __future__ import annotations

import functools
import re
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from cuda.core._base.options import as_options
from cuda.core._compile._native import JitLink, nvjitlink_version
from cuda.core._compile.flags import boolean, default_arch, flags_of, number, option, repeated, spell, switch, valued
from cuda.core._compile.object_code import ObjectCode, c_string
from cuda.core.typing import CompilerBackendType, ObjectCodeFormatType

if TYPE_CHECKING:
    from cuda.core._compile.driver_link import DriverLink

_Result = TypeVar("_Result")


@dataclass
class LinkerOptions:
    """A field that is None is left to nvJitLink. `arch`, such as `sm_80`, defaults to that of the current device.

    An `incremental` link may leave symbols undefined, for a later Linker to resolve. It needs nvJitLink 13.2.
    """

    name: str | None = "<default linker>"
    arch: str | None = option(valued("-arch="))
    max_register_count: int | None = option(number("-maxrregcount="))
    time: bool | None = option(switch("-time"))
    verbose: bool | None = option(switch("-verbose"))
    link_time_optimization: bool | None = option(switch("-lto"))
    ptx: bool | None = option(switch("-ptx"))
    optimization_level: int | None = option(number("-O"))
    debug: bool | None = option(switch("-g"))
    lineinfo: bool | None = option(switch("-lineinfo"))
    ftz: bool | None = option(boolean("-ftz="))
    prec_div: bool | None = option(boolean("-prec-div="))
    prec_sqrt: bool | None = option(boolean("-prec-sqrt="))
    fma: bool | None = option(boolean("-fma="))
    kernels_used: str | Sequence[str] | None = option(repeated("-kernels-used="))
    variables_used: str | Sequence[str] | None = option(repeated("-variables-used="))
    optimize_unused_variables: bool | None = option(switch("-optimize-unused-variables"))
    ptxas_options: str | Sequence[str] | None = option(repeated("-Xptxas="))
    split_compile: int | None = option(number("-split-compile="))
    split_compile_extended: int | None = option(number("-split-compile-extended="))
    no_cache: bool | None = option(switch("-no-cache"))
    numba_debug: bool | None = None
    incremental: bool | None = option(switch("-r"))

    def __post_init__(self) -> None:
        if self.numba_debug is not None:
            message = "LinkerOptions.numba_debug has no effect, and is deprecated. It belongs in ProgramOptions."
            warnings.warn(message, DeprecationWarning, stacklevel=3)

    def as_bytes(self, backend: str = "nvjitlink") -> list[bytes]:
        """The flags for nvJitLink."""
        if CompilerBackendType._find(backend) is not CompilerBackendType.NVJITLINK:
            raise ValueError(f"as_bytes() only supports 'nvjitlink' backend, got '{backend}'")
        # Before 13.6, nvJitLink's cache is faulty for an incremental link with LTO, by NVIDIA's documentation.
        no_cache = self.no_cache or (self.incremental and self.link_time_optimization and nvjitlink_version() < (13, 6))
        arch = self.arch or default_arch()
        return spell(replace(self, arch=arch, no_cache=bool(no_cache), numba_debug=None), _FLAGS)


_FLAGS = flags_of(LinkerOptions)


@functools.cache
def _backend() -> CompilerBackendType:
    from cuda.pathfinder import DynamicLibNotFoundError  # type: ignore[import-untyped, unused-ignore]

    try:
        nvjitlink_version()
    except DynamicLibNotFoundError as error:
        limits = "which needs a GPU, and takes neither LTO-IR nor PTX that is newer than itself"
        warnings.warn(f"The driver will link, {limits}. {error}", RuntimeWarning, stacklevel=3)
        return CompilerBackendType.DRIVER
    return CompilerBackendType.NVJITLINK


def _on_a_new_thread(work: Callable[[], _Result]) -> _Result:
    """nvJitLink leaves pointers into a link's memory with each thread that worked on it.

    If another thread then frees that memory, the first crashes in its next link. So that thread must have no next one.
    """
    if sys.is_finalizing():
        return work()
    results: list[_Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=run, name="cuda.core linker", daemon=True)
    try:
        thread.start()
    except RuntimeError:
        return work()  # Some versions of Python start no thread for an atexit function.
    thread.join()
    if errors:
        raise errors.pop()
    return results.pop()


def _new_link(options: LinkerOptions, inputs: list[tuple[str, bytes, bytes]]) -> JitLink | DriverLink:
    def filled(link: JitLink | DriverLink) -> JitLink | DriverLink:
        for each in inputs:
            link.add(*each)
        return link

    if _backend() is CompilerBackendType.DRIVER:
        from cuda.core._compile.driver_link import DriverLink

        return filled(DriverLink(options))
    if options.incremental:
        _require_nvjitlink("incremental", (13, 2))
    flags = options.as_bytes()
    return _on_a_new_thread(lambda: filled(JitLink(flags)))


def _require_nvjitlink(feature: str, least: tuple[int, int]) -> None:
    if (found := nvjitlink_version()) < least:
        raise RuntimeError("{} requires nvJitLink {}.{} or newer, but found {}.{}".format(feature, *least, *found))


def _linked_ltoir(link: JitLink | DriverLink) -> bytes:
    """Through the Python layer, because the oldest bindings that this half runs on lack these functions."""
    from cuda.bindings import nvjitlink

    bindings: Any = nvjitlink
    if not hasattr(bindings, "get_linked_ltoir"):
        raise RuntimeError("Linking to ltoir requires cuda-bindings 13.3 or newer")
    code = bytearray(bindings.get_linked_ltoir_size(link.address))
    bindings.get_linked_ltoir(link.address, code)
    return bytes(code)


class Linker:
    """Links cubins, PTX, LTO-IR, fatbins, host objects and host libraries into one ObjectCode."""

    def __init__(self, *object_codes: ObjectCode, options: LinkerOptions | dict[str, Any] | None = None) -> None:
        if not object_codes:
            raise ValueError("At least one ObjectCode object must be provided")
        for code in object_codes:
            if not isinstance(code, ObjectCode):
                raise TypeError(f"Expected type ObjectCode, but got {type(code).__name__}")
        self._options = replace(as_options(LinkerOptions, options), numba_debug=None)
        self._input_types = {code.code_type for code in object_codes}
        # CUDA 13's nvJitLink ends the process if the arch's number has one digit, as it reads `sm_8.0` to have.
        if re.match(r"[a-z]+_0*\d(?!\d)", str(self._options.arch)):
            raise ValueError(f"arch={self._options.arch!r} names no GPU. Write compute capability 8.0 as 'sm_80'.")
        # nvJitLink's handles are not thread-safe.
        self._lock = threading.Lock()
        self._completed = False
        self._last_logs: tuple[str, str] | None = None
        inputs = []
        for code in object_codes:
            name = code.name or (code.code if isinstance(code.code, str) else f"<{code.code_type}>")
            if not (data := code._bytes()):
                raise ValueError(f"the {code.code_type} {name} is empty")
            inputs.append((str(code.code_type), data, c_string(name, "an ObjectCode's name")))
        self._link: JitLink | DriverLink | None = _new_link(self._options, inputs)

    @classmethod
    def which_backend(cls) -> CompilerBackendType:
        """The library that links: nvJitLink, or the driver if that is not installed."""
        return _backend()

    def _live(self) -> JitLink | DriverLink:
        if self._link is None:
            raise RuntimeError("this Linker is closed")
        return self._link

    @property
    def handle(self) -> int:
        """The address of nvJitLink's or the driver's handle, or 0 once closed."""
        link = self._link
        return link.address if link else 0

    @property
    def is_closed(self) -> bool:
        """Whether `close` was called."""
        return self._link is None

    def link(self, target_type: ObjectCodeFormatType | str) -> ObjectCode:
        """To `cubin`. From LTO-IR with `link_time_optimization`, also to `ltoir`, or with the option `ptx` to `ptx`."""
        if target_type not in ("cubin", "ptx", "ltoir"):
            raise ValueError(f"Unsupported target type: {target_type}. A Linker makes 'cubin', 'ptx' or 'ltoir'.")
        # The lock is taken there, so that it is held until the end even if this thread is interrupted.
        code = _on_a_new_thread(lambda: self._output(target_type))
        return ObjectCode._init(code, target_type, self._options.name or "")

    def _output(self, target_type: ObjectCodeFormatType | str) -> bytes:
        with self._lock:
            link = self._live()
            if target_type == "ptx" and not self._options.link_time_optimization:
                raise ValueError("Linking to PTX needs LTO-IR, and the options link_time_optimization and ptx")
            if target_type == "ltoir":
                if not self._options.link_time_optimization or self._input_types & {"cubin", "ptx"}:
                    raise ValueError("Linking to ltoir needs link_time_optimization, and no cubin or PTX as an input")
                _require_nvjitlink("Linking to ltoir", (13, 3))
            if not self._completed:
                link.complete()
                self._completed = True
            code = _linked_ltoir(link) if target_type == "ltoir" else link.output(str(target_type))
            self._last_logs = link.error_log(), link.info_log()
        return code

    def get_error_log(self) -> str:
        """The linker's errors so far."""
        return self._logs()[0]

    def get_info_log(self) -> str:
        """The linker's other messages so far, as `verbose` and `time` ask for."""
        return self._logs()[1]

    def _logs(self) -> tuple[str, str]:
        """Those of a finished link outlast closing."""
        with self._lock:
            return self._last_logs or (self._live().error_log(), self._live().info_log())

    def close(self) -> None:
        """Frees the linker. What it has linked lives on."""
        with self._lock:
            self._link = None
