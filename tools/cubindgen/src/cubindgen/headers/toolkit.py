"""A CUDA toolkit on disk: where its headers are, and which version they claim."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from cubindgen.errors import GeneratorError
from cubindgen.headers import targets
from cubindgen.headers.model import Api
from cubindgen.libraries import Library, load_libraries

NEWER_HEADERS_VARIABLE = "CUDA_PYTHON_NEWER_HEADERS"


def _newer_headers() -> Path | None:
    if not (directory := os.environ.get(NEWER_HEADERS_VARIABLE)):
        return None
    if not Path(directory).is_dir() or Path(directory, "cuda.h").exists():
        raise GeneratorError(
            f"{NEWER_HEADERS_VARIABLE} is {directory}. Name a directory that holds only the newer headers, or unset it."
        )
    return Path(directory)


@dataclass(frozen=True)
class Toolkit:
    root: Path
    # Stand-ins for the graphics headers.
    shims: Path
    # libclang has no C library headers of its own, so it borrows this compiler's.
    compiler: str = "cc"
    # Headers that take the place of the toolkit's, for a library that comes with the driver and so may be newer.
    newer: Path | None = field(default_factory=_newer_headers)
    platform: str = field(default_factory=targets.this_platform)

    @property
    def include_dirs(self) -> list[Path]:
        layouts = [*(f"targets/{each}/include" for each in targets.PLATFORMS[self.platform]), "include", "nvvm/include"]
        own = [self.root / layout for layout in layouts if (self.root / layout).is_dir()]
        return [self.shims, *filter(None, [self.newer]), *own]

    def libraries(self, common: Path) -> dict[str, Library]:
        """Those of `libraries.toml` that this toolkit gets bindings for."""
        return {
            name: library
            for name, library in load_libraries(common, self.platform).items()
            if not library.optional or any((each / library.headers[0]).is_file() for each in self.include_dirs)
        }

    def header(self, name: str) -> Path:
        for directory in self.include_dirs:
            if (directory / name).is_file():
                return directory / name
        raise GeneratorError(
            f"the header {name} is missing from the CUDA toolkit at {self.root}. "
            "Install the toolkit's development packages, or reinstall the environment."
        )

    def headers(self, libraries: Iterable[Library]) -> list[Path]:
        return [self.header(name) for library in libraries for name in library.all_headers]

    def version(self) -> tuple[int, int]:
        header = self.header("cuda.h")
        match = re.search(rb"^#define\s+CUDA_VERSION\s+(\d+)", header.read_bytes(), re.MULTILINE)
        if match is None:
            raise GeneratorError(f"{header} does not define CUDA_VERSION. Reinstall the toolkit.")
        major, rest = divmod(int(match[1]), 1000)
        return major, rest // 10

    def require_major(self, major: int) -> None:
        found, minor = self.version()
        if found != major:
            raise GeneratorError(
                f"these bindings are for CUDA {major}, but the headers at {self.root} are CUDA {found}.{minor}. "
                f"Build against a CUDA {major} toolkit."
            )

    def parse(self, library: Library) -> Api:
        # Not at the top: tests on another platform use the rest of this class, and have no libclang.
        from cubindgen.headers.parse import parse

        flags = [f"-I{directory}" for directory in self.include_dirs]
        flags += targets.parser_flags(self.compiler, self.platform)
        api = parse(library.includes, self.headers([library]), flags)
        for name, function in api.functions.items():
            if library.exports_inline_functions and not function.symbol:
                api.functions[name] = replace(function, symbol=name, ptds_symbol=name)
        return api
