"""Programs in a fresh interpreter, on the driver that the test uses."""

import os
from collections import Counter
from pathlib import Path

from bindings_support import child

from core_support.simulator import PREBUILT_VARIABLE, REPORT_VARIABLE, Simulator, count_handles

_SUPPORT = Path(__file__).resolve().parents[1]


def variables(simulator: Simulator | None) -> dict[str, str]:
    chosen = {"PYTHONPATH": _prepend(_SUPPORT, "PYTHONPATH")}
    if simulator:
        chosen["LD_LIBRARY_PATH"] = _prepend(simulator.path.parent, "LD_LIBRARY_PATH")
        chosen[PREBUILT_VARIABLE] = str(simulator.path)
    return chosen


def run_to_exit(simulator: Simulator, code: str, directory: Path) -> tuple[str, Counter[str], list[str]]:
    """Both output streams, and the live handles and violations that the driver knew of when the process ended."""
    report = directory / "report"
    output = child.run(f"import os; os.dup2(1, 2)\n{code}", env={**variables(simulator), REPORT_VARIABLE: str(report)})
    live, violations = report.read_text().split("--\n")
    return output, count_handles(live.splitlines()), violations.splitlines()


def _prepend(directory: Path, variable: str) -> str:
    return os.pathsep.join(filter(None, [str(directory), os.environ.get(variable)]))
