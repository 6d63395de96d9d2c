"""The platform that headers are read for, and the compiler that knows its types and its C library."""

import functools
import platform
import subprocess
import sys
from pathlib import Path

from cubindgen.errors import GeneratorError

# By conda's names: the directories under a toolkit's `targets` that may hold each platform's headers.
PLATFORMS = {"linux-64": ("x86_64-linux",), "linux-aarch64": ("sbsa-linux", "aarch64-linux"), "win-64": ()}
# Snapshots describe this one in full, and the others by their differences from it.
REFERENCE = "linux-64"


def this_platform() -> str:
    if sys.platform == "win32":
        return "win-64"
    return "linux-aarch64" if platform.machine() == "aarch64" else REFERENCE


@functools.cache
def parser_flags(compiler: str, wanted: str) -> list[str]:
    """Make libclang see what `compiler` does: the width of `long`, the sign of `char`, bit fields and the C library."""
    if Path(compiler).stem.lower() in ("cl", "clang-cl"):
        return ["--target=x86_64-pc-windows-msvc"]  # libclang finds Visual Studio's headers by itself.
    triple = _run(compiler, "-dumpmachine").stdout.strip()
    if _platform_of(triple) != wanted:
        raise GeneratorError(f"{compiler} compiles for {triple}, not for {wanted}. Set CC to a compiler that does.")
    # The list's title is translated, but its lines are the only ones that hold a directory and nothing else.
    lines = _run(compiler, "-E", "-v", "-xc", "-").stderr.splitlines()
    directories = [line[1:] for line in lines if line.startswith(" ") and _is_directory(line[1:])]
    return [f"--target={triple}", "-nostdinc", *(f"-isystem{directory}" for directory in directories)]


def _platform_of(triple: str) -> str | None:
    machine, _, system = triple.partition("-")
    if "linux" in system:
        return {"x86_64": "linux-64", "aarch64": "linux-aarch64"}.get(machine)
    return "win-64" if machine == "x86_64" and ("mingw" in system or "windows" in system) else None


def _run(compiler: str, *arguments: str) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run([compiler, *arguments], input="", capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise GeneratorError(f"cannot run the C compiler {compiler}: {error}. Install one, or set CC.") from None


def _is_directory(text: str) -> bool:
    try:
        return Path(text).is_absolute() and Path(text).is_dir()
    except OSError:  # A command line, too long for a file name.
        return False
