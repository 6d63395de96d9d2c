"""Packages that their own build back end builds, as pip would have it, and what they are built from."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cudev.base import files, git
from cudev.base.tables import Table
from cudev.project import patterns
from cudev.project.registry import Line, Package

PYPROJECT = "pyproject.toml"
CMAKE_LISTS = "CMakeLists.txt"
# What tools leave in a source tree. Where there is a .gitignore, it names the rest.
_LITTER = re.compile(r"\.git|\.pixi|__pycache__|\.\w+_cache|\.hypothesis|\..*\.sw.|\.#.*|.*~")


def declared(root: Path, package: Package, line: Line) -> Mapping[str, Any]:
    """Its pyproject.toml. A project that has only a setup.py declares nothing."""
    name = package.pyproject(line)
    return Table.load(root / name, name).values if (root / name).is_file() else {}


def has_own(root: Path, package: Package, line: Line) -> bool:
    """True of any Python project, unless its CMake files were written for cudev."""
    home = root / line.expand(package.root)
    if package.metapackage or not any((home / name).is_file() for name in (PYPROJECT, "setup.py")):
        return False
    tool = declared(root, package, line).get("tool", {})
    takes_version = any("package" in provider for provider in tool.get("dynamic-metadata", ()))
    if takes_version and tool.get("scikit-build", {}).get("wheel", {}).get("packages") == []:
        return False
    if not (home / CMAKE_LISTS).is_file():
        return True
    scripts = [root / name for name in walk(root, package, line)[0] if name.endswith((CMAKE_LISTS, ".cmake"))]
    for included in re.findall(
        r'(?i)include\(\s*"?(?:\$\{\w+\}/)?(\.\./[^\s")]+)', files.read_text(home / CMAKE_LISTS)
    ):
        scripts += (home / included).parent.glob("*.cmake")
    return not any(re.search(r"\bSTAGE_DIR\b", files.read_text(path)) for path in scripts)


def own_version(root: Path, package: Package, line: Line) -> str:
    """The version that its files state. Empty if only its back end can tell."""
    stated = declared(root, package, line).get("project", {}).get("version")
    packed = re.search(r"(?m)^Version: (.+)", files.read_text(root / line.expand(package.root) / "PKG-INFO"))
    return str(stated or (packed[1] if packed else ""))


def asks_git(pyproject: Mapping[str, Any]) -> bool:
    """Whether its back end, or a plugin of that, looks at the repository for a version or for the files to pack."""
    plugins = repr(pyproject.get("build-system", {}))
    is_pdm = "'source': 'scm'" in repr(pyproject.get("tool", {}).get("pdm"))
    return is_pdm or bool(re.search(r"(?i)scm|vcs|versioneer|versioning", plugins))


def walk(root: Path, package: Package, line: Line) -> tuple[list[str], list[str]]:
    """The package's source files, and the directories that hold them, from the repository's root."""
    home = line.expand(package.root)
    wanted = [home, *map(line.expand, package.shared)]
    starts = [(patterns.fixed_part(name) or ".") if patterns.is_pattern(name) else name for name in wanted]
    is_sdist = (root / home / "PKG-INFO").is_file()
    skipped = _skipped(root, home, is_sdist=is_sdist)
    names, directories = [name for name in starts if (root / name).is_file()], []
    for start in starts:
        for parent, inner, own in os.walk(root / start, followlinks=True):
            here = os.path.relpath(parent, root)
            directories.append(here)
            paths = {name: os.path.normpath(f"{here}/{name}") for name in (*inner, *own) if not _LITTER.fullmatch(name)}
            # setuptools goes on packing whatever an old egg-info lists. In an sdist, that is the list to follow.
            kept = {name for name in paths if paths[name] not in skipped and (is_sdist or ".egg-info" not in name)}
            inner[:] = [name for name in inner if name in kept and _is_source_directory(Path(parent, name))]
            names += [paths[name] for name in own if name in kept and Path(parent, name).is_file()]
    return sorted({name for name in names if patterns.covers(wanted, name)}), directories


def _skipped(root: Path, home: str, *, is_sdist: bool) -> set[str]:
    """An unpacked sdist needs all of its files, although git may ignore the generated ones, or every one."""
    outputs = {"build", "dist", *(os.path.normpath(f"{home}/{name}") for name in ("build", "dist"))}
    if is_sdist or not (root / ".git").exists():
        return outputs
    listing = git.entries(root, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = {name.rstrip("/") for name in listing}
    if patterns.covers(ignored, os.path.normpath(f"{home}/{PYPROJECT}")):
        return outputs
    tracked = git.entries(root, "ls-files", "--", *sorted(outputs))
    return ignored | {name for name in outputs if not any(path.startswith(f"{name}/") for path in tracked)}


def _is_source_directory(path: Path) -> bool:
    is_loop = path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve())
    return not is_loop and not (path / "pyvenv.cfg").exists()
