"""surface.toml: a surface as sorted lines, less whatever the generator's files beside it already say."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from cudev.abi.surface.described import Description, implied_module
from cudev.abi.surface.model import SECTIONS, Module, Surface, usual_members
from cudev.base import files
from cudev.base.errors import UsageError
from cudev.base.tables import Table

NAME = "surface.toml"
FORMAT_VERSION = 1

REMEDY = "Write it again with `cudev abi snapshot`."
# TOML that is cut at a line is still TOML. So a file announces its last line, as the generator's files do.
PROMISE = '# It is whole only with its last line, "# End."'
END = "# End."
_LINE_LENGTH = 120
# Stands for a module's `usual-members` in a class's list.
_USUAL = "*"
# Only the headers know these, so inspection cannot disagree.
_NOT_INSPECTED = ("offsets",)


_FACTS = {field.name: field.type for field in fields(Module)}


def dump(surface: Surface, descriptions: Mapping[str, Description] | None = None) -> str:
    """`descriptions` are the generator's files that will lie beside it, by library."""
    lines = ["# Written by `cudev abi snapshot`. docs/abi.md says how to read it.", PROMISE]
    lines.append(f"version = {FORMAT_VERSION}")
    for name, module in sorted(surface.items()):
        lines += _dump_module(name, module, descriptions or {})
    return "\n".join([*lines, "", END, ""])


def _dump_module(name: str, module: Module, descriptions: Mapping[str, Description]) -> Iterator[str]:
    title, last = f"modules.{_key(name)}", name.rpartition(".")[2]
    yield from ("", f"[{title}]")
    implied = Module()
    if library := next((each for each in (last, last.removeprefix("cy")) if each in descriptions), ""):
        implied = implied_module(descriptions[library], library, name)
        yield f'described-by = "{library}.toml"'
    own = {}
    for section, facts in module.sections().items():
        guesses = implied.sections()[section]
        own[section] = {key: value for key, value in facts.items() if guesses.get(key) != value}
        absent = [] if section in _NOT_INSPECTED else sorted(guesses.keys() - facts.keys())
        if len(absent) > len(facts) - len(own[section]):
            own[section] = facts
            yield f'without.{section} = "all"'
        elif absent:
            yield from entry(f"without.{section}", absent)
    if usual := usual_members(own["classes"]):
        yield from entry("usual-members", sorted(usual))
        own["classes"] = {
            key: [_USUAL, *sorted(set(members) - usual)] if usual <= set(members) else members
            for key, members in own["classes"].items()
        }
    for section, facts in own.items():
        yield from _section(f"{title}.{section}", facts)


def load(path: Path, label: str) -> Surface:
    """`path` is a surface.toml under any name, one of the generator's files, or the directory that holds them."""
    if path.is_dir():
        if (path / NAME).is_file():
            return load(path / NAME, f"{label}/{NAME}")
        if any(PROMISE in files.read_text(each) for each in path.glob("*.toml")):
            raise UsageError(f"{label} lacks {NAME}, which lists its modules.", REMEDY)
        parts = (load(each, f"{label}/{each.name}") for each in sorted(path.glob("*.toml")))
        return {name: module for part in parts for name, module in part.items()}
    top = load_table(path, label)
    if "provenance" in top.values:
        return _load_description(path, label, top)
    top.allow("version", "modules")
    if not top.named("modules"):
        raise UsageError(f"{label} lists no module.", REMEDY)
    descriptions: dict[str, Description] = {}
    return {name: _module(name, table, path, descriptions) for name, table in top.named("modules").items()}


def load_table(path: Path, label: str) -> Table:
    text = files.read_text(path)
    if PROMISE in text and END not in map(str.strip, text.splitlines()):
        raise UsageError(f"{label} is cut short: its last line, '{END}', is missing.", REMEDY)
    top = Table.load(path, label)
    if "version" not in top.values:
        raise UsageError(f"{label} is not a snapshot.", "Give a wheel, an installed tree, a snapshot or a git ref.")
    top.require_format(FORMAT_VERSION, *top.values)
    return top


def _load_description(path: Path, label: str, top: Table) -> Surface:
    """One library's two modules, as far as that file alone tells."""
    title = re.search(r"# The API of ([\w.]+)\.(\w+)\.", files.read_text(path))
    if title is None:
        raise UsageError(f"{label} has lost its first line, which names its module.", REMEDY)
    names = (f"{title[1]}.{title[2]}", f"{title[1]}.cy{title[2]}")
    return {name: _implied(top.values, title[2], name, label) for name in names}


def _implied(description: Description, library: str, module: str, label: str) -> Module:
    try:
        return implied_module(description, library, module)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{label} is damaged: {error!r}.", REMEDY) from error


def _module(name: str, table: Table, path: Path, descriptions: dict[str, Description]) -> Module:
    table.allow("described-by", "without", "usual-members", *SECTIONS)
    module = Module()
    if file := Path(table.get("described-by", str, "")).name:
        if not path.with_name(file).is_file():
            raise table.error(f"{file} is not beside it.", "Keep a snapshot's directory together.")
        if file not in descriptions:
            descriptions[file] = load_table(path.with_name(file), file).values
        module = _implied(descriptions[file], Path(file).stem, name, file)
    without = table.table("without")
    without.allow(*SECTIONS)
    for section, facts in module.sections().items():
        for key in list(facts) if without.values.get(section) == "all" else without.get(section, list[str], []):
            facts.pop(key, None)
        facts.update(table.get(section, dict, {}))
        if damaged := [key for key, value in facts.items() if not _is_sound(section, key, value)]:
            raise table.error(f"{section}.{damaged[0]} is damaged.", REMEDY)
    usual = table.get("usual-members", list[str], [])
    module.classes |= {key: sorted([*usual, *each[1:]]) for key, each in module.classes.items() if each[:1] == [_USUAL]}
    return module


def _is_sound(section: str, name: str, fact: object) -> bool:
    try:
        msgspec.convert({name: fact}, _FACTS[section])
    except msgspec.ValidationError:
        return False
    return section != "structs" or bool(fact)


def _section(title: str, facts: Mapping[str, Any]) -> Iterator[str]:
    if any(isinstance(value, dict) for value in facts.values()):
        for name in sorted(facts):
            yield from _section(f"{title}.{_key(name)}", facts[name]) if facts[name] else (f"[{title}.{_key(name)}]",)
    elif facts:
        yield from ("", f"[{title}]")
        for name in sorted(facts):
            yield from entry(_key(name), facts[name])


def entry(key: str, value: object) -> list[str]:
    item = tomlkit.item(value)
    if isinstance(item, tomlkit.items.Array):
        item.multiline(len(f"{key} = {item.as_string()}") > _LINE_LENGTH)
    return [f"{key} = {item.as_string()}"]


def _key(name: str) -> str:
    return tomlkit.key(name).as_string()
