"""Reading TOML configuration, with messages that name the file, the key and the fix."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cudev.base.errors import UsageError, suggest

_KINDS: Mapping[type, str] = {
    str: "a string in quotes",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


@dataclass(frozen=True)
class Table:
    """One TOML table. A key that is read without a default is required."""

    values: Mapping[str, Any]
    where: str

    @classmethod
    def load(cls, path: Path, name: str) -> "Table":
        try:
            return cls(tomllib.loads(path.read_text(encoding="utf-8-sig")), name)
        except UnicodeDecodeError as error:
            raise UsageError(f"{name} is not UTF-8 text.", "Save it as UTF-8.") from error
        except tomllib.TOMLDecodeError as error:
            raise UsageError(
                f"{name} is not valid TOML: {error}.", "Correct that line. Versions and other text need quotes."
            ) from error

    def error(self, cause: str, remedy: str) -> UsageError:
        return UsageError(f"{self.where}: {cause}", remedy)

    def refuse_other_versions(self, supported: int) -> None:
        """Call it before `allow`: a newer format may have other keys, and its version is the more useful complaint."""
        if (version := self.get("version", int, supported)) != supported:
            raise self.error(
                f"format version {version} is not supported.", f"This cudev reads version {supported}; update it."
            )

    def allow(self, *keys: str) -> None:
        for key in self.values:
            if key not in keys:
                raise self.error(f"unknown key '{key}'.", suggest(key, keys))

    def get[T](self, key: str, kind: type[T], default: T | None = None) -> T:
        if key in self.values:
            return self._typed(key, self.values[key], kind)
        if default is None:
            raise self.error(f"'{key}' is missing.", f"Add it, as {_KINDS[kind]}.")
        return default

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        value = self.get(key, str, default)
        if value != default and value not in choices:
            raise self.error(f"unknown {key} '{value}'.", suggest(value, choices))
        return value

    def strings(self, key: str, *, required: bool = False) -> tuple[str, ...]:
        values = self.get(key, list, None if required else [])
        if required and not values:
            raise self.error(f"'{key}' is empty.", "Give it at least one entry.")
        return tuple(self._typed(key, value, str) for value in values)

    def string_table(self, key: str) -> tuple[tuple[str, str], ...]:
        return tuple((name, self._typed(name, value, str)) for name, value in self.get(key, dict, {}).items())

    def array(self, key: str) -> list["Table"]:
        """The `[[key]]` tables."""
        return [
            Table(self._typed(key, value, dict), f"{self.where}, [[{key}]] entry {number}")
            for number, value in enumerate(self.get(key, list, []), 1)
        ]

    def named(self, key: str) -> dict[str, "Table"]:
        """The `[key.NAME]` tables."""
        return {
            name: Table(self._typed(f"{key}.{name}", value, dict), f"{self.where}, [{key}.{name}]")
            for name, value in self.get(key, dict, {}).items()
        }

    def _typed[T](self, key: str, value: object, kind: type[T]) -> T:
        # Python's bool is an int; TOML's is not.
        if isinstance(value, kind) and type(value) is kind:
            return value
        if kind is str and type(value) in (int, float):
            raise self.error(
                f"'{key}' has the number {value} where a string belongs.",
                "Write it in quotes: as a number, 3.10 would be read as 3.1.",
            )
        raise self.error(f"'{key}' has the wrong type: {value!r}.", f"Write {_KINDS[kind]}.")
