"""The cache of compiled programs on disk. It takes no lock, so a killed process can block nobody."""

from __future__ import annotations

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from cuda.core._compile.caches import Key, ProgramCacheResource, Value, key_bytes, size_limit, value_bytes
from cuda.core._platform import IS_WINDOWS, cache_directory

# Only files with such names are counted or removed, whatever else the directory holds.
_ENTRIES = f"entries/{'[0-9a-f]' * 2}/{'[0-9a-f]' * 62}"
_DRAFT_PREFIX = "entry-"
# A draft of this age has lost its writer.
_ABANDONED_SECONDS = 3600
_WINDOWS_PAUSES = (0.005, 0.01, 0.02, 0.05, 0.1)


class FileStreamProgramCache(ProgramCacheResource):
    """A directory that processes share, by default `cuda-python/program-cache` in the user's cache directory.

    Each entry is one file of plain code, which appears whole or not at all. After a write that passes
    `max_size_bytes`, the least recently used entries go.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, *, max_size_bytes: int | None = None) -> None:
        self._limit = size_limit(max_size_bytes)
        self._root = cache_directory() / "program-cache" if path is None else Path(path).absolute()
        self._root.mkdir(parents=True, exist_ok=True)
        self._remove_abandoned_drafts()

    def _path(self, key: Key) -> Path:
        name = hashlib.sha256(key_bytes(key)).hexdigest()
        return self._root / "entries" / name[:2] / name[2:]

    def __getitem__(self, key: Key) -> bytes:
        path, read = self._path(key), list[bytes]()
        with suppress(FileNotFoundError):
            _when_not_in_use(lambda: read.append(path.read_bytes()))
        if not read:
            raise KeyError(key)
        _mark_used(path)
        return read[0]

    def __setitem__(self, key: Key, value: Value) -> None:
        path, code = self._path(key), value_bytes(value)
        if self._limit is not None and len(code) > self._limit:
            return _remove(path)
        drafts = self._root / "tmp"
        for folder in (drafts, path.parent):
            folder.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(prefix=_DRAFT_PREFIX, dir=drafts)
        try:
            with open(descriptor, "wb") as file:
                file.write(code)
                file.flush()
                os.fsync(descriptor)
            _mark_used(Path(draft))
            # If somebody has deleted the cache meanwhile, this entry went with it.
            with suppress(FileNotFoundError):
                _when_not_in_use(lambda: os.replace(draft, path))
        finally:
            _remove(Path(draft))
        if self._limit is not None:
            self._shrink_to(self._limit)

    def __delitem__(self, key: Key) -> None:
        try:
            _when_not_in_use(self._path(key).unlink)
        except FileNotFoundError:
            raise KeyError(key) from None

    def __len__(self) -> int:
        return sum(1 for _ in self._files(_ENTRIES))

    def clear(self) -> None:
        """Removes every entry. What other processes are just writing still arrives."""
        for path, _ in self._files(_ENTRIES):
            _remove(path)
        self._remove_abandoned_drafts()

    def _files(self, pattern: str) -> Iterator[tuple[Path, os.stat_result]]:
        for path in self._root.glob(pattern):
            with suppress(FileNotFoundError):
                yield path, path.stat()

    def _remove_abandoned_drafts(self) -> None:
        for path, status in self._files(f"tmp/{_DRAFT_PREFIX}*"):
            if time.time() - status.st_mtime > _ABANDONED_SECONDS:
                # A cache that we may only read is still of use.
                with suppress(OSError):
                    path.unlink()

    def _shrink_to(self, limit: int) -> None:
        entries = sorted(self._files(_ENTRIES), key=lambda entry: entry[1].st_atime_ns)
        excess = sum(status.st_size for _, status in entries) - limit
        for path, status in entries:
            if excess <= 0:
                break
            _remove(path)
            excess -= status.st_size


def _mark_used(path: Path) -> None:
    """File systems record reads coarsely, or not at all."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))


def _remove(path: Path) -> None:
    _when_not_in_use(lambda: path.unlink(missing_ok=True))


def _when_not_in_use(action: Callable[[], object]) -> None:
    """Windows refuses a file that another process has open. If that lasts, the action is left out."""
    for pause in _WINDOWS_PAUSES:
        try:
            action()
            return
        except PermissionError:
            if not IS_WINDOWS:
                raise
            time.sleep(pause)
