"""Libraries whose every function succeeds at once, and fills its plain outputs with plausible values."""

from collections.abc import Iterator
from pathlib import Path

from cubindgen.headers.model import Pointer
from cubindgen.plan.model import Call, Field, Flag, Kind, Module, Role
from cutesting import environment, native

# The length of every list.
ITEMS = 2
# As large as a real one, because Python makes small integers more cheaply.
ADDRESS = 0x7F0012345600
_NUMBER = 1000


def build(module: Module, output: Path) -> None:
    """The driver's functions that driver.c defines stay as they are there."""
    sizers = {param.sizer for call in module.calls for param in call.params}
    symbols = {call.function.symbol: _definition(call, call.name in sizers) for call in module.calls}
    symbols.pop("", None)
    names = {definition: f"idle_{index}" for index, definition in enumerate(dict.fromkeys(symbols.values()))}
    source = output.with_name(f"idle_{module.library.name}.c")
    source.write_text(
        "static long long zeros[64];\n"
        + "".join(f"static long long {name}{definition}\n" for definition, name in names.items())
        + "".join(f'long long {each}() __attribute__((alias("{names[text]}")));\n' for each, text in symbols.items())
    )
    by_hand = [Path(__file__).with_name("driver.c")] * (output.name == native.DRIVER)
    native.shared_library([*by_hand, source], output, ["-O2", "-w", "-Wl,--allow-multiple-definition"], posix=True)


def _definition(call: Call, is_sizer: bool) -> str:
    params = list(_in_integer_registers(call))
    counts = [call.params[param.count - 1] for param in call.params if param.count]
    writes = [
        f"if (a{index}) {write};"
        for index, (param, is_pointer) in enumerate(params)
        if is_pointer and (write := _write(param, f"a{index}", is_sizer or param in counts))
    ]
    result = '(long long)"idle"' if isinstance(call.function.result, Pointer) else 0
    declared = ", ".join(f"void *a{index}" for index in range(len(params))) if writes else ""
    return f"({declared}) {{ {' '.join(writes)} return {result}; }}"


def _in_integer_registers(call: Call) -> Iterator[tuple[Field, bool]]:
    """Each parameter up to the first struct by value, and whether it is a pointer."""
    for param, declared in zip(call.params, call.function.params, strict=False):
        is_pointer = isinstance(declared.type, Pointer)
        if param.shape.kind is Kind.RECORD and not is_pointer:
            return
        # On Windows, a float takes up its position's integer register too.
        if param.shape.kind is not Kind.FLOAT or is_pointer or environment.is_windows():
            yield param, is_pointer


def _write(param: Field, pointer: str, is_count: bool) -> str:
    shape = param.shape
    if is_count and param.flags is Flag.NONE:
        return f"*(int *){pointer} = {ITEMS}"
    if param.role is Role.OUT_TEXT:
        return f"*(short *){pointer} = 'x'"
    if param.role is Role.OUT_BORROWED:
        return f"*(void **){pointer} = zeros"
    if param.role is not Role.OUT or shape.kind is Kind.RECORD:
        return ""
    if shape.kind is Kind.ENUM:
        return f"*(int *){pointer} = {shape.enumerators[0][1]}"
    if shape.kind is Kind.STRING:
        return f'*(char **){pointer} = "idle"'
    if not shape.number:
        return f"*(long long *){pointer} = {ADDRESS}"
    return f"*({shape.number.name} *){pointer} = {ITEMS if is_count else _NUMBER}"
