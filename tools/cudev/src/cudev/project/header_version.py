"""The version of a build that follows a toolkit's headers.

An sdist carries this file as its metadata provider, so it imports nothing of cudev and keeps to Python 3.10.
"""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


def cuda_header(root: Path, targets: Sequence[str] = ()) -> Path | None:
    """`targets` are the directories under targets/ to prefer: a toolkit for cross builds has several."""
    preferred = (root / "targets" / name / "include/cuda.h" for name in targets)
    candidates = (*preferred, *sorted(root.glob("targets/*/include/cuda.h")), root / "include/cuda.h")
    return next((path for path in candidates if path.is_file()), None)


def series_at(root: Path) -> str:
    """The major and minor that a toolkit's headers claim. Empty if `root` is no toolkit."""
    header = cuda_header(root)
    found = header and re.search(rb"(?m)^#\s*define\s+CUDA_VERSION\s+(\d+)", header.read_bytes())
    return f"{int(found[1]) // 1000}.{int(found[1]) % 1000 // 10}" if found else ""


def series_of_build(major: str) -> str:
    """That of the toolkit which a pip build will use. Empty if it is not of this major, which the build reports."""
    root = os.environ.get("CUDA_PATH") or os.environ.get("CUDA_HOME")
    series = series_at(Path(root)) if root else ""
    return series if series.partition(".")[0] == major else ""


def first_development(toolkit: str, published: str = "") -> str:
    """The lowest development version above a toolkit, and above NVIDIA's bindings for its series."""
    series = toolkit.rpartition(".")[0]
    found = (re.match(rf"{re.escape(series)}\.(\d+)", version) for version in (toolkit, published))
    return f"{series}.{max(int(each[1]) for each in found if each) + 1}.dev0"


def dynamic_metadata(settings: Mapping[str, Any], project: Mapping[str, Any]) -> dict[str, str]:
    """scikit-build-core's hook in an sdist. `version` is its own, and `others` has the line's other toolkits'."""
    own = settings["version"]
    series = series_of_build(own.partition(".")[0])
    known = [version for version in (own, *settings["others"]) if not series or version.startswith(f"{series}.")]
    return {"version": known[0] if known else first_development(f"{series}.0")}
