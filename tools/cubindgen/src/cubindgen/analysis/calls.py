"""Decides what a function does with each parameter."""

from __future__ import annotations

import keyword
import re
from dataclasses import replace

from cubindgen import model
from cubindgen.analysis.shapes import Shapes, is_char, position_of
from cubindgen.binding import Call, Field, Flag, Kind, Role, Shape
from cubindgen.c_syntax import describe
from cubindgen.errors import GeneratorError
from cubindgen.model import Pointer, RecordRef
from cubindgen.overrides import FunctionRule, ParamRule

MAX_PARAMS = 24  # CB_MAX_PARAMS

# The keywords that programs written for NVIDIA's bindings use.
_PYTHON_NAMES = {"len": "length", "type": "typename", "format": "pformat", "bytes": "numbytes", "input": "input_"}
_COUNT = re.compile(r"(num|nb)[A-Z]\w*|count")
_PLURAL = re.compile(r"\w*(?<!Param)(?<!Flag)(?<!Statu)s|\w*(Array|List|Data)")
_ROLES = {
    "in": (Role.IN, Flag.TAKEN),
    "ref": (Role.REF, Flag.TAKEN),
    "list": (Role.IN_LIST, Flag.TAKEN),
    "buffer": (Role.BUFFER, Flag.TAKEN),
    "inout": (Role.INOUT, Flag.TAKEN | Flag.RETURNED),
    "out": (Role.OUT, Flag.RETURNED),
    "out-chars": (Role.OUT_CHARS, Flag.RETURNED),
    "out-list": (Role.OUT_LIST, Flag.RETURNED),
    "out-borrowed": (Role.OUT_BORROWED, Flag.RETURNED),
}
_NO_RULE = ParamRule((), "")


def python_name(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else _PYTHON_NAMES.get(name, name)


def bind_function(function: model.Function, rule: FunctionRule | None, shapes: Shapes, status: Shape) -> Call:
    if len(function.params) >= MAX_PARAMS:
        raise GeneratorError(f"{function.name} has too many parameters. Raise CB_MAX_PARAMS, or exclude it.")
    rule = rule or FunctionRule((), "")
    # How the caller sees each parameter that the wrapper handles.
    handled = (
        dict.fromkeys(rule.converts, Flag.TAKEN)
        | dict.fromkeys(rule.decodes, Flag.RETURNED)
        | dict.fromkeys(rule.supplies, Flag.NONE)
    )
    params = [
        Field(python_name(param.name), shapes.address, flags=Flag.TAKEN)
        if param.name in handled
        else _bind_param(function, param, shapes)
        for param in function.params
    ]
    call = Call(function.name, function, params)
    if not isinstance(function.result, model.Void) and shapes.of(function.result) is not status:
        params.append(Field("result", shapes.of(function.result), Role.OUT, Flag.RETURNED))
        # An inline helper such as make_cudaExtent cannot fail.
        call.bare_result = not function.symbol
    if not rule.wrapper:
        return call
    public = [replace(param, flags=handled.get(param.name, param.flags)) for param in params]
    return Call(function.name, function, public, call.bare_result, rule.wrapper, plain=call)


def _bind_param(function: model.Function, param: model.Param, shapes: Shapes) -> Field:
    where, ctype = f"{function.name}.{param.name}", param.type
    rule = shapes.overrides.find(shapes.overrides.param, where) or _NO_RULE
    role_name = rule.role or _infer_role(function, param, shapes)
    if role_name is None:
        shapes.unsettled.param(where, describe(ctype, param.name))
        return Field(param.name, shapes.address)
    role, flags = _ROLES[role_name]
    if role is not Role.IN and not isinstance(ctype, Pointer):
        raise GeneratorError(f"the override for {where} gives the role {role_name} to a non-pointer. Narrow its match.")

    shape = shapes.named(rule.type, where) if rule.type else shapes.of(_value_type(ctype, role, shapes, where))
    writes = role in (Role.BUFFER, Role.REF, Role.IN_LIST) and isinstance(ctype, Pointer) and not ctype.to.const
    for wanted, flag in (
        (rule.nullable, Flag.NULLABLE),
        (rule.optional, Flag.OPTIONAL),
        (rule.returned, Flag.RETURNED),
        (writes and not rule.const and (role is Role.BUFFER or shape.kind is Kind.RECORD), Flag.WRITTEN),
    ):
        flags |= flag if wanted else Flag.NONE

    names = [each.name for each in function.params]
    field = Field(python_name(param.name), shape, role, flags, position_of(rule.count, names, where), rule.extra)
    field.pitch, field.rows = position_of([rule.pitch], names, where), position_of([rule.rows], names, where)
    field.sizer, field.cython = rule.sizer.format(function.name), rule.cython
    if field.sizer and field.sizer not in shapes.api.functions:
        raise GeneratorError(f"the override for {where} names the sizer {field.sizer}. Name a function that exists.")
    if role in (Role.OUT_CHARS, Role.OUT_LIST, Role.OUT_BORROWED) and not (field.count or field.extra or field.sizer):
        raise GeneratorError(f"the override for {where} gives no length. Add `count`, `extra` or `sizer`.")
    return field


def _value_type(ctype: model.CType, role: Role, shapes: Shapes, where: str) -> model.CType:
    """The type that the runtime converts: the parameter's own, or what it points at."""
    if role is Role.IN or not isinstance(ctype, Pointer):
        return ctype
    if not shapes.points_at_data(ctype):
        if role is Role.BUFFER:
            return ctype
        raise GeneratorError(f"the override for {where} does not say what the pointer points at. Add `type`.")
    return ctype.to.to if role is Role.OUT_BORROWED and isinstance(ctype.to, Pointer) else ctype.to


def _infer_role(function: model.Function, param: model.Param, shapes: Shapes) -> str | None:
    """The usual cases. None wherever a wrong guess could let C overrun memory."""
    ctype = param.type
    if not isinstance(ctype, Pointer) or not shapes.points_at_data(ctype):
        return "in"
    target = shapes.api.resolve(ctype.to)
    if is_char(target):
        return "in" if ctype.to.const else None
    counted = any(_COUNT.fullmatch(each.name) for each in function.params if each is not param)
    if counted and _PLURAL.fullmatch(param.name) and not _COUNT.fullmatch(param.name):
        return None
    if ctype.to.const:
        return "ref" if isinstance(target, RecordRef) else None
    if isinstance(ctype.to, Pointer) and shapes.points_at_data(ctype.to) and not is_char(ctype.to.to):
        return None
    return None if re.search(r"Set[A-Z]", function.name) and isinstance(target, RecordRef) else "out"
