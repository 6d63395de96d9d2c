"""Writing the drafts and solving the pins. If that fails, the repository is left as it was."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from cudev.adoption import manifest_draft, registry_draft
from cudev.adoption.manifest_draft import Needs
from cudev.adoption.survey import Project, survey
from cudev.base import files, git
from cudev.base.errors import UsageError
from cudev.base.tables import Table
from cudev.project.registry import REGISTRY_PATH, Registry
from cudev.project.registry_file import parse_registry
from cudev.project.repository import Repository
from cudev.testing.inputs import Tree
from cudev.workspace.lockfile import Lockfile
from cudev.workspace.pins import PINS_PATH
from cudev.workspace.pixi import LOCK, MANIFEST

_PYTHONS = ("3.10", "3.11", "3.12", "3.13", "3.14")
_USUAL_PYTHON = "3.12"
_IGNORE = ".gitignore"


@dataclass(frozen=True)
class Adopted:
    registry: Registry
    created: list[str]
    extended: list[str]
    follow_ups: list[str]


def initialise(directory: Path, versions: Sequence[str], channels: Sequence[str]) -> Adopted:
    toolkits = _toolkits(versions)
    repository = Repository(_top(directory))
    root = repository.root
    _require_room(repository)
    projects = survey(root, [name for name in Tree(repository).listing() if (root / name).is_file()])
    if not projects:
        raise UsageError(f"there is no Python package in {root}.", "Give each package a pyproject.toml.")
    packages = registry_draft.by_package(projects, list(toolkits))
    pythons = _pythons(projects)
    needs = Needs(packages, toolkits, _USUAL_PYTHON if _USUAL_PYTHON in pythons else pythons[0], pythons)
    registry_text = registry_draft.draft(packages, toolkits, pythons, git.tags(root))
    registry = parse_registry(registry_text)
    with _undone_on_failure(repository) as before:
        absent = _solve(repository, before.get(MANIFEST, b"").decode("utf-8-sig"), channels, needs)
        has_others = _add_other_pythons(repository, channels, needs, absent)
        _ignore_outputs(root)
        # Last, so that a run which is killed can be repeated.
        files.write_text(root / REGISTRY_PATH, registry_text)
    written = [name for name in (REGISTRY_PATH, MANIFEST, PINS_PATH, _IGNORE) if (root / name).is_file()]
    follow_ups = [
        f"The channels have no {name}. Add it to {MANIFEST} by its conda name, and run `cudev lock`." for name in absent
    ]
    for home in (project.root for project in projects if project.hides_requirements):
        unread = f"{home}/setup.py" if (root / home / "setup.py").is_file() else f"The back end of {home}"
        follow_ups.append(f"{unread} was not run. Add what it requires to {MANIFEST} and 'depends'.")
    if not has_others:
        follow_ups.append("The requirements cannot be solved for every Python, so `--python` gets only the builds'.")
    tested = {suite.package for suite in registry.suites}
    follow_ups += [f"No tests were found for {name}, so it has no suite." for name in packages if name not in tested]
    extended = [name for name in written if name in before and before[name] != (root / name).read_bytes()]
    return Adopted(registry, [name for name in written if name not in before], extended, follow_ups)


def _toolkits(versions: Sequence[str]) -> dict[int, str]:
    if not versions:
        raise UsageError("no toolkit was named.", "Name one for each CUDA major, as in `cudev init 12.9.1 13.2.0`.")
    toolkits: dict[int, str] = {}
    for version in (part.strip() for entry in versions for part in entry.split(",")):
        if not (parts := re.fullmatch(r"([1-9]\d*)\.(?:0|[1-9]\d*)(\.(?:0|[1-9]\d*))?", version, re.ASCII)):
            raise UsageError(f"'{version}' is not a toolkit's version.", "Write it as 12.9.1, or as 13.2 for 13.2.0.")
        exact = version if parts[2] else f"{version}.0"
        if toolkits.setdefault(int(parts[1]), exact) != exact:
            raise UsageError(f"CUDA {parts[1]} is named twice.", "A line has one toolkit; name one for each major.")
    return dict(sorted(toolkits.items()))


def _top(directory: Path) -> Path:
    if not directory.is_dir():
        raise UsageError(f"{directory} is not a directory.", "Give -C the path of a repository.")
    found = git.run(directory.resolve(), "rev-parse", "--show-toplevel")
    if found.status != 0:
        raise UsageError(f"{directory.resolve()} is not in a git repository.", "Run `git init` there first.")
    return Path(found.stdout.removesuffix("\n"))


def _require_room(repository: Repository) -> None:
    root, build = repository.root, repository.build_dir.name
    if (root / REGISTRY_PATH).exists():
        raise UsageError(f"{root} has a {REGISTRY_PATH} already.", "Edit it, or add a major with `cudev line add`.")
    if (root / PINS_PATH).exists() and not (root / MANIFEST).exists():
        raise UsageError(f"{PINS_PATH} is in the way: cudev keeps its pins there.", "Move it.")
    if git.is_tracked(root, build):
        raise UsageError(
            f"git tracks files in {build}/, which `cudev clean` removes.", "Move them, then run this again."
        )
    if (root / MANIFEST).exists():
        Table.load(root / MANIFEST, MANIFEST)
    elif re.search(r"(?m)^\[tool\.pixi\.", files.read_text(root / "pyproject.toml")):
        raise UsageError(
            f"pyproject.toml holds a pixi workspace, which a new {MANIFEST} would hide.",
            f"Move its [tool.pixi] tables to {MANIFEST}, then run this again.",
        )


def _pythons(projects: Sequence[Project]) -> list[str]:
    """Those that every package supports. Packages that do not say get wheels for the usual one alone."""
    if not any(project.pythons for project in projects):
        return [_USUAL_PYTHON]
    if pythons := [each for each in _PYTHONS if all(f"{each}.99" in p.pythons or each in p.pythons for p in projects)]:
        return pythons
    ranges = ", ".join(f"{project.distribution} {project.pythons}" for project in projects if project.pythons)
    raise UsageError(f"no Python from {_PYTHONS[0]} to {_PYTHONS[-1]} suits every package: {ranges}.", "Widen one.")


def _solve(repository: Repository, existing: str, channels: Sequence[str], needs: Needs) -> list[str]:
    """Returns the packages' requirements that were left out, because no channel has that name."""
    asked = {name for major in needs.toolkits for name in needs.on_line(major, "to_build", "to_run", "to_test")}
    absent: list[str] = []
    while True:
        text = manifest_draft.draft(existing, repository.root.name, channels, needs, absent)
        files.write_text(repository.root / MANIFEST, text)
        try:
            Lockfile(repository).record(update=False)
        except UsageError as error:
            # pixi wraps its message inside a frame.
            reason = re.sub(r"[\s│]+", " ", error.cause)
            missing = {*re.findall(r"No candidates were found for ([\w.-]+)", reason)} & asked - {*absent}
            if not missing:
                remedy = (
                    "Choose another version of the toolkit or the requirement that is named above, or add a --channel "
                    "that has it. `pixi search NAME` lists what is on offer. Nothing was written."
                )
                raise UsageError(f"the environments cannot be solved: {error.cause}", remedy) from error
            absent += sorted(missing)
        else:
            return absent


