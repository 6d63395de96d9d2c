"""Runs a benchmark script on our build and on each peer, in turns, so that all meet the same machine."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, mode

from cudev.base import console, process
from cudev.base.errors import FailedError
from cudev.bench.sweep import OURS, Case, Sweep, summarize
from cudev.build.configuration import Configuration
from cudev.project.registry import Bench
from cudev.workspace import peers
from cudev.workspace.environments import search_path


@dataclass
class Measure:
    name: str
    unit: str
    # The largest ratio to the better peer that is wanted.
    target: float
    # Each contender's least reading: noise only ever adds.
    best: dict[str, float] = field(default_factory=dict)

    @property
    def ratio(self) -> float:
        return self.best[OURS] / min(value for name, value in self.best.items() if name != OURS)

    def fields(self) -> dict[str, object]:
        return {**vars(self), "ratio": round(self.ratio, 3), "met": self.ratio <= self.target}


@dataclass(frozen=True)
class Overall:
    """Of the measures in the most common unit, which leaves out the import."""

    cases: int
    mean: float
    worst: float
    worst_case: str

    @classmethod
    def of(cls, measures: list[Measure]) -> "Overall":
        unit = mode(measure.unit for measure in measures)
        ratios = {measure.name: measure.ratio for measure in measures if measure.unit == unit}
        worst = max(ratios, key=ratios.__getitem__)
        return cls(len(ratios), round(geometric_mean(ratios.values()), 3), round(ratios[worst], 3), worst)

    def __str__(self) -> str:
        mean = f"The geometric mean of these {self.cases} operations is {self.mean:.2f}."
        return f"{mean} The worst is {self.worst:.2f}: {self.worst_case}"


def compare(configuration: Configuration, bench: Bench, rounds: int) -> tuple[list[Measure], Sweep | None]:
    """A sweep is compared with the last of the peers."""
    repository = configuration.repository
    sites = {OURS: configuration.site}
    for requirements in map(configuration.line.expand, bench.peers):
        sites[requirements.split()[0]] = peers.fetch(repository, configuration.environment, requirements)
    libraries = configuration.directory / "bench" / bench.name
    prepare(configuration, bench, libraries)

    measures: dict[str, Measure] = {}
    cases: dict[str, Case] = {}
    with console.step(f"Measuring {bench.name}") as show:
        for number in range(rounds):
            show(f"round {number + 1} of {rounds}")
            for contender, site in sites.items():
                readings = _run(configuration, bench, "measure", site, site, LD_LIBRARY_PATH=str(libraries))
                for name, reading in json.loads(readings).items():
                    if "group" in reading:
                        case = Case(name, reading["group"], reading["kind"], reading["group_target"], reading["target"])
                        cases.setdefault(name, case).add(contender, reading["value"], reading["pace"])
                        continue
                    best = measures.setdefault(name, Measure(name, reading["unit"], reading["target"])).best
                    best[contender] = min(reading["value"], best.get(contender, reading["value"]))
    return list(measures.values()), summarize(list(cases.values()), [*sites][-1]) if cases else None


def prepare(configuration: Configuration, bench: Bench, libraries: Path) -> None:
    libraries.mkdir(parents=True, exist_ok=True)
    _run(configuration, bench, "prepare", libraries, configuration.site)


def _run(configuration: Configuration, bench: Bench, step: str, directory: Path, site: Path, **variables: str) -> str:
    variables["PYTHONPATH"] = search_path(site, *configuration.paths(bench.python_path))
    command: process.Command = [
        configuration.environment.python,
        configuration.repository.root / bench.script,
        step,
        directory,
    ]
    result = process.capture(command, cwd=configuration.directory, env=configuration.variables() | variables)
    if result.status != 0:
        reason = result.last_words
        raise FailedError(f"{bench.script} {step} {directory} failed: {reason}", "Mend the benchmark.")
    return result.stdout
