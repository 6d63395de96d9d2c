"""Decides what a function does with each parameter."""

import ast
import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cubindgen.errors import GeneratorError
from cubindgen.headers.c_syntax import prototype
from cubindgen.headers.model import Api, CType, Function, Param, Pointer, TypedefRef, Void
from cubindgen.plan.inference import infer_role
from cubindgen.plan.model import ADDRESS, STRING, Call, Field, Flag, Kind, Role
from cubindgen.plan.shapes import Shapes, position_of
from cubindgen.plan.unsettled import Review
from cubindgen.rules.vocabulary import FunctionRule, ParamRule

MAX_PARAMS = 24  # CB_MAX_PARAMS

_ROLES = {
    "in": (Role.IN, Flag.TAKEN),
    "ref": (Role.REF, Flag.TAKEN),
    "list": (Role.IN_LIST, Flag.TAKEN),
    "buffer": (Role.BUFFER, Flag.TAKEN),
    "copy": (Role.INOUT, Flag.TAKEN),
    "inout": (Role.INOUT, Flag.TAKEN | Flag.RETURNED),
    "out": (Role.OUT, Flag.RETURNED),
    "out-text": (Role.OUT_TEXT, Flag.RETURNED),
    "out-list": (Role.OUT_LIST, Flag.RETURNED),
    "out-borrowed": (Role.OUT_BORROWED, Flag.RETURNED),
}
_NO_PARAM_RULE, _NO_FUNCTION_RULE = ParamRule((), ""), FunctionRule((), "")


def bind_function(function: Function, shapes: Shapes, roots: Sequence[Path]) -> list[Call]:
    """Its call, under each of its names. It must not be used if `shapes.unsettled` then has something of it."""
    if len(function.params) >= MAX_PARAMS:
        raise GeneratorError(f"{function.name} has too many parameters. Raise CB_MAX_PARAMS, or exclude it.")
    api, library = shapes.api, shapes.library
    review = shapes.unsettled.review(function.name, prototype(function))
    found = shapes.overrides.find(shapes.overrides.function, function.name, review.declaration)
    rule = found or _NO_FUNCTION_RULE
    returns_text = isinstance(function.result, Pointer) and shapes.of(function.result) is STRING
    is_open = bool(rule.wrapper or returns_text) and not review.settles(found, function.name)
    if is_open:
        shapes.unsettled.function(function, review, found)
    # How the caller sees each parameter that the wrapper handles. In the direct convention it handles them all.
    handled = (
        dict.fromkeys((param.name for param in function.params if rule.wrapper and library.is_direct), Flag.TAKEN)
        | dict.fromkeys(rule.converts, Flag.TAKEN)
        | dict.fromkeys(rule.optional, Flag.TAKEN | Flag.OPTIONAL)
        | dict.fromkeys(rule.decodes, Flag.RETURNED)
        | dict.fromkeys(rule.supplies, Flag.NONE)
    )
    call = Call(shapes.names.function(function.name), function, _bind_params(function, handled, review, shapes))
    call.keeps_gil = rule.keeps_gil and review.settles(found, function.name)
    if api.resolve(function.result) not in (Void(), api.resolve(TypedefRef(library.status_type))):
        call.params.append(Field("result", shapes.of(function.result), Role.OUT, Flag.RETURNED))
        # An inline helper cannot fail.
        call.bare_result = not function.symbol
    if rule.wrapper and not is_open:
        public = [replace(p, flags=handled[p.name], note=rule.reason) if p.name in handled else p for p in call.params]
        wrapper = rule.wrapper if "." in rule.wrapper else f"{rule.wrapper}.{call.name}"
        definition = _definition(wrapper, roots) if library.is_direct else None
        call = replace(call, params=public, wrapper=wrapper, plain=call, definition=definition)
    return [call, replace(call, name=rule.alias)] if rule.alias else [call]


