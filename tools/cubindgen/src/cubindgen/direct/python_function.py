"""The Python definition of one function in the direct convention. cuda.bindings._direct has what it calls."""

from __future__ import annotations

from dataclasses import dataclass

from cubindgen.c_syntax import describe
from cubindgen.direct.plan import Argument, Function


@dataclass
class _Parts:
    """One argument's code: what prepares it, what the table is given, and what the caller receives."""

    passed: str = ""
    setup: str = ""
    result: str = ""


def emit(function: Function) -> list[str]:
    c = function.c
    prototype = describe(c.result, f"{c.name}({', '.join(describe(p.type, p.name) for p in c.params)})")
    body = _wrapped(function) if function.wrapper else _regular(function)
    return [f"def {function.name}{function.signature}:", *(f"    {line}" for line in [f'"""C: {prototype}"""', *body])]


def _wrapped(function: Function) -> list[str]:
    arguments = ", ".join([f"_errors.Checked(_c.{function.name}, _error)", *function.wrapper_params])
    return [f"return _{function.wrapper}.{function.name}({arguments})"]


def _regular(function: Function) -> list[str]:
    parts = [_parts(function, argument) for argument in function.arguments]
    call = f"_c.{function.name}({', '.join(part.passed for part in parts if part.passed)})"
    received = ["_status", *(argument.name for argument in function.arguments if argument.role == "out")]
    results = [part.result for part in parts if part.result]
    if function.result not in ("status", "nothing"):
        received.append("_status" if function.result == "status-struct" else "_result")
        results += {"number": ["_result"], "text": ["_arguments.decoded(_result)"]}.get(function.result, [])
    targets = ", ".join(received) + ","
    for argument in function.arguments:
        # The library reports how much room it needs, so the call is repeated.
        if argument.count and argument.count.role == "length" and not argument.size:
            item = "bytearray" if argument.role == "out-text" else _item(argument)
            call = f"_lists.fetch(lambda {argument.count.name}, {argument.name}: {call}, {item})"
            targets = f"({targets}), {argument.name}"
    raised = "_error(*_errors.split(_status))" if function.result == "status-struct" else "_error(_status)"
    failed = "_status & 0xFFFFFFFF" if function.result == "status-struct" else "_status"
    return [
        *(part.setup for part in parts if part.setup),
        f"{targets} = {call}",
        f"if {failed}: raise {raised}",
        *([f"return {', '.join(results)}"] if results else []),
    ]


def _item(argument: Argument) -> str:
    return argument.item if argument.item == argument.annotation else repr(argument.item)


def _parts(function: Function, argument: Argument) -> _Parts:
    name, count = argument.name, argument.count
    named = f"{function.name!r}, {name!r}, {name}"
    # The length of an output that is allocated before the call, if it is.
    length = str(argument.size or "")
    if count and count.taken:
        length = f"_arguments.length({function.name!r}, {count.name!r}, {count.name})"
    match argument.role:
        case "text":
            return _Parts(f"_arguments.text({named})")
        case "text-list":
            return _Parts(f"_arguments.texts({named}, {count.name if count else 0})")
        case "buffer" | "out-buffer":
            return _Parts(f"_arguments.buffer({named}, {argument.role == 'out-buffer'})")
        case "address" if argument.item:
            return _Parts(
                f"_structs.address({named}, {argument.item}, {count.name if count and not count.by_pointer else 1})"
            )
        case "length" if argument.size:
            return _Parts(f"_arguments.cell({argument.size})" if argument.by_pointer else str(argument.size))
        case "out":
            return _Parts(result=name)
        case "out-text":
            return _Parts(name, length and f"{name} = bytearray({length})", f"_arguments.decoded({name})")
        case "out-list":
            return _Parts(name, length and f"{name} = _lists.zeros({_item(argument)}, {length})", name)
        case "out-struct":
            return _Parts(name, f"{name} = {argument.item}._versioned()", name)
    return _Parts(name)
