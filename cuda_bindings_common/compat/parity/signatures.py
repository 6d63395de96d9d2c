"""Asked of the peer alone: each function's Python parameters, and which of them take a list."""

import importlib
import inspect
from collections.abc import Iterator

from bindings_support import headers

from parity.observe import Case


def cases(subject: str) -> Iterator[list[Case]]:
    module = importlib.import_module(f"cuda.bindings.{subject}")

    def parameters(name: str) -> dict[str, bool]:
        found = inspect.signature(getattr(module, name)).parameters
        return {key: "list[" in str(each.annotation).lower() for key, each in found.items()}

    yield [
        (name, lambda name=name: parameters(name)) for name in headers.api(subject).functions if hasattr(module, name)
    ]
