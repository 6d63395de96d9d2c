"""The two sides of `abi diff`: what each argument is, and which of their parts are compared with which."""

import functools
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from cudev.abi.diff import history, measuring
from cudev.abi.diff.compare import compare, gaps, in_order
from cudev.abi.diff.rules import Changes, Rule
from cudev.abi.surface import interpreter, snapshot_file, trees
from cudev.abi.surface.inspection import DEFAULT_SECONDS, Inspector
from cudev.abi.surface.model import EVERYTHING, Scope, Surface
from cudev.abi.surface.trees import Tree
from cudev.base import files, git
from cudev.base.errors import UnavailableError, UsageError
from cudev.project.platforms import HOST
from cudev.project.registry import REGISTRY_PATH
from cudev.project.repository import checkout_around

# A single surface, or a repository's snapshots by package and major.
type Side = Surface | history.State


@dataclass(frozen=True)
class Reader:
    """Turns arguments into sides."""

    # Where git refs are looked up, and where a path is looked up if it is not in the current directory.
    directory: Path
    # The line to take from a repository, and whose environment imports a package if no `python` is named.
    cuda: int | None = None
    python: str | None = None
    extras: Sequence[Path] = ()
    scope: Scope = EVERYTHING
    private: bool = False
    seconds: float = DEFAULT_SECONDS
    # The toolkit to take from a repository, if not the line's conda pin.
    series: str = ""
    platform: str = HOST

    def diff(self, old: str, new: str, headers: Sequence[Sequence[Path]] = ((), ())) -> Changes:
        """`headers` has, for each side, directories for the C compiler."""
        for directory in (directory for side in headers for directory in side if not directory.is_dir()):
            raise UsageError(
                f"{directory} is not a directory.", "Name one that holds the headers, or a toolkit's root."
            )
        with self._read([old, new]) as (sides, sources):
            pairs = self._pair_up(sides, [source for source in sources if isinstance(source, Tree)])
            if not any(before for _, before, _ in pairs):
                raise UsageError(f"{old} has nothing to compare with {new}.", "Check both, and --cuda and --package.")
            compilers = functools.cache(lambda: list(map(self._headers, sources, headers)))
            findings = []
            for major, before, after in pairs:
                _require_same_failures((old, before), (new, after))
                for finding in compare(before, after, major):
                    is_open = finding.rule is Rule.LAYOUT_UNKNOWN
                    findings += measuring.settle(finding, before, after, compilers()) if is_open else [finding]
        unseen = dict.fromkeys(gap for _, before, after in pairs for gap in gaps(before, after))
        return Changes(in_order(findings), gaps=tuple(unseen))

    def _headers(self, source: Tree | Side, named: Sequence[Path]) -> measuring.Headers:
        """Those that were named; or else those that the package ships, and a registered toolkit of its version."""
        directories, env = [path.absolute() for path in named], dict(os.environ)
        if isinstance(source, Tree) and not named:
            directories += dict.fromkeys(
                place
                for path in source.root.rglob("*.h")
                for place in path.parents
                if place.is_relative_to(source.root)
            )
            if built := interpreter.registered_toolkit(self.directory, source, self.platform):
                directories, env = [*directories, built.toolkit.root], built.environment.variables()
        if directories and self.platform != HOST:
            env = dict(interpreter.default(self.directory, self.cuda, (), self.platform).env)
            return measuring.Headers(directories, env, env["CC"])
        if directories and shutil.which("cc", path=env.get("PATH")) is None:
            env = dict(interpreter.default(self.directory, self.cuda, ()).env)
        return measuring.Headers(directories, env)

    def _pair_up(self, sides: Sequence[Side], inspected: Sequence[Tree]) -> list[tuple[int | None, Surface, Surface]]:
        versions = [version for tree in inspected for version in tree.distributions.values()]
        hints = {int(major) for version in versions if (major := version.partition(".")[0]).isdecimal()}
        return [
            (major, self._narrow(before), self._narrow(after))
            for major, before, after in _pairs(sides[0], sides[1], self.cuda, hints)
        ]

    def surface(self, argument: str) -> Surface:
        with self._read([argument]) as ((side,), _):
            if isinstance(side, history.State):
                raise UsageError(f"{argument} has a snapshot for each line.", "Give a wheel or an installed tree.")
            return self._narrow(side)

    def _narrow(self, surface: Surface) -> Surface:
        return {name: module for name, module in surface.items() if name in self.scope}

    @contextmanager
    def _read(self, arguments: Sequence[str]) -> Iterator[tuple[list[Side], list[Tree | Side]]]:
        with tempfile.TemporaryDirectory(prefix="cudev-abi-") as name, ThreadPoolExecutor() as pool:
            scratch = [Path(name, str(index)) for index in range(len(arguments) + len(self.extras))]
            sources = list(pool.map(self._source, arguments, scratch))
            extras = tuple(map(_importable, self.extras, scratch[len(arguments) :]))
            found = [source for source in sources if isinstance(source, Tree)]
            inspector = self._inspector(found, extras) if found else None

            def side(source: Tree | Side, label: str, expected: Surface | None = None) -> Side:
                if not isinstance(source, Tree):
                    return source
                assert inspector is not None
                return replace(inspector, lenient=len(arguments) > 1).inspect(source, label, self.scope, expected)

            sides = list(pool.map(side, sources, arguments))
            match sides:
                case [dict(old), dict(new)] if any(module.notes.is_dynamic for module in new.values()):
                    sides[1] = side(sources[1], arguments[1], old)
            yield sides, sources

    def _inspector(self, found: Sequence[Tree], extras: Sequence[Path]) -> Inspector:
        """This may install an environment."""
        if self.python is not None and self.platform != HOST:
            raise UsageError("--python names a Python of this host.", "With --platform, the package chooses its own.")
        if self.python is not None:
            chosen = interpreter.named(self.python)
        else:
            chosen = interpreter.default(self.directory, self.cuda, found, self.platform, supply=not extras)
        seconds = chosen.seconds if self.seconds == DEFAULT_SECONDS else self.seconds
        return replace(chosen, path=(*extras, *chosen.path), seconds=seconds, private=self.private)

    def _source(self, argument: str, scratch: Path) -> Tree | Side:
        path = next((path for path in (Path(argument), self.directory / argument) if argument and path.exists()), None)
        if path is None:
            return self._ref(argument)
        if path.is_file():
            if path.suffix.lower() == ".whl" or zipfile.is_zipfile(path):
                return Tree.scan(trees.unpack(path, scratch))
            if path.suffix.lower() != ".toml" and not re.search(r"(?m)^version *=", files.read_text(path)):
                raise UsageError(f"{argument} is neither a wheel nor a snapshot.", "Of an sdist, build a wheel first.")
            return snapshot_file.load(path, argument)
        if (path / REGISTRY_PATH).is_file():
            return _with_snapshots(history.of_checkout(path, self.series, self.platform), argument)
        if any(p.name == snapshot_file.NAME or "[provenance]" in files.read_text(p) for p in path.glob("*.toml")):
            return snapshot_file.load(path, argument)
        return Tree.scan(path)

    def _ref(self, argument: str) -> history.State:
        if git.commit_of(self.directory, argument) is None:
            raise UsageError(
                f"'{argument}' is neither a path nor a git ref.",
                "Give a wheel, an installed tree, a snapshot, or a ref that has been fetched.",
            )
        root = checkout_around(self.directory)
        return _with_snapshots(
            history.of_commit(root or self.directory, argument, self.series, self.platform), argument
        )


