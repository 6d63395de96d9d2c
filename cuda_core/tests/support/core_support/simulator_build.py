"""Compiles the simulated driver against the toolkit's headers. As a program, it prints the library's path."""

import hashlib
import re
import subprocess
import tempfile
from pathlib import Path

from bindings_support import environment

SOURCES = Path(__file__).resolve().parents[2] / "simulator"
SONAME = "libcuda.so.1"
_FLAGS = ["-shared", "-fPIC", "-O1", "-g", "-Wall", "-Wextra", "-Werror", "-fvisibility=hidden", "-pthread"]
_LINK_FLAGS = [f"-Wl,-soname,{SONAME}", "-Wl,-Bsymbolic", "-ldl"]


def build() -> Path:
    """The library, alone in a directory that can go on LD_LIBRARY_PATH."""
    [header] = environment.toolkit_root().glob("targets/*/include/cuda.h")
    inputs = [header, Path(__file__), *sorted(SOURCES.iterdir())]
    key = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()[:16]
    library = environment.cache() / f"simulator-{key}" / SONAME
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=environment.cache()) as scratch:
            statuses = re.findall(r"^\s*(CUDA_SUCCESS|CUDA_ERROR_\w+)\s*=\s*\d", header.read_text(), re.MULTILINE)
            Path(scratch, "statuses.inc").write_text("".join(f"STATUS({name})\n" for name in statuses))
            command = ["cc", *_FLAGS, "-I.", "-isystem", header.parent, *sorted(SOURCES.glob("*.c")), *_LINK_FLAGS]
            subprocess.run([*command, "-o", SONAME], cwd=scratch, check=True)
            Path(scratch, SONAME).replace(library)
    return library


if __name__ == "__main__":
    print(build())
