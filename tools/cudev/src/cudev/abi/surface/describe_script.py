"""Imports a package's modules and describes them, as a script in a process of its own.

The user may name the Python that runs it, so it imports nothing of cudev's and keeps to Python 3.10.
"""

import dataclasses
import importlib
import importlib.machinery
import inspect
import json
import os
import re
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

_HEAP_TYPE = 1 << 9
_NO_SIGNATURE = "(...)"
# What a module has only because of how it is written.
_SCAFFOLDING = ("__future__", "typing", "typing_extensions", "logging", "_thread", "threading")
_PROTOCOLS = re.compile(
    r"__(call|int|index|float|bytes|len|iter|next|contains|[gs]etitem|enter|exit"
    r"|dlpack\w*|cuda_\w+|array\w*)__"
)
_OPERATORS = re.compile(
    r"__(r?(add|sub|mul|matmul|truediv|floordiv|mod|pow|[lr]shift|and|or|xor)|neg|abs|invert"
    r"|delitem|reversed|fspath|await|a(iter|next|enter|exit))__"
)


class Describer:
    def __init__(self, root: Path, own_modules: list[str]) -> None:
        self.root = root
        self.own = set(own_modules)

    def is_own(self, item: object) -> bool:
        name = getattr(item, "__module__", None)
        if not isinstance(name, str) or name in self.own:
            return True
        # An extension may know its short name only, and a merged wheel may import a module under another name.
        if name not in sys.modules:
            return name.partition(".")[0] not in sys.stdlib_module_names
        return ".".join(name.split(".")[:2]) in self.own and self.holds(sys.modules[name])

    def holds(self, module: ModuleType) -> bool:
        file = getattr(module, "__file__", None)
        return file is None or Path(file).is_relative_to(self.root)

    def module(self, module: ModuleType, expected: Mapping[str, list[str]]) -> dict[str, dict[str, Any]]:
        """`expected` has the names to ask a `__getattr__` for, each with its members."""
        found: dict[str, dict[str, Any]] = {
            section: {} for section in ("sizes", "functions", "classes", "exceptions", "enums", "constants")
        }
        found["capsules"] = {
            name: repr(capsule).partition('"')[2].rpartition('"')[0]
            for name, capsule in vars(module).get("__pyx_capi__", {}).items()
        }
        notes = found["notes"] = {"is_dynamic": "__getattr__" in vars(module), "other_members": {}}
        notes.update(unread_constructors=[], plain_constructors=[])
        names = {name for name in (*dir(module), *expected) if not name.startswith("_")}
        if (listed := vars(module).get("__all__")) is not None:
            notes["unlisted"] = sorted(name for name in names.difference(listed) if hasattr(module, name))
        for name in names if listed is None else listed:
            item = getattr(module, name, module)
            if isinstance(item, ModuleType) or name == "TYPE_CHECKING" or type(item).__module__ in _SCAFFOLDING:
                continue
            if not callable(item):
                found["constants"][name] = _value(item)
            elif listed is not None or self.is_own(item):
                self.add_callable(name, item, found, expected.get(name, []))
        return found

    def add_callable(self, name: str, item: Any, found: dict[str, dict[str, Any]], expected: list[str]) -> None:
        if not isinstance(item, type):
            found["functions"][name] = _parameters(item)
        elif isinstance(members := getattr(item, "__members__", None), Mapping):
            found["enums"][name] = {key: _value(member) for key, member in members.items()}
        else:
            found["classes"][name] = self.members(item, expected)
            found["notes"]["is_dynamic"] |= hasattr(type(item), "__getattr__")
            if _is_extension_type(item) and not any(each.startswith("__init__(") for each in found["classes"][name]):
                found["notes"]["unread_constructors"].append(name)
            inherited = {member for base in item.__mro__[:-1] for member in vars(base) if isinstance(member, str)}
            if not {"__init__", "__new__"} & inherited and not _is_extension_type(item):
                found["notes"]["plain_constructors"].append(name)
            found["notes"]["other_members"][name] = sorted(
                each
                for each in inherited
                if each[:1] != "_" or _PROTOCOLS.fullmatch(each) or _OPERATORS.fullmatch(each)
            )
            if issubclass(item, BaseException):
                bases = (base.__name__ for base in item.__mro__[1:-2])
                found["exceptions"][name] = sorted(base for base in bases if not base.startswith("_"))
            if _is_extension_type(item):
                found["sizes"][name] = item.__basicsize__, item.__name__

    def members(self, cls: type, expected: list[str]) -> list[str]:
        found = {field.name: "" for field in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else {}
        for base in reversed([base for base in cls.__mro__[:-1] if base is cls or self.is_own(base)]):
            for name, member in vars(base).items():
                if name.startswith("__") and (name in ("__init__", "__new__") or _PROTOCOLS.fullmatch(name)):
                    if name != "__new__" or "__init__" not in vars(base):
                        found[name.replace("__new__", "__init__")] = _method(member, is_new=name == "__new__")
                elif not name.startswith("_"):
                    found[name] = _method(member)
        # What the metaclass supplies is an attribute of the class too.
        for metaclass in filter(self.is_own, type.mro(type(cls))[:-2]):
            found = {name: _method(each) for name, each in vars(metaclass).items() if name[0] != "_"} | found
        if type(cls) is not type:
            inherited = {name for base in cls.__mro__ for name in vars(base)}
            for name in {*dir(cls), *expected}.difference(found, inherited):
                if name[0] != "_" and hasattr(cls, name):
                    found[name] = _method(staticmethod(getattr(cls, name)))
        # A slot's wrapper says nothing of its parameters, but the class may.
        if found.get("__init__") == _NO_SIGNATURE:
            del found["__init__"]
            parameters = _parameters(cls) if getattr(cls, "__text_signature__", None) else _documented(cls)
            found.update({} if parameters == _NO_SIGNATURE else {"__init__": parameters})
        return sorted(name + parameters for name, parameters in found.items())


def _is_extension_type(cls: type) -> bool:
    if not cls.__flags__ & _HEAP_TYPE:
        return True
    file = getattr(sys.modules.get(cls.__module__), "__file__", None) or ""
    has_dict = cls.__dictoffset__ != 0 and "__pyx_vtable__" not in vars(cls)
    return not (file.endswith(".py") or has_dict or "__slots__" in vars(cls))


def _method(member: Any, *, is_new: bool = False) -> str:
    function = getattr(member, "__func__", member)
    if isinstance(member, type) or not callable(function):
        return ""
    if (is_new and inspect.isbuiltin(function)) or isinstance(function, type(object.__init__)):
        return _NO_SIGNATURE
    return _parameters(function, bound=is_new or not isinstance(member, staticmethod))


def _parameters(function: Any, *, bound: bool = False) -> str:
    """Without annotations, and with `=` in place of each default."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return _documented(function, bound=bound)
    if bound and parameters and parameters[0].kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD:
        del parameters[0]
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else None)
        for each in parameters
    ]
    return str(inspect.Signature(bare)).replace("=None", "=")


def _documented(function: Any, *, bound: bool = False) -> str:
    """Cython and pybind11 may put the signature in the first line of the docstring, with C types before the names."""
    name, text = getattr(function, "__name__", None), getattr(function, "__doc__", None)
    if not isinstance(name, str) or not isinstance(text, str):
        return _NO_SIGNATURE
    line = re.fullmatch(rf"(?:\w+\.)*{re.escape(name)}\((.*)\)(?: *->.*)?", text.partition("\n")[0])
    # Cython leaves `self` out of a class's line. One that has it was written by hand, and may be wrong.
    if not line or (isinstance(function, type) and re.match(r"self\b", line[1])):
        return _NO_SIGNATURE
    # A default or an annotation may hold commas.
    flat, count = re.subn(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""", "", line[1])[0], 1
    while count:
        flat, count = re.subn(r"(?<=[\w=: ])(?:\([^()]*\)|\[[^][]*]|\{[^{}]*})", "", flat)
    words = []
    for part in filter(None, map(str.strip, flat.split(","))):
        if not (
            named := re.fullmatch(r"(\*{0,2}|/)(?:[\w. *]*?[ *])??(\w*)(?: (?:not|or) None)? *(?::[^=]*)?(=.*)?", part)
        ):
            return _NO_SIGNATURE
        words.append(named[1] + named[2] + "=" * bool(named[3]))
    return f"({', '.join(words[1:] if bound and words[:1] in (['self'], ['cls']) else words)})"


