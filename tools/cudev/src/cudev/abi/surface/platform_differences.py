"""platforms/NAME.toml: what a platform's snapshot differs in from that of linux-64, which lies in the directory above.

A change that every platform shares leaves it as it is, so it needs no emulator.
"""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from cudev.abi.surface import snapshot_file
from cudev.base import files
from cudev.base.errors import UsageError
from cudev.project.platforms import HOST

FORMAT_VERSION = 1
_Keys = tuple[str, ...]
_Tables = dict[str, Any]


def path(directory: str | Path, platform: str) -> Path:
    return Path(directory, "platforms", f"{platform}.toml")


def dump(reference: Path, texts: Mapping[str, str], platform: str) -> str:
    """`texts` are the files of the platform's whole snapshot, by name."""
    own = {Path(name).stem: tomllib.loads(text) for name, text in texts.items()}
    found = list(_compare(_read(reference), own, ()))
    lines = [
        f"# What {platform} differs in from {HOST}. Written by `cudev abi snapshot --platform {platform}`.",
        snapshot_file.PROMISE,
        f"version = {FORMAT_VERSION}",
        *snapshot_file.entry("absent", [_dotted(keys) for keys, value in found if value is None]),
    ]
    tables: dict[_Keys, list[str]] = {}
    for keys, value in (each for each in found if each[1] is not None):
        if value == {}:
            tables["own", *keys] = []
        else:
            tables.setdefault(("own", *keys[:-1]), []).extend(snapshot_file.entry(_dotted(keys[-1:]), value))
    for keys, entries in tables.items():
        lines += ["", f"[{_dotted(keys)}]", *entries]
    return "\n".join([*lines, "", snapshot_file.END, ""])


def restore(reference: Path, platform: str, target: Path, label: str) -> None:
    """Write the platform's whole snapshot into `target`."""
    name = path(label, platform).as_posix()
    top = snapshot_file.load_table(path(reference, platform), name)
    top.allow("version", "absent", "own")
    whole = _read(reference)
    for dotted in top.get("absent", list[str], []):
        try:
            _remove(whole, tomllib.loads(f"{dotted} = 0"))
        except tomllib.TOMLDecodeError:
            raise UsageError(f"{name} is damaged: '{dotted}' is no key.", snapshot_file.REMEDY) from None
    _update(whole, top.values.get("own", {}))
    for stem, tables in whole.items():
        files.write_text(target / f"{stem}.toml", tomlkit.dumps(tables))


def _read(directory: Path) -> _Tables:
    return {each.stem: snapshot_file.load_table(each, str(each)).values for each in sorted(directory.glob("*.toml"))}


def _compare(usual: _Tables, own: _Tables, above: _Keys) -> Iterator[tuple[_Keys, Any]]:
    """Each key that `own` has another value for, which is None if it lacks the key."""
    for key in sorted(usual.keys() | own.keys()):
        old, new = usual.get(key), own.get(key)
        if isinstance(new, dict) and new:
            yield from _compare(old if isinstance(old, dict) else {}, new, (*above, key))
        elif old and new == {}:
            yield from (((*above, key, inner), None) for inner in sorted(old))
        elif old != new:
            yield (*above, key), new


def _remove(tables: _Tables, chain: _Tables) -> None:
    ((key, rest),) = chain.items()
    if not rest:
        tables.pop(key, None)
    elif isinstance(tables.get(key), dict):
        _remove(tables[key], rest)


def _update(tables: _Tables, own: _Tables) -> None:
    for key, value in own.items():
        if isinstance(value, dict) and isinstance(tables.get(key), dict):
            _update(tables[key], value)
        else:
            tables[key] = value


def _dotted(keys: _Keys) -> str:
    return ".".join(tomlkit.key(key).as_string().replace('"', "'") for key in keys)
