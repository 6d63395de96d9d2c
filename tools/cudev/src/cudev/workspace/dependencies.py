"""Following dependencies for another platform. pip would follow this host's, whichever it downloads for."""

from collections.abc import Iterable
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from cudev.base.wheels import Wheel
from cudev.project.platforms import Platform
from cudev.workspace import downloads
from cudev.workspace.environments import Environment


def of_wheel(path: Path) -> list[Requirement]:
    return [Requirement(text) for text in Wheel.read(path).metadata.get_all("Requires-Dist", [])]


def download(
    environment: Environment,
    roots: Iterable[str],
    into: Path,
    platform: Platform,
    python: str,
    at_hand: Iterable[Path] = (),
) -> list[Path]:
    """The wheels of `roots` and of all that they need, with those `at_hand`, which are not downloaded."""
    version = python.removesuffix("t")
    markers = {"python_version": version, "python_full_version": f"{version}.0", **platform.markers}
    found = {parse_wheel_filename(path.name)[0]: path for path in at_hand}
    needs, followed = list(map(Requirement, roots)), set[tuple[str, str]]()
    while needs:
        named = [(canonicalize_name(need.name), need) for need in needs]
        if lacking := [f"{name}{need.specifier}" for name, need in named if name not in found]:
            downloads.download(environment, lacking, into, platform, python)
            found = {parse_wheel_filename(path.name)[0]: path for path in into.glob("*.whl")} | found
        new = {(name, extra) for name, need in named for extra in ("", *need.extras) if (name, extra) not in followed}
        followed |= new
        needs = [
            need
            for name, extra in sorted(new)
            for need in of_wheel(found[name])
            if not need.marker or need.marker.evaluate({"extra": extra, **markers})
        ]
    return list(found.values())