def _bind_params(function: Function, handled: dict[str, Flag], review: Review, shapes: Shapes) -> list[Field]:
    fields: list[Field] = []
    unsettled = {}
    for param in function.params:
        where = f"{function.name}.{param.name}"
        # Until a role says more, a pointer is a plain address.
        shape = ADDRESS if isinstance(param.type, Pointer) else shapes.of(param.type)
        field = Field(shapes.names.param(function.name, param.name), shape, flags=Flag.TAKEN)
        if param.name not in handled:
            found = shapes.overrides.find(shapes.overrides.param, where, review.declaration)
            rule = found or _NO_PARAM_RULE
            role = rule.role or infer_role(shapes.api, shapes.library.convention, function, param)
            is_plain = not found and not _is_pointer(param.type, shapes.api)
            if role and (is_plain or review.settles(found if rule.role else None, where)):
                field = _bind_param(field.name, function, param, role, rule, shapes)
            else:
                unsettled[len(fields) + 1] = param, replace(rule, role=role) if role else None
        field.former = shapes.names.former(function.name, param.name)
        fields.append(field)
    # The direct convention hides the count of an output whose length is fixed, or is the library's to say.
    for field in fields:
        if shapes.library.is_direct and field.role in (Role.OUT_TEXT, Role.OUT_LIST) and field.count:
            count, by_pointer = fields[field.count - 1], isinstance(function.params[field.count - 1].type, Pointer)
            if by_pointer or field.extra:
                fields[field.count - 1] = Field(count.name, ADDRESS if by_pointer else count.shape, extra=field.extra)
                unsettled.pop(field.count, None)
    for param, guess in unsettled.values():
        shapes.unsettled.param(function, param, review, guess)
    return fields


def _is_pointer(ctype: CType, api: Api) -> bool:
    """A typedef of a pointer to something hidden is a handle."""
    resolved = api.resolve(ctype)
    return isinstance(resolved, Pointer) and (resolved is ctype or api.points_at_data(resolved))


def _bind_param(name: str, function: Function, param: Param, role_name: str, rule: ParamRule, shapes: Shapes) -> Field:
    where, ctype = f"{function.name}.{param.name}", param.type
    role, flags = _ROLES[role_name]
    if role is not Role.IN and not isinstance(ctype, Pointer):
        raise GeneratorError(f"the override for {where} gives the role {role_name} to a non-pointer. Narrow its match.")
    shape = shapes.named(rule.type, where) if rule.type else shapes.of(_value_type(ctype, role, shapes.api, where))
    if rule.always and (role is not Role.OUT or shape.kind is Kind.RECORD):
        raise GeneratorError(f"the override for {where} has `always`, which is for an `out` that is no struct.")
    writes = role in (Role.BUFFER, Role.REF, Role.IN_LIST) and isinstance(ctype, Pointer) and not ctype.to.const
    for wanted, flag in (
        (rule.nullable, Flag.NULLABLE),
        (rule.optional, Flag.OPTIONAL),
        (rule.returned, Flag.RETURNED),
        (rule.always, Flag.ALWAYS),
        (writes and not rule.const and (role is Role.BUFFER or shape.kind is Kind.RECORD), Flag.WRITTEN),
    ):
        if wanted:
            flags |= flag

    field = Field(name, shape, role, flags | shapes.library_flags(where), cython=rule.cython)
    names = [each.name for each in function.params]
    is_allocated = role in (Role.OUT_TEXT, Role.OUT_LIST)
    shapes.set_length(field, rule, names, where, hides_count=is_allocated and shapes.library.is_direct)
    field.pitch, field.rows = position_of([rule.pitch], names, where), position_of([rule.rows], names, where)
    if sizer := rule.sizer.replace("{}", function.name):
        if sizer not in shapes.api.functions:
            raise GeneratorError(f"the override for {where} names the sizer {sizer}. Name a function that exists.")
        field.sizer = shapes.names.function(sizer)
    if (is_allocated or role is Role.OUT_BORROWED) and not (field.count or field.extra or field.sizer):
        raise GeneratorError(f"the override for {where} gives no length. Add `count`, `size` or `sizer`.")
    return field


def _value_type(ctype: CType, role: Role, api: Api, where: str) -> CType:
    """The type that is converted: the parameter's own, or what it points at."""
    if role is Role.IN or not isinstance(ctype, Pointer):
        return ctype
    if not api.points_at_data(ctype):
        if role in (Role.BUFFER, Role.REF):
            return Pointer(Void())
        raise GeneratorError(f"the override for {where} does not say what the pointer points at. Add `type`.")
    return ctype.to.to if role is Role.OUT_BORROWED and isinstance(ctype.to, Pointer) else ctype.to


def _definition(wrapper: str, roots: Sequence[Path]) -> ast.FunctionDef:
    module, _, name = wrapper.partition(".")
    paths = [root / "src/cuda/bindings/_irregular" / f"{module}.py" for root in roots]
    path = next(filter(Path.exists, paths), paths[0])
    definition = _definitions(path).get(name)
    if definition is None or definition.returns is None:
        raise GeneratorError(f"{path} has no annotated function {name}. Write it, or mend the override.")
    return definition


@functools.cache
def _definitions(path: Path) -> dict[str, ast.FunctionDef]:
    try:
        tree = ast.parse(path.read_bytes(), path)
    except SyntaxError as error:
        raise GeneratorError(f"cannot read {path}: {error}. Mend the file.") from None
    return {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
