"""A first ci/registry.toml for the projects that were found."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from packaging.utils import canonicalize_name

from cudev.adoption.survey import Project
from cudev.base.errors import UsageError

_HEADER = (
    "# The CUDA lines, packages and suites that cudev builds and tests. Its manual's Workspace page has every key.\n"
)

type Packages = Mapping[str, Mapping[int, Project]]
"""For each package's name, its project on each major."""


def by_package(projects: Sequence[Project], majors: Sequence[int]) -> Packages:
    """Directories that hold one distribution are one package, if their names tell the majors apart."""
    groups: dict[str, list[Project]] = defaultdict(list)
    for project in projects:
        groups[re.sub(r"\W+", "-", canonicalize_name(project.distribution)).strip("-") or "package"].append(project)
    packages = {}
    for name, group in groups.items():
        by_root = {project.root: project for project in group}
        templates = [_template(root, majors[0]) for root in by_root] if len(group) > 1 else [group[0].root]
        fitting = [t for t in templates if all(t.replace("{major}", str(major)) in by_root for major in majors)]
        if len(group) > 1 and not (fitting := [template for template in fitting if "{major}" in template]):
            raise UsageError(
                f"{' and '.join(by_root)} all hold {name}, and are not one directory for each CUDA major.",
                "Name the toolkits that they are for, or move the others out of the repository for now.",
            )
        packages[name] = {major: by_root[fitting[0].replace("{major}", str(major))] for major in majors}
    return packages


def draft(packages: Packages, toolkits: Mapping[int, str], pythons: Sequence[str], tags: Sequence[str] = ()) -> str:
    roots = {name: _templates(on, "root")[0] for name, on in packages.items()}
    own = next((root for root in roots.values() if "{major}" in root), "")
    lines = [
        {"major": major, "root": own.replace("{major}", str(major)) or "."}
        | ({} if own else {"shared-root": True})
        | {"toolkit": toolkit, "status": "current" if major == max(toolkits) else "maintenance"}
        for major, toolkit in toolkits.items()
    ]
    document: dict[str, Any] = {"version": 1, "pythons": [*pythons], "lines": lines, "packages": {}, "suites": {}}
    for name, on in packages.items():
        newest = on[max(on)]
        needs = {
            canonicalize_name(need.name)
            for major, project in on.items()
            for need in (*project.to_build, *project.to_run, *project.by_major.get(major, ()))
        }
        document["packages"][name] = _set_keys(
            root=roots[name],
            distribution=newest.distribution if newest.distribution != name else "",
            depends=sorted(needs & packages.keys() - {name}),
            tag=_tag_pattern(name, tags) if newest.is_versioned_by_git and "{major}" not in roots[name] else "",
            imports=[module for module in newest.imports if all(module in each.imports for each in on.values())],
        )
        if tests := _templates(on, "tests"):
            marked = any(project.has_gpu_tests for project in on.values())
            suite = {"python-path": _templates(on, "helpers"), "markers": "not gpu" if marked else ""}
            document["suites"][name] = _set_keys(package=name, paths=tests, **suite)
            if marked:
                document["suites"][f"{name}-gpu"] = {"like": name, "markers": "gpu", "gpu": True}
    return _HEADER + tomlkit.dumps(_set_keys(**document))


def _tag_pattern(name: str, tags: Sequence[str]) -> str:
    """That of the tags which are named after the package, or else of the repository's."""
    prefixes = [found[1] for tag in tags if (found := re.fullmatch(r"([^*{]*?)\d+\.\d+\.\d+[\w.]*", tag))]
    own = [prefix for prefix in prefixes if re.fullmatch(rf"{name}\Wv?", canonicalize_name(prefix))]
    return f"{(own or [prefix for prefix in prefixes if prefix in ('v', '')] or ['v'])[-1]}*"


def _templates(on: Mapping[int, Project], field: str) -> list[str]:
    """The paths in that field, with a placeholder for the major where each line has a root of its own."""
    found = []
    for major, project in on.items():
        root = _template(project.root, major) if len({each.root for each in on.values()}) > 1 else project.root
        paths = [project.root] if field == "root" else getattr(project, field)
        found += [path if root == project.root else root + path.removeprefix(project.root) for path in paths]
    return list(dict.fromkeys(found))


def _template(path: str, major: int) -> str:
    return re.sub(rf"(?<!\d){major}(?!\d)", "{major}", path)


def _set_keys(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}
