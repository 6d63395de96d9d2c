"""Run as a script by a build's Python: prints the public modules of a namespace, and what `help()` says of each name.

Stubs have the types, but only the compiled modules have the docstrings and the constants' values.
"""

import enum
import importlib
import inspect
import json
import pkgutil
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType


def public_modules(module: ModuleType) -> Iterator[ModuleType]:
    """A compiled module without a stub is for `cimport` alone."""
    yield module
    for directory in getattr(module, "__path__", ()):
        for _, name, is_package in pkgutil.iter_modules([directory]):
            if name[0] != "_" and (is_package or any(Path(directory).glob(f"{name}.py*"))):
                yield from public_modules(importlib.import_module(f"{module.__name__}.{name}"))


def exports(module: ModuleType, namespace: str) -> Iterator[str]:
    for name in sorted(getattr(module, "__all__", None) or dir(module)):
        value = getattr(module, name)
        is_foreign = callable(value) and not (getattr(value, "__module__", None) or namespace).startswith(namespace)
        if name[0] != "_" and not inspect.ismodule(value) and (hasattr(module, "__all__") or not is_foreign):
            yield name


def rank(value: object) -> int:
    """Functions, classes, then constants, of which a module may have hundreds."""
    return 1 if inspect.isclass(value) else 0 if inspect.isroutine(value) else 2


def docstrings(path: str, value: object) -> Iterator[tuple[str, str | None]]:
    """An instance would answer with its class's docstring."""
    is_described_value = isinstance(value, enum.Enum) and value.__doc__ != type(value).__doc__
    if inspect.isclass(value) or inspect.isroutine(value) or inspect.isdatadescriptor(value) or is_described_value:
        yield path, value.__doc__


def inventory(namespace: str) -> dict[str, object]:
    modules: dict[str, list[str]] = {}
    texts: dict[str, str | None] = {}
    numbers: dict[str, int] = {}
    for module in public_modules(importlib.import_module(namespace)):
        values = {name: getattr(module, name) for name in exports(module, namespace)}
        modules[module.__name__] = [name for name, _ in sorted(values.items(), key=lambda item: rank(item[1]))]
        for name, value in values.items():
            path = f"{module.__name__}.{name}"
            if type(value) is int:
                numbers[path] = value
            texts.update(docstrings(path, value))
            for inner in dir(value) if inspect.isclass(value) else ():
                if inner[0] != "_":
                    texts.update(docstrings(f"{path}.{inner}", getattr(value, inner, None)))
    return {
        "modules": {name: names for name, names in modules.items() if names},
        "docstrings": {path: inspect.cleandoc(text) for path, text in texts.items() if text},
        "numbers": numbers,
    }


if __name__ == "__main__":
    print(json.dumps(inventory(sys.argv[1])))
