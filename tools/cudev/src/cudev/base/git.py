"""Questions for git."""

import os
import shutil
from pathlib import Path

from cudev.base import process


def run(root: Path, *arguments: str) -> process.Completed:
    return process.capture(["git", *arguments], cwd=root, env=os.environ)


def is_tracked(root: Path, path: str) -> bool:
    """False also in a source archive, where there is no repository and perhaps no git."""
    return shutil.which("git") is not None and run(root, "ls-files", "--error-unmatch", "--", path).status == 0
