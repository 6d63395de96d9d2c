"""For tests of what a platform lacks."""

import importlib
import os
from typing import Any

import pytest

from cutesting import environment, prebuilt
from cutesting.host import is_emulated

# For a test module that has other tests too.
cufile: Any = None if environment.is_windows() else importlib.import_module("cuda.bindings.cufile")


def not_on_windows(reason: str) -> pytest.MarkDecorator:
    return pytest.mark.skipif(environment.is_windows(), reason=reason)


needs_cufile = not_on_windows("Windows has no cuFile")
needs_posix_ipc = not_on_windows("memory is shared through file descriptors, which CUDA has only on Linux")
needs_build_tools = pytest.mark.skipif(
    is_emulated() or prebuilt.VARIABLE in os.environ, reason="libclang and CMake are the host's, which tests them"
)
