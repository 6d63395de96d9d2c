"""The three changes to a line or a further toolkit. Each edits the files and moves the pins, or changes nothing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.version import Version

from cudev.abi.diff import history
from cudev.abi.diff.rules import Changes
from cudev.abi.surface import snapshots
from cudev.base import console, files, git
from cudev.base.errors import UsageError
from cudev.consistency import checking, overrides
from cudev.consistency.drift import Drift
from cudev.lines import configuration, review, seeding, transaction
from cudev.project import platforms
from cudev.project.header_version import first_development
from cudev.project.registry import REGISTRY_PATH, Line, WheelLine
from cudev.project.repository import Repository
from cudev.workspace import toolkits, wheel_locking
from cudev.workspace.cross_pins import CROSS_PINS_PATH, CrossLockfile
from cudev.workspace.environments import Workspace
from cudev.workspace.lockfile import Lockfile
from cudev.workspace.wheel_pins import WHEEL_PINS_PATH


@dataclass
class LineChange:
    line: Line
    backup: Path
    seed: str = ""
    changes: Changes | None = None
    follow_ups: list[Drift] = field(default_factory=list)
    """What only a person can decide."""


def bump(repository: Repository, old: Line, toolkit: str, *, published: str, keep: bool) -> LineChange:
    if _major_of(toolkit) != old.major:
        raise UsageError(
            f"{toolkit} is not a CUDA {old.major} toolkit.", f"For a new major: `cudev line add {toolkit}`."
        )
    new = _on_toolkit(old, toolkit, published)
    _require_free_series(repository, new, old)
    if isinstance(old, WheelLine):
        return _change_further(repository, old, new, keep=keep)
    with _changing(repository, old, keep=keep) as backup:
        before = history.of_checkout(repository.root)
        configuration.bump(repository, old, new)
        pyproject = repository.root / old.root / "pyproject.toml"
        text = configuration.retarget(files.read_text(pyproject), old, new)
        if not old.shared_root and text != files.read_text(pyproject):
            files.write_text(pyproject, text)
        tables = _take_snapshots(_relock(repository, new), new)
        changes = history.changes(before, history.of_checkout(repository.root))
        follow_ups = tables + _follow_ups(repository, old.toolkit if toolkit != old.toolkit else "")
        return LineChange(new, backup, changes=changes, follow_ups=follow_ups)


def add(repository: Repository, toolkit: str, *, ref: str | None, published: str, keep: bool) -> LineChange:
    major, lines = _major_of(toolkit), repository.registry.lines
    if line := next((line for line in lines if line.major == major), None):
        return _add_further(repository, line, toolkit, ref=ref, published=published, keep=keep)
    repository.registry.require_built_here(toolkit)
    model = seeding.nearest(lines, major)
    status = "current" if major > lines[-1].major else "maintenance"
    if model.shared_root:
        new = _on_toolkit(replace(model, major=major, status=status), toolkit, published)
        return _add_on_shared_root(repository, model, new, ref=ref, keep=keep)
    root = (
        model.root.replace(str(model.major), str(major)) if str(model.major) in model.root else f"{model.root}_{major}"
    )
    if any(path.is_file() and path.suffix != ".pyc" for path in (repository.root / root).rglob("*")):
        raise UsageError(f"{root} exists already.", "Move it away; --from REF takes a root from git.")
    new = _on_toolkit(replace(model, major=major, root=root, status=status), toolkit, published)
    seed = seeding.find_seed(repository, major, ref)
    with _changing(repository, new, keep=keep) as backup:
        seeding.plant(repository, seed, new)
        configuration.add(repository, model, new)
        workspace = _relock(repository, new)
        unused = overrides.unused_on(workspace, new)
        for path in (repository.root / root).glob("overrides/*.toml"):
            seeding.prune(path, [pattern for file, pattern in unused if path.match(file)])
        tables = _take_snapshots(workspace, new)
        return LineChange(new, backup, str(seed), follow_ups=tables + _follow_ups(repository, ""))


def retire(repository: Repository, line: Line) -> LineChange:
    if isinstance(line, WheelLine):
        return _retire_further(repository, line)
    if len(repository.registry.lines) == 1:
        raise UsageError(f"CUDA {line.major} is the only line in {REGISTRY_PATH}.", "Add another first.")
    with _changing(repository, line, keep=False) as backup:
        configuration.retire(repository, line)
        for directory in _directories(repository, line):
            files.remove_tree(directory)
        Lockfile(repository).record(update=False)
        _pin_wheels(repository)
        return LineChange(line, backup, follow_ups=_follow_ups(repository, line.toolkit))


def _add_on_shared_root(repository: Repository, model: Line, new: Line, *, ref: str | None, keep: bool) -> LineChange:
    if ref is not None:
        raise UsageError(
            f"CUDA {new.toolkit} shares the root {new.root}, so there is none to seed.", "Leave out --from."
        )
    with _changing(repository, new, keep=keep) as backup:
        configuration.add(repository, model, new)
        tables = _take_snapshots(_relock(repository, new), new)
        return LineChange(new, backup, follow_ups=tables + _follow_ups(repository, ""))


def _add_further(
    repository: Repository, line: Line, toolkit: str, *, ref: str | None, published: str, keep: bool
) -> LineChange:
    if not repository.registry.wheels.distribution:
        raise UsageError(
            f"CUDA {line.major} is a line already, and {REGISTRY_PATH} has no [wheels] for a further toolkit.",
            f"To move the line: `cudev line bump {line.major} {toolkit}`.",
        )
    if ref is not None:
        raise UsageError(f"CUDA {toolkit} shares the root {line.root}, so there is none to seed.", "Leave out --from.")
    new = _on_toolkit(WheelLine(**vars(line)), toolkit, published)
    # The platforms of the line's newest toolkit.
    *_, newest = (each for each in repository.registry.all_lines if each.major == line.major)
    new = replace(new, platforms=newest.platforms)
    _require_free_series(repository, new)
    return _change_further(repository, None, new, keep=keep)


def _change_further(repository: Repository, old: Line | None, new: Line, *, keep: bool) -> LineChange:
    """Its API is compared with that of the toolkit which it replaces, or else with the line's conda pin."""
    with _changing(repository, *filter(None, [old]), new, keep=keep) as backup:
        before = history.of_checkout(repository.root, old.series if old else "")
        if old:
            configuration.bump_further(repository, old, new)
        else:
            configuration.add_further(repository, new)
        tables = _take_snapshots(_pin_wheels(repository), new)
        # Only now, because the generator takes what the old snapshot holds for reviewed.
        for directory in _directories(repository, old) if old and old.series != new.series else ():
            files.remove_tree(directory)
        changes = history.changes(before, history.of_checkout(repository.root, new.series))
        follow_ups = tables + _follow_ups(repository, old.toolkit if old and old.toolkit != new.toolkit else "")
        return LineChange(new, backup, changes=changes, follow_ups=follow_ups)


