"""Options that nvJitLink must not see."""

import functools
import re

_ARCHITECTURE = re.compile(r"-arch=(?:sm|lto)_\s*([-+]?0*\d{1,20})", re.ASCII)


@functools.lru_cache
def check(option: str) -> None:
    """On an architecture of one digit, nvJitLink 13 ends the process. It reads the number as C's `atoi` does."""
    if (found := _ARCHITECTURE.match(option)) and 0 < int(found[1]) % 2**32 < 10:
        from cuda.bindings import nvjitlink

        error = nvjitlink.nvJitLinkError(nvjitlink.Result.ERROR_UNRECOGNIZED_OPTION.value)
        error.args = (f"{error}: {option} names no architecture. Give its major and its minor, as in -arch=sm_90.",)
        raise error
