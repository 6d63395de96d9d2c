"""Removing build outputs."""

from collections.abc import Sequence
from pathlib import Path

from cudev.base import files
from cudev.build.configuration import line_directory, lock_path
from cudev.project import platforms
from cudev.project.registry import Line
from cudev.project.repository import Repository
from cudev.workspace import emulators


def clean(repository: Repository, lines: Sequence[Line] | None, platform: str = "") -> list[Path]:
    """Remove the builds of `lines`, or with None everything under build/. Returns what was there.

    With a platform, only the builds for it go.
    """
    by_line = [line_directory(repository, line) for line in lines or repository.registry.all_lines]
    builds = [path for parent in by_line for path in parent.glob("*/") if platform in ("", _platform_of(path))]
    targets = builds if platform else by_line if lines else sorted(repository.build_dir.glob("*"))
    if not lines and (not platform or platforms.named(platform).is_windows):
        emulators.stop_wine(repository)
        targets = [*dict.fromkeys([*targets, emulators.wine_prefix(repository)])]
    present = [target for target in targets if target.exists()]
    for directory in builds:
        with files.locked(lock_path(repository, directory), f"the build in {directory}"):
            files.remove_tree(directory)
    for target in present:
        files.remove_tree(target)
    return present


def _platform_of(build: Path) -> str:
    return next((name for name in platforms.CROSS if f"-{name}-" in build.name), platforms.HOST)
