"""The command reference, from the same objects that `--help` prints."""

import html
import inspect
from collections.abc import Iterator
from typing import Any

# typer keeps its click classes private, so commands and parameters are untyped here.
type Command = Any


def leaves(group: Command, prefix: str = "cudev") -> Iterator[tuple[str, Command]]:
    """Each command that can be run, by its full name."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from leaves(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def reference(root: Command, everything: Command) -> str:
    """`root` has the global options, and `everything` has every command."""
    parts = ["# Commands", *_describe(root)]
    for name, command in leaves(everything):
        parts += [f"## {name}", *_describe(command)]
    return "\n\n".join(parts) + "\n"


def _describe(command: Command) -> Iterator[str]:
    yield html.escape(inspect.cleandoc(command.help or ""), quote=False)
    if rows := [_row(parameter) for parameter in command.params if not getattr(parameter, "hidden", False)]:
        yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows])
    if command.epilog:
        yield f"```sh\n{command.epilog.replace('Example: ', '')}\n```"


def _row(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "option":
        value = ", ".join(parameter.opts) + ("" if parameter.is_flag else f" {value}")
    meaning = parameter.help or ""
    if parameter.required:
        meaning += " Required."
    elif parameter.default and isinstance(parameter.default, str | int):
        meaning += f" Default: `{parameter.default}`."
    cells = (f"<code>{html.escape(value)}</code>", html.escape(meaning.strip(), quote=False))
    return f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |"
