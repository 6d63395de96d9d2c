"""The list of libraries to bind, `libraries.toml`."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from cubindgen import toml_file
from cubindgen.errors import GeneratorError
from cubindgen.headers.targets import PLATFORMS


@dataclass(frozen=True)
class Library:
    # The module's name under `cuda.bindings`.
    name: str
    # The name that cuda-pathfinder knows the shared library by.
    shared_library: str
    # The first is what a Cython client includes.
    headers: tuple[str, ...]
    status_type: str
    # What a Cython twin returns while an exception is set.
    failure_status: str
    # Headers that a Cython client is not asked to have, such as those that need a graphics package.
    extra_headers: tuple[str, ...] = ()
    # Some toolkits lack its header, and then the bindings lack its modules.
    optional: bool = False
    # For a platform, the headers that it never has. If that is the first one, it lacks the whole library.
    absent: dict[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    # Included first, for headers that do not include what they use.
    prelude: tuple[str, ...] = ()
    # The classes of `shared_handles` derive from this library's classes for the same C types.
    shares_handles_with: str = ""
    shared_handles: tuple[str, ...] = ()
    # The handle whose class offers `__cuda_stream__`.
    stream_type: str = ""
    # Patterns of `function.parameter` and `struct.member`. These integers take a float, and drop its fraction.
    truncated: tuple[str, ...] = ()
    # The library overwrites these pointer members, so a list that was assigned need not agree with their count.
    replaced: tuple[str, ...] = ()
    # The library may read these buffers as text, up to a terminator. If one lacks that, it gets a copy.
    terminated: tuple[str, ...] = ()
    # The library also exports each inline function of its headers, and that symbol is the one to call.
    exports_inline_functions: bool = False
    # The address of NVIDIA's page for a function. It may hold {name}, {lower}, and Doxygen's {group} and {anchor}.
    documentation: str = ""
    # What the header writes before a function's name, where that goes into Doxygen's anchor.
    declared_with: str = ""
    # `tuple`: C's names, and `(status, *outputs)`. `direct`: snake_case, plain results, and exceptions.
    convention: Literal["tuple", "direct"] = "tuple"
    # The rest serves the direct convention. First, what C's names start with.
    prefix: str = ""
    # An enum's members are called by what follows the words that they all start with. The usual names are aliases.
    short_enum_names: bool = False
    # The exception's name, and its base: in cuda.bindings._direct.errors, or `module.Class` under _irregular.
    error: str = ""
    error_base: str = "StatusError"
    error_for_each_status: bool = False
    # The status with which the library reports the length of a list that it had too little room for.
    too_small_status: str = ""
    # A `module.function` under _irregular that is given the bytes of each str in a list, and raises to refuse it.
    option_check: str = ""

    @property
    def is_direct(self) -> bool:
        return self.convention == "direct"

    @property
    def tables_module(self) -> str:
        """In the direct convention, the tables are a private module behind a generated Python one."""
        return f"_{self.name}" if self.is_direct else self.name

    @property
    def generated_files(self) -> list[str]:
        """Those that the build compiles or installs."""
        python = [f"{self.name}.py"] if self.is_direct else []
        return [f"{self.tables_module}.c", *python, f"{self.name}.pyi", f"cy{self.name}.pxd", f"cy{self.name}.c"]

    @property
    def all_headers(self) -> tuple[str, ...]:
        return self.headers + self.extra_headers

    @property
    def includes(self) -> str:
        return "".join(f"#include <{header}>\n" for header in self.prelude + self.all_headers)

    def without(self, absent: Collection[str]) -> "Library":
        def kept(headers: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(header for header in headers if header not in absent)

        return replace(
            self, headers=kept(self.headers), extra_headers=kept(self.extra_headers), prelude=kept(self.prelude)
        )


@dataclass(frozen=True)
class _File:
    library: tuple[Library, ...]


def load_libraries(common: Path, platform: str = "") -> dict[str, Library]:
    """Those that `platform` has, with the headers that it has. By default, all of them."""
    path, found = common / "libraries.toml", {}
    for library in toml_file.read(path, _File).library:
        for name, headers in library.absent.items():
            _require_known(f"{path}: {library.name}: absent", [name], PLATFORMS)
            _require_known(f"{path}: {library.name}: absent.{name}", headers, library.prelude + library.all_headers)
        if library.headers[0] not in (absent := library.absent.get(platform, ())):
            found[library.name] = library.without(absent)
    return found


def _require_known(where: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise GeneratorError(f"{where}: unknown name `{name}`. {toml_file.suggest(name, known)}")