def _retire_further(repository: Repository, line: WheelLine) -> LineChange:
    with _changing(repository, line, keep=False) as backup:
        configuration.retire_further(repository, line)
        for directory in _directories(repository, line):
            files.remove_tree(directory)
        _pin_wheels(repository)
        change = LineChange(line, backup, follow_ups=_follow_ups(repository, line.toolkit))
    for platform in platforms.BUILT.values():
        files.remove_tree(toolkits.wheels_root(repository, line, platform))
    return change


def _require_free_series(repository: Repository, new: Line, replaced: Line | None = None) -> None:
    for other in repository.registry.all_lines:
        if other.series == new.series and other != replaced:
            remedy = f"To move it: `cudev line bump {other.name} {new.toolkit}`."
            raise UsageError(
                f"CUDA {new.series} is registered already, as {other.toolkit}.",
                f"First run `cudev line retire {other.name}`." if replaced and not other.is_conda_pin else remedy,
            )


def _major_of(toolkit: str) -> int:
    if not (parts := re.fullmatch(r"([1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)", toolkit, re.ASCII)):
        raise UsageError(
            f"'{toolkit}' is not an exact toolkit version.", "Write its three parts, as MAJOR.MINOR.PATCH."
        )
    return int(parts[1])


def _on_toolkit(line: Line, toolkit: str, published: str) -> Line:
    """Within one series, the development version never falls, because releases may have passed it."""
    if published and not re.fullmatch(r"\d[\w.]*", published):
        raise UsageError(
            f"'{published}' is not a version.", "Give --published that of NVIDIA's wheel for this toolkit."
        )
    series = toolkit.rpartition(".")[0]
    if series != line.series:
        published = published or f"{series}.0"
    published = published or line.published
    dev_version = first_development(toolkit, published)
    if series == line.series:
        dev_version = max(line.dev_version, dev_version, key=Version)
    return replace(line, toolkit=toolkit, dev_version=dev_version, published=published)


