"""The Python packages of a repository, as their pyproject.toml files describe them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from cudev.base import files
from cudev.base.tables import Table
from cudev.project import backends

# A project inside one of these is a fixture, a sample or somebody else's.
_FOREIGN = re.compile(
    r"\..*|tests?|testing|examples?|docs?|benchmarks?|third.?party|vendor(ed)?|extern(al)?|venv|site-packages|node_modules",
    re.IGNORECASE,
)
_TEST_GROUPS = ("test", "tests", "testing")
_NATIVE = (".c", ".cc", ".cpp", ".cxx", ".pyx", ".cu")


@dataclass(frozen=True)
class Project:
    root: str
    distribution: str
    pythons: SpecifierSet
    to_build: tuple[Requirement, ...]
    to_run: tuple[Requirement, ...]
    to_test: tuple[Requirement, ...]
    # Whether only its back end knows what it needs to run.
    hides_requirements: bool
    is_versioned_by_git: bool
    # The extras that are named for a major, as `cu13` is.
    by_major: Mapping[int, tuple[Requirement, ...]]
    imports: tuple[str, ...]
    tests: tuple[str, ...]
    # The directories of tests that have modules for those tests to import.
    helpers: tuple[str, ...]
    has_gpu_tests: bool
    is_native: bool
    needs_nvcc: bool
    needs_cmake: bool


def survey(root: Path, names: Sequence[str]) -> list[Project]:
    """`names` are the repository's files."""
    paths = [PurePosixPath(name) for name in sorted(names)]
    ours = [path for path in paths if not any(map(_FOREIGN.fullmatch, path.parent.parts))]
    described = {path.parent: Table.load(root / path, str(path)) for path in ours if path.name == "pyproject.toml"}
    # Without these tables, the file only holds the settings of tools.
    homes = {home for home, table in described.items() if {"project", "build-system"} & {*table.values}}
    scripts = [path for path in ours if path.name == "setup.py"]
    homes |= {
        path.parent for path in scripts if re.search("setuptools|distutils|skbuild", files.read_text(root / path))
    }
    projects = []
    for home in sorted(homes):
        nested = [other for other in homes if home in other.parents]
        own = [p for p in paths if p.is_relative_to(home) and not any(p.is_relative_to(other) for other in nested)]
        projects.append(_project(root, home, described.get(home, Table({}, str(home))), own))
    return projects


def _project(root: Path, home: PurePosixPath, top: Table, own: Sequence[PurePosixPath]) -> Project:
    project, tool = top.table("project"), top.table("tool")
    extras, groups = project.table("optional-dependencies"), top.table("dependency-groups")
    poetry = tool.table("poetry")
    name = project.get("name", str, "") or poetry.get("name", str, "") or _name_in_setup(root / home)
    try:
        pythons = SpecifierSet(project.get("requires-python", str, ""))
    except InvalidSpecifier as error:
        raise project.error(f"'requires-python' is not a range of versions: {error}.", 'Write ">=3.10".') from error
    system = top.table("build-system")
    to_build = _requirements(system, "requires") if "requires" in system.values else (Requirement("setuptools"),)
    test_files = [path for path in own if path.match("test_*.py") or path.match("*_test.py")]
    tests = _test_directories(home, tool, test_files)
    sources = [path for path in own if not any(map(_FOREIGN.fullmatch, path.relative_to(home).parent.parts))]
    suffixes = {path.suffix for path in sources}
    modules = [path for path in own if path.suffix == ".py" and path not in test_files and path.name != "conftest.py"]
    return Project(
        root=str(home),
        distribution=name,
        pythons=pythons,
        to_build=to_build,
        to_run=_requirements(project, "dependencies") + _poetry_requirements(poetry),
        to_test=tuple(each for table in (extras, groups) for key in _TEST_GROUPS for each in _requirements(table, key))
        + tuple(each for key in _TEST_GROUPS for each in _poetry_requirements(poetry.table("group").table(key))),
        hides_requirements="dependencies" in project.get("dynamic", list[str], [])
        or not (project.values or poetry.values),
        is_versioned_by_git=backends.asks_git(top.values)
        and "version" not in (*project.values, *tool.table("setuptools").table("dynamic").values),
        by_major={
            int(named[1]): _requirements(extras, key)
            for key in extras.values
            if (named := re.fullmatch(r"cu(?:da)?-?(\d+)x?", key, re.IGNORECASE))
        },
        imports=tuple(_imports(home, name, sources))[:1],
        tests=tests,
        helpers=tuple(t for t in tests if {p.name for p in modules if str(p.parent) == t} - {"__init__.py"}),
        has_gpu_tests=any("mark.gpu" in files.read_text(root / path) for path in test_files),
        is_native=not suffixes.isdisjoint(_NATIVE),
        needs_nvcc=".cu" in suffixes,
        needs_cmake=home / "CMakeLists.txt" in own,
    )


def _name_in_setup(directory: Path) -> str:
    """Read, and never run. Failing that, the directory's."""
    for file, pattern in (
        ("setup.cfg", r"(?m)^name\s*=\s*([\w.-]+)"),
        ("setup.py", r"""setup\(\s*name\s*=\s*["']([\w.-]+)"""),
    ):
        if found := re.search(pattern, files.read_text(directory / file)):
            return found[1]
    return directory.resolve().name


def _requirements(table: Table, key: str) -> tuple[Requirement, ...]:
    # A dependency group may also include another, by a table.
    texts = [entry for entry in table.get(key, list[Any], []) if isinstance(entry, str)]
    try:
        return tuple(map(Requirement, texts))
    except InvalidRequirement as error:
        raise table.error(
            f"'{key}' has an entry that is no requirement: {error}", "Write it as pip takes it."
        ) from error


def _poetry_requirements(table: Table) -> tuple[Requirement, ...]:
    """By name alone, as Poetry has a notation of its own for versions."""
    listed = table.table("dependencies").values
    names = [name for name, how in listed.items() if not (isinstance(how, dict) and how.get("optional"))]
    return _requirements(
        Table({"dependencies": [name for name in names if name != "python"]}, table.where), "dependencies"
    )


def _test_directories(home: PurePosixPath, tool: Table, test_files: Sequence[PurePosixPath]) -> tuple[str, ...]:
    declared = tool.table("pytest").table("ini_options").values.get("testpaths", [])
    places = [home / path for path in (declared.split() if isinstance(declared, str) else declared)]
    places = [place for place in places if any(path.is_relative_to(place) for path in test_files)]
    for path in () if places else test_files:
        below = path.relative_to(home).parts
        if (depth := next((n for n, part in enumerate(below) if _FOREIGN.fullmatch(part)), None)) is None:
            places.append(path)
        elif below[depth].lower() in _TEST_GROUPS:
            places.append(home.joinpath(*below[: depth + 1]))
    return tuple(dict.fromkeys(map(str, places)))


def _imports(home: PurePosixPath, distribution: str, sources: Sequence[PurePosixPath]) -> Iterator[str]:
    """Only a module that is named as the distribution is. A wrong guess would keep every suite from starting."""
    for path in sources:
        if path.suffix in (".py", ".pyx"):
            parts = path.relative_to(home).with_suffix("").parts
            module = ".".join(parts[1:] if parts[0] == "src" else parts).removesuffix(".__init__")
            if canonicalize_name(module) == canonicalize_name(distribution):
                yield module
