"""How a benchmark script of `cudev bench` takes and reports its readings."""

from __future__ import annotations

import json
import os
import sys
import timeit
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutesting import child, idle, subjects

Reading = dict[str, object]

# The same work for every contender. It shows how a shared machine's speed drifts, which can be by half.
_PACE = timeit.Timer("number.real.bit_length()", globals={"number": 1000})


@dataclass(frozen=True)
class Case:
    group: str
    kind: str
    name: str
    statement: str
    names: dict[str, Any]
    # Runs once, before the statement, and may add to `names`.
    setup: str = ""
    # It is timed even if it returns a status other than success.
    may_fail: bool = False


def per_call(statement: str, names: dict[str, Any], target: float) -> Reading:
    """Batches are short, so that some run without being interrupted."""
    timer = timeit.Timer(statement, globals=names)
    batch = max(20, min(2000, int(200e-6 / min(timer.repeat(5, 20)) * 20)))
    seconds = min(timer.repeat(100, batch))
    return {"value": seconds / batch * 1e9, "unit": "ns", "target": target}


def sweep(cases: Iterable[Case], mean_target: float = 0.7, kind_target: float = 1.15) -> dict[str, Reading]:
    """A reading for each case that this contender can run: one that raises, fails or crashes is left out.

    The targets are for the geometric means of a group, and of one kind within it.
    """
    pending, readings = list(cases), {}
    while pending:
        times = _in_child(pending)
        for case, (value, pace) in zip(pending, times, strict=False):
            if value:
                readings[f"{case.group}: {case.name}"] = {
                    **{"value": value, "pace": pace, "unit": "ns", "target": kind_target},
                    **{"group": case.group, "kind": case.kind, "group_target": mean_target},
                }
        # The case after the last that was timed has ended the child.
        pending = pending[len(times) + 1 :]
    return readings


def _in_child(cases: list[Case]) -> list[list[float]]:
    reader, writer = os.pipe()
    if not (child_id := os.fork()):
        try:
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            for case in cases:
                os.write(writer, b"%.1f %.2f\n" % _nanoseconds(case))
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as lines:
        times = [[*map(float, line.split())] for line in lines]
    os.waitpid(child_id, 0)
    return times


def _nanoseconds(case: Case) -> tuple[float, float]:
    """Its time, and that of the pace statement between its batches. Zeros if it cannot be run."""
    try:
        exec(case.setup, case.names)
        timer = timeit.Timer(case.statement, globals=case.names)
        if not case.may_fail and _fails(case):
            return 0, 0
        batch = max(5, min(200, int(50e-6 / timer.timeit(10) * 10)))
        own, pace = zip(*((timer.timeit(batch), _PACE.timeit(200)) for _ in range(10)), strict=True)
        return min(own) / batch * 1e9, min(pace) / 200 * 1e9
    except Exception:
        return 0, 0


def _fails(case: Case) -> bool:
    """Whether the statement is an expression, and gives a tuple that starts with a status other than success."""
    try:
        result = eval(case.statement, case.names)
    except SyntaxError:
        return False
    return isinstance(result, tuple) and bool(result) and hasattr(result[0], "name") and result[0] != 0


def in_new_process(code: str, target: float) -> Reading:
    """The interpreter's own start is left out. The first of the runs may have to write bytecode."""
    program = f"import time\nstart = time.perf_counter()\n{code}\nprint(time.perf_counter() - start)"
    seconds = min(float(child.run(program)) for _ in range(3))
    return {"value": seconds * 1e3, "unit": "ms", "target": target}


def main(package: str, measure: Callable[[], dict[str, Reading]], prepare: Callable[[Path], None] = idle.build) -> None:
    """`prepare DIR` builds the idle libraries for all contenders. `measure SITE` prints one contender's JSON."""
    step, directory = sys.argv[1:]
    if step == "prepare":
        prepare(Path(directory))
    else:
        subjects.require_imported_from(package, Path(directory))
        print(json.dumps(measure()))
