"""How a benchmark script of `cudev bench` takes and reports its readings."""

from __future__ import annotations

import json
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

Reading = dict[str, object]


def per_call(statement: str, names: dict[str, Any], target: float) -> Reading:
    """Batches are short, so that some run without being interrupted."""
    batch = 2000
    seconds = min(timeit.repeat(statement, globals=names, number=batch, repeat=100))
    return {"value": seconds / batch * 1e9, "unit": "ns", "target": target}


def in_new_process(code: str, target: float) -> Reading:
    """The interpreter's own start is left out. The first of the runs may have to write bytecode."""
    program = f"import time\nstart = time.perf_counter()\n{code}\nprint(time.perf_counter() - start)"
    seconds = min(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(3))
    return {"value": seconds * 1e3, "unit": "ms", "target": target}


def require_from(site: Path, module: ModuleType) -> None:
    """Ours and the peers have the same names."""
    if not Path(str(module.__file__)).is_relative_to(site):
        sys.exit(f"{module.__name__} came from {module.__file__}, not from {site}")


def main(prepare: Callable[[Path], None], measure: Callable[[Path], dict[str, Reading]]) -> None:
    """`prepare DIR` puts libraries where all contenders will load them. `measure SITE` prints one contender's JSON."""
    step, directory = sys.argv[1:]
    if step == "prepare":
        prepare(Path(directory))
    else:
        print(json.dumps(measure(Path(directory))))
