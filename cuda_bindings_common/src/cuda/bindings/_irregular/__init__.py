"""The functions that a table cannot describe, mostly because a `void *` has the type that another argument selects.

An override names each as a `wrapper`. It receives the plain binding, which takes addresses for those parameters,
followed by the caller's arguments. The driver's and the runtime's twins share one, as their enums' values agree.
"""

from collections.abc import Callable
from typing import Any

Result = tuple[Any, ...]
Call = Callable[..., Result]
