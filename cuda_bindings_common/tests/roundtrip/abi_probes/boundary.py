"""The checks that go through every library of libraries.toml."""

from functools import partial
from typing import Any

from abi_probes import baseline, calls, direct_layouts, layouts, subjects, symbols
from abi_probes.results import Result, isolated
from cutesting import environment
from cutesting.echo import stand_ins
from cutesting.host import local_path


def run(request: dict[str, Any]) -> dict[str, Result]:
    """`root` is the line's directory. Without `driver` or `baseline`, the check that needs it is left out."""
    results = {name: Result() for name in ("layouts", "calls", "symbols")}
    chosen = [subjects.load(name, local_path(request["root"])) for name in request.get("libraries") or subjects.names()]
    conda_pin = local_path(request.get("conda_pin") or str(environment.toolkit_root()))
    # No package has another platform's driver, so there its toolkit stands in.
    is_native = environment.target_platform() == "linux-64"
    driver = request.get("driver") or (not is_native and str(environment.toolkit_root()))
    for subject in chosen:
        facts, echo = subject.facts, stand_ins.build(subject.library.name)
        results["layouts"].add(isolated(partial(_check_layouts, subject)))
        has_variants = any(legacy != per_thread for legacy, per_thread in facts.symbols.values())
        asked = {mode: isolated(partial(calls.check, subject, echo, mode)) for mode in calls.MODES[: 1 + has_variants]}
        for each in asked.values():
            results["calls"].add(each)
        if driver and subject.library.optional:
            results["symbols"].notes.append(f"{subject.library.name} has no library for this platform to look in")
        elif driver:
            with results["symbols"].checking(subject.library.name):
                real = symbols.find_library(subject.library.shared_library, local_path(driver), conda_pin)
                symbols.check(subject, asked, real, conda_pin, results["symbols"])
    if request.get("baseline"):
        results["baseline"] = isolated(partial(baseline.check, local_path(request["baseline"]), chosen))
    return results


def _check_layouts(subject: subjects.Subject, result: Result) -> None:
    if subject.library.is_direct:
        direct_layouts.check(subject.module(), subject.library.prefix, subject.facts, result)
    else:
        layouts.check(subject.module(), subject.facts, result)
