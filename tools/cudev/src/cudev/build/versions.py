"""A build's version, without starting git while HEAD and the tags stay where they are."""

from pathlib import Path

from cudev.base import files, git
from cudev.base.contents import files_under, signature
from cudev.project.registry import Line, Package, Target
from cudev.project.repository import Repository


def local(repository: Repository, package: Package, line: Line) -> tuple[str, str]:
    """The version, and perhaps a warning."""
    path = repository.state_dir / "versions" / f"{package.name}-{line.name}.json"
    refs = _state_of_refs(repository.root) if package.tag else []
    key = files.digest(repr([package, line, refs]))
    if (stamp := files.read_stamp(path)).get("key") == key:
        return stamp["version"], ""
    # Imported late, because a build with nothing to do should not wait for the parser of versions.
    from cudev.project.tags import local_version

    version, warning = local_version(repository.root, Target(package, (line,)))
    # At a tag, the version also depends on whether any tracked file is edited.
    if not package.tag or (refs and not warning and not git.tags(repository.root, "--points-at", "HEAD")):
        files.write_stamp(path, {"key": key, "version": version})
    return version, warning


def git_directories(root: Path) -> tuple[Path, Path]:
    """Where git keeps what is this worktree's own, and what all worktrees share."""
    own = root / ".git"
    if own.is_file():
        own = root / files.read_text(own).removeprefix("gitdir:").strip()
    return own, own / files.read_text(own / "commondir").strip()


def _state_of_refs(root: Path) -> list[str]:
    """Empty outside a clone. git replaces each of these files to change it."""
    own, common = git_directories(root)
    if not (head := files.read_text(own / "HEAD").strip()):
        return []
    names = (head.removeprefix("ref: "), "packed-refs", "shallow", "reftable/tables.list")
    paths = [own / "reftable/tables.list", *(common / name for name in names)]
    return [head, *(f"{path} {signature(path)}" for path in [*map(str, paths), *files_under(common / "refs/tags")])]
