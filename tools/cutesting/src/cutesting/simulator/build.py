"""Compiles the simulated driver and NVML against the toolkit's headers. As a program, it prints the driver's path."""

import re
from pathlib import Path

from cutesting import environment, native
from cutesting.host import on_host

SOURCES = Path(__file__).with_name("c")
NVML = native.library_file("nvml")
_NVML_SOURCE = Path(__file__).with_name("nvml") / "nvml.c"
_FLAGS = ["-g", "-Wall", "-Wextra", "-Werror", "-fvisibility=hidden"]
_DRIVER_HEADERS = ["cuda.h", "cudaProfiler.h", "cudaGL.h", "cudaEGL.h", "cudaVDPAU.h"]


@on_host
def build() -> Path:
    """The driver, in a directory that can go on the loader's path. NVML lies beside it."""
    header = environment.cuda_header()

    def fill(directory: Path) -> None:
        text = "".join(path.read_text("utf-8") for path in map(header.with_name, _DRIVER_HEADERS) if path.is_file())
        statuses = re.findall(r"^\s*(CUDA_SUCCESS|CUDA_ERROR_\w+)\s*=\s*\d", text, re.MULTILINE)
        version = environment.header_version()
        (directory / "statuses.inc").write_text("".join(f"STATUS({name})\n" for name in statuses))
        (directory / "functions.inc").write_text("".join(f"FUNCTION({name})\n" for name in sorted(_symbols(text))))
        flags = [*_FLAGS, f"-I{directory}", "-isystem", str(header.parent)]
        # Of a function's two definitions, the first is taken.
        sources = sorted(SOURCES.glob("*.c"), key=lambda path: (path.stem == "unsimulated", path))
        overriding = "-Wl,--allow-multiple-definition"
        native.shared_library(
            sources, directory / native.DRIVER, [*flags, *[overriding] * environment.is_windows()], posix=True
        )
        unused = ["-Wno-unused-variable", "-Wno-unused-parameter"]
        native.shared_library(
            [_NVML_SOURCE], directory / NVML, [*flags, *unused, f"-DSIMULATED_CUDA_VERSION={version}"]
        )

    sources = [_NVML_SOURCE, *sorted(SOURCES.glob("*.[ch]")), *native.posix_sources()]
    inputs = [path.read_bytes() for path in (header, Path(__file__), *sources)]
    return native.cached("simulator", inputs, fill) / native.DRIVER


def _symbols(headers: str) -> set[str]:
    """Every version of every function, and its twin for the per-thread default stream."""
    twins = re.findall(r"__CUDA_API_(PTDS|PTSZ)\((cu\w+)\)", headers)
    return {
        *re.findall(r"\bCUDAAPI\s+(cu\w+)\s*\(", headers),
        *re.findall(r"#define\s+cu\w+\s+(cu\w+)\s*$", headers, re.MULTILINE),
        *(symbol for suffix, name in twins for symbol in (name, f"{name}_{suffix.lower()}")),
    }


if __name__ == "__main__":
    print(build())
