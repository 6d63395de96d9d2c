"""What each configuration file says about a line, and how that is added, moved and removed."""

import re
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from cudev.ci.matrix_file import LISTS, MATRIX_PATH
from cudev.lines.document import Document, Selector, Statement, with_value
from cudev.project.registry import REGISTRY_PATH, Line
from cudev.project.repository import Repository
from cudev.workspace.pixi import MANIFEST, TOOLKIT, TOOLKIT_PARTS, line_of

_SANITIZER = "cuda-sanitizer-api"
_FURTHER = ("toolkits",)


def paths(repository: Repository) -> list[Path]:
    """The pyproject.toml of a package that serves all lines has an extra for each, with its floor."""
    registry = repository.registry
    shared = dict.fromkeys(
        package.pyproject(line)
        for package in registry.packages
        for line in registry.lines
        if not package.has_own_root(line)
    )
    candidates = (repository.root / name for name in (REGISTRY_PATH, MANIFEST, MATRIX_PATH, *shared))
    return [path for path in candidates if path.is_file()]


def retarget(text: str, old: Line, new: Line) -> str:
    """Text about `old`, made to be about `new`. Any version of the old series becomes the new series' first."""

    def replacement(match: re.Match[str]) -> str:
        if match["ceiling"]:
            return f"<{new.major + 1}"
        if match[0] == str(old.major):
            return str(new.major)
        if match[0] == old.toolkit and not match.string[: match.start()].rstrip().endswith((">=", "~=")):
            return new.toolkit
        if old.series == new.series or not match["minor"]:
            return match[0]
        return f"{new.series}.0" if match["patch"] else new.series

    ceiling = rf"(?P<ceiling><\s*{old.major + 1}(?=(?:\.0)*(?!\.?\d)))"
    return re.sub(rf"{ceiling}|(?<![\d.]){old.major}(?P<minor>\.\d+)?(?P<patch>\.\d+)?(?!\d)", replacement, text)


def bump(repository: Repository, old: Line, new: Line) -> None:
    for document in _documents(repository):
        document.edit(_pinned(repository, document, old), lambda each: _changed(each, old, new))
        if document.path == repository.root / MATRIX_PATH:
            # A row that named the new toolkit was there to test one other than the pin, and it still does.
            document.edit(_pinned(repository, document, new), lambda each: _changed(each, new, old))


def add(repository: Repository, model: Line, new: Line) -> None:
    for document in _documents(repository):
        about = _pinned(repository, document, model)
        document.copy(about, lambda each: _changed(each, model, new), before=new.major < model.major)


def retire(repository: Repository, line: Line) -> None:
    for document in _documents(repository):
        document.remove(_about(line))


def add_further(repository: Repository, new: Line) -> None:
    for document in _documents(repository):
        if document.path == repository.root / REGISTRY_PATH:
            document.insert(_further_table(new), lambda each: each.table in (("lines",), _FURTHER))
        elif document.path == repository.root / MATRIX_PATH:
            for name in LISTS:
                _add_row(document, name, new)


def bump_further(repository: Repository, old: Line, new: Line) -> None:
    for document in _documents(repository):
        listed = [each for each in document.statements if each.table == _FURTHER and _names(old)(each)]
        if listed:
            document.insert(_further_table(new), lambda each: each.table == _FURTHER and _names(old)(each))
            document.remove(_names(old))
        else:
            document.edit(lambda e: e.key == "toolkit" and _names(old)(e), lambda e: with_value(e.text, new.toolkit))


def retire_further(repository: Repository, line: Line) -> None:
    for document in _documents(repository):
        document.remove(_names(line))


def drop_platform(repository: Repository, line: Line, platform: str) -> bool:
    """Returns whether the registry listed it in a form that can be edited."""
    document = Document(repository.root / REGISTRY_PATH, REGISTRY_PATH)

    def is_list(statement: Statement) -> bool:
        return statement.key == "platforms" and _names(line)(statement)

    is_listed = any(map(is_list, document.statements))
    kept = [each for each in line.platforms if each != platform]
    document.edit(is_list, lambda _: tomlkit.dumps({"platforms": kept}) if kept else "")
    document.save()
    return is_listed


def _further_table(line: Line) -> str:
    keys = {"toolkit": line.toolkit, "dev-version": line.dev_version, "published": line.published}
    lists = {"newer-headers": list(line.newer_headers), "platforms": list(line.platforms)}
    kept = {key: value for key, value in {**keys, **lists}.items() if value}
    return "[[toolkits]]\n" + tomlkit.dumps(kept)


def _add_row(matrix: Document, name: str, line: Line) -> None:
    rows = [each for each in matrix.statements if each.table == (name,)]
    if rows and not any(map(_names(line), rows)):
        matrix.insert(f'[[{name}]]\ntoolkit = "{line.toolkit}"\n', lambda each: each.table == (name,))


def _names(line: Line) -> Selector:
    """An entry of the registry or a row of the matrix."""
    return lambda statement: statement.contents.get("toolkit") == line.toolkit


def pin_toolkit(repository: Repository, line: Line, *, whole: bool) -> bool:
    """Make the full feature name the whole toolkit, or its parts without cuda-gdb. Returns whether it changed."""
    document = Document(repository.root / MANIFEST, MANIFEST)
    table = ("feature", line.environment("-full"), "dependencies")
    as_whole = {TOOLKIT: f"=={line.toolkit}"}
    as_parts = dict.fromkeys(TOOLKIT_PARTS, f"=={line.toolkit}") | {_SANITIZER: "*"}
    (first, *others), wanted = (as_parts, as_whole) if whole else (as_whole, as_parts)
    if not any(each.path == (*table, first) for each in document.statements):
        return False
    text = "".join(f'{name} = "{version}"\n' for name, version in wanted.items())
    document.edit(lambda each: each.path == (*table, first), lambda each: text)
    document.remove(lambda each: each.table == table and each.key in others)
    document.save()
    return True


def _documents(repository: Repository) -> Iterator[Document]:
    documents = [Document(path, str(path.relative_to(repository.root))) for path in paths(repository)]
    yield from documents
    for document in documents:
        document.save()


def _about(line: Line) -> Selector:
    """A table of the registry or the matrix, or a task, feature, environment or extra."""

    def chosen(statement: Statement) -> bool:
        if statement.table == ("lines",):
            return statement.contents.get("major") == line.major
        if str(statement.contents.get("toolkit", "")).startswith(f"{line.major}."):
            return True
        return any(line_of(name) == line.major for name in statement.path)

    return chosen


def _pinned(repository: Repository, document: Document, line: Line) -> Selector:
    """A matrix row on another toolkit of the line is there for that toolkit's sake."""
    if document.path == repository.root / MATRIX_PATH:
        return _names(line)
    return lambda statement: statement.table != _FURTHER and _about(line)(statement)


def _changed(statement: Statement, old: Line, new: Line) -> str:
    values = {"root": new.root, "status": new.status, "dev-version": new.dev_version, "published": new.published}
    if statement.table == ("lines",) and statement.key in values:
        return with_value(statement.text, values[statement.key])
    return statement.text if statement.key in ("newer-headers", "platforms") else retarget(statement.text, old, new)
