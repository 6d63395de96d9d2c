"""Choosing the wheels that a toolkit is made of, and recording them in the pins."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from cudev.base import console, files
from cudev.base.errors import UsageError
from cudev.project import platforms
from cudev.project.platforms import NATIVE, Platform
from cudev.project.registry import REGISTRY_PATH, Line, Registry
from cudev.workspace import dependencies, downloads, wheel_pins
from cudev.workspace.environments import Environment, Workspace


class PlatformLacksToolkitError(UsageError):
    def __init__(self, line: Line, platform: str, reason: str) -> None:
        remedy = f"If there is none, remove {platform} from that toolkit's 'platforms' in {REGISTRY_PATH}."
        super().__init__(f"CUDA {line.toolkit} cannot be pinned for {platform}: {reason}", remedy)
        self.line, self.platform = line, platform


def record(workspace: Workspace) -> dict[str, dict[str, list[str]]]:
    """Pin what the registry newly asks for, and drop what it no longer does. Returns the wheels that came and went."""
    repository = workspace.repository
    registry, before = repository.registry, wheel_pins.load(repository)
    after: dict[str, wheel_pins.Pins] = {}
    for text, wanted in wheel_pins.requirements(registry).items():
        if not before.get(text):
            environment = workspace.environment(registry.lines[-1].environment())
            with console.step(f"Pinning {text}"), tempfile.TemporaryDirectory(dir=repository.state_dir) as scratch:
                _download(environment, registry, text, wanted, Path(scratch))
                after[text] = {path.name: files.sha256(path) for path in Path(scratch).glob("*.whl")}
        else:
            after[text] = before[text]
    wheel_pins.save(repository, after)
    return {
        text: {"removed": sorted(before.get(text, ())), "added": sorted(after.get(text, ()))}
        for text in sorted({*before, *after})
        if before.get(text) != after.get(text)
    }


def _download(environment: Environment, registry: Registry, text: str, wanted: wheel_pins.Wanted, into: Path) -> None:
    platform = platforms.named(wanted.platform)
    try:
        if wanted.line:
            _download_toolkit(environment, registry, wanted.line, platform, into)
        elif wanted.python:
            dependencies.download(environment, registry.cross.test_tools, into, platform, wanted.python)
        else:
            downloads.download(environment, [text], into)
    except UsageError as error:
        if platform == NATIVE:
            raise
        if wanted.line:
            raise PlatformLacksToolkitError(wanted.line, platform.name, error.cause) from error
        remedy = f"Correct 'test-tools' under [cross] in {REGISTRY_PATH}, or list that Python in 'without-pythons'."
        raise UsageError(f"{text}: {error.cause}", remedy) from error


def _download_toolkit(environment: Environment, registry: Registry, line: Line, platform: Platform, into: Path) -> None:
    whole = f"{registry.wheels.distribution}=={line.toolkit}"
    downloads.download(environment, [whole], into)
    (path,) = into.glob("*.whl")
    needs, extras = dependencies.of_wheel(path), registry.extras_of(line)
    path.unlink()
    # An extra that this host has and the platform lacks is a library that does not exist there.
    if lacking := [extra for extra in extras if not any(_parts(needs, extra, NATIVE))]:
        raise UsageError(
            f"{whole} has no wheel for the extra {', '.join(lacking)}.",
            f"Choose another version, or correct the extras under [wheels] in {REGISTRY_PATH}.",
        )
    if not (parts := {part for extra in extras for part in _parts(needs, extra, platform)}):
        raise downloads.NotOnIndexError(f"{whole} has no wheel for {platform.name}.")
    downloads.download(environment, parts, into, platform)
    for extra in registry.wheels.header_extras:
        _download_for_any_machine(environment, needs, extra, platform, into)


def _download_for_any_machine(
    environment: Environment, needs: list[Requirement], extra: str, own: Platform, into: Path
) -> None:
    for platform in dict.fromkeys([own, *(each for each in platforms.BUILT.values() if each.system == own.system)]):
        if found := list(_parts(needs, extra, platform)):
            with contextlib.suppress(downloads.NotOnIndexError):
                return downloads.download(environment, found, into, platform)
    console.note(f"There is no wheel for the extra {extra}, so the toolkit will lack its headers.")


def _parts(needs: list[Requirement], extra: str, platform: Platform) -> Iterator[str]:
    """A range would let a later toolkit's component in, so its lower end is taken."""
    for need in needs:
        if need.marker and need.marker.evaluate({"extra": extra, **platform.markers}):
            lowest = [SpecifierSet(f"=={each.version}.*") for each in need.specifier if each.operator == ">="]
            yield f"{need.name}{lowest[0] if lowest else need.specifier}"
