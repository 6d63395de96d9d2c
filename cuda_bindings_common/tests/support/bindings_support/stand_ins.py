"""The echo libraries that this process runs on. A library cannot be unloaded, so each is loaded once."""

import functools

from bindings_support.echo import Echo

_loaded: set[str] = set()


@functools.cache
def load(library: str) -> Echo:
    from bindings_support import echo_build  # Not at the top: GPU tests import this module, and have no compiler.

    echo = Echo(echo_build.build(library))
    _loaded.add(library)
    return echo


def any_loaded() -> bool:
    return bool(_loaded)
