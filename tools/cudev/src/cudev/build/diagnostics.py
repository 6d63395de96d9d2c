"""Turning a build log into one message."""

import errno
import itertools
import os
import re
from pathlib import Path

from cudev.base import files
from cudev.base.errors import CudevError, FailedError, UnavailableError, UsageError

_GENERATOR_ERROR = "cubindgen: error: "
_COMPILER_ERROR = re.compile(r"\S.*: (fatal )?error: |.*undefined reference to ")
_CYTHON_ERROR = re.compile(r"(?!warning|performance hint)\S.*\.(pyx|pxd|pxi):\d+:\d+: (?!warning|note)")
_EXCEPTION = re.compile(r"[\w.]+(Error|Exception)\b")
_NINJA_LINE = re.compile(r"ninja: |\[\d+/\d+\] ")
_MAX_LINES = 12


def build_error(what: str, log: Path) -> CudevError:
    lines = re.sub(r"\x1b\[[0-9;]*[mK]", "", files.read_text(log)).splitlines()
    if any(os.strerror(errno.ENOSPC) in line for line in lines):
        return UnavailableError(f"{what} failed: the disk is full.", "Free some space, then run this again.")
    for number, line in enumerate(lines):
        # The generator reports a user's mistake with its own remedy; the log adds nothing.
        if line.startswith(_GENERATOR_ERROR):
            message = itertools.takewhile(lambda each: not _NINJA_LINE.match(each), lines[number:])
            return UsageError("\n".join(message).strip().removeprefix(_GENERATOR_ERROR))
    excerpt = "\n".join(f"  {line}" for line in _first_error(lines)[:_MAX_LINES])
    return FailedError(f"{what} failed:\n{excerpt}", f"The full log is {log}")


def _first_error(lines: list[str]) -> list[str]:
    for number, line in enumerate(lines):
        if _COMPILER_ERROR.match(line) or line.startswith("CMake Error"):
            return [line, *_continuation(lines[number + 1 :])]
        if _CYTHON_ERROR.match(line) or _EXCEPTION.match(line):
            return [line]
    return lines[-_MAX_LINES:]


def _continuation(lines: list[str]) -> list[str]:
    """The indented lines that follow a message: gcc's quoted source, or CMake's explanation."""
    end = next((number for number, line in enumerate(lines) if line and not line.startswith(" ")), len(lines))
    return [line for line in lines[:end] if line]
