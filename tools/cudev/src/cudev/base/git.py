"""Questions for git."""

import os
import shutil
from pathlib import Path

from cudev.base import process
from cudev.base.errors import UsageError


def run(root: Path, *arguments: str) -> process.Completed:
    return process.capture(["git", *arguments], cwd=root, env=os.environ)


def is_tracked(root: Path, path: str) -> bool:
    """False also in a source archive, where there is no repository and perhaps no git."""
    return shutil.which("git") is not None and run(root, "ls-files", "--error-unmatch", "--", path).status == 0


def is_shallow(root: Path) -> bool:
    return run(root, "rev-parse", "--is-shallow-repository").stdout.strip() == "true"


def read_file(root: Path, commit: str, path: str) -> str | None:
    """The text at that commit, without a BOM. None if the commit lacks the file."""
    result = run(root, "cat-file", "blob", f"{commit}:./{path}")
    return result.stdout.removeprefix("\ufeff") if result.status == 0 else None


def commit_of(root: Path, ref: str) -> str | None:
    found = run(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return found.stdout.strip() if found.status == 0 else None


def require_commit(root: Path, ref: str) -> str:
    if commit := commit_of(root, ref):
        return commit
    raise UsageError(f"{ref!r} is not a commit in {root}.", "Check its spelling, or fetch it.")
