"""Sums up a sweep: too many cases to show each, so groups and kinds have a geometric mean and a worst."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean, median

from cudev.base.report import TextTable

OURS = "ours"


@dataclass
class Case:
    name: str
    group: str
    kind: str
    # The largest geometric means that are wanted, of its group and of its kind.
    group_target: float
    kind_target: float
    # The least reading of each contender that can run it.
    best: dict[str, float] = field(default_factory=dict)
    # Each reading as a multiple of a fixed statement's time at that moment, which cancels the machine's drift.
    paced: dict[str, list[float]] = field(default_factory=dict)

    def add(self, contender: str, value: float, pace: float) -> None:
        self.best[contender] = min(value, self.best.get(contender, value))
        self.paced.setdefault(contender, []).append(value / pace)


@dataclass(frozen=True)
class Summary:
    group: str
    # Empty for a whole group.
    kind: str
    cases: int
    mean: float
    worst: float
    worst_case: str
    target: float
    met: bool


@dataclass(frozen=True)
class Sweep:
    peer: str
    groups: list[Summary]
    kinds: list[Summary]
    # Each case that both can run: their readings, and the ratio.
    cases: dict[str, dict[str, float]]
    # The others.
    only_ours: list[str]
    only_peer: list[str]
    # The groups that have only those.
    not_compared: list[str]


def summarize(cases: Sequence[Case], peer: str) -> Sweep:
    shared = [case for case in cases if OURS in case.best and peer in case.best]
    ratios = {case.name: median(case.paced[OURS]) / median(case.paced[peer]) for case in shared}

    def summaries(by_kind: bool) -> Iterable[Summary]:
        parts = defaultdict(list)
        for case in shared:
            parts[case.group, case.kind if by_kind else ""].append(case)
        for (group, kind), members in parts.items():
            mean = round(geometric_mean(ratios[case.name] for case in members), 3)
            worst = max((case.name for case in members), key=ratios.__getitem__)
            target = members[0].kind_target if by_kind else members[0].group_target
            yield Summary(group, kind, len(members), mean, round(ratios[worst], 3), worst, target, mean <= target)

    return Sweep(
        peer,
        list(summaries(by_kind=False)),
        sorted(summaries(by_kind=True), key=lambda each: -each.mean),
        {case.name: {**case.best, "ratio": round(ratios[case.name], 3)} for case in shared},
        [case.name for case in cases if OURS in case.best and peer not in case.best],
        [case.name for case in cases if peer in case.best and OURS not in case.best],
        sorted({case.group for case in cases} - {case.group for case in shared}),
    )


def tables(sweep: Sweep) -> list[TextTable | str]:
    """Every group, and of the kinds the worst of each group and all that miss their target."""
    worst = {each.group: each for each in reversed(sweep.kinds)}
    kinds = [each for each in sweep.kinds if not each.met or worst[each.group] is each]
    return [
        _table(f"beside {sweep.peer}", sweep.groups),
        _table("worst kinds", kinds),
        *(f"Not compared: no case of {group} runs in both." for group in sweep.not_compared),
        f"Left out: {len(sweep.only_ours)} cases that only ours runs, and {len(sweep.only_peer)} of the peer's alone.",
    ]


def _table(title: str, summaries: Sequence[Summary]) -> TextTable:
    rows = [
        [
            ": ".join(filter(None, (each.group, each.kind))),
            each.cases,
            f"{each.mean:.2f}",
            each.target,
            "met" if each.met else "missed",
            f"{each.worst:.2f}",
            each.worst_case.removeprefix(f"{each.group}: "),
        ]
        for each in summaries
    ]
    numeric = ["cases", "mean", "target", "worst"]
    return TextTable([title, "cases", "mean", "target", "", "worst", "case"], rows, numeric=numeric)
