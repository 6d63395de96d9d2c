"""ci/wheels.lock: the file name and the sha256 of each wheel that the registry's toolkits are made of."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from cudev.base import files
from cudev.base.errors import UsageError
from cudev.base.tables import Table
from cudev.project import texts
from cudev.project.platforms import BUILT, HOST
from cudev.project.registry import REGISTRY_PATH, Line, Registry
from cudev.project.repository import Repository

WHEEL_PINS_PATH = "ci/wheels.lock"
FORMAT_VERSION = 1
_HEADER = "# Written by `cudev lock` and `cudev line`: each wheel's file name and sha256. Do not edit.\n"
_FOR = " for "
_WHEEL = texts.matching(
    r"\w+-\d[\w.]*(-\d\w*)?(-[\w.]+){3}\.whl", "a wheel's file name", "Restore the file from git, or delete it."
)

type Pins = Mapping[str, str]
"""The sha256 of each wheel, by its file name."""


@dataclass(frozen=True)
class Wanted:
    """A toolkit if it has a line, the test tools if it has a Python, and otherwise one wheel."""

    platform: str = HOST
    line: Line | None = None
    python: str = ""


def toolkit_requirement(registry: Registry, line: Line, platform: str = HOST) -> str:
    """It names the extras, so that a change to them calls for new pins."""
    extras = ",".join(sorted({*registry.extras_of(line), *registry.wheels.header_extras}))
    return _on(platform, f"{registry.wheels.distribution}[{extras}]=={line.toolkit}")


def test_tools_requirement(registry: Registry, platform: str, python: str) -> str:
    return _on(platform, f"{' '.join(sorted(registry.cross.test_tools))} on Python {python}")


def requirements(registry: Registry) -> dict[str, Wanted]:
    """Everything that needs pins."""
    found = {each: Wanted() for line in registry.all_lines for each in line.newer_headers}
    for line in registry.all_lines:
        for platform in filter(line.is_from_wheels, (HOST, *line.platforms)):
            found[toolkit_requirement(registry, line, platform)] = Wanted(platform, line=line)
    for platform in registry.cross_platforms if registry.cross.test_tools else ():
        for python in registry.pythons_on(platform):
            found[test_tools_requirement(registry, platform, python)] = Wanted(platform, python=python)
    return dict(sorted(found.items()))


def _on(platform: str, requirement: str) -> str:
    """The file has a table for each platform. Everywhere else, the name of a set of pins tells it."""
    return requirement if platform == HOST else f"{requirement}{_FOR}{platform}"


def load(repository: Repository) -> dict[str, Pins]:
    return parse(files.read_text(repository.root / WHEEL_PINS_PATH))


def parse(text: str) -> dict[str, Pins]:
    if not text:
        return {}
    if re.search(r"(?m)^(<{7}|>{7}) ", text):
        raise UsageError(f"{WHEEL_PINS_PATH} has a merge conflict.", "Take either side, and run `pixi run cudev lock`.")
    top = Table.parse(text, WHEEL_PINS_PATH)
    top.require_format(FORMAT_VERSION, *BUILT)
    return {
        _on(platform, requirement): {table.check(_WHEEL, name): table.get(name, str) for name in table.values}
        for platform in BUILT
        for requirement, table in top.named(platform).items()
    }


def pinned(repository: Repository, requirement: str) -> Pins:
    if pins := load(repository).get(requirement):
        return pins
    raise UsageError(
        f"{WHEEL_PINS_PATH} has no pins for {requirement}, which {REGISTRY_PATH} asks for.",
        "Run `pixi run cudev lock`.",
    )


def save(repository: Repository, sets: Mapping[str, Pins]) -> None:
    path, text = repository.root / WHEEL_PINS_PATH, f"{_HEADER}version = {FORMAT_VERSION}\n"
    for key in sorted(sets, key=lambda key: key.partition(_FOR)[::-1]):
        (requirement, _, platform), pins = key.partition(_FOR), sets[key]
        text += f'\n[{platform or HOST}."{requirement}"]\n'
        text += "".join(f'"{name}" = "{pins[name]}"\n' for name in sorted(pins))
    if not sets:
        path.unlink(missing_ok=True)
    elif text != files.read_text(path):
        files.write_text(path, text)
