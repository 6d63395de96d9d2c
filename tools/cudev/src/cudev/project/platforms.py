"""All that cudev knows of a platform. Each goes by conda's name for it."""

import fnmatch
import sys
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from platform import machine

from cudev.base.errors import UnavailableError, UsageError, suggest

# The end of a wheel's platform tag, also for a platform that only CI's matrix can name.
PLATFORMS = {"linux-64": "x86_64", "linux-aarch64": "aarch64", "win-64": "win_amd64", "win-arm64": "win_arm64"}
HOST = "linux-64"
_GLIBC_MINOR = 28


@dataclass(frozen=True)
class PythonLayout:
    """Where a conda prefix has the parts of one Python."""

    executable: PurePosixPath
    include: PurePosixPath
    site_packages: PurePosixPath
    # What an extension module links to, if anything.
    library: PurePosixPath | None
    extension_suffix: str


@dataclass(frozen=True)
class Platform:
    name: str
    # As Python's `platform` module and CMake spell them.
    system: str
    machine: str
    # Begins the names of the compilers.
    triple: str
    # The directories under a toolkit's targets/, best first.
    toolkit_targets: tuple[str, ...] = ()
    emulator: str = ""
    # Conda packages: what this host builds and emulates with, and what the platform's Python is given.
    tools: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    driver_library: str = "libcuda.so.1"
    # For a wheel. conda's gcc writes its own prefix into every library as a search path, unless it is given its
    # built-in specs.
    wheel_linker_flags: str = "-specs=builtin.specs -s -Wl,-O2,--as-needed,--gc-sections,-z,relro,-z,now"
    wheel_compiler_flags: str = "-fstack-protector-strong -ffunction-sections"
    # The DLLs that come with the system. On Linux, auditwheel knows the like.
    system_libraries: tuple[str, ...] = ()

    @property
    def is_windows(self) -> bool:
        return self.system == "Windows"

    @property
    def wheel_tag(self) -> str:
        """That of our own wheels."""
        return PLATFORMS[self.name] if self.is_windows else f"manylinux_2_{_GLIBC_MINOR}_{self.machine}"

    @property
    def plain_tag(self) -> str:
        """That of a wheel which promises no glibc."""
        return self.wheel_tag if self.is_windows else f"linux_{self.machine}"

    @property
    def accepted_tags(self) -> list[str]:
        """pip does not take a newer glibc to allow an older one, except for the named manylinux tags."""
        older = ("manylinux2014", *(f"manylinux_2_{minor}" for minor in range(_GLIBC_MINOR, 4, -1)))
        return [self.wheel_tag] if self.is_windows else [f"{tag}_{self.machine}" for tag in older]

    @property
    def markers(self) -> dict[str, str]:
        """What a requirement's environment marker sees there."""
        sys_platform, os_name = ("win32", "nt") if self.is_windows else ("linux", "posix")
        named = {"platform_system": self.system, "platform_machine": self.machine}
        return {"sys_platform": sys_platform, "os_name": os_name, **named}

    @property
    def installer_variables(self) -> dict[str, str]:
        """They make pixi install this platform's packages on another."""
        return {"PIXI_OVERRIDE_PLATFORM": self.name} | ({"CONDA_OVERRIDE_WIN": "10"} if self.is_windows else {})

    @property
    def library_pattern(self) -> str:
        return "*.dll" if self.is_windows else "lib*.so.*"

    @property
    def library_directories(self) -> tuple[str, ...]:
        """Where a toolkit may have its shared libraries, best first."""
        return ("bin/x86_64", "bin/x64", "bin") if self.is_windows else ("lib64", "lib")

    @property
    def library_path(self) -> str:
        """The variable that names more directories of shared libraries, when it runs on this host."""
        return "WINEPATH" if self.is_windows else "LD_LIBRARY_PATH"

    def pip_options(self, python: str = "") -> list[str]:
        """They make pip choose this platform's wheels, for that Python if one is named."""
        own = [f"--python-version={python.removesuffix('t')}", f"--abi=cp{python.replace('.', '')}"] if python else []
        return [*(f"--platform={tag}" for tag in self.accepted_tags), *own]

    @property
    def own_library_path(self) -> str:
        """The same, on a machine of its own."""
        return "PATH" if self.is_windows else self.library_path

    def place_in_toolkit(self, library: str) -> str:
        """The directory in which a toolkit that is installed has that file."""
        usual, of_nvvm = ("bin", "nvvm/bin") if self.is_windows else ("lib", "nvvm/lib64")
        return of_nvvm if "nvvm" in library else usual

    def python_layout(self, python: str) -> PythonLayout:
        abi, path = python.replace(".", ""), PurePosixPath
        if self.is_windows:
            suffix = f".cp{abi}-{self.wheel_tag}.pyd"
            return PythonLayout(
                path("python.exe"), path("include"), path("Lib/site-packages"), path(f"python{abi}.dll"), suffix
            )
        suffix, name = f".cpython-{abi}-{self.machine}-linux-gnu.so", f"python{python}"
        return PythonLayout(path("bin/python"), path("include", name), path("lib", name, "site-packages"), None, suffix)

    def provides(self, dll: str, python: str) -> bool:
        """Whether every machine with that Python has it."""
        known = (*self.system_libraries, str(self.python_layout(python).library))
        return any(fnmatch.fnmatchcase(dll.lower(), pattern) for pattern in known)

    def can_load(self, library: Path) -> bool:
        with library.open("rb") as file:
            return self.is_own_binary(file.read(20))

    def is_own_binary(self, start: bytes) -> bool:
        """Whether a file that begins so was compiled for this platform."""
        if self.is_windows:
            return start.startswith(b"MZ")
        machine = {"x86_64": b"\x3e\0", "aarch64": b"\xb7\0"}[self.machine]
        return start.startswith(b"\x7fELF") and start[18:20] == machine


