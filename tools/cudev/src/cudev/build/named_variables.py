"""The environment variables that a package's build scripts name. Their values are inputs, as a file's content is."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from cudev.base import files

_SCRIPTS = (".py", ".toml", ".cfg", ".cmake", "/CMakeLists.txt", "/meson.build")
# A script may ask through a helper of its own, so any quoted word in capitals counts. Most of them are never set.
_NAME = re.compile(r"""(?:["']|ENV\{|env:)([A-Z][A-Z0-9_]+)(?=["'}:])""")
# These differ between two starts of one command, or say only how fast to build.
_IDLE = {"PATH", "PWD", "OLDPWD", "INIT_CWD", "SHLVL", "TERM", "COLUMNS", "MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"}


def read_by(paths: Iterable[str], env: Mapping[str, str]) -> dict[str, str]:
    """A digest of each one's value, which may be a secret."""
    texts = (files.read_text(Path(path)) for path in paths if path.endswith(_SCRIPTS))
    names = {name for text in texts if "env" in text.lower() for name in _NAME.findall(text)}
    return {name: _digest(env.get(name)) for name in sorted(names - _IDLE)}


def changed(recorded: Mapping[str, str], env: Mapping[str, str]) -> list[str]:
    return [name for name, digest in recorded.items() if _digest(env.get(name)) != digest]


def _digest(value: str | None) -> str:
    return "" if value is None else files.digest(value)[:16]
