"""Prints, as JSON, the public names, members and parameters of whichever cuda.core it imports."""

import ast
import dataclasses
import enum
import importlib
import inspect
import json
import pkgutil
import re
import sys
import warnings
from collections.abc import MutableSet

from cuda import core

from cutesting import subjects

IS_NVIDIAS = subjects.core_is_peer()
MODULES = [
    "",
    ".checkpoint",
    ".graph",
    ".system",
    ".system.exceptions",
    ".system.typing",
    ".texture",
    ".typing",
    ".utils",
]
PROTOCOLS = [
    "enter",
    "len",
    "iter",
    "getitem",
    "setitem",
    "delitem",
    "int",
    "sub",
    "dlpack",
    "dlpack_device",
    "cuda_stream",
]
NVIDIAS_NAMES = {
    "Accessors": "AccessedBySetProxy",
    "Neighbours": "AdjacencySetProxy",
    "PeerAccess": "PeerAccessibleBySetProxy",
    "PoolAttributes": "_MemPoolAttributes",
}
# Classes that no public module names, though public members give or take their objects.
RETURNED = [
    *NVIDIAS_NAMES.values(),
    "BAR1MemoryInfo",
    "ClockInfo",
    "ClockOffsets",
    "ComputeCapability",
    "CoolerInfo",
    "DeviceAttributes",
    "DeviceEvents",
    "DeviceProperties",
    "EventData",
    "FanInfo",
    "FieldValue",
    "FieldValues",
    "GpuDynamicPstatesInfo",
    "GpuDynamicPstatesUtilization",
    "GraphMemoryResourceAttributes",
    "IPCAllocationHandle",
    "IPCBufferDescriptor",
    "IPCEventDescriptor",
    "InforomInfo",
    "KernelAttributes",
    "KernelOccupancy",
    "MemoryInfo",
    "MigInfo",
    "PciInfo",
    "ProcessInfo",
    "RegisteredSystemEvents",
    "RepairStatus",
    "SystemEvent",
    "SystemEvents",
    "Temperature",
    "TensorMapDataType",
    "TensorMapInterleave",
    "TensorMapL2Promotion",
    "TensorMapOOBFill",
    "TensorMapSwizzle",
    "ThermalSensor",
    "ThermalSettings",
    "Utilization",
    "VirtualMemoryFabricBufferDescriptor",
    "VirtualMemoryFdBufferDescriptor",
]


def signature(function):
    """A compiled class has its signature as the first line of its docstring."""
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        line = (function.__doc__ or "").partition("\n")[0]
    try:
        given = ast.parse(f"def {line}: pass").body[0].args
    except SyntaxError:
        return inspect.Signature()
    kinds = [(given.args, inspect.Parameter.POSITIONAL_OR_KEYWORD), (given.kwonlyargs, inspect.Parameter.KEYWORD_ONLY)]
    kinds.insert(1, ([given.vararg] * bool(given.vararg), inspect.Parameter.VAR_POSITIONAL))
    return inspect.Signature([inspect.Parameter(each.arg, kind) for names, kind in kinds for each in names])


def parameters(owner, function):
    """Each one's place, or None if it has none, and its default where that is a plain value."""
    named = [each for each in signature(function).parameters.values() if each.name not in ("self", "cls")]
    for place, each in enumerate(named):
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and not each.name.startswith("_"):
            default = each.default.value if isinstance(each.default, enum.Enum) else each.default
            plain = default is None or isinstance(default, int | float | str | tuple)
            name = place if each.kind is each.POSITIONAL_ONLY else each.name
            yield (
                f"{owner}({name})",
                {
                    **({} if each.kind is each.KEYWORD_ONLY else {"place": place}),
                    **({"default": repr(default)} if plain else {}),
                },
            )


def members(name, kind):
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    if issubclass(kind, enum.Enum) or hasattr(kind, "__members__"):
        yield from ((f"{name}.{key}", {"value": member.value}) for key, member in kind.__members__.items())
        return
    builtin = {key for base in kind.__mro__ if base.__module__ == "builtins" for key in dir(base)}
    public = [key for key in dir(kind) if not key.startswith("_") or key[2:-2] in PROTOCOLS]
    for key in {*public, *fields} - builtin:
        member = inspect.getattr_static(kind, key, None)
        # A field is described by its class, and what a set inherits by Python.
        exempt = key in fields or key.startswith("_") or hasattr(MutableSet, key)
        yield f"{name}.{key}", {} if exempt or IS_NVIDIAS or member.__doc__ else {"undocumented": True}
        if inspect.isroutine(member := getattr(kind, key, None)) and callable(member) and not key.startswith("_"):
            yield from parameters(f"{name}.{key}", member)


def returned_classes():
    for found in pkgutil.walk_packages(core.__path__, "cuda.core."):
        # The last needs PyTorch.
        if not re.match(r"cuda\.core\.(cu\d|_tensor_bridge)", found.name):
            importlib.import_module(found.name)
    for module in [module for name, module in sys.modules.items() if name.startswith("cuda.core.")]:
        for name, kind in vars(module).items():
            if (name := NVIDIAS_NAMES.get(name, name)) in RETURNED and inspect.isclass(kind):
                yield name, kind


def surface():
    for suffix in MODULES:
        module = importlib.import_module(f"cuda.core{suffix}")
        for key in module.__all__:
            name, value = f"core{suffix}.{key}", getattr(module, key)
            yield name, {}
            if inspect.isclass(value):
                yield from members(name, value)
            if inspect.isroutine(value) or (inspect.isclass(value) and not hasattr(value, "__members__")):
                yield from parameters(name, value)
    for name, kind in returned_classes():
        yield from members(name, kind)


warnings.simplefilter("ignore", DeprecationWarning)
print(json.dumps(dict(surface())))
