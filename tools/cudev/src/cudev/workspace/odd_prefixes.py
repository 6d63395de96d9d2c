"""Making conda's compilers work in a prefix whose path has a space."""

import re
from collections.abc import Mapping
from pathlib import Path

from cudev.base import files


def escape_in_specs(prefix: Path) -> None:
    """The installer writes the prefix into gcc's spec files as it is, where a space ends an argument."""
    escaped = re.sub(r"([ \t%|])", r"\\\1", str(prefix))
    if escaped != str(prefix):
        for path in prefix.glob("lib/gcc/*/*/*specs"):
            if str(prefix) in (text := files.read_text(path)):
                files.write_text(path, text.replace(str(prefix), escaped))


def quote_in_flags(prefix: Path, activation: Mapping[str, str]) -> dict[str, str]:
    """Some compilers' activation scripts put the prefix in CFLAGS and the like, which a shell will split."""
    quoted = f'"{prefix}"' if re.search(r"[\s()&;']", str(prefix)) else str(prefix)
    return {
        name: value.replace(str(prefix), quoted) if "FLAGS" in name or name.endswith("_ARGS") else value
        for name, value in activation.items()
    }
