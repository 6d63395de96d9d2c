"""Compiling C for the tests, and keeping the result."""

import ctypes
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cutesting import environment
from cutesting.host import on_host

COMPILER = os.environ.get("CC", "cc") if "CUDEV_PLATFORM" in os.environ else "cc"
CPP_COMPILER = os.environ.get("CXX", "c++") if "CUDEV_PLATFORM" in os.environ else "c++"
_WINDOWS = Path(__file__).with_name("windows")


def library_file(name: str, major: object = None) -> str:
    """What the platform calls a CUDA library, given cuda-pathfinder's name for it.

    Not taken from the bindings' loader, whose table this checks.
    """
    linux, windows = {
        "cuda": ("libcuda.so.1", "nvcuda.dll"),
        "nvml": ("libnvidia-ml.so.1", "nvml.dll"),
        "cudart": ("libcudart.so.{}", "cudart64_{}.dll"),
        "nvrtc": ("libnvrtc.so.{}", "nvrtc64_{}0_0.dll"),
        "nvJitLink": ("libnvJitLink.so.{}", "nvJitLink_{}0_0.dll"),
        "nvfatbin": ("libnvfatbin.so.{}", "nvfatbin_{}0_0.dll"),
        "nvvm": ("libnvvm.so.4", "nvvm64_40_0.dll"),
        "cufile": ("libcufile.so.0", ""),
        "cudla": ("libcudla.so.1", "cudla.dll"),
    }[name]
    file = windows if environment.is_windows() else linux
    return file.format(major or environment.major()) if "{}" in file else file


DRIVER = library_file("cuda")
# Where the system's loader looks for a library.
SEARCH_VARIABLE = "PATH" if environment.is_windows() else "LD_LIBRARY_PATH"


@on_host
def shared_library(
    sources: Sequence[Path], output: Path, flags: Sequence[str | Path], compiler: str = COMPILER, *, posix: bool = False
) -> None:
    """Its soname is its file's name, and it calls its own functions even beside the library that it stands in for.

    With `posix`, the sources may use threads, `dlsym` and whatever else windows/posix.h declares.
    """
    if environment.is_windows():
        linking = ["-static", "-Wno-attributes", "-Wl,--export-all-symbols", "-Wl,--exclude-libs,ALL"]
        extra: list[str | Path] = [_WINDOWS / "posix.c", f"-I{_WINDOWS}", "-include", _WINDOWS / "posix.h", "-pthread"]
    else:
        linking, extra = ["-fPIC", f"-Wl,-soname,{output.name}", "-Wl,-Bsymbolic"], ["-pthread", "-ldl"]
    subprocess.run([compiler, "-shared", *linking, *sources, *flags, *(extra * posix), "-o", output], check=True)


@on_host
def library_of(source: str, file: str) -> Path:
    """A library of a few lines of C, in the test cache."""

    def fill(directory: Path) -> None:
        (directory / "library.c").write_text(source)
        shared_library([directory / "library.c"], directory / file, [])

    return cached("library", (source, file), fill) / file


def posix_sources() -> list[Path]:
    """For the inputs of what is built with `posix`."""
    return sorted(_WINDOWS.rglob("*.[ch]"))


def mapped_files() -> set[Path]:
    """The libraries that this process has loaded, among other files."""
    if sys.platform != "win32":
        rows = (line.split(maxsplit=5) for line in Path("/proc/self/maps").read_text().splitlines())
        return {Path(row[5]) for row in rows if len(row) == 6 and row[5].startswith("/")}
    kernel32, this_process = ctypes.WinDLL("kernel32"), ctypes.c_void_p(-1)
    modules, size, path = (ctypes.c_void_p * 4096)(), ctypes.c_ulong(), ctypes.create_unicode_buffer(32768)
    kernel32.K32EnumProcessModules(this_process, modules, ctypes.sizeof(modules), ctypes.byref(size))
    return {
        Path(path.value)
        for each in modules
        if each and kernel32.GetModuleFileNameW(ctypes.c_void_p(each), path, len(path))
    }


def by_name(file: str) -> ctypes.CDLL:
    """As a C program would find it. On Windows, Python's own mode ignores PATH."""
    return ctypes.CDLL(file, winmode=0)


@contextmanager
def turn(name: str) -> Iterator[Path]:
    """A place in the test cache, while no suite that runs beside this one is using it."""
    environment.cache().mkdir(parents=True, exist_ok=True)
    with (environment.cache() / f"{name}.lock").open("w") as lock:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        yield environment.cache() / name


def cached(name: str, inputs: object, fill: Callable[[Path], None]) -> Path:
    """A directory of the test cache, which `fill` has filled. It is new when `inputs` differ or a file is damaged."""
    key = hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    with turn(f"{name}-{key}") as directory:
        listing = directory.with_name(f"{directory.name}.json")
        if not _is_whole(directory, listing):
            shutil.rmtree(directory, ignore_errors=True)
            with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
                staged = Path(scratch, "staged")
                staged.mkdir()
                fill(staged)
                made = (path for path in staged.rglob("*") if path.is_file())
                listing.write_text(json.dumps({str(path.relative_to(staged)): _checksum(path) for path in made}))
                staged.rename(directory)
    return directory


def _is_whole(directory: Path, listing: Path) -> bool:
    """A truncated library would end the process by SIGBUS, in every run."""
    try:
        sums = json.loads(listing.read_text())
        return directory.is_dir() and all(_checksum(directory / name) == known for name, known in sums.items())
    except (OSError, ValueError):
        return False


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())
