"""Loaded by mkdocstrings: gives what it read from stubs the compiled modules' docstrings and constants."""

import contextlib
import json
from pathlib import Path
from typing import Any

import griffe


class CompiledDocstrings(griffe.Extension):  # type: ignore[misc]
    def __init__(self, path: str) -> None:
        compiled = json.loads(Path(path).read_bytes())
        self._docstrings: dict[str, str] = compiled["docstrings"]
        self._numbers: dict[str, int] = compiled["numbers"]

    def on_attribute(self, *, attr: Any, **_: object) -> None:
        # The call that makes an attribute tells a reader nothing.
        if isinstance(attr.value, griffe.ExprCall):
            attr.value = None
        if attr.value is None and attr.path in self._numbers:
            attr.value = str(self._numbers[attr.path])

    def on_package(self, *, pkg: Any, **_: object) -> None:
        for path, text in self._docstrings.items():
            with contextlib.suppress(KeyError, griffe.AliasResolutionError):
                found = pkg.modules_collection[path]
                own = found.final_target if found.is_alias else found
                own.docstring = own.docstring or griffe.Docstring(text, parent=own)
