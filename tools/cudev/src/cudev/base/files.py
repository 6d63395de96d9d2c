"""File operations that survive interruption and concurrency."""

import fcntl
import hashlib
import json
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cudev.base import console, json_text, process


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def is_executable(content: bytes) -> bool:
    return content.startswith((b"\x7fELF", b"#!"))


def read_text(path: Path) -> str:
    """The text without a BOM or carriage returns. Empty when the file is missing."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return ""


def _temporary(path: Path) -> Path:
    """Named by thread, not by process, because suites that run side by side may write the same file."""
    return path.with_name(f".{path.name}.{threading.get_native_id()}.tmp")


def write_text(path: Path, text: str) -> None:
    """Replace the file in one step, so that no reader sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = _temporary(path)
    try:
        temporary.write_text(text, encoding="utf-8")
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def point_link(link: Path, target: Path) -> None:
    """Create or redirect a symbolic link in one step."""
    if not link.is_symlink() or link.readlink() != target:
        link.parent.mkdir(parents=True, exist_ok=True)
        temporary = _temporary(link)
        temporary.symlink_to(target)
        temporary.replace(link)


def read_stamp(path: Path) -> dict[str, Any]:
    """A stamp only saves work, so one that is missing or damaged reads as empty."""
    try:
        value = json_text.parse(read_text(path))
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def write_stamp(path: Path, value: Mapping[str, object]) -> None:
    write_text(path, json.dumps(value, indent=1))


def remove_tree(path: Path) -> None:
    if path.is_symlink() or path.is_file():
        path.unlink()
    elif path.exists():
        shutil.rmtree(path)


@contextmanager
def locked(path: Path, holder: str) -> Iterator[None]:
    """Hold an exclusive lock, which the process runner hands down to its children.

    After `kill -9`, orphaned compilers therefore keep the next build out until they have stopped writing.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    process.held_locks.append(descriptor)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            console.note(f"Waiting for {holder} to finish ...")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
        # Not reached on an interrupt, when children may still be at work.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
    finally:
        process.held_locks.remove(descriptor)
        os.close(descriptor)
