"""Runs whenever Windows' Python starts under Wine. It is copied there, and keeps to Python 3.10."""

import io
import os
import sys

# `platform.machine()` would ask WMI, in which Wine aborts.
sys.modules["_wmi"] = None  # type: ignore[assignment]

# Wine 8 lacks it, and aborts. Without it, `shutil.copy2` copies by hand.
vars(__import__("_winapi")).pop("CopyFile2", None)

# A Unix path has no drive, and would lead nowhere once the program has moved to C:, where its temporary files are.
for name in ("CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "PYTHONPATH"):
    if entries := os.environ.get(name):
        os.environ[name] = ";".join(os.path.abspath(each) if each[:1] == "/" else each for each in entries.split(";"))

# Only the first Python prints to Linux. Its children keep Windows' encoding and line ends, as tests must see them.
if os.environ.pop("CUDEV_WINE_LAUNCHER", "") and "PYTHONIOENCODING" not in os.environ:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors, newline=None if stream is sys.stdin else "\n")
