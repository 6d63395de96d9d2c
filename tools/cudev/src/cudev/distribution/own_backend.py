"""The distributions of a package that its own back end builds."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from cudev.base import console, git
from cudev.base.errors import UsageError
from cudev.base.wheels import Wheel
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.build.hooks import Hooks
from cudev.distribution import backend, merging
from cudev.distribution.sources import Sources
from cudev.project import backends, shipping
from cudev.project.flavours import Flavour
from cudev.project.platforms import HOST
from cudev.project.registry import Target
from cudev.workspace.environments import Workspace

_ANY_PLATFORM = "any"


def distribute(
    workspace: Workspace,
    sources: Sources,
    halves: Sequence[Target],
    pythons: Sequence[str],
    out: Path,
    *,
    sdist: bool,
    platforms: Sequence[str] = (HOST,),
) -> None:
    """`halves` are one package's targets. Without `pythons`, no wheel is built."""
    registry = sources.repository.registry
    others = [each for each in platforms if each != HOST and shipping.targets_on(registry, halves, each)]
    if sdist:
        _sdist(workspace, sources, halves[-1], out)
    for wheel in _wheels(workspace, sources, halves, pythons):
        if wheel.platform != _ANY_PLATFORM and others:
            raise UsageError(
                f"{halves[0].package.name} is compiled by its own back end, which cannot build for {others[0]}.",
                f"Give --platform {HOST}, or name the other packages.",
            )
        wheel.write(out)


def _sdist(workspace: Workspace, sources: Sources, target: Target, out: Path) -> None:
    configuration = Configuration.prepare(workspace, target.lines[-1])
    with _built(configuration, sources, target, "sdist") as path:
        shutil.copyfile(path, out / path.name)


def _wheels(
    workspace: Workspace, sources: Sources, halves: Sequence[Target], pythons: Sequence[str]
) -> Iterator[Wheel]:
    # The line's own Python is installed already, and a pure wheel needs no other.
    usual = Configuration.prepare(workspace, halves[0].lines[-1]).python
    for python in sorted(pythons, key=lambda python: python != usual):
        built = {half.lines[-1].major: _wheel(workspace, sources, half, python) for half in halves}
        yield from _named_apart(built, halves[0], len(sources.repository.registry.lines))
        if all(wheel.platform == _ANY_PLATFORM for wheel in built.values()):
            return


def _named_apart(built: dict[int, Wheel], target: Target, lines: int) -> list[Wheel]:
    """One wheel where it can serve every line. Otherwise a build number, such as `12only`, names each one's line."""
    first, *others = built.values()
    is_universal = first.platform == _ANY_PLATFORM and all(other == first for other in others)
    if is_universal or not target.package.per_line or target.package.has_line_versions:
        return [first]
    if len(built) == lines and all(merging.majors(wheel) == {major} for major, wheel in built.items()):
        return [merging.merge(built)]
    return [replace(wheel, build=f"{major}only") for major, wheel in built.items()]


def _wheel(workspace: Workspace, sources: Sources, target: Target, python: str) -> Wheel:
    configuration = Configuration.prepare(workspace, target.lines[-1], Flavour(python=python))
    with _built(configuration, sources, target, "wheel") as path:
        wheel = Wheel.read(path)
        return wheel if wheel.platform == _ANY_PLATFORM else backend.Backend(workspace, python).audit(path, path.parent)


@contextmanager
def _built(configuration: Configuration, sources: Sources, target: Target, kind: str) -> Iterator[Path]:
    root, package = sources.repository.root, target.package
    builder.build(configuration, configuration.repository.registry.with_dependencies(package.depends))
    version = sources.version(target)
    names = backends.walk(root, package, configuration.line)[0]
    if package.tag and ".dev" not in version and (root / ".git").exists():
        names = sorted(set(names) & set(git.entries(root, "ls-files", "--recurse-submodules")))
    with tempfile.TemporaryDirectory(prefix="cudev-") as scratch:
        work = Path(scratch, kind)
        env = {**backend.portable_variables(root, work), "SOURCE_DATE_EPOCH": backend.EPOCH}
        # setuptools takes these in place of Python's own, which optimise but also put conda's prefix in each library.
        env |= {name: f"-O2 -DNDEBUG -fwrapv {env[name]}" for name in ("CFLAGS", "CXXFLAGS")}
        env |= {"LDSHARED": "cc -shared", "LDCXXSHARED": "c++ -shared"}
        hooks = Hooks(configuration, package, root, work, version, env)
        with console.step(f"Building the {kind} of {target.name} for Python {configuration.python}"):
            path = hooks.build(kind, names)
        yield path
