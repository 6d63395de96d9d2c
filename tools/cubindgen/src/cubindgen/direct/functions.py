"""Decides what a function in the direct convention does with each parameter."""

from __future__ import annotations

import ast
import functools
import re
from pathlib import Path

from cubindgen import model
from cubindgen.analysis.shapes import is_char, position_of
from cubindgen.binding import Call, Field, Flag, Kind, Role, Shape
from cubindgen.c_syntax import describe
from cubindgen.direct.plan import Argument, Function
from cubindgen.direct.rules import ArgumentRule
from cubindgen.direct.types import Types
from cubindgen.errors import GeneratorError
from cubindgen.model import CType, EnumRef, Number, Pointer, RecordRef, TypedefRef, Void

_NO_RULE = ArgumentRule((), "")
_COUNT = re.compile(r"\w*(count|Count|size|Size)|len|length|nr")
_ANNOTATIONS = {
    "address": "_Address",
    "buffer": "_Buffer | int",
    "out-buffer": "_Buffer | int",
    "text": "str",
    "text-list": "_Sequence[str] | int",
    "out-text": "str",
}


class Functions:
    def __init__(self, types: Types, wrappers: list[Path]) -> None:
        self.types, self.wrappers = types, wrappers
        self.api, self.shapes, self.names, self.overrides = types.api, types.shapes, types.names, types.overrides
        self.status = self.api.resolve(TypedefRef(self.names.library.status_type))
        self.handle = Number("intptr_t", 8, True)

    def bind(self, c: model.Function) -> tuple[Function, Call]:
        """The public function, and the table row that it calls."""
        function = Function(self.names.function(c.name), c, [], self._result(c.result))
        if wrapper := self.overrides.find(self.overrides.wrapper, c.name):
            fields = [self._flat_field(c, param) for param in c.params]
            self._read_wrapper(function, wrapper.module)
        else:
            rules = [self.overrides.find(self.overrides.argument, f"{c.name}.{p.name}") or _NO_RULE for p in c.params]
            function.arguments = [self._argument(c, param, rule) for param, rule in zip(c.params, rules, strict=True)]
            counts = [self._link_count(function, index, rule) for index, rule in enumerate(rules)]
            fields = [self._field(function, index, rules[index], count) for index, count in enumerate(counts)]
            function.signature = _signature(function)
        if function.result not in ("status", "nothing"):
            fields.append(Field("result", self._result_shape(function), Role.OUT, Flag.RETURNED))
        return function, Call(function.name, c, fields)

    def _result(self, ctype: CType) -> str:
        ctype = self.api.resolve(ctype)
        if ctype == self.status:
            return "status-struct" if isinstance(ctype, RecordRef) else "status"
        return "nothing" if isinstance(ctype, Void) else "text" if isinstance(ctype, Pointer) else "number"

    def _result_shape(self, function: Function) -> Shape:
        if function.result == "text":
            return self.shapes.string
        # A status struct is two 32-bit codes, and crosses as one number.
        return self._number(self.handle if function.result == "status-struct" else function.c.result)

    def _number(self, ctype: CType) -> Shape:
        """Enums and handles are plain integers here."""
        ctype = self.api.resolve(ctype)
        if isinstance(ctype, EnumRef):
            return self.shapes.of(Number("int", 4, True))
        return self.shapes.of(ctype if isinstance(ctype, Number) else self.handle)

    def _flat_field(self, c: model.Function, param: model.Param) -> Field:
        """A hand-written function passes a buffer for each pointer."""
        shape = self.shapes.address if isinstance(param.type, Pointer) else self._number(param.type)
        return Field(self.names.part(c.name, param.name), shape, flags=Flag.TAKEN)

    def _argument(self, c: model.Function, param: model.Param, rule: ArgumentRule) -> Argument:
        where, ctype = f"{c.name}.{param.name}", param.type
        argument = Argument(
            self.names.part(c.name, param.name), rule.role or self._infer_role(c, param), size=rule.size
        )
        argument.by_pointer = isinstance(ctype, Pointer)
        if rule.role not in ("", "in") and not argument.by_pointer:
            raise GeneratorError(f"the override for {where} gives a role to a non-pointer. Narrow its match.")
        target = self.api.resolve(ctype.to if isinstance(ctype, Pointer) else ctype)
        if rule.struct:
            if rule.struct not in self.api.typedefs:
                raise GeneratorError(f"the override for {where} names the struct {rule.struct}. Name a typedef.")
            target = self.api.resolve(TypedefRef(rule.struct))
        if isinstance(target, RecordRef) and self.types.is_own(target.name) and not self.shapes.is_opaque(target):
            argument.annotation = argument.item = self.types.item(target)
        elif argument.role == "out-list":
            argument.annotation, argument.item = "_Numbers", self.types.item(target)
        elif isinstance(target, Number):
            argument.annotation = {Kind.FLOAT: "float", Kind.BOOL: "bool"}.get(self._number(target).kind, "int")
        argument.annotation = _ANNOTATIONS.get(argument.role, argument.annotation)
        return argument

    def _infer_role(self, c: model.Function, param: model.Param) -> str:
        """The usual cases. Empty wherever a wrong guess could let C overrun memory."""
        ctype = param.type
        if not isinstance(ctype, Pointer):
            return "in"
        target = self.api.resolve(ctype.to)
        if is_char(target):
            return "text" if ctype.to.const else ""
        if not self.shapes.points_at_data(ctype):
            return ""
        counted = any(_COUNT.fullmatch(each.name) for each in c.params if each is not param)
        if isinstance(target, RecordRef):
            getter = re.search(r"Get[A-Z]", c.name) and not ctype.to.const
            return "" if counted else "out-struct" if getter else "address"
        plural = param.name.endswith(("s", "Array", "Set"))
        return "" if ctype.to.const or (counted and plural) or isinstance(ctype.to, Pointer) else "out"

    def _link_count(self, function: Function, index: int, rule: ArgumentRule) -> int:
        c, argument = function.c, function.arguments[index]
        where = f"{c.name}.{c.params[index].name}"
        if not argument.role:
            self.shapes.unsettled.argument(where, describe(c.params[index].type, c.params[index].name))
        position = position_of(rule.count, [param.name for param in c.params], where)
        if position:
            count = argument.count = function.arguments[position - 1]
            if argument.role in ("out-text", "out-list") and (count.by_pointer or argument.size):
                count.role, count.size = "length", argument.size
        elif argument.role == "out-list" or (argument.role == "out-text" and not argument.size):
            raise GeneratorError(f"the override for {where} gives no length. Add `count` or `size`.")
        return position

    def _field(self, function: Function, index: int, rule: ArgumentRule, count: int) -> Field:
        argument, ctype = function.arguments[index], function.c.params[index].type
        field = Field(argument.name, self.shapes.address, flags=Flag.TAKEN)
        if not isinstance(ctype, Pointer):
            field.shape = self._number(ctype)
        elif argument.role in ("out", "copy"):
            field.shape = self._number(ctype.to)
            field.role, field.flags = (Role.OUT, Flag.RETURNED) if argument.role == "out" else (Role.INOUT, Flag.TAKEN)
        elif argument.role == "address":
            field.shape = self._number(self.handle)
        elif argument.role == "text-list":
            field.shape, field.role, field.count = self.shapes.string, Role.IN_LIST, count
        elif argument.role in ("buffer", "out-buffer"):
            field.role, field.count = Role.BUFFER, count
            field.flags |= Flag.WRITTEN if argument.role == "out-buffer" else Flag.NONE
            if sizer := rule.sizer.format(function.c.name):
                if sizer not in self.api.functions:
                    raise GeneratorError(f"an override names the sizer {sizer}. Name a function that exists.")
                field.sizer = self.names.function(sizer)
        return field

    def _read_wrapper(self, function: Function, module: str) -> None:
        """The public signature is the hand-written function's, less its first parameter."""
        paths = [directory / f"{module}.py" for directory in self.wrappers]
        path = next(filter(Path.exists, paths), paths[0])
        definition = _definitions(path).get(function.name)
        if definition is None or definition.returns is None:
            raise GeneratorError(f"{path} has no annotated function {function.name}. Write it, or mend the override.")
        params = definition.args.args[1:]
        function.wrapper, function.wrapper_params = module, tuple(param.arg for param in params)
        text = f"({', '.join(map(ast.unparse, params))}) -> {ast.unparse(definition.returns)}"
        text = re.sub(r"\b(Address|Buffer|Numbers|Sequence)\b", r"_\1", text)
        function.signature = text.replace(f"{self.names.library.name}.", "")


@functools.cache
def _definitions(path: Path) -> dict[str, ast.FunctionDef]:
    try:
        tree = ast.parse(path.read_bytes(), path)
    except SyntaxError as error:
        raise GeneratorError(f"cannot read {path}: {error}. Mend the file.") from None
    return {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}


def _signature(function: Function) -> str:
    params = ", ".join(f"{each.name}: {each.annotation}" for each in function.arguments if each.taken)
    outputs = [each.annotation for each in function.arguments if not each.taken and each.role != "length"]
    outputs += {"number": ["int"], "text": ["str"]}.get(function.result, [])
    result = f"tuple[{', '.join(outputs)}]" if len(outputs) > 1 else outputs[0] if outputs else "None"
    return f"({params}) -> {result}"
