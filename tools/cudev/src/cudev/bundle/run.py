#!/usr/bin/env python3
"""Run this bundle's suites, and write a JUnit report. It installs nothing.

Exit status: 0 fine; 1 a test failed; 2 wrong usage, or a damaged bundle; 3 a GPU or something else is missing.
"""

# This file is copied into each bundle, with those named bundle_*.py. It may import only those, and the
# standard library of any supported Python.

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

if __package__:
    from . import bundle_benchmarks, bundle_machine, bundle_suites
else:
    sys.dont_write_bytecode = True
    import bundle_benchmarks  # type: ignore[import-not-found, no-redef]
    import bundle_machine  # type: ignore[import-not-found, no-redef]
    import bundle_suites  # type: ignore[import-not-found, no-redef]

StopError, FORMAT = bundle_machine.StopError, bundle_machine.FORMAT
FAILED, WRONG_USAGE, UNAVAILABLE = bundle_machine.FAILED, bundle_machine.WRONG_USAGE, bundle_machine.UNAVAILABLE
COUNTS = ("passed", "failed", "skipped")


def blame(suites: list[ElementTree.Element], controls: list[ElementTree.Element]) -> dict[str, list[str]]:
    """A test that fails on NVIDIA's packages too holds a wrong belief, and the simulator shares it."""
    found: dict[str, list[str]] = {"ours_alone": [], "both": []}
    for suite, control in zip(suites, controls, strict=False):
        theirs = bundle_suites.verdicts(control)
        for test, verdict in bundle_suites.verdicts(suite).items():
            if verdict == "failed" and theirs.get(test) in ("passed", "failed"):
                found["both" if theirs[test] == "failed" else "ours_alone"].append(test)
    return found


def title(machine: dict[str, str]) -> str:
    emulated = f"; {machine['platform']}, emulated by {machine['emulator']}" if machine["emulator"] else ""
    return f"{machine['gpu'] or 'No GPU'}, driver {machine['driver']}{emulated}"


def write_report(path: Path, suites: list[ElementTree.Element], machine: dict[str, str]) -> None:
    report = ElementTree.Element("testsuites", name=title(machine))
    for suite in suites:
        properties = ElementTree.Element("properties")
        for name, value in machine.items():
            ElementTree.SubElement(properties, "property", name=name, value=value)
        suite.insert(0, properties)
        report.append(suite)
    ElementTree.ElementTree(report).write(path, encoding="utf-8", xml_declaration=True)


