"""Programs in a process of their own, on the driver that the test uses."""

import os
from collections import Counter
from pathlib import Path

from cutesting import child, native
from cutesting.simulator.controls import PREBUILT_VARIABLE, REPORT_VARIABLE, Simulator, count_handles


def variables(simulator: Simulator | None) -> dict[str, str]:
    if not simulator:
        return {}
    libraries = child.search_path(simulator.path.parent, os.environ.get(native.SEARCH_VARIABLE))
    return {native.SEARCH_VARIABLE: libraries, PREBUILT_VARIABLE: str(simulator.path)}


def run_to_exit(simulator: Simulator, code: str, directory: Path) -> tuple[str, Counter[str], list[str]]:
    """Both output streams, and the live handles and violations that the driver knew of when the process ended."""
    report = directory / "report"
    env = {**variables(simulator), REPORT_VARIABLE: str(report)}
    output = child.fork(f"import os; os.dup2(1, 2)\n{code}", env=env, numpy=True)
    live, violations = report.read_text().split("--\n")
    return output, count_handles(live.splitlines()), violations.splitlines()
