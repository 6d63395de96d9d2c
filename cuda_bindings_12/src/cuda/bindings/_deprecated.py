"""The module names from before `cuda.bindings`, which CUDA 13 dropped."""

import importlib
import warnings
from typing import Any

import cuda
from cuda.bindings import __version__


def stand_in_for(name: str, namespace: dict[str, Any]) -> None:
    """Fill an old module's namespace from `cuda.bindings.NAME`."""
    module = importlib.import_module(f"cuda.bindings.{name}")
    namespace.update({key: value for key, value in vars(module).items() if not key.startswith("_")})
    # Programs of that age read the version here.
    vars(cuda).setdefault("__version__", __version__)
    message = f"{namespace['__name__']} is deprecated, and CUDA 13 lacks it. Import {module.__name__} instead."
    warnings.warn(message, FutureWarning, stacklevel=3)