def _value(item: Any) -> Any:
    if hasattr(type(item), "__members__"):
        item = getattr(item, "value", item)
    if isinstance(item, int):
        return int(item) if -(2**63) <= item < 2**64 else hex(item)
    return repr(item) if type(item) in (str, bytes, float) else f"<{type(item).__name__}>"


def _share_namespace(package: ModuleType) -> None:
    """A package that claims a namespace with an __init__.py would hide those of its dependencies that share it."""
    if isinstance(path := getattr(package, "__path__", None), list):
        others = (Path(entry, package.__name__) for entry in sys.path[1:])
        path += [str(other) for other in others if other.is_dir() and not (other / "__init__.py").exists()]


def describe(request: dict[str, Any], progress: Path) -> dict[str, Any]:
    # Under Wine, this adds the drive.
    root = Path(request["root"]).absolute()
    suffixes = importlib.machinery.EXTENSION_SUFFIXES
    for name, found in request["extensions"].items():
        if not any(suffix in suffixes for suffix in found):
            return {"foreign": f"{name}{found[0]}", "expected": suffixes[0]}
    sys.path[:0] = [str(root), *request["path"]]
    describer = Describer(root, request["own"])
    modules, failures = {}, {}
    for name in request["modules"]:
        progress.write_text(name, encoding="utf-8")
        try:
            module = importlib.import_module(name)
            if not describer.holds(module):
                raise ImportError(f"this Python has a module of its own by that name, {module.__file__}")
            if "." not in name:
                _share_namespace(module)
        except BaseException as error:
            failures[name] = {"failed": f"{type(error).__name__}: {error}", "missing": isinstance(error, ImportError)}
        else:
            modules[name] = describer.module(module, request["expected"].get(name, {}))
    return {"modules": modules, "failures": failures}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    scratch = Path(sys.argv[1])
    answer = describe(json.loads((scratch / "request.json").read_text(encoding="utf-8")), scratch / "progress")
    (scratch / "answer.json").write_text(json.dumps(answer), encoding="utf-8")
    # The package may have started threads that never end.
    os._exit(0)
