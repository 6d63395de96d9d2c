"""`python -m cubindgen.build_facts TOOLKIT COMMON PLATFORM` prints what CMake must know before the generator runs."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from cubindgen.errors import exit_status
from cubindgen.headers.toolkit import Toolkit


def facts(toolkit_root: Path, common: Path, platform: str) -> dict[str, Sequence[object]]:
    toolkit = Toolkit(toolkit_root, common / "shims", platform=platform)
    libraries = toolkit.libraries(common).values()
    major, minor = toolkit.version()
    return {
        "HEADERS_MAJOR": [major],
        "CUDA_VERSION": [1000 * major + 10 * minor],
        "CUDA_HEADER": [toolkit.header("cuda.h").as_posix()],
        "CUDA_INCLUDE_DIRS": [each.as_posix() for each in toolkit.include_dirs if each != toolkit.shims],
        "TABLE_MODULES": [library.tables_module for library in libraries],
        "TWIN_MODULES": [f"cy{library.name}" for library in libraries],
        "GENERATED_FILES": [name for library in libraries for name in library.generated_files],
    }


def _print_for_cmake(toolkit_root: str, common: str, platform: str) -> None:
    for name, values in facts(Path(toolkit_root), Path(common), platform).items():
        words = " ".join(f"[==[{value}]==]" for value in values)
        # On Windows, `print` would write a path in the user's code page, and CMake reads UTF-8.
        sys.stdout.buffer.write(os.fsencode(f"set({name} {words})\n"))


if __name__ == "__main__":
    sys.exit(exit_status(lambda: _print_for_cmake(*sys.argv[1:])))
