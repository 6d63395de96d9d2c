"""Reads the generator's TOML files into frozen dataclasses, naming any mistake."""

from __future__ import annotations

import dataclasses
import difflib
import sys
import types
import typing
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, TypeVar

from cubindgen.errors import GeneratorError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT_VERSION = 1
T = TypeVar("T")


def read(path: Path, shape: type[T]) -> T:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise GeneratorError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise GeneratorError(f"cannot read {path}: {error}. Mend the file.") from None
    if table.pop("version", None) != FORMAT_VERSION:
        raise GeneratorError(f"{path} must start with `version = {FORMAT_VERSION}`, the format this generator reads.")
    return typing.cast("T", _convert(table, shape, str(path)))


def suggest(word: str, known: Iterable[str]) -> str:
    choices = sorted(known)
    close = difflib.get_close_matches(word.lower(), choices, n=1) or difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(choices)}."


def _convert(value: Any, shape: Any, where: str) -> Any:
    origin, arguments = typing.get_origin(shape), typing.get_args(shape)
    if dataclasses.is_dataclass(shape):
        return _convert_table(_expect(value, dict, where), shape, where)
    if origin is types.UnionType:
        return _convert(value, arguments[0], where)
    if origin is Literal:
        if value not in arguments:
            raise GeneratorError(f"{where}: unknown value `{value}`. {suggest(str(value), filter(None, arguments))}")
        return value
    if origin is tuple:
        items = enumerate(_expect(value, list, where), 1)
        return tuple(_convert(item, arguments[0], f"{where} #{number}") for number, item in items)
    if origin is dict:
        return {k: _convert(v, arguments[1], f"{where}.{k}") for k, v in _expect(value, dict, where).items()}
    return _expect(value, shape, where)


def _convert_table(table: dict[str, Any], shape: Any, where: str) -> Any:
    hints = typing.get_type_hints(shape)
    keys = {field.name.replace("_", "-"): field for field in dataclasses.fields(shape)}
    for key in table.keys() - keys.keys():
        raise GeneratorError(f"{where}: unknown key `{key}`. {suggest(key, keys)}")
    for key, field in keys.items():
        if field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING and not table.get(key):
            raise GeneratorError(f"{where}: `{key}` is missing or empty. Add it.")
    return shape(**{keys[k].name: _convert(v, hints[keys[k].name], f"{where}: {k}") for k, v in table.items()})


def _expect(value: Any, kind: type, where: str) -> Any:
    if type(value) is not kind:
        wanted = {dict: "a table", list: "a list", str: "a quoted string", int: "an integer", bool: "true or false"}
        raise GeneratorError(f"{where}: found {value!r}. Write {wanted[kind]} there.")
    return value
