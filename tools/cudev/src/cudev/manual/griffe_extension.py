"""Loaded by mkdocstrings: gives what it read from stubs the docstrings of the compiled modules."""

import contextlib
import json
from pathlib import Path
from typing import Any

import griffe


class CompiledDocstrings(griffe.Extension):  # type: ignore[misc]
    def __init__(self, path: str) -> None:
        self._docstrings: dict[str, str] = json.loads(Path(path).read_bytes())

    def on_attribute(self, *, attr: Any, **_: object) -> None:
        # The call that makes an attribute tells a reader nothing.
        if isinstance(attr.value, griffe.ExprCall):
            attr.value = None

    def on_package(self, *, pkg: Any, **_: object) -> None:
        for path, text in self._docstrings.items():
            with contextlib.suppress(KeyError, griffe.AliasResolutionError):
                found = pkg.modules_collection[path]
                own = found.final_target if found.is_alias else found
                own.docstring = own.docstring or griffe.Docstring(text, parent=own)
