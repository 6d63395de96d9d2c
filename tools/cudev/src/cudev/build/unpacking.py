"""Where a wheel's files go in the importable tree."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from importlib.metadata import EntryPoint, PathDistribution
from pathlib import Path

from cudev.build.configuration import SCRIPTS

_DATA = re.compile(r"[^/]+\.data/([^/]+)/(.+)")
_PLACES = {"purelib": "", "platlib": "", "scripts": f"{SCRIPTS}/"}
# The first Python on PATH is the configuration's. Its own path may hold a space, or be too long for this line.
_SHEBANG = "#!/usr/bin/env python"


def layout(members: Mapping[str, bytes]) -> dict[str, bytes]:
    """Headers and data files, which pip would put elsewhere in the environment, are left out."""
    placed = {}
    for name, data in members.items():
        if not (parts := _DATA.fullmatch(name)):
            placed[name] = data
        elif parts[1] in _PLACES:
            is_script = parts[1] == "scripts"
            placed[_PLACES[parts[1]] + parts[2]] = (
                re.sub(rb"\A#!python.*", _SHEBANG.encode(), data) if is_script else data
            )
        if re.fullmatch(r"[^/]+\.dist-info/entry_points\.txt", name):
            placed |= {f"{SCRIPTS}/{Path(each.name).name}": _launcher(each) for each in _programs(data)}
    return placed


def _programs(entry_points: bytes) -> Iterator[EntryPoint]:
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "entry_points.txt").write_bytes(entry_points)
        found = PathDistribution(Path(directory)).entry_points
    return (each for each in found if each.group in ("console_scripts", "gui_scripts"))


def _launcher(program: EntryPoint) -> bytes:
    target = program.value.partition("[")[0].replace(" ", "")
    call = f"sys.exit(pkgutil.resolve_name({target!a})())"
    # A child of multiprocessing imports this file again.
    return f'{_SHEBANG}\nimport pkgutil, sys\nif __name__ == "__main__":\n    {call}\n'.encode()
