"""The child process's side: runs one probe on whichever `cuda.bindings` it imports."""

import faulthandler
import gc
import importlib
import json
import os
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from cutesting import subjects

Case = tuple[str, Callable[[], Any]]

_ERROR_KINDS = (TypeError, OverflowError, RuntimeError, ValueError, AttributeError)
# Only a hang lasts this long.
_PATIENCE_SECONDS = 60
# A fork costs more than most groups do.
_GROUPS_PER_FORK = 32
_CRASH = {"crashes": True}


def attempt(action: Callable[[], Any]) -> Any:
    """What a call into the bindings returned, or the kind of its error. Messages are ours to improve."""
    try:
        return action()
    except Exception as error:
        kind = next((kind for kind in _ERROR_KINDS if isinstance(error, kind)), type(error))
        return {"raises": kind.__name__, "message": str(error)[:200]}


def main(site: str, probe: str, subject: str, report: str) -> None:
    subjects.require_imported_from("cuda.bindings", Path(site))
    faulthandler.disable()
    if not hasattr(os, "fork"):
        return _run_in_children(probe, subject, Path(report))
    observations = {}
    groups = list(importlib.import_module(f"parity.{probe}").cases(subject))
    gc.freeze()  # Or a collection in each fork would copy every page.
    for start in range(0, len(groups), _GROUPS_PER_FORK):
        batch = groups[start : start + _GROUPS_PER_FORK]
        done = _run_forked([case for group in batch for case in group])
        if any(observation == _CRASH for _, observation in done):
            done = [each for group in batch for each in _run_alone(group)]
        observations.update(done)
    Path(report).write_text(json.dumps(observations))


def _run_in_children(probe: str, subject: str, report: Path) -> None:
    """For Windows. After a crash, another process goes on with the next case."""
    code = "import sys; from parity.observe import _run_rest; _run_rest(*sys.argv[1:])"
    journal = report.with_suffix(".journal")
    journal.touch()
    while status := subprocess.run([sys.executable, "-c", code, probe, subject, journal], check=False).returncode:
        if status == 1:
            sys.exit("the harness itself failed.")
    report.write_text(json.dumps(dict(map(json.loads, journal.read_text().splitlines()))))


def _run_rest(probe: str, subject: str, journal: str) -> None:
    """Each case is entered as a crash, and then again with what it saw."""
    with open(journal, "r+") as file:
        started = {json.loads(line)[0] for line in file.readlines()}
        for group in importlib.import_module(f"parity.{probe}").cases(subject):
            for name, observe in (case for case in group if case[0] not in started):
                print(json.dumps([name, _CRASH]), file=file, flush=True)
                print(json.dumps([name, observe()]), file=file, flush=True)
    os._exit(0)  # A heap that a case has corrupted must not fail the exit.


def _run_alone(group: Sequence[Case]) -> list[tuple[str, Any]]:
    """A fork for each group keeps a corrupted heap from getting the next one blamed."""
    done: list[tuple[str, Any]] = []
    while len(done) < len(group):
        done += _run_forked(group[len(done) :])
    return done


def _run_forked(cases: Sequence[Case]) -> list[tuple[str, Any]]:
    """Runs cases until one crashes."""
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        signal.alarm(_PATIENCE_SECONDS)
        try:
            with open(writer, "w") as pipe:
                for name, observe in cases:
                    print(json.dumps([name, observe()]), file=pipe, flush=True)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        done = [tuple(json.loads(line)) for line in pipe]
    status = os.waitpid(pid, 0)[1]
    if len(done) < len(cases):
        name = cases[len(done)][0]
        if not os.WIFSIGNALED(status):
            sys.exit(f"the harness itself failed in the case '{name}'.")
        done.append((name, _CRASH))
    return done
