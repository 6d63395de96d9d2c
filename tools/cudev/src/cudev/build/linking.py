"""Putting a live build in front of whatever a user's own virtual environment holds. One .pth file does it."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from cudev.base import files, process
from cudev.base.errors import FailedError, UsageError
from cudev.base.wheels import stem
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.project import backends
from cudev.project.flavours import Flavour
from cudev.project.registry import Line
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace

_FORMAT_VERSION = 1
# Python reads these in the order of their names, and one of NVIDIA's imports `cuda`.
_PTH = "__cudev_link.pth"
_LENT = "__cudev_link"
_INSERT = (
    "import sys; {site!a} in sys.path or sys.path.insert("
    "next((n for n, entry in enumerate(sys.path) if entry.endswith('-packages')), len(sys.path)), {site!a})\n"
)
_DESCRIBE = """\
import json, sys, sysconfig
suffix = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
print(json.dumps(["%d.%d" % sys.version_info[:2] + suffix, sysconfig.get_path("purelib")]))
"""
_LOCATE = """\
import importlib, json, sys
print(json.dumps({name: importlib.import_module(name).__file__ or "" for name in sys.argv[1:]}))
"""


@dataclass(frozen=True)
class Venv:
    prefix: Path
    python: str
    packages: Path

    @classmethod
    def open(cls, path: Path) -> "Venv":
        """`path` is its directory, or its Python."""
        prefix = (path.parent.parent if path.is_file() else path).resolve()
        if not (prefix / "bin/python").exists() or not any((prefix / n).exists() for n in ("pyvenv.cfg", "conda-meta")):
            raise UsageError(f"{path} is not a virtual environment.", "Name one, or make one with `python -m venv`.")
        result = _run(prefix, _DESCRIBE)
        if result.status != 0:
            raise FailedError(f"the Python of {prefix} does not start: {result.last_words}", "Make it again.")
        python, packages = json.loads(result.stdout.splitlines()[-1])
        return cls(prefix, python, Path(packages))

    def other_copies(self, repository: Repository) -> list[str]:
        """The releases that pip has put there of what the repository builds."""
        ours = {stem(package.distribution) for package in repository.registry.packages if not package.metapackage}
        names = (path.name.removesuffix(".dist-info") for path in self.packages.glob("*.dist-info"))
        return sorted(name for name in names if stem(name.partition("-")[0]) in ours)

    def fault(self, repository: Repository, site: str) -> str:
        """Why its Python does not import the build at `site`. Empty when it does."""
        if ascii(site) not in files.read_text(self.packages / _PTH):
            return "the link is gone"
        if not Path(site).exists():
            return "the build that it is linked to is gone"
        result = _run(self.prefix, _LOCATE, *(name for each in repository.registry.packages for name in each.imports))
        if result.status != 0:
            return f"the build does not import there: {result.last_words}"
        origins = json.loads(result.stdout.splitlines()[-1]).items()
        foreign = (f"{name} comes from {file}" for name, file in origins if file and not file.startswith(f"{site}/"))
        return next(foreign, "")


def link(workspace: Workspace, line: Line, flavour: Flavour, venv: Venv) -> Configuration:
    repository, registry = workspace.repository, workspace.repository.registry
    if venv.prefix.is_relative_to(repository.root / ".pixi"):
        raise UsageError(f"{venv.prefix} is one of the pinned environments.", "Name your own, or use `cudev run`.")
    if flavour.python not in ("", venv.python) or (flavour.free_threaded and not venv.python.endswith("t")):
        raise UsageError(f"{venv.prefix} has Python {venv.python}.", "Leave out --python and --free-threaded.")
    configuration = Configuration.prepare(workspace, line, replace(flavour, python=venv.python))
    builder.build(configuration, registry.packages)
    site, lent = str(configuration.live_site), venv.packages / _LENT
    files.point_link(configuration.live_site, configuration.site)
    files.remove_tree(lent)
    for name, target in _requirements(configuration):
        files.point_link(lent / name, target)
    # Laid out as NVIDIA's wheels are. The bindings look here for a library that cuda-pathfinder has not found.
    files.point_link(lent / "nvidia" / f"cu{line.major}", configuration.toolkit.prefix or configuration.toolkit.root)
    files.write_text(venv.packages / _PTH, _INSERT.format(site=site) + f"{_LENT}\n")
    if fault := venv.fault(repository, site):
        unlink(repository, venv.prefix)
        raise FailedError(
            f"{venv.prefix} was left unlinked, because {fault}.", "Uninstall what is in the way, or add what it lacks."
        )
    entry = {"site": site, "option": line.option, "copies": venv.other_copies(repository)}
    _save(repository, {**links(repository), str(venv.prefix): entry})
    return configuration


def unlink(repository: Repository, path: Path) -> bool:
    """Returns whether there was a link. The environment need not exist any more."""
    prefix = (path.parent.parent if path.is_file() else path).resolve()
    found = [each for name in (_PTH, _LENT) for each in prefix.glob(f"lib/python*/site-packages/{name}")]
    for each in found:
        files.remove_tree(each)
    known = links(repository)
    _save(repository, {name: entry for name, entry in known.items() if name != str(prefix)})
    return bool(found) or str(prefix) in known


def links(repository: Repository) -> dict[str, Any]:
    """What was linked into each environment, and which other copies it held then."""
    stamp = files.read_stamp(repository.state_dir / "links.json")
    return dict(stamp.get("links", {})) if stamp.get("version") == _FORMAT_VERSION else {}


def _save(repository: Repository, entries: Mapping[str, Any]) -> None:
    files.write_stamp(repository.state_dir / "links.json", {"version": _FORMAT_VERSION, "links": entries})


def _requirements(configuration: Configuration) -> Iterator[tuple[Path, Path]]:
    """The pinned copies of what the packages import. They come last, so they serve only where the user has none."""
    repository = configuration.repository
    places = [str(path) for path in configuration.environment.prefix.glob("lib/python*/site-packages")]
    projects = (backends.declared(repository.root, each, configuration.line) for each in repository.registry.packages)
    names = {Requirement(text).name for each in projects for text in each.get("project", {}).get("dependencies", ())}
    for found in filter(None, (next(iter(metadata.distributions(name=name, path=places)), None) for name in names)):
        base = Path(str(found.locate_file("")))
        # Of a namespace package such as `cuda`, only the distribution's own part.
        parts = {file.parts for file in found.files or () if file.suffix in (".py", ".so") and ".." not in file.parts}
        for name in {Path(*each[: 1 if (base / each[0] / "__init__.py").exists() else 2]) for each in parts}:
            yield name, base / name


def _run(prefix: Path, script: str, *arguments: str) -> process.Completed:
    command = [str(prefix / "bin/python"), "-I", "-B", "-c", script, *arguments]
    return process.capture(command, cwd=prefix, env=os.environ)
