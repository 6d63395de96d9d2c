"""What a round trip found: a result for each check and major."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from cudev.base.errors import FailedError, UnavailableError
from cudev.base.report import Report, Text, TextTable
from cudev.project.platforms import HOST
from cudev.project.registry import Line

CHECKS = ("majors", "layouts", "calls", "symbols", "baseline", "floor")
_FAULTS_SHOWN = 10


@dataclass
class CheckResult:
    check: str
    cuda: int
    # How many things of each kind were checked.
    counts: dict[str, int] = field(default_factory=dict)
    # What they were checked against, where that varies.
    against: str = ""
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Why the check could not be made.
    unavailable: str = ""
    # The major, or the further toolkit's major and minor.
    toolkit: str = ""

    @classmethod
    def on(cls, check: str, line: Line, against: str = "") -> "CheckResult":
        return cls(check, line.major, against=against, toolkit=line.name)

    @property
    def status(self) -> str:
        return "failed" if self.faults else "unavailable" if self.unavailable else "passed"

    def add(self, answer: Mapping[str, Any]) -> None:
        self.counts |= answer["counts"]
        self.faults += [fault for fault in answer["faults"] if fault not in self.faults]
        self.notes += answer["notes"]


@dataclass(frozen=True)
class RoundTrip:
    rows: list[CheckResult]
    # The majors, in the order in which they were built and imported.
    steps: list[int]
    platform: str = HOST

    def report(self) -> Report:
        statuses = {row.status for row in self.rows}
        error = FailedError if "failed" in statuses else UnavailableError if "unavailable" in statuses else None
        checks = [{**asdict(row), "status": row.status} for row in self.rows]
        fields = {"ok": not error, "steps": self.steps, "checks": checks}
        fields |= {"platform": self.platform, "emulated": self.platform != HOST}
        where = [f"These checks of {self.platform} are emulated."] if self.platform != HOST else []
        return Report(fields, [*_describe(self.rows), *where], status=error.exit_status if error else 0)


def _describe(rows: list[CheckResult]) -> Text:
    def covered(row: CheckResult) -> str:
        counts = ", ".join(f"{count} {unit}" for unit, count in row.counts.items() if count)
        return "; ".join(filter(None, (counts, row.against)))

    yield TextTable(("check", "CUDA", "result", "covers"), [(r.check, r.toolkit, r.status, covered(r)) for r in rows])
    for row in rows:
        hidden = len(row.faults) - _FAULTS_SHOWN
        more = [f"and {hidden} more, which --json lists"] if hidden > 0 else []
        for text in (*row.notes, *filter(None, [row.unavailable])):
            yield f"{row.check} (CUDA {row.toolkit}): {text}"
        for text in (*row.faults[:_FAULTS_SHOWN], *more):
            yield f"FAILED {row.check} (CUDA {row.toolkit}): {text}"
