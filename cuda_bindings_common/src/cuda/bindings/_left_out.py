"""Explains the names that a build lacks, because of unreviewed headers or of its platform."""

import dis
import json
import sys
from typing import Any, NoReturn


def explain(namespace: dict[str, Any]) -> None:
    """Gives a module a `__getattr__`, from the reasons that the generator put in its `_LEFT_OUT`."""
    module, reasons = namespace["__name__"], json.loads(namespace["_LEFT_OUT"])

    def missing(name: str) -> NoReturn:
        if name not in reasons:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        refuse(
            f"{module}.{name} was left out of this build, whose headers nobody has reviewed. {reasons[name]} "
            "Build on a supported toolkit, or add the override that the build printed."
        )

    namespace["__getattr__"] = missing


def refuse(message: str) -> NoReturn:
    """For a module's `__getattr__`. `from module import name` would replace an AttributeError's text with its own."""
    caller = sys._getframe(2)
    is_import = dis.opname[caller.f_code.co_code[caller.f_lasti]] == "IMPORT_FROM"
    raise (ImportError if is_import else AttributeError)(message)
