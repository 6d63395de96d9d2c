"""The libraries to examine. The generator's plan says how to call each function, and never what the answer is."""

import importlib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType

from abi_probes import compiler
from cubindgen.emit.direct import private_module
from cubindgen.libraries import Library
from cubindgen.plan.model import Module
from cutesting import headers


@dataclass
class Subject:
    library: Library
    plan: Module
    # What the compiled tables carry out: in the direct convention, only a part of the plan.
    tables: Module
    root: Path

    def __reduce__(self) -> tuple[object, ...]:
        """A child that is not forked makes its own."""
        return load, (self.library.name, self.root)

    @cached_property
    def facts(self) -> compiler.Facts:
        return compiler.facts(self.library.name, sorted({call.function.name for call in self.plan.twins}))

    def module(self, prefix: str = "") -> ModuleType:
        return importlib.import_module(f"cuda.bindings.{prefix}{self.library.name}")


def names() -> list[str]:
    return headers.library_names()


@cache
def load(name: str, root: Path) -> Subject:
    """`root` is the line's directory."""
    plan = headers.planned(name, root)
    return Subject(plan.library, plan, private_module(plan) if plan.library.is_direct else plan, root)
