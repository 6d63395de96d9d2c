"""Builds one call of any function from its C prototype: the arguments, and the stand-in's script."""

import ctypes
import re
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from cubindgen.headers.model import CType, Function, Number, Param, Pointer, RecordRef, Void
from cutesting import memory
from parity.callbacks import USER_DATA, Callback
from parity.values import Values

ITEMS = 2
BUFFER_BYTES = 8

_C_NAMES = {"length": "len", "typename": "type", "pformat": "format", "numbytes": "bytes"}
_COUNT = re.compile(r"^p?([nN]um(?!bytes)|nb[A-Z]|count$|height$|tensorRank$)|^p?[cC]udaDeviceCount$")
_BYTE_COUNT = re.compile(r"^(len|length|size|bytesize|ByteCount|numbytes|dataSize|[sd]pitch|width)$")
# Outputs that hold as many items as a count parameter says.
_ARRAY_OUTPUT = re.compile(
    r"^(functions|kernels|nodes|rootNodes|from|to|edgeData|dependencies|dependentNodes|capabilities|result"
    r"|pCudaDevices|supportedArchs)$"
)


class Form(Enum):
    OBJECTS = "objects"
    # Bare integers for handles, enums and host memory.
    INTEGERS = "integers"
    # None for every handle, struct and list, and zero for counts.
    NOTHING = "nothing"


class NotGeneric(Exception):
    """The prototype does not say what an argument holds."""


@dataclass
class Plan:
    arguments: dict[str, Any] = field(default_factory=dict)
    read: dict[str, memory.Reader] = field(default_factory=dict)
    write: dict[str, bytes] = field(default_factory=dict)
    # What the written pointers point at.
    storage: list[Any] = field(default_factory=list)
    callback: Callback | None = None


class Planner:
    def __init__(self, values: Values, function: Function, takes_list: dict[str, bool], form: Form):
        self.values, self.function, self.takes_list, self.form = values, function, takes_list, form
        self.plan = Plan(callback=Callback.of(values, function))
        c_names = {param.name for param in function.params}
        self.python_names = {
            name if name in c_names else _C_NAMES.get(name, name.rstrip("_")): name for name in takes_list
        }
        if unmatched := set(self.python_names) - c_names:
            raise NotGeneric(f"no C parameter for {sorted(unmatched)}")
        self.has_pointers = any(isinstance(param.type, Pointer) for param in function.params)

    def build(self) -> Plan:
        for param in self.function.params:
            if python_name := self.python_names.get(param.name):
                self.plan.arguments[python_name] = self._input(param, self.takes_list[python_name])
            else:
                self._output(param)
        self.plan.arguments = {name: self.plan.arguments[name] for name in self.takes_list}
        return self.plan

    def _count(self) -> int:
        if self.form is Form.NOTHING:
            return 0
        # Some functions count what the peer takes only one of.
        if self.function.name.endswith("DevSmResourceSplit"):
            return 1
        has_list = any(self.takes_list.values()) or any(_ARRAY_OUTPUT.match(p.name) for p in self.function.params)
        return ITEMS if has_list else 1

    def _input(self, param: Param, is_list: bool) -> Any:
        values, ctype, seed = self.values, param.type, f"{self.function.name} {param.name}"
        if (callback := self.plan.callback) and param.name in (callback.param, USER_DATA):
            self.plan.read[param.name] = lambda _address: "set"
            if param.name == USER_DATA:
                return values.make(ctype, seed)
            return callback.address if self.form is Form.INTEGERS else values.class_of(ctype)(callback.address)
        if isinstance(ctype, Pointer):
            return self._pointer_input(param, ctype.to, is_list, seed)
        if self.has_pointers and _COUNT.search(param.name):
            return self._count()
        if self.has_pointers and _BYTE_COUNT.match(param.name):
            return BUFFER_BYTES
        if self.form is Form.NOTHING and values.is_opaque(ctype):
            return None
        return values.make(ctype, seed, plain=self.form is Form.INTEGERS)

    def _pointer_input(self, param: Param, target: CType, is_list: bool, seed: str) -> Any:
        values, plan, name = self.values, self.plan, param.name
        resolved = values.model.resolve(target)
        if name in ("kernelParams", "extra"):
            return 0x1000 + len(name)
        if isinstance(resolved, Void) and self.form is not Form.OBJECTS:
            return None if self.form is Form.NOTHING else values.make(param.type, seed)
        if isinstance(resolved, Void) or values.is_char(target):
            return self._buffer(name, target)
        if is_list:
            return self._list(name, target, seed)
        if values.is_opaque(param.type):
            if cls := values.class_of(target):
                plan.read[name] = lambda _address: "set"
            return cls(0x1000) if cls else 0x1000

        plan.read[name] = memory.block(values.size(target))
        if isinstance(resolved, Number) and (_COUNT.search(name) or _BYTE_COUNT.match(name)):
            count = self._count() if _COUNT.search(name) else BUFFER_BYTES
            plan.write[name] = count.to_bytes(resolved.size, "little")
            return count
        if not target.const:
            plan.write[name] = values.pattern(target, f"{seed} changed")
        if self.form is Form.NOTHING and isinstance(resolved, RecordRef):
            return None
        return values.make(target, seed)

    def _buffer(self, name: str, target: CType) -> Any:
        contents = name.encode().ljust(8 * BUFFER_BYTES, b".")
        is_text = self.values.is_char(target)
        self.plan.read[name] = memory.text if is_text and target.const else memory.block(BUFFER_BYTES)
        if not target.const:
            self.plan.write[name] = b"written\0"
        return contents if is_text else bytearray(contents)

    def _list(self, name: str, item: CType, seed: str) -> Any:
        if self.form is Form.NOTHING:
            return []
        if isinstance(item, Pointer) and self.values.is_char(item.to):
            self.plan.read[name] = memory.pointers(*[memory.text] * ITEMS)
            return [f"{name} {index}".encode() for index in range(ITEMS)]
        self.plan.read[name] = memory.block(ITEMS * self.values.size(item))
        return [self.values.make(item, f"{seed}[{index}]") for index in range(ITEMS)]

    def _output(self, param: Param) -> None:
        values, plan, name = self.values, self.plan, param.name
        if not isinstance(param.type, Pointer):
            raise NotGeneric(f"{name} is neither a Python parameter nor a pointer")
        target, seed = param.type.to, f"{self.function.name} {name}"
        resolved = values.model.resolve(target)
        plan.read[name] = lambda _address: "set"
        if isinstance(resolved, Void):
            plan.write[name] = memory.i32(0x01020304)
        elif values.is_char(target):
            plan.write[name] = b"written\0"
        elif isinstance(target, Pointer) and not values.is_opaque(target):
            contents = b"text" if values.is_char(target.to) else values.patterns(target.to, seed, ITEMS)
            plan.storage.append(ctypes.create_string_buffer(contents))
            plan.write[name] = memory.u64(ctypes.addressof(plan.storage[-1]))
        elif _ARRAY_OUTPUT.match(name):
            if count := self._count():
                plan.write[name] = values.patterns(target, seed, count)
        elif isinstance(resolved, Number) and _COUNT.search(name):
            plan.write[name] = (ITEMS if self.form is not Form.NOTHING else 0).to_bytes(resolved.size, "little")
        else:
            plan.write[name] = values.pattern(target, seed)
            if isinstance(resolved, RecordRef):  # The driver reads the reserved members of some outputs.
                plan.read[name] = memory.block(values.size(target))
