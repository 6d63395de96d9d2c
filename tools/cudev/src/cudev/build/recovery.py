"""Undoing what a killed build leaves behind."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cudev.base import files


@contextmanager
def guarded(directory: Path) -> Iterator[None]:
    """Wrap a run of ninja in `directory`, first repairing the last run if it never returned."""
    marker = directory / "cudev-running"
    if marker.exists():
        _remove_unfinished_outputs(directory, marker.stat().st_mtime_ns)
    files.write_text(marker, "")
    yield
    marker.unlink()


def _remove_unfinished_outputs(directory: Path, started: int) -> None:
    """Remove what was written after `started` by a command whose end ninja did not log.

    ninja rebuilds an output that its log lacks, but trusts a half-written one that an older entry covers.
    """
    logged = {}
    for entry in files.read_text(directory / ".ninja_log").splitlines():
        fields = entry.split("\t")
        if len(fields) == 5 and fields[2].isdecimal():
            logged[fields[3]] = int(fields[2])
    for name, logged_time in logged.items():
        output = directory / name
        if logged_time < started and output.is_file() and output.lstat().st_mtime_ns >= started:
            output.unlink()