def _require_same_failures(*sides: tuple[str, Surface]) -> None:
    """A module is optional only if it fails wherever it exists."""
    for (label, surface), (_, other) in (sides, sides[::-1]):
        for name, module in surface.items():
            if module.notes.failure and name in other and not other[name].notes.failure:
                raise UnavailableError(
                    f"{label}: {name} does not import, and on the other side it does: {module.notes.failure}",
                    f"Supply what it needs with --with WHEEL or --python, or leave it out with --exclude {name}.",
                )


def _with_snapshots(state: history.State, label: str) -> history.State:
    if not state.surfaces:
        raise UsageError(
            f"{label} has no snapshots.", "Check --cuda, commit those of `cudev abi snapshot`, or compare built wheels."
        )
    return state


def _importable(path: Path, scratch: Path) -> Path:
    if not path.exists():
        raise UsageError(f"{path} does not exist.", "Give --with a wheel, or a directory that belongs on sys.path.")
    return path.resolve() if path.is_dir() else trees.unpack(path, scratch)


def _pairs(old: Side, new: Side, cuda: int | None, hints: set[int]) -> list[tuple[int | None, Surface, Surface]]:
    if isinstance(old, history.State) and isinstance(new, history.State):
        keys = sorted(key for key in {*old.surfaces, *new.surfaces} if cuda in (None, key[1]))
        return [(key[1], old.surfaces.get(key, {}), new.surfaces.get(key, {})) for key in keys]
    if isinstance(old, history.State):
        assert not isinstance(new, history.State)
        return [(None, _counterpart(old, new, cuda, hints), new)]
    return [(None, old, _counterpart(new, old, cuda, hints) if isinstance(new, history.State) else new)]


def _counterpart(state: history.State, other: Surface, cuda: int | None, hints: set[int]) -> Surface:
    """The part of a repository that describes the same packages as `other`, on the line that its version names."""
    related = {key: surface for key, surface in state.surfaces.items() if surface.keys() & other.keys()}
    if not related:
        raise UsageError("the repository's snapshots share no module with the other side.", "Check both arguments.")
    majors = {major for _, major in related}
    chosen = majors & {cuda} if cuda else majors if len(majors) == 1 else majors & hints
    # A version such as core's names no line. It was imported on the newest.
    chosen = {max(majors)} if hints and not chosen and not cuda else chosen
    if len(chosen) != 1:
        choices = " or ".join(f"--cuda {major}" for major in sorted(majors))
        raise UsageError("it is not clear which line's snapshot to compare.", f"Add {choices}.")
    return {name: each for (_, major), part in related.items() if major in chosen for name, each in part.items()}
