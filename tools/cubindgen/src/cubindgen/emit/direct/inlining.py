"""Turns a simple hand-written function into a row of the tables, so that a call to it runs no Python.

Its body must call C once, with its own parameters in their order. Any other function stays Python. It may have:

    name = ...                                 and at the end `return ...`, or `return ..., ...`
    call(...)                                  or one of the helpers that `_Reader.helper` names
    nvml.Struct._versioned(member=..., ...)    nvml.CONSTANT    struct.member    len(structs)
    struct.member.text = decoded(pad(...))

Each helper, in cuda.bindings._irregular or _direct, says in Python what the row does. The body may start with

    if not structs.are_usual(parameter, nvml.Struct): ...
    if parameter not in (nvml.Enum.MEMBER, ...): ...
    if last_parameter is not None: ...

each of which must return. The row is then a shortcut, and the runtime leaves such arguments to the function itself.
"""

import ast
from dataclasses import replace

from cubindgen.emit.direct.row_builder import NotSimpleError, RowBuilder, require
from cubindgen.plan.model import Call, Field, Module, Shape


def inlined(module: Module, call: Call, by_hand: Call) -> Call:
    """`by_hand` is the row that calls the hand-written function. It is the result if no other can do that work."""
    try:
        reader = _Reader(module, call, by_hand.params)
        row = reader.row()
    except NotSimpleError:
        return by_hand
    return replace(by_hand, shortcut=row) if reader.is_shortcut else row


