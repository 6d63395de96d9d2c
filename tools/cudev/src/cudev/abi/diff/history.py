"""The snapshots of a checkout or of any commit. Nothing here builds or imports a package."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from cudev.abi.diff import accepted
from cudev.abi.diff.compare import compare
from cudev.abi.diff.rules import Changes, Rule
from cudev.abi.surface import snapshots
from cudev.abi.surface.model import Surface
from cudev.base import files, git
from cudev.base.errors import UnavailableError
from cudev.project.platforms import HOST
from cudev.project.registry import Line, Package, Registry
from cudev.project.repository import Repository


@dataclass(frozen=True)
class State:
    # By package and major.
    surfaces: dict[tuple[str, int], Surface]
    accepted: set[accepted.Entry]


def branch_point(root: Path, ref: str) -> str:
    """What `ref` gained after this branch left it is not something that the branch removed."""
    if (found := Repository(root).merge_base(git.require_commit(root, ref))) is None:
        raise UnavailableError(f"'{ref}' and HEAD have no commit in common.", "In a shallow clone, fetch more history.")
    return found


def of_checkout(root: Path, series: str = "", platform: str = HOST) -> State:
    """That of the toolkit with this major and minor. Without one, that of each line's conda pin."""
    return _state(root, Repository(root).registry, series, platform, "")


def of_commit(root: Path, ref: str, series: str = "", platform: str = HOST) -> State:
    """The commit's own registry says where its snapshots lie."""
    commit = git.require_commit(root, ref)
    if (registry := Repository(root).registry_at(commit)) is None:
        return State({}, set())
    wanted = (accepted.PATH, *_directories(registry, series).values())
    with tempfile.TemporaryDirectory(prefix="cudev-abi-") as copy:
        for name in git.entries(root, "ls-tree", "-r", "--name-only", commit, "--", *wanted):
            if (text := git.read_file(root, commit, name)) is None:
                raise UnavailableError(f"git cannot read {name} at {commit}.", "Fetch that commit.")
            files.write_text(Path(copy, name), text)
        return _state(Path(copy), registry, series, platform, f"{ref}:")


def further_series(line: Line) -> str:
    """Empty for a conda pin, whose snapshot is compared with the line's earlier one whatever toolkit that had."""
    return "" if line.is_conda_pin else line.series


def changes(old: State, new: State) -> Changes:
    """For what both have. An entry that `old` already had was written for an earlier break, and accepts no other."""
    shared = sorted(old.surfaces.keys() & new.surfaces.keys())
    findings = (finding for key in shared for finding in compare(old.surfaces[key], new.surfaces[key], key[1]))
    # A gate needs an answer, so a layout that may have changed has to be accepted like one that has.
    doubted = (replace(f, rule=Rule.STRUCT_LAYOUT_CHANGED) if f.rule is Rule.LAYOUT_UNKNOWN else f for f in findings)
    return accepted.apply(doubted, new.accepted - old.accepted)


def changes_between(
    repository: Repository,
    package: Package,
    line: Line,
    old_ref: str,
    new_ref: str | None = None,
    old_series: str = "",
    platform: str = HOST,
) -> Changes | None:
    """Up to the working tree if there is no `new_ref`. None if `old_ref` has no snapshot of this package and line."""
    key, root = (package.name, line.major), repository.root
    old, series = of_commit(root, old_ref, old_series, platform), further_series(line)
    if key not in old.surfaces:
        return None
    new = of_commit(root, new_ref, series, platform) if new_ref else of_checkout(root, series, platform)
    return changes(old, State({key: new.surfaces.get(key, {})}, new.accepted))


def _state(root: Path, registry: Registry, series: str, platform: str, label: str) -> State:
    surfaces = {
        key: surface
        for key, directory in _directories(registry, series).items()
        if (surface := snapshots.load(root, directory, platform, label)) is not None
    }
    return State(surfaces, accepted.load(root))


def _directories(registry: Registry, series: str) -> dict[tuple[str, int], str]:
    lines = [line for line in registry.all_lines if line.series == series] if series else registry.lines
    return {
        (package.name, line.major): snapshots.directory(package, line)
        for package in registry.packages
        for line in lines
    }
