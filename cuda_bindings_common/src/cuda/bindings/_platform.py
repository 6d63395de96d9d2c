"""All that the Python of cuda.bindings and cuda.core knows about an operating system.

The build gives cuda.core a copy, because it also runs on bindings that lack this module.
"""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path

IS_WINDOWS = sys.platform == "win32"


def require_linux(feature: str) -> None:
    if IS_WINDOWS:
        raise RuntimeError(f"{feature} needs Linux: CUDA does not offer it on Windows.")


def cache_directory() -> Path:
    base = os.environ.get("LOCALAPPDATA" if IS_WINDOWS else "XDG_CACHE_HOME", "")
    return Path(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "cuda-python").absolute()


# By cuda-pathfinder's name for each library. The same in every major unless it says {major}.
_LINUX_FILES = {
    "cuda": "libcuda.so.1",
    "nvml": "libnvidia-ml.so.1",
    "nvvm": "libnvvm.so.4",
    "cufile": "libcufile.so.0",
    "cudla": "libcudla.so.1",
}
_WINDOWS_FILES = {
    "cuda": "nvcuda.dll",
    "nvml": "nvml.dll",
    "nvvm": "nvvm64_40_0.dll",
    "cudla": "cudla.dll",
    "cudart": "cudart64_{major}.dll",
    "nvrtc": "nvrtc64_{major}0_0.dll",
}


def library_file(name: str, major: object, *, windows: bool = IS_WINDOWS) -> str:
    """What the system's loader knows a CUDA library by."""
    files, usual = (_WINDOWS_FILES, "{name}_{major}0_0.dll") if windows else (_LINUX_FILES, "lib{name}.so.{major}")
    return files.get(name, usual).format(name=name, major=major)


def names_on_disk(file: str) -> tuple[str, ...]:
    """CUDA 12's wheel has NVVM only under the name that a linker would use."""
    return (file, "libnvvm.so") if file == _LINUX_FILES["nvvm"] else (file,)


def load_undeclared_needs(name: str) -> None:
    """CUDA 12's cuFile for Arm calls `shm_open`, but does not name the library that has it before glibc 2.34."""
    if name == "cufile":
        ctypes.CDLL("librt.so.1", ctypes.RTLD_GLOBAL)


if sys.platform == "win32":
    SEARCH_VARIABLE = "PATH"
    # Where libraries lie in a toolkit or a wheel, and where a conda environment has its toolkit.
    LIBRARY_DIRECTORIES = ("bin/x86_64", "bin/x64", "bin", "nvvm/bin/x64", "nvvm/bin")
    CONDA_TOOLKIT = "Library"

    # A second instance, so that other modules keep their own prototypes.
    _kernel32 = ctypes.WinDLL("kernel32")
    _kernel32.GetModuleHandleW.restype = ctypes.c_void_p
    _LONGEST_PATH = 32768

    def open_library(file: str) -> ctypes.CDLL:
        """By its path, or by its name as the system looks for it. Raises OSError."""
        if not os.path.dirname(file):
            return ctypes.CDLL(file, winmode=0)  # Python's own mode ignores PATH.
        library = ctypes.CDLL(os.path.abspath(file))
        # NVRTC asks for its built-ins by name alone, and Windows does not look beside it.
        if os.path.basename(file).startswith("nvrtc"):
            for builtins in Path(file).absolute().parent.glob("nvrtc-builtins64_*.dll"):
                ctypes.CDLL(str(builtins))
        return library

    def loaded_library(file: str) -> ctypes.CDLL | None:
        handle = _kernel32.GetModuleHandleW(file)
        return open_library(str(library_path(ctypes.CDLL(file, handle=handle)))) if handle else None

    def library_path(library: ctypes.CDLL) -> Path:
        path = ctypes.create_unicode_buffer(_LONGEST_PATH)
        _kernel32.GetModuleFileNameW(ctypes.c_void_p(library._handle), path, len(path))
        return Path(path.value)

    def path_for_c(path: str | bytes | os.PathLike[str]) -> bytes:
        """CUDA reads a path in the user's code page. Where that lacks a letter, the file's short name serves."""
        text = os.fsdecode(path)
        try:
            return text.encode("mbcs")
        except UnicodeEncodeError:
            pass
        whole, short = Path(os.path.abspath(text)), ctypes.create_unicode_buffer(_LONGEST_PATH)
        existing = next((each for each in (whole, *whole.parents) if each.exists()), whole)
        _kernel32.GetShortPathNameW(str(existing), short, len(short))
        try:
            return str(Path(short.value or existing, whole.relative_to(existing))).encode("mbcs")
        except UnicodeEncodeError:
            raise ValueError(f"CUDA cannot open {text}: Windows' code page lacks its letters. Rename it.") from None

    def private_copy(library: ctypes.CDLL) -> ctypes.CDLL:
        """Windows loads only files, and keeps them while they are loaded, so all processes share one in the cache."""
        import hashlib

        code = library_path(library).read_bytes()
        copy = cache_directory() / "libraries" / f"private-{hashlib.sha256(code).hexdigest()[:16]}.dll"
        write_whole(copy, code)
        return ctypes.CDLL(str(copy))

else:
    SEARCH_VARIABLE = "LD_LIBRARY_PATH"
    LIBRARY_DIRECTORIES = ("lib", "lib64", "nvvm/lib64")
    CONDA_TOOLKIT = ""

    def open_library(file: str) -> ctypes.CDLL:
        return ctypes.CDLL(file)

    def loaded_library(file: str) -> ctypes.CDLL | None:
        try:
            return ctypes.CDLL(file, os.RTLD_NOLOAD)
        except OSError:
            return None

    def library_path(library: ctypes.CDLL) -> Path:
        """The file that the dynamic loader mapped: the second word of its `link_map`."""
        link_map, request = ctypes.POINTER(ctypes.c_char_p)(), 2  # RTLD_DI_LINKMAP
        ctypes.CDLL("libdl.so.2").dlinfo(ctypes.c_void_p(library._handle), request, ctypes.byref(link_map))
        return Path(os.path.abspath(os.fsdecode(link_map[1])))

    def path_for_c(path: str | bytes | os.PathLike[str]) -> bytes:
        return os.fsencode(path)

    def private_copy(library: ctypes.CDLL) -> ctypes.CDLL:
        """A second instance with state of its own, as if it were linked in. The soname still finds the first."""
        # The descriptor stays open, because the dynamic loader would take its reused path for this library.
        descriptor = ctypes.CDLL(None).memfd_create(b"cudart", 1)  # MFD_CLOEXEC. Some Pythons lack os.memfd_create.
        Path(f"/proc/self/fd/{descriptor}").write_bytes(library_path(library).read_bytes())
        return ctypes.CDLL(f"/proc/self/fd/{descriptor}")


def write_whole(path: Path, content: bytes) -> None:
    """Leaves `content` at `path`, where other processes may be writing the same, or have it open."""
    import tempfile

    def is_there() -> bool:
        return path.is_file() and path.read_bytes() == content

    if is_there():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(content)
    try:
        os.replace(draft.name, path)
    except PermissionError:  # Windows replaces no file that is open.
        os.unlink(draft.name)
        if not is_there():
            raise