def _directories(repository: Repository, line: Line) -> list[Path]:
    """The line's root, and its snapshots in the packages that serve all lines. A shared root is left out."""
    names = [snapshots.directory(package, line) for package in snapshots.covered(repository.registry, line)]
    if line.shared_root or not line.is_conda_pin:
        return [repository.root / name for name in names]
    return [repository.root / name for name in (line.root, *names) if not name.startswith(f"{line.root}/")]


@contextmanager
def _changing(repository: Repository, *lines: Line, keep: bool) -> Iterator[Path]:
    lockfile = Lockfile(repository)
    lockfile.sync()
    paths = [*configuration.paths(repository), *lockfile.paths()]
    paths += [repository.root / name for name in (overrides.DORMANT_PATH, WHEEL_PINS_PATH, CROSS_PINS_PATH)]
    paths += dict.fromkeys(directory for line in lines for directory in _directories(repository, line))
    with transaction.all_or_nothing(repository, paths, keep=keep, line=lines[-1]) as backup:
        yield backup


def _relock(repository: Repository, line: Line) -> Workspace:
    """Returns the workspace as the edited files describe it."""
    edited = Repository(repository.root)
    configuration.pin_toolkit(edited, line, whole=True)
    try:
        Lockfile(edited).record(update=False)
    except UsageError as error:
        # Some toolkits' debuggers were built for other Pythons only.
        if "cuda-gdb" not in error.cause or not configuration.pin_toolkit(edited, line, whole=False):
            raise UsageError(
                f"CUDA {line.toolkit} cannot be installed: {error.cause}",
                "`pixi search cuda-toolkit` lists those on offer.",
            ) from error
        console.note(f"CUDA {line.toolkit}'s cuda-gdb cannot be installed here, so the toolkit is pinned by its parts.")
        Lockfile(edited).record(update=False)
    return _pin_wheels(repository)


def _pin_wheels(repository: Repository) -> Workspace:
    """Returns the workspace as the edited files describe it."""
    while True:
        workspace = Workspace(Repository(repository.root))
        CrossLockfile(workspace.repository).record(update=False)
        try:
            wheel_locking.record(workspace)
        except wheel_locking.PlatformLacksToolkitError as error:
            if not configuration.drop_platform(repository, error.line, error.platform):
                raise
            console.note(f"warning: {error.cause}\n{error.platform} is taken out of its 'platforms'.")
        else:
            return workspace


def _take_snapshots(workspace: Workspace, line: Line) -> list[Drift]:
    (registered,) = workspace.repository.registry.select_lines(line.name)
    # Each takes a cross build, and perhaps Wine, which moving a toolkit should not wait for.
    remedy = "Run `pixi run cudev abi snapshot {} --platform {}`."
    later = [
        Drift(REGISTRY_PATH, f"the snapshot for {each} was not taken.", remedy.format(registered.option, each))
        for each in registered.platforms
    ]
    return review.take_snapshots(workspace, registered) + later


def _follow_ups(repository: Repository, old_toolkit: str) -> list[Drift]:
    edited = Repository(repository.root)
    found = [*overrides.record_dormant(edited), *checking.find_drift(edited)]
    if old_toolkit:
        holders = git.run(repository.root, "grep", "-lzwF", old_toolkit).stdout.split("\0")[:-1]
        mentions = [file for file in holders if file.endswith(".md") and "/releases/" not in file]
        found += [Drift(file, f"it mentions {old_toolkit}.", "See whether that still holds.") for file in mentions]
    return found
