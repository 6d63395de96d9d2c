"""One wheel from the halves of a package that is compiled once for each CUDA major."""

import re
from collections.abc import Mapping
from dataclasses import replace

from cudev.base.errors import FailedError
from cudev.base.wheels import Wheel

_PER_MAJOR = re.compile(r"(?:^|/)cu(\d+)/")
_SHOWN = 10


def major_of(name: str) -> int | None:
    """The major that a file of a wheel belongs to, if only one uses it."""
    return int(found[1]) if (found := _PER_MAJOR.search(name)) else None


def majors(wheel: Wheel) -> set[int]:
    """The majors whose halves it holds."""
    return {major for name in wheel.files if (major := major_of(name))}


def merge(halves: Mapping[int, Wheel]) -> Wheel:
    """Whatever depends on the major lies under a directory `cuNN`. Everything else must be the same in all halves."""
    (first_major, first), *others = halves.items()
    problems = []
    for major, half in halves.items():
        problems += [f"the build for CUDA {major}: {problem}" for problem in half.problems()]
        if majors(half) != {major}:
            held = ", ".join(f"cu{each}" for each in sorted(majors(half))) or "no cuNN directory"
            problems.append(f"the build for CUDA {major} holds {held}, where cu{major} alone belongs")
    for major, half in others:
        problems += [f"CUDA {first_major} and {major} differ in {what}" for what in _differences(first, half)]
    if problems:
        listed = "".join(f"\n  {problem}" for problem in problems[:_SHOWN])
        raise FailedError(
            f"the builds of {first.name} for each major cannot be merged:{listed}",
            "Build them from one commit for one Python, and keep what depends on the major under cuNN/.",
        )
    return replace(first, build="", files={name: data for half in halves.values() for name, data in half.files.items()})


def _differences(one: Wheel, other: Wheel) -> list[str]:
    labels = {"name": (one.name, other.name), "version": (one.version, other.version), "tags": (one.tag, other.tag)}
    # These show in the metadata's files too, which would only repeat them.
    if found := [f"{label}: {mine} and {theirs}" for label, (mine, theirs) in labels.items() if mine != theirs]:
        return found
    shared = {name for name in (*one.files, *other.files) if not major_of(name)} - {f"{one.info}/RECORD"}
    return [f"the shared file {name}" for name in sorted(shared) if one.files.get(name) != other.files.get(name)]
