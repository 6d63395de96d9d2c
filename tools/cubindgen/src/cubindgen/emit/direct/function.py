"""One function: its row of the tables, and its signature."""

import ast
import re
from dataclasses import replace

from cubindgen.emit.direct.inlining import inlined
from cubindgen.emit.direct.parameters import INTPTR, parameter
from cubindgen.plan.model import ADDRESS, STRING, Call, Field, Flag, Module, Role, number_shape


def table_row(module: Module, call: Call) -> Call:
    """A hand-written function's row has the plain binding too, which takes an address for each pointer."""
    fields = [parameter(module, call, param).field for param in call.params]
    # The two 32-bit codes of a status struct cross as one number.
    pair = [Field("result", number_shape(INTPTR), Role.OUT)] * module.returns_status_struct(call)
    bound = Call(call.name, call.function, fields + pair, keeps_gil=call.keeps_gil)
    if not call.definition:
        return replace(bound, raises=True, failure="PAIR" if pair else "")
    fields = [param if param.shape is STRING else field for param, field in zip(call.params, fields, strict=True)]
    plain = replace(bound, params=fields + [replace(each, flags=Flag.RETURNED) for each in pair])
    by_hand = replace(bound, params=_hand_written_parameters(call, call.definition), raises=True, wrapper=call.wrapper)
    return replace(inlined(module, call, by_hand), plain=plain)


def _hand_written_parameters(call: Call, definition: ast.FunctionDef) -> list[Field]:
    names, formers = [each.arg for each in definition.args.args[1:]], {each.name: each.former for each in call.params}
    required = len(names) - len(definition.args.defaults)
    return [
        Field(
            name,
            ADDRESS,
            flags=Flag.TAKEN | (Flag.NONE if at < required else Flag.OPTIONAL),
            former=formers.get(name, ""),
        )
        for at, name in enumerate(names)
    ]


def bare_parameters(call: Call) -> list[str]:
    """Each parameter's name and default, which is all of a signature that a built-in function can carry."""
    if not call.definition:
        return [param.name for param in call.taken]
    names, defaults = [each.arg for each in call.definition.args.args[1:]], call.definition.args.defaults
    endings = [""] * (len(names) - len(defaults)) + [f"={ast.unparse(each)}" for each in defaults]
    return [name + ending for name, ending in zip(names, endings, strict=True)]


def signature(module: Module, call: Call) -> str:
    if (written := call.definition) and written.returns:
        # The hand-written function's, less its first parameter.
        defaults = [f" = {ast.unparse(each)}" for each in written.args.defaults]
        defaults = [""] * (len(written.args.args) - len(defaults)) + defaults
        taken = [ast.unparse(each) + default for each, default in zip(written.args.args, defaults, strict=True)]
        text = f"({', '.join(taken[1:])}) -> {ast.unparse(written.returns)}"
        return re.sub(r"\b(Address|Buffer|Numbers|Sequence)\b", r"_\1", text).replace(f"{module.library.name}.", "")
    annotated = [(param, parameter(module, call, param).annotation) for param in call.params]
    params = ", ".join(f"{param.name}: {text}" for param, text in annotated if Flag.TAKEN in param.flags)
    outputs = [text for param, text in annotated if Flag.RETURNED in param.flags]
    result = f"tuple[{', '.join(outputs)}]" if len(outputs) > 1 else outputs[0] if outputs else "None"
    return f"({params}) -> {result}"
