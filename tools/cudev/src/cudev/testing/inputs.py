"""The files that a suite may read, and their contents."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from cudev.base import files, git
from cudev.project import patterns
from cudev.project.registry import Line, Registry, Suite
from cudev.project.repository import Repository

# A larger file is judged by its size and times alone.
_LARGEST_READ = 4 << 20


class _Signature(NamedTuple):
    size: int
    modified: int
    changed: int
    inode: int
    is_executable: bool


@dataclass(frozen=True)
class Inputs:
    """Some files, by their paths from the repository's root, as they were at one moment."""

    root: Path
    states: Mapping[str, tuple[_Signature, str]]

    @property
    def digest(self) -> str:
        return files.digest(repr([(name, content) for name, (_, content) in self.states.items()]))

    def untouched(self) -> bool:
        """False even if an edit was undone, since a suite may have read the file in between."""
        return all(_signature(f"{self.root}/{name}") == signature for name, (signature, _) in self.states.items())

    def forget_old_bytecode(self, prefix: str) -> None:
        """Python and pytest take two versions of a file for one if they have the same size and the same second."""
        sources = {name: state[0] for name, state in self.states.items() if name.endswith(".py")}
        for directory in {os.path.dirname(name) for name in sources}:
            with suppress(OSError):
                for cached in os.scandir(f"{prefix}{self.root}/{directory}"):
                    source = sources.get(os.path.join(directory, f"{cached.name.partition('.')[0]}.py"))
                    # Another suite may be doing the same.
                    with suppress(OSError):
                        if source and cached.stat().st_mtime_ns <= source.changed:
                            os.unlink(cached)

    def differences(self, other: "Inputs") -> set[str]:
        ours, theirs = ({(name, state[1]) for name, state in each.states.items()} for each in (self, other))
        return {name for name, _ in ours ^ theirs}

    def rewritten(self, other: "Inputs") -> set[str]:
        """The files that hold the same in both, but were written in between."""
        return {name for name, _ in self.states.items() ^ other.states.items()} - self.differences(other)


class Tree:
    """The checkout's files. One is read again only when it has been touched."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._root = repository.root
        self._contents: dict[tuple[str, _Signature], str] = {}
        self._of_suites: dict[object, Inputs] = {}

    def listing(self) -> list[str]:
        """What git tracks or would add, or every file where there is no git."""
        arguments = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        names = git.run(self._root, *arguments).stdout.split("\0")[:-1] if shutil.which("git") else []
        outputs = (f"{self._repository.build_dir.name}/", ".pixi/")
        sources = [name for name in names if not name.startswith(outputs) and "/__pycache__/" not in f"/{name}"]
        return sources or list(self._walk("."))

    def head(self) -> str:
        """The commit that is checked out. Empty where there is none."""
        return git.run(self._root, "rev-parse", "--verify", "--quiet", "HEAD").stdout if shutil.which("git") else ""

    def of_suite(self, suite: Suite, line: Line, listing: Iterable[str], imported: Sequence[str] = ()) -> Inputs:
        """What git ignores counts too where the suite's tests and helpers are. Like suites share one reading."""
        places = (*suite.paths, *suite.python_path)
        if (key := (suite.package, places, line, *imported)) not in self._of_suites:
            reads = Reads(self._repository.registry, suite, line, imported)
            own = (name for path in places for name in self._walk(line.expand(path)))
            self._of_suites[key] = self.read([*filter(reads, listing), *own])
        return self._of_suites[key]

    def read(self, names: Iterable[str]) -> Inputs:
        states = {}
        for name in sorted({*names}):
            # A submodule or a link is one entry for git.
            for file in self._walk(name) if os.path.isdir(f"{self._root}/{name}") else [name]:
                if signature := _signature(f"{self._root}/{file}"):
                    states[file] = signature, self._content(file, signature) + "*" * signature.is_executable
        return Inputs(self._root, states)

    def _content(self, name: str, signature: _Signature) -> str:
        if (name, signature) not in self._contents:
            try:
                content = files.sha256(self._root / name) if 0 < signature.size <= _LARGEST_READ else ""
            except OSError:
                content = ""
            self._contents[name, signature] = content or (repr(signature) if signature.size else "empty")
        return self._contents[name, signature]

    def _walk(self, name: str) -> Iterator[str]:
        top, build = str(self._root / name), str(self._repository.build_dir)
        if os.path.isfile(top):
            yield name
        for directory, below, names in os.walk(top):
            below[:] = [n for n in below if not n.startswith((".", "__pycache__")) and f"{directory}/{n}" != build]
            yield from (f"{directory}/{file}".removeprefix(f"{self._root}/") for file in names)


class Reads:
    """Whether a suite may read a file: yes, unless the registry says that it is prose or belongs to something else."""

    def __init__(self, registry: Registry, suite: Suite, line: Line, imported: Sequence[str] = ()) -> None:
        """`imported` names the packages that the suite imports although its own does not depend on them."""
        self._prose = registry.paths.prose if suite.package else ()
        self._tests = tuple(f"{line.expand(path)}/" for path in (*suite.paths, *suite.python_path))
        self._places: dict[str, bool] = {}
        self._patterns: list[str] = []
        if not suite.package:
            return
        theirs = [path for each in registry.packages for path in (each.root, *each.shared, *each.tests)]
        theirs += [path for other in registry.suites if not other.package for path in other.paths]
        needed = registry.with_dependencies([suite.package, *imported])
        ours = [path for each in needed for path in (each.root, *each.shared)]
        ours += [*registry.package(suite.package).tests, *suite.paths, *suite.python_path]
        self._places = {other.expand(path): False for path in theirs for other in registry.lines}
        # Whatever else lies at the top may be a setting.
        self._places.pop(".", None)
        self._places |= {line.expand(path): True for path in ours}
        self._patterns = [line.expand(path) for path in ours if patterns.is_pattern(path)]

    def __call__(self, name: str) -> bool:
        if f"{name}/".startswith(self._tests):
            return True
        if any(fnmatchcase(name.rpartition("/")[2], pattern) for pattern in self._prose):
            return False
        nearest = next((self._places[place] for place in patterns.places(name) if place in self._places), True)
        return nearest or patterns.covers(self._patterns, name)


def _signature(path: str) -> _Signature | None:
    """None if there is no such file. No program can set the change time back."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    is_executable = bool(status.st_mode & stat.S_IXUSR)
    return _Signature(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino, is_executable)
