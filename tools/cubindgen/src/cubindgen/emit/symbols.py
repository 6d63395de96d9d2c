"""The symbol table that native/symbols.h resolves. The Python layer and the Cython twins each have one."""

from __future__ import annotations

from cubindgen.binding import Module


def symbol_indexes(module: Module) -> dict[str, int]:
    """The table position of each call that has a symbol."""
    return {call.name: index for index, call in enumerate(c for c in module.calls if c.function.symbol)}


def symbol_table(module: Module) -> list[str]:
    functions = [call.function for call in module.calls if call.function.symbol]
    return [
        "static const char *const symbol_names[][2] = {",
        *(f'    {{"{function.symbol}", "{function.ptds_symbol}"}},' for function in functions),
        "};",
        f"static void *symbol_addresses[{len(functions)}];",
        f'static cb_symbols symbols = {{"{module.library.shared_library}", symbol_names, symbol_addresses}};',
    ]
