"""Runs one suite of a bundle, in as many processes as its crashes and hangs make necessary.

It is copied into each bundle, so it may import only the standard library, of any supported Python.
"""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

OUT_OF_TIME = "not run: the time was up"
_PLUGIN = "bundle_journal"
_USAGE_ERROR, _NOTHING_SELECTED = 4, 5
# The sanitizer's status for a program that made no CUDA call.
_NO_CUDA_CALL = 255


class RefusedError(Exception):
    """pytest did not accept the user's arguments."""


@dataclass(frozen=True)
class SuiteRunner:
    root: Path
    scratch: Path
    # On the clock of time.monotonic.
    deadline: float
    test_seconds: float
    launcher: Sequence[str] = ()
    options: Sequence[str] = ()

    def run(self, suite: Mapping[str, Any], env: dict[str, str], name: str) -> ElementTree.Element:
        print(f"== {name}", file=sys.stderr, flush=True)
        (journal := self.scratch / "journal").write_text("")
        # These tell the tests that they are the control. Only run.py can have set them.
        unset = {key for key in suite["unset"] if not key.startswith("CUDEV_PEER_")}
        env = {key: value for key, value in env.items() if key not in unset} | suite["env"]
        env |= {"BUNDLE_JOURNAL": str(journal), "BUNDLE_TEST_SECONDS": str(self.test_seconds)}
        helpers = [str(self.root / path) for path in suite.get("python_path", ())]
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), *helpers, str(Path(__file__).parent)]))
        command = [*self.launcher, sys.executable, "-m", "pytest", "-q", "-p", _PLUGIN, f"--rootdir={self.root}"]
        command += ["--continue-on-collection-errors", "-o", f"cache_dir={self.scratch / 'pytest'}"]
        command += ["-m", suite["markers"], *(str(self.root / file) for file in suite["files"]), *self.options]
        results: dict[str, dict[str, Any]] = {}
        read = 0
        while True:
            status = self.call(command, env, sys.stderr)
            if status == _USAGE_ERROR and self.options:
                raise RefusedError
            entries = [json.loads(line) for line in journal.read_text(encoding="utf-8").splitlines()[read:]]
            read += len(entries)
            if not self._goes_on(entries, status, results):
                return _element(name, results)

    def call(self, command: Sequence[str], env: Mapping[str, str], output: Any) -> int | None:
        """None if the time was up. Whatever the command started ends with it."""
        with subprocess.Popen(command, cwd=self.scratch, env=env, stdout=output, start_new_session=True) as child:
            try:
                return child.wait(max(self.deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                return None
            finally:
                _end_with_descendants(child)

    def _goes_on(self, entries: list[dict[str, Any]], status: int | None, results: dict[str, dict[str, Any]]) -> bool:
        """Add one process's entries to the results, and say whether another process would get further."""
        running = ""
        for entry in entries:
            test, outcome = entry["test"], entry["outcome"]
            if outcome in ("started", "ended"):
                running = test if outcome == "started" else ""
            elif results.get(test, {}).get("outcome") != "failed":
                results[test] = entry
        ending = f"the process ended with status {status}"
        if running and status is not None:
            hang = f", or was ended for taking over {self.test_seconds:g} s" if status == 1 else ""
            results[running] = {"outcome": "failed", "message": ending + hang}
        is_explained = running or (status == 1 and any(entry["outcome"] == "failed" for entry in entries))
        is_empty = self.options and not entries and status in (_NOTHING_SELECTED, _NO_CUDA_CALL)
        if status and not is_explained and not is_empty:
            # A crash outside any test, or the sanitizer's findings.
            results["process"] = {"outcome": "failed", "message": ending}
        if status is None and not any(each["outcome"] == "waiting" for each in results.values()):
            results["process"] = {"outcome": "waiting"}
        stops_early = any(re.fullmatch(r"-\w*x\w*|--exitfirst|--maxfail.*", word) for word in self.options)
        has_more = any(each["outcome"] == "waiting" for each in results.values())
        if stops_early or "--collect-only" in self.options:
            for test in [test for test, each in results.items() if each["outcome"] == "waiting"]:
                del results[test]
            return False
        return has_more and status is not None and any(entry["outcome"] == "started" for entry in entries)


def _end_with_descendants(child: "subprocess.Popen[bytes]") -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
    elif child.poll() is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True)
        child.kill()


def count(suite: ElementTree.Element) -> dict[str, int]:
    outcomes = list(verdicts(suite).values())
    return {outcome: outcomes.count(outcome) for outcome in ("passed", "failed", "skipped")}


def verdicts(suite: ElementTree.Element) -> dict[str, str]:
    tags = {f"{case.get('classname')}::{case.get('name')}": {c.tag for c in case} for case in suite.iter("testcase")}
    return {test: "failed" if "failure" in own else "skipped" if own else "passed" for test, own in tags.items()}


def _element(name: str, results: Mapping[str, Mapping[str, Any]]) -> ElementTree.Element:
    suite = ElementTree.Element("testsuite", name=name, tests=str(len(results)), errors="0")
    for test, result in results.items():
        file, _, function = test.rpartition(".py::")
        names = {"classname": file.replace("/", ".") or name, "name": function}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{result.get('seconds', 0):.3f}")
        if result["outcome"] != "passed":
            # XML has no way to write control characters.
            text = re.sub(r"[\0-\b\v-\x1f\ud800-\udfff]", "?", result.get("message", OUT_OF_TIME))
            tag = "failure" if result["outcome"] == "failed" else "skipped"
            ElementTree.SubElement(case, tag, message=text.strip().rpartition("\n")[2]).text = text
    suite.attrib |= {"failures": str(count(suite)["failed"]), "skipped": str(count(suite)["skipped"])}
    return suite
