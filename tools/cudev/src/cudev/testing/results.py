"""The outcome of a suite or a check."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from cudev.project.platforms import HOST


@dataclass
class Result:
    name: str
    cuda: int | None = None
    gpu: bool = False
    selected: bool = True
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    seconds: float = 0.0
    failures: list[str] = field(default_factory=list)
    skip_reasons: dict[str, int] = field(default_factory=dict)
    junit: str | None = None
    log: str | None = None
    # Whether the counts are those of an earlier run, on the same inputs.
    cached: bool = False
    # As `--cuda` spells it, where that is more than the major.
    toolkit: str | None = None
    platform: str = HOST
    # Whether it ran under an emulator, and so on none of that platform's hardware.
    emulated: bool = False

    @property
    def label(self) -> str:
        where = f", {self.platform}, emulated" if self.emulated else ""
        return self.name if self.cuda is None else f"{self.name} (CUDA {self.toolkit or self.cuda}{where})"

    def fail(self, what: str) -> None:
        self.failed += 1
        self.failures.append(what)

    def add_junit(self, path: Path) -> None:
        """Count the tests in pytest's report. One that was cut off counts for nothing."""
        try:
            cases = list(ElementTree.parse(path).iter("testcase"))
        except ElementTree.ParseError:
            return
        self.add_cases(cases)

    def add_cases(self, cases: list[ElementTree.Element]) -> None:
        reasons: Counter[str] = Counter()
        for case in cases:
            if case.find("failure") is not None or case.find("error") is not None:
                self.fail("::".join(filter(None, (case.get("classname"), case.get("name")))))
            elif (skip := case.find("skipped")) is not None:
                reasons[skip.get("message") or "no reason given"] += 1
            elif case.get("name"):
                self.passed += 1
        self.skipped = reasons.total()
        self.skip_reasons = dict(reasons.most_common())