def run(bundle: Path, arguments: argparse.Namespace, summary: dict[str, Any]) -> None:
    deadline = time.monotonic() + 60 * arguments.minutes
    manifest, simulated = bundle_machine.read_manifest(bundle), arguments.simulated or arguments.no_gpu
    bundle_machine.check_python(manifest)
    kinds = ("simulated", "plain") if arguments.no_gpu else ("simulated",) if simulated else ("gpu",)
    chosen = [suite for suite in manifest["suites"] if suite["kind"] in kinds]
    report = arguments.report.absolute()
    if report.is_dir() or not report.parent.is_dir() or not os.access(report.parent, os.W_OK):
        raise StopError(WRONG_USAGE, f"{report} cannot be written.", "Give --report a file in a writable directory.")
    launcher = manifest["sanitizer"] if arguments.sanitize else []
    if launcher and not shutil.which(launcher[0]):
        raise StopError(UNAVAILABLE, f"{launcher[0]} is not on PATH.", "Add the toolkit's bin directory to PATH.")
    with tempfile.TemporaryDirectory(prefix="gpu-bundle-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        bundle_machine.unpack(bundle, manifest, scratch, preload=not arguments.no_gpu)
        env = bundle_machine.variables(bundle, manifest, scratch)
        on_simulator = bundle_machine.simulator_variables(bundle, manifest, env) if simulated else {}
        machine = bundle_machine.survey(manifest, scratch, env | on_simulator, simulated=simulated)
        sides = {"ours": env}
        wants_benchmarks = (
            not (simulated or arguments.pytest or launcher) if arguments.benchmarks is None else arguments.benchmarks
        )
        if (arguments.control or wants_benchmarks) and (
            control := bundle_machine.control_variables(env, scratch, required=arguments.control)
        ):
            sides["control"] = control
        runner = bundle_suites.SuiteRunner(
            bundle / "suites", scratch, deadline, arguments.test_seconds, launcher, arguments.pytest
        )
        chosen = [suite | {"env": on_simulator | suite["env"]} if suite["simulated"] else suite for suite in chosen]
        try:
            suites = [runner.run(suite, env, suite["name"]) for suite in chosen]
        except bundle_suites.RefusedError:
            remedy = "Its reason is above; check the arguments after --."
            raise StopError(WRONG_USAGE, "pytest refused to start.", remedy) from None
        # Written now too, as the rest may use up the time that the machine allows.
        write_report(report, suites, machine)
        controls = [
            runner.run(suite, sides["control"], f"{suite['name']} (control)") for suite in chosen if arguments.control
        ]
        benches = manifest.get("benchmarks", []) if wants_benchmarks else []
        benchmarks = [bundle_benchmarks.run(bundle, bench, sides, runner.call) for bench in benches]
    write_report(report, suites + controls, machine)
    rows, control_rows = (
        [{"name": suite.get("name"), "cuda": manifest["cuda"], **bundle_suites.count(suite)} for suite in listed]
        for listed in (suites, controls)
    )
    summary |= {"machine": machine, "suites": rows, "report": str(report), "benchmarks": benchmarks}
    summary |= {"control": control_rows, "failures": blame(suites, controls)} if controls else {}
    if failed := [row["name"] for row in rows if row["failed"]]:
        raise StopError(FAILED, f"failed: {', '.join(failed)}.", f"The details are above, and in {report}.")
    if any(each.text == bundle_suites.OUT_OF_TIME for suite in suites for each in suite.iter("skipped")):
        raise StopError(UNAVAILABLE, f"the suites did not end in {arguments.minutes:g} minutes.", "Raise --minutes.")
    # The bundle of a metapackage has no suite, and has passed once its packages load.
    if manifest["suites"] and not any(row["passed"] or row["skipped"] for row in rows):
        raise StopError(WRONG_USAGE, "no test was selected.", "Check the arguments after --.")
    if idle := [row["name"] for row in rows if row["skipped"] and not row["passed"]]:
        raise StopError(UNAVAILABLE, f"every test was skipped in {', '.join(idle)}.", f"The reasons are in {report}.")


def positive(text: str) -> float:
    if not 0 < (number := float(text)) < 1e6:
        raise ValueError(text)
    return number


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Example: python3 run.py --report out.xml -- -k graph")
    parser.add_argument("--report", type=Path, default=Path("gpu-report.xml"), help="default: %(default)s")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--simulated", action="store_true", help="try the bundle without a GPU, on the simulated driver")
    mode.add_argument("--no-gpu", action="store_true", help="run every suite of the bundle that needs no GPU")
    mode.add_argument("--sanitize", action="store_true", help="run under this machine's compute-sanitizer")
    parser.add_argument("--control", action="store_true", help="run the suites on this machine's own packages too")
    parser.add_argument("--benchmarks", action=argparse.BooleanOptionalAction, help="default: in a whole run on a GPU")
    parser.add_argument(
        "--minutes", type=positive, default=7.5, help="the limit for the whole run; default: %(default)s"
    )
    parser.add_argument(
        "--test-seconds", type=positive, default=60, help="the limit for one test; default: %(default)s"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, alone, on standard output")
    parser.add_argument("pytest", nargs="*", metavar="-- PYTEST ARGS")
    arguments = parser.parse_args()
    summary: dict[str, Any] = {"version": FORMAT, "suites": []}
    status = 0
    try:
        run(Path(__file__).resolve().parent, arguments, summary)
    except StopError as stop:
        print(f"error: {stop}", file=sys.stderr)
        summary["error"], status = stop.fields, stop.status
    except KeyboardInterrupt:
        return 130
    if arguments.json:
        print(json.dumps(summary))
    elif machine := summary.get("machine"):
        print(f"{title(machine)}; NVRTC {machine['nvrtc']}; report: {summary['report']}")
        for row in (*summary["suites"], *summary.get("control", ())):
            print(f"{row['name']}: " + ", ".join(f"{row[name]} {name}" for name in COUNTS))
        for whose, tests in summary.get("failures", {}).items():
            print(*(f"fails on {whose.replace('_', ' ')}: {test}\n" for test in tests), sep="", end="")
        print(*(f"{bundle_benchmarks.describe(result)}\n" for result in summary["benchmarks"]), sep="", end="")
    return status


if __name__ == "__main__":
    sys.exit(main())
