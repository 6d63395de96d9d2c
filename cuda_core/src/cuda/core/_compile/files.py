"""What compiling leaves in the user's cache directory. All of it is safe to delete."""

from __future__ import annotations

import hashlib
from pathlib import Path

from cuda.core._platform import cache_directory, write_whole


def store_source(source: bytes, name: str) -> Path:
    """A file that outlasts the process, as a profiler's report and a cached cubin do. One source has one path."""
    path = cache_directory() / "sources" / hashlib.sha256(source).hexdigest()[:16] / name
    write_whole(path, source)
    return path
