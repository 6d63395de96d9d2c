"""Writes the bytecode of the Python files under the paths that it is given, that of tests as pytest would.

QEMU takes minutes for this, and bytecode is the same on every processor. So this host's Python runs it, with the
emulated pytest on its path.
"""

import compileall
import fnmatch
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

# It has no public way to do so. If a newer pytest breaks this, the tests only start later.
from _pytest.assertion import rewrite

_SILENT: Any = SimpleNamespace(trace=lambda _: None)
_NO_CONFIG: Any = None


def compile_test(path: Path) -> None:
    cached = rewrite.get_cache_dir(path) / f"{path.stem}{rewrite.PYC_TAIL}"
    if rewrite._read_pyc(path, cached) is None:
        cached.parent.mkdir(parents=True, exist_ok=True)
        stamp, code = rewrite._rewrite_test(path, _NO_CONFIG)
        rewrite._write_pyc(_SILENT, code, stamp, cached)


for top in map(Path, sys.argv[1:]):
    for source in [top] if top.is_file() else top.rglob("*.py"):
        if fnmatch.fnmatch(source.name, "test_*.py") or source.name == "conftest.py":
            compile_test(source)
        else:
            compileall.compile_file(source, quiet=2)
