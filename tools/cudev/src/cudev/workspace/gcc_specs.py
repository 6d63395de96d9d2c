"""Making conda's gcc work in a prefix whose path has a space."""

import re
from pathlib import Path

from cudev.base import files


def escape_prefix(prefix: Path) -> None:
    """The installer writes the prefix into gcc's spec files as it is, where a space ends an argument."""
    escaped = re.sub(r"([ \t%|])", r"\\\1", str(prefix))
    if escaped != str(prefix):
        for path in prefix.glob("lib/gcc/*/*/*specs"):
            if str(prefix) in (text := files.read_text(path)):
                files.write_text(path, text.replace(str(prefix), escaped))