class _Reader:
    def __init__(self, module: Module, call: Call, taken: list[Field], attempt: int = 0) -> None:
        """`attempt` counts the newer versions of a struct that other rows try first."""
        self.module, self.call, self.taken, self.attempt = module, call, taken, attempt
        self.builder = RowBuilder(module, call, taken)
        self.names = {each.name: each for each in self.builder.arguments}
        self.is_shortcut = self.has_older = False

    def row(self) -> Call:
        if not (definition := self.call.definition):
            raise NotSimpleError
        # A row's own optional parameters default to 0.
        self.is_shortcut = any(ast.unparse(each) != "0" for each in definition.args.defaults)
        outputs: list[Field] = []
        for statement in definition.body[bool(ast.get_docstring(definition)) :]:
            match statement:
                case ast.If(test, [*_, ast.Return()], []) if not self.builder.in_c:
                    self.guard(test)
                case ast.Assign([ast.Name(name)], value):
                    self.names[name] = self.one(value)
                case ast.Assign([ast.Tuple(targets)], value):
                    self.names.update(zip(map(ast.unparse, targets), self.values(value), strict=False))
                case ast.Assign([ast.Attribute(ast.Attribute(struct, outer), name)], value):
                    self.builder.set_inner_text(self.one(struct), outer, name, *self.text(value))
                case ast.Expr(value):
                    self.values(value)
                case ast.Return(ast.expr() as value) if statement is definition.body[-1]:
                    outputs = self.values(value)
                case _:
                    raise NotSimpleError
        row = self.builder.finish(outputs)
        if self.has_older:
            row.older = _Reader(self.module, self.call, self.taken, self.attempt + 1).row()
            statuses = dict(self.module.classes[self.module.status_class].enumerators)
            row.outdated = statuses["ERROR_ARGUMENT_VERSION_MISMATCH"]
        return row

    def guard(self, test: ast.expr) -> None:
        self.is_shortcut = True
        match test:
            case ast.UnaryOp(ast.Not(), ast.Call(function, [value, cls])) if _name(function) == "are_usual":
                self.builder.pass_structs(self.one(value), self.struct(cls), only_usual=True)
            case ast.Compare(value, [ast.NotIn()], [ast.Tuple(members)]):
                self.builder.limit(self.one(value), [*map(self.constant, members)])
            case ast.Compare(value, [ast.IsNot()], [ast.Constant(None)]):
                self.builder.leave_out(self.one(value))
            case _:
                raise NotSimpleError

    def struct(self, cls: ast.expr) -> Shape:
        struct = self.module.classes.get(_name(cls))
        if struct is None or not struct.members:
            raise NotSimpleError
        return struct

    def constant(self, expression: ast.expr) -> int:
        enum = self.module.classes.get(_name(expression.value)) if isinstance(expression, ast.Attribute) else None
        if isinstance(expression, ast.BinOp) and isinstance(expression.op, ast.Sub):
            return self.constant(expression.left) - self.constant(expression.right)
        if isinstance(expression, ast.Constant) and isinstance(expression.value, int):
            return expression.value
        value = (dict(enum.enumerators) if enum else self.module.constants).get(_name(expression))
        if not isinstance(value, int):
            raise NotSimpleError
        return value

    def text(self, expression: ast.expr) -> tuple[Field, int]:
        match expression:
            case ast.Call(function, [ast.Call(inner, [_, value, size], [])]):
                require((_name(function), _name(inner)) == ("decoded", "pad"))
                return self.one(value), self.constant(size)
        raise NotSimpleError

    def one(self, expression: ast.expr) -> Field:
        values = self.values(expression)
        require(len(values) == 1)
        return values[0]

    def values(self, expression: ast.expr) -> list[Field]:
        builder = self.builder
        match expression:
            case ast.Tuple(items):
                return [*map(self.one, items)]
            case ast.Name(name) if name in self.names:
                return [self.names[name]]
            case ast.Attribute(ast.Name(self.module.library.name)):
                return [builder.constant(self.constant(expression))]
            case ast.Attribute(struct, member):
                return [builder.get(self.one(struct), member)]
            case ast.Call(ast.Attribute(cls, "_versioned"), [], keywords):
                return [self.new_struct(self.struct(cls), keywords)]
            case ast.Call(function, arguments, keywords):
                return self.helper(_name(function), arguments, keywords)
        raise NotSimpleError

    def new_struct(self, shape: Shape, keywords: list[ast.keyword]) -> Field:
        struct = self.builder.new_struct(shape)
        for keyword in keywords:
            match keyword.value:
                case ast.Call(function, [_, value, size]) if _name(function) == "pad":
                    self.builder.set_bytes(struct, keyword.arg, self.one(value), self.constant(size))
                case ast.Call(function, [value]) if _name(function) == "size_of":
                    self.builder.set_size(struct, keyword.arg, self.one(value))
                case value:
                    self.builder.set(struct, keyword.arg, self.one(value))
        return struct

    def request(self, shape: Shape, leading: list[ast.expr], keywords: list[ast.keyword]) -> Field:
        arguments = [*map(self.one, leading), self.new_struct(shape, keywords)]
        self.builder.invoke(arguments)
        return arguments[-1]

    def helper(self, name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> list[Field]:
        builder = self.builder
        match name, arguments:
            case "request", [_, cls, *leading]:
                return [self.request(self.struct(cls), leading, keywords)]
            case "with_array", [_, cls, ast.Constant(str(pointer)), *leading]:
                struct = self.request(self.struct(cls), leading, keywords)
                builder.grow_array(struct, pointer)
                return [struct]
            case "with_bytes", [_, cls, ast.Constant(str(pointer)), ast.Constant(str(size)), *leading]:
                return [builder.grow_bytes(self.request(self.struct(cls), leading, keywords), pointer, size)]
        require(not keywords)
        match name, arguments:
            case "call", _:
                builder.invoke([*map(self.one, arguments)])
                return []
            case "transfer", [_, *rest]:
                return [builder.transfer([*map(self.one, rest)])]
            case "status_of", [_, *rest]:
                return [builder.status_of([*map(self.one, rest)])]
            case "newest", [_, ast.Constant(str(family)), device]:
                found = (self.module.classes.get(f"{family}_v{version}") for version in range(9, 0, -1))
                versions = [each for each in found if each and each.version][self.attempt :]
                require(versions)
                self.has_older = len(versions) > 1
                return [self.request(versions[0], [device], [])]
            case "with_tail", [_, cls, handle]:
                return [builder.with_tail(self.struct(cls), self.one(handle))]
            case "fetch", [_, ast.Tuple(leading), *items] if all(isinstance(each, ast.Constant) for each in items):
                return builder.fetch([*map(self.one, leading)], [ast.literal_eval(each) for each in items])
            case "zeros", [ast.Constant(str(code)), count]:
                return [builder.new_numbers(code, self.constant(count))]
            case "size_of", [numbers]:
                return [builder.size_of(self.one(numbers))]
            case "len", [structs]:
                return [builder.length_of(self.one(structs))]
            case "address", [_, _, value, cls]:
                return [builder.pass_structs(self.one(value), self.struct(cls))]
            case "with_version", [_, value, cls]:
                return [builder.pass_copy(self.one(value), self.struct(cls))]
            case "used_bytes", [answer, ast.Constant(str(member)), ast.Constant(str(size))]:
                return [builder.get_bytes(self.one(answer), member, size)]
        raise NotSimpleError


def _name(expression: ast.expr) -> str:
    return ast.unparse(expression).rpartition(".")[2]
