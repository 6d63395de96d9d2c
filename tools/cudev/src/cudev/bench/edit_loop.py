"""How long cudev's everyday commands take at HEAD, beside another commit. Each has a clone and its own cudev."""

import os
import re
import resource
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from cudev.base import console, files, git, process
from cudev.base.errors import FailedError, UsageError
from cudev.base.report import Report, TextTable
from cudev.project.registry import Line, When
from cudev.project.repository import Repository
from cudev.workspace import pixi

_WHOLE_ROUNDS = 2
# The largest wall time of a whole `test` that is wanted, as a share of its CPU time.
_BUSY = 0.6


@dataclass(frozen=True)
class _Case:
    name: str
    # cudev's arguments. {file} is the test's file in each clone.
    words: tuple[str, ...]
    rounds: int
    # The largest ratio that is wanted.
    target: float
    cold: bool = False
    by_cpu: bool = False


@dataclass
class _Readings:
    wall: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class _Clone:
    root: Path

    @classmethod
    def of(cls, repo: Repository, commit: str, name: str) -> "_Clone":
        root = repo.build_dir / "bench" / name
        if not (root / ".git").is_dir():
            git.output(repo.root, "clone", "--quiet", "--shared", "--no-checkout", "--", ".", str(root))
        git.output(root, "checkout", "--quiet", "--force", "--detach", commit)
        return cls(root)

    def tests(self, line: Line) -> dict[str, str]:
        """The file of each test in the first suite."""
        suites = [suite for suite in Repository(self.root).registry.suites_up_to(When.TEST) if suite.package]
        places = [self.root / line.expand(path) for suite in suites[:1] for path in suite.paths]
        return {
            name: str(file.relative_to(self.root))
            for place in places
            for file in sorted(place.rglob("test_*.py"))
            for name in re.findall(r"(?m)^def (test_\w+)", files.read_text(file))
        }

    def time(self, words: Sequence[str], into: _Readings) -> None:
        # Without what the enclosing `pixi run` has set, which would choose this checkout's workspace.
        dropped = ("PIXI_PROJECT_", "PIXI_ENVIRONMENT_", "PIXI_IN_SHELL", "INIT_CWD", "CUDEV_")
        env = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        before, started = _children_cpu(), time.monotonic()
        done = process.capture([pixi.executable(), "run", "cudev", *words], cwd=self.root, env=env)
        into.wall.append(time.monotonic() - started)
        into.cpu.append(_children_cpu() - before)
        if done.status != 0:
            raise FailedError(f"`cudev {' '.join(words)}` failed in {self.root}: {done.last_words}", "Run it there.")


def run(repo: Repository, against: str, lines: Sequence[Line], test: str, rounds: int, *, cold: bool) -> Report:
    commits = {"ours": git.require_commit(repo.root, "HEAD"), "theirs": git.require_commit(repo.root, against)}
    if git.has_changes(repo.root):
        console.note("HEAD is measured, without the uncommitted edits.")
    clones = {side: _Clone.of(repo, commit, side) for side, commit in commits.items()}
    measures = []
    for line in lines:
        found = {side: clone.tests(line) for side, clone in clones.items()}
        if (name := test or next((n for n in found["ours"] if n in found["theirs"]), "")) not in (
            found["ours"].keys() & found["theirs"].keys()
        ):
            raise UsageError(
                f"the two commits have no test {name!r} in their first suite.", "Name another with --test."
            )
        for case in _cases(repo, line, name, rounds, cold=cold, last=line == lines[-1]):
            readings = _measure(case, clones, {side: found[side][name] for side in clones})
            measures.append(_fields(case, line, readings))
    busy = [
        f"test on CUDA {m.cuda}: wall / CPU is {m.wall_over_cpu}, and its target of {_BUSY} is "
        + ("met." if m.wall_over_cpu <= _BUSY else "missed.")
        for m in measures
        if m.name == "test"
    ]
    return Report({"commits": commits, "edit_loop": measures}, [_table(measures, against), *busy])


def _cases(repo: Repository, line: Line, test: str, rounds: int, *, cold: bool, last: bool) -> Iterator[_Case]:
    cuda = ("--cuda", line.name)
    yield _Case("test", ("test", *cuda), min(rounds, _WHOLE_ROUNDS), 1.0)
    yield _Case("test -- FILE::TEST", ("test", *cuda, "--", f"{{file}}::{test}"), rounds, 0.4)
    yield _Case("test -- -k NAME", ("test", *cuda, "--", "-k", test), rounds, 0.4)
    if cold:
        first = repo.registry.packages[0].name
        yield _Case(f"cold {first}, CPU", ("build", *cuda, first), 1, 0.77, cold=True, by_cpu=True)
    if cold and last:
        yield _Case("cold smoke", ("smoke",), 1, 0.71, cold=True)


def _measure(case: _Case, clones: dict[str, _Clone], test_files: dict[str, str]) -> dict[str, _Readings]:
    """The sides take turns. A first run, which is not counted, installs and builds what the command needs."""
    readings = {side: _Readings() for side in clones}
    with console.step(f"Measuring {case.name}") as show:
        for number in range(case.rounds + 1):
            show(f"round {number} of {case.rounds}" if number else "warming up")
            for side, clone in clones.items():
                if case.cold and number:
                    files.remove_tree(Repository(clone.root).build_dir)
                words = [word.replace("{file}", test_files[side]) for word in case.words]
                clone.time(words, readings[side] if number else _Readings())
    return readings


@dataclass(frozen=True)
class _Measure:
    name: str
    cuda: int
    # The mean and the worst, in seconds.
    ours: tuple[float, float]
    theirs: tuple[float, float]
    ratio: float
    target: float
    met: bool
    wall_over_cpu: float


def _fields(case: _Case, line: Line, readings: dict[str, _Readings]) -> _Measure:
    ours, theirs = (readings[side].cpu if case.by_cpu else readings[side].wall for side in ("ours", "theirs"))
    ratio, busy = mean(ours) / mean(theirs), sum(readings["ours"].wall) / sum(readings["ours"].cpu)
    mine, other = ((round(mean(each), 2), round(max(each), 2)) for each in (ours, theirs))
    return _Measure(
        case.name, line.major, mine, other, round(ratio, 2), case.target, ratio <= case.target, round(busy, 2)
    )


def _table(measures: Sequence[_Measure], against: str) -> TextTable:
    headings = ("seconds: mean (worst)", "CUDA", "HEAD", against, "ratio", "target", "", "wall / CPU at HEAD")
    rows = [
        (
            m.name,
            m.cuda,
            *(f"{a} ({b})" for a, b in (m.ours, m.theirs)),
            m.ratio,
            m.target,
            "met" if m.met else "missed",
            m.wall_over_cpu,
        )
        for m in measures
    ]
    return TextTable(headings, rows)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
