"""A floor is the oldest release of a dependency that a package accepts on a CUDA line.

CMake runs this file as a program, also in an sdist, so it imports nothing of cudev and keeps to Python 3.10.
"""

import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version


def allowed(project: Mapping[str, Any], distribution: str, major: int) -> SpecifierSet | None:
    """What a `[project]` table asks of `distribution`, with the major's extra. None if it does not name it."""
    texts = [*project.get("dependencies", ()), *_extras(project).get(major, ())]
    named = [
        need.specifier
        for need in map(Requirement, texts)
        if canonicalize_name(need.name) == canonicalize_name(distribution)
        and (need.marker is None or need.marker.evaluate())
    ]
    return SpecifierSet(",".join(map(str, named))) if named else None


def oldest(project: Mapping[str, Any], distribution: str, major: int) -> str | None:
    """None unless `>=`, `~=` or `==` names a version of that major which the whole requirement allows."""
    versions = allowed(project, distribution, major) or SpecifierSet()
    bounds = [Version(each.version.removesuffix(".*")) for each in versions if each.operator in (">=", "~=", "==")]
    fitting = [bound for bound in bounds if bound.major == major and versions.contains(bound, prereleases=True)]
    return str(min(fitting)) if fitting else None


def _extras(project: Mapping[str, Any]) -> dict[int, list[str]]:
    extras = project.get("optional-dependencies", {})
    return {int(name[2:]): texts for name, texts in extras.items() if re.fullmatch(r"cu\d+", name, re.IGNORECASE)}


def _print_module(pyproject: str, distribution: str, major: str) -> None:
    """The source of a module with every major's floor, for a check at import time."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        project = tomllib.loads(Path(pyproject).read_text(encoding="utf-8-sig")).get("project", {})
        floors = {each: floor for each in sorted(_extras(project)) if (floor := oldest(project, distribution, each))}
    except (ValueError, TypeError) as error:
        sys.exit(f"error: {pyproject} cannot be read: {error}\nCorrect that line.")
    if int(major) not in floors:
        extra = f'cu{major} = ["{distribution}>=VERSION,<{int(major) + 1}"]'
        cause = f"{pyproject} declares no minimum version of the bindings for CUDA {major}."
        sys.exit(f"error: {cause}\nWrite its extra as {extra}.")
    print(f"FLOORS = {floors!r}")


if __name__ == "__main__":
    _print_module(*sys.argv[1:])