NATIVE = Platform(HOST, "Linux", "x86_64", "x86_64-conda-linux-gnu", ("x86_64-linux",))
_ARM = Platform(
    "linux-aarch64",
    "Linux",
    "aarch64",
    "aarch64-conda-linux-gnu",
    ("sbsa-linux", "aarch64-linux"),
    emulator="qemu",
    tools=(
        *("gcc_impl_linux-aarch64 14.*", "gxx_impl_linux-aarch64 14.*"),
        *(f"sysroot_linux-aarch64 2.{_GLIBC_MINOR}.*", "qemu-execve-aarch64 *"),
    ),
    # A manylinux wheel, such as numpy's, takes it from the system.
    libraries=("libstdcxx *",),
    # Before Python 3.11, auditwheel can tell glibc from musl only by what a module needs, and some need nothing.
    wheel_linker_flags=f"{NATIVE.wheel_linker_flags} -Wl,--push-state,--no-as-needed,-lc,--pop-state",
)
_WINDOWS = Platform(
    "win-64",
    "Windows",
    "AMD64",
    "x86_64-w64-mingw32",
    emulator="wine",
    tools=("gcc_impl_win-64 14.*", "gxx_impl_win-64 14.*"),
    driver_library="nvcuda.dll",
    # The linker would derive the load address from the file's path.
    wheel_linker_flags="-s -Wl,--gc-sections,--disable-auto-image-base,--no-insert-timestamp",
    wheel_compiler_flags="-ffunction-sections",
    system_libraries=("kernel32.dll", "advapi32.dll", "ucrtbase.dll", "api-ms-win-*.dll"),
)
# Those that are cross-built, and run under an emulator.
CROSS = {platform.name: platform for platform in (_ARM, _WINDOWS)}
BUILT = {HOST: NATIVE, **CROSS}


def named(name: str) -> Platform:
    if name not in BUILT:
        # The nearest spelling to linux-arm64 is linux-64, which would mislead.
        remedy = f"Choose from: {', '.join(BUILT)}." if "arm" in name.lower() else suggest(name, BUILT)
        raise UsageError(f"cudev cannot build for the platform '{name}'.", remedy)
    return BUILT[name]


def of_wheel(file_name: str) -> Platform | None:
    """None for a wheel that serves any platform."""
    return next((each for each in BUILT.values() if file_name.endswith(f"{PLATFORMS[each.name]}.whl")), None)


def require_host() -> None:
    if (sys.platform, machine()) != ("linux", NATIVE.machine):
        raise UnavailableError(
            f"cudev runs on {HOST} alone, as only its build tools are pinned. This is {sys.platform} on {machine()}.",
            f"On {HOST}, build with --platform, and bring the wheels or a `cudev gpu-bundle` here.",
        )