def _add_other_pythons(repository: Repository, channels: Sequence[str], needs: Needs, absent: Sequence[str]) -> bool:
    """What `--python` tests in. It is solved apart, because a requirement may not exist for the newest Python yet."""
    path = repository.root / MANIFEST
    before = files.read_text(path)
    if (text := manifest_draft.draft(before, "", channels, needs, absent, other_pythons=True)) == before:
        return True
    files.write_text(path, text)
    try:
        Lockfile(repository).record(update=False)
    except UsageError:
        files.write_text(path, before)
        Lockfile(repository).record(update=False)
        return False
    return True


def _ignore_outputs(root: Path) -> None:
    # A lock that git tracks takes the place of the pins.
    wanted = [".pixi/", "build/", "dist/", *([] if git.is_tracked(root, LOCK) else [LOCK])]
    ignored = git.run(root, "ls-files", "--others", "--directory", "--ignored", "--exclude-standard").stdout.split()
    listed = {line.strip().strip("/") for line in files.read_text(root / _IGNORE).splitlines()}
    if lacking := [name for name in wanted if name not in ignored and name.strip("/") not in listed]:
        with (root / _IGNORE).open("a", encoding="utf-8") as file:
            file.write("\n" * bool(file.tell()) + "# cudev's outputs\n" + "".join(f"/{name}\n" for name in lacking))


@contextmanager
def _undone_on_failure(repository: Repository) -> Iterator[dict[str, bytes]]:
    root, names = repository.root, (REGISTRY_PATH, MANIFEST, PINS_PATH, LOCK, _IGNORE)
    before = {name: (root / name).read_bytes() for name in names if (root / name).is_file()}
    new_directories = [path for path in (root / ".pixi", root / "ci") if not path.exists()]
    try:
        yield before
    except BaseException:
        for name in names:
            with suppress(OSError):
                (root / name).write_bytes(before[name]) if name in before else (root / name).unlink()
        for path in new_directories:
            files.remove_tree(path)
        raise
