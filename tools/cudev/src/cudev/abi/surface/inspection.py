"""Finds a tree's surface: its .pxd files are read, and its modules are imported in another process."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cudev.abi.surface import pxd
from cudev.abi.surface.model import EVERYTHING, Module, Scope, Surface, is_anonymous
from cudev.abi.surface.trees import Tree
from cudev.base import files, process
from cudev.base.errors import UnavailableError, UsageError
from cudev.build.configuration import Configuration

DEFAULT_SECONDS = 120
_EMULATED_SECONDS = 900


@dataclass(frozen=True)
class Inspector:
    python: Path
    env: Mapping[str, str] = field(default_factory=lambda: os.environ)
    # Where the package's dependencies are.
    path: tuple[Path, ...] = ()
    seconds: float = DEFAULT_SECONDS
    private: bool = False
    # Whether a module that does not import is noted, and left to the caller to judge.
    lenient: bool = False
    # More options for `python`.
    options: tuple[str, ...] = ()

    @classmethod
    def of(cls, built: Configuration) -> "Inspector":
        """On the Python that can import that build."""
        if not built.cross:
            return cls(built.interpreter, built.variables())
        # Isolated, it would ignore the variable, and compile its whole library again under the emulator.
        options = ("-X", f"pycache_prefix={built.bytecode_prefix}")
        return cls(built.interpreter, built.variables(), seconds=_EMULATED_SECONDS, options=options)

    def inspect(self, tree: Tree, label: str, scope: Scope = EVERYTHING, expected: Surface | None = None) -> Surface:
        """A `__getattr__` is asked for the names that `expected` has."""
        wanted = [name for name in tree.modules if (self.private or _is_public(name)) and name in scope]
        if not wanted:
            raise UsageError(
                f"{label} holds no public module{'' if scope == EVERYTHING else ' among those chosen'}.",
                "Give the directory that belongs on sys.path. --private adds names that start with an underscore.",
            )
        surface = _read_declarations(tree, wanted)
        importable = [name for name in surface if any(path.suffix != ".pxd" for path in tree.modules[name])]
        cimportable = _declared_classes(tree)
        answer = self._describe(tree, importable, label, expected or {})
        for name, failure in answer["failures"].items():
            surface[name].notes.failure = " ".join(failure["failed"].split())
        if answer["failures"] and not (self.lenient and _imports_in_the_main(tree, answer["modules"], importable)):
            name, failure = next(iter(answer["failures"].items()))
            raise self._failure(label, failure, name, failure["failed"])
        for name, sections in answer["modules"].items():
            renamed = {key: cls for key, (_, cls) in sections["sizes"].items() if key != cls}
            notes = sections.pop("notes")
            surface[name].notes = replace(surface[name].notes, type_names=renamed, **notes if name in wanted else {})
            sections["sizes"] = {
                key: size for key, (size, cls) in sections["sizes"].items() if cimportable is None or cls in cimportable
            }
            # Of a private module that a public .pxd cimports, clients see only the C side.
            for section in sections if name in wanted else ("capsules", "sizes"):
                facts = {key: value for key, value in sections[section].items() if not is_anonymous(key)}
                surface[name].sections()[section].update(facts)
        return surface

    def _describe(self, tree: Tree, modules: list[str], label: str, expected: Surface) -> dict[str, Any]:
        extensions = {
            name: suffixes
            for name, paths in tree.modules.items()
            if (suffixes := ["".join(path.suffixes) for path in paths if path.suffix in (".so", ".pyd")])
        }
        request = {
            "root": str(tree.root),
            "path": [str(entry) for entry in self.path],
            "modules": sorted(modules),
            "own": list(tree.modules),
            "extensions": extensions,
            "expected": {
                name: {
                    key: [each.partition("(")[0] for each in module.classes.get(key, ())]
                    for key in module.python_names()
                }
                for name, module in expected.items()
            },
        }
        with tempfile.TemporaryDirectory(prefix="cudev-abi-") as name:
            scratch = Path(name)
            files.write_stamp(scratch / "request.json", request)
            command: process.Command = [
                self.python,
                "-I",
                "-B",
                *self.options,
                Path(__file__).with_name("describe_script.py"),
                scratch,
            ]
            status = process.limited(command, cwd=scratch, env=self.env, log=scratch / "log", seconds=self.seconds)
            answer, current = files.read_stamp(scratch / "answer.json"), files.read_text(scratch / "progress")
            last_words = "".join(f": {line}" for line in files.read_text(scratch / "log").strip().splitlines()[-1:])
        if status is None:
            raise UnavailableError(
                f"{label}: importing {current or 'it'} did not finish in {self.seconds:g} s.",
                "Raise --timeout, if it is only slow.",
            )
        if "modules" not in answer:
            ending = f"the process ended early ({process.describe_status(status)}){last_words}"
            raise self._failure(label, answer, current, ending)
        return answer

    def _failure(self, label: str, answer: Mapping[str, Any], module: str, reason: str) -> UnavailableError:
        if "foreign" in answer:
            return UnavailableError(
                f"{label} is for another Python or platform: it has {answer['foreign']}, "
                f"and {self.python} loads {answer['expected']}.",
                "Name its platform with --platform, or a Python that suits it with --python.",
            )
        if not module:
            return UnavailableError(
                f"{self.python} cannot inspect {label}: {reason}", "Give --python a Python of 3.10 or later."
            )
        return UnavailableError(
            f"{label}: {module} does not import: {reason}",
            f"Supply what it needs with --with WHEEL or --python, or leave it out with --exclude {module}."
            if answer.get("missing")
            else f"Nothing was compared. Repair the package, or leave the module out with --exclude {module}.",
        )


def _imports_in_the_main(tree: Tree, described: Mapping[str, Any], importable: Sequence[str]) -> bool:
    """Otherwise the modules that failed are not optional parts, but the package."""
    compiled = [name for name in importable if any(path.suffix in (".so", ".pyd") for path in tree.modules[name])]
    has_content = any(facts for sections in described.values() for key, facts in sections.items() if key != "notes")
    return has_content and (not compiled or any(name in described for name in compiled))


def _is_public(module: str) -> bool:
    return not any(part.startswith("_") for part in module.split("."))


def _declared_classes(tree: Tree) -> set[str] | None:
    """Only a class that a .pxd declares has a size that clients rely on. None if the package ships no .pxd to tell."""
    paths = [tree.root / path for paths in tree.modules.values() for path in paths if path.suffix == ".pxd"]
    pattern = re.compile(r"^ *c(?:type)?def +(?:\w+ +)*?class +(?:\w+\.)*(\w+)", re.MULTILINE)
    return {name for path in paths for name in pattern.findall(files.read_text(path))} if paths else None


def _read_declarations(tree: Tree, wanted: Sequence[str]) -> Surface:
    surface: Surface = {}
    pending = list(wanted)
    while pending:
        name = pending.pop()
        if name in tree.modules and name not in surface:
            surface[name] = Module()
            for path in (path for path in tree.modules[name] if path.suffix == ".pxd"):
                cimports = pxd.read(tree.root / path, tree.root, surface[name])
                pending += [other for other in cimports if not _is_public(other)]
    return dict(sorted(surface.items()))
