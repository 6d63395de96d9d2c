"""The tree that every distribution is built from: an sdist's contents, which need neither git nor the repository."""

import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cudev.base import files, git, tags, versioning
from cudev.base.errors import UsageError
from cudev.base.registry import Target
from cudev.base.repository import Repository
from cudev.base.tables import Table
from cudev.build.versions import exact_version

NOTES = "releases"
_RELATIVE_LINK = re.compile(r"(\]\(|^\[[^\]]+\]: +)(?![a-z]+:|#)([^\s)]+)", re.MULTILINE)


@dataclass(frozen=True)
class Sources:
    repository: Repository
    tag: tags.Tag | None = None
    """The release to build, as one commit may carry several: a candidate and the final, say."""

    def version(self, target: Target) -> str:
        if self.tag and target in self.tag.targets:
            return self.tag.version
        return exact_version(self.repository.root, target)

    def commit(self) -> str:
        if self._is_clone:
            return git.run(self.repository.root, "rev-parse", "HEAD").stdout.strip()
        return versioning.archival(self.repository.root).get("commit", "")

    def modified(self) -> bool:
        return self._is_clone and versioning.has_changes(self.repository.root)

    def tree(self, target: Target) -> dict[str, bytes]:
        """The package's directories in the repository's layout, under a pyproject.toml with everything settled."""
        root, version = self.repository.root, self.version(target)
        home = target.lines[0].expand(target.package.root)
        if not (root / home / "pyproject.toml").is_file():
            raise UsageError(f"{home} has no pyproject.toml.", f"Restore it, or correct {target.package.name}'s root.")
        released = ".dev" not in version
        tree = {name: (root / name).read_bytes() for name in self._names(target, home, untracked=not released)}
        tree.pop(f"{home}/pyproject.toml", None)
        tree["pyproject.toml"] = _toml(self._pyproject(target, home, version)).encode()
        if tree.pop(f"{home}/README.md", None) is not None:
            reference = tags.prefix(target) + version if released else "HEAD"
            base = f"{self.repository.registry.url}/blob/{reference}"
            tree["README.md"] = absolute_links(files.read_text(root / home / "README.md"), home, base).encode()
        return tree

    @property
    def _is_clone(self) -> bool:
        return (self.repository.root / ".git").exists()

    def _names(self, target: Target, home: str, *, untracked: bool) -> list[str]:
        root, line = self.repository.root, target.lines[0]
        wanted = [home, *map(line.expand, target.package.shared), "LICENSE"]
        if self._is_clone:
            others = ["--others", "--exclude-standard"] if untracked else []
            names = git.run(root, "ls-files", "-z", "--cached", *others, "--", *wanted).stdout.split("\0")
        else:
            paths = [path for name in wanted for path in (root / name, *(root / name).rglob("*"))]
            names = [path.relative_to(root).as_posix() for path in paths if "__pycache__" not in path.parts]
        # Tests need the repository, and a change to them or to the notes must not change a distribution.
        unwanted = [*map(line.expand, target.package.tests), *(f"{name}/tests" for name in wanted), f"{home}/{NOTES}"]
        prefixes = tuple(f"{name}/" for name in unwanted)
        return [name for name in names if (root / name).is_file() and not name.startswith(prefixes)]

    def _pyproject(self, target: Target, home: str, version: str) -> dict[str, Any]:
        document = dict(Table.load(self.repository.root / home / "pyproject.toml", f"{home}/pyproject.toml").values)
        project, tool = document.setdefault("project", {}), document.setdefault("tool", {})
        project["version"] = version
        if dynamic := [field for field in project.pop("dynamic", []) if field != "version"]:
            project["dynamic"] = dynamic
        tool.pop("dynamic-metadata", None)
        if target.package.metapackage:
            siblings = [other for other in self.repository.registry.targets if other.tag == target.tag]
            for requirements in (project.get("dependencies", []), *project.get("optional-dependencies", {}).values()):
                requirements[:] = [_pinned(text, siblings, version) for text in requirements]
        else:
            tool.setdefault("scikit-build", {}).setdefault("cmake", {})["source-dir"] = home
        return document


def pin(version: str) -> str:
    """How a metapackage of this version asks for its line's packages."""
    return ("~=" if re.fullmatch(r"[\d.]+", version) else "==") + version


def absolute_links(markdown: str, home: str, base: str) -> str:
    """A README is shown far from the repository, and must go on describing its own version."""
    return _RELATIVE_LINK.sub(lambda link: f"{link[1]}{base}/{posixpath.normpath(f'{home}/{link[2]}')}", markdown)


def mirror(tree: Mapping[str, bytes], directory: Path) -> None:
    """Make `directory` hold exactly `tree`. Unchanged files keep their times, so that ninja reuses their outputs."""
    for path in sorted(directory.rglob("*"), reverse=True):
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()
        elif path.is_file() and path.relative_to(directory).as_posix() not in tree:
            path.unlink()
    for name, data in tree.items():
        path = directory / name
        if not path.is_file() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


def _pinned(requirement: str, siblings: list[Target], version: str) -> str:
    named = any(requirement.partition("[")[0] == sibling.package.distribution for sibling in siblings)
    return requirement + pin(version) if named else requirement


def _toml(document: Mapping[str, Any]) -> str:
    def value(item: object) -> str:
        if isinstance(item, dict):
            return "{ " + ", ".join(pairs(item)) + " }"
        if isinstance(item, list):
            return "[" + ", ".join(map(value, item)) + "]"
        return json.dumps(item, ensure_ascii=False)

    def pairs(table: Mapping[str, Any]) -> list[str]:
        return [f"{key if re.fullmatch(r'[\w-]+', key) else value(key)} = {value(item)}" for key, item in table.items()]

    return "\n".join("\n".join([f"[{name}]", *pairs(table), ""]) for name, table in document.items())
