"""`abi check`: the snapshots must be those of the build, and must not break what a base commit offered."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cudev.abi.diff import accepted, history, report
from cudev.abi.diff.rules import Changes
from cudev.abi.surface import snapshot_file, snapshots
from cudev.abi.surface.snapshots import Snapshot
from cudev.base import console
from cudev.base.errors import UsageError
from cudev.base.report import Report, Text
from cudev.project.platforms import HOST


@dataclass(frozen=True)
class SnapshotVerdict:
    stale: list[str]
    # From the snapshots in the working tree to the build.
    drift: Changes
    # From the base to the build.
    changes: Changes | None
    # The snapshots that the base lacks.
    new: list[str]
    platform: str = HOST

    def report(self, base: str | None, *, in_full: bool) -> Report:
        passed = not self.stale and not (self.changes and self.changes.breaking)
        against_base = {**self.changes.fields(), "new": self.new} if self.changes else {}
        fields = {"ok": passed, "stale": self.stale, "drift": self.drift.fields(), **against_base}
        fields |= {"platform": self.platform, "emulated": self.platform != HOST}
        return Report(fields, _describe(self, base, in_full=in_full), status=0 if passed else 1)


def check(root: Path, built: Sequence[Snapshot], base: history.State | None) -> SnapshotVerdict:
    entries = accepted.load(root)
    stale = {snapshot.directory: snapshot.stale(root) for snapshot in built}
    now, committed = history.State({}, entries), history.State({}, entries)
    for snapshot in (snapshot for snapshot in built if base or stale[snapshot.directory]):
        key = snapshot.package.name, snapshot.line.major
        with tempfile.TemporaryDirectory(prefix="cudev-abi-") as scratch:
            snapshot.write(Path(scratch))
            now.surfaces[key] = snapshot_file.load(Path(scratch), "the build")
        if stale[snapshot.directory] and (root / snapshot.directory / snapshot_file.NAME).is_file():
            try:
                if surface := snapshots.load(root, snapshot.directory, snapshot.platform):
                    committed.surfaces[key] = surface
            except UsageError as error:
                console.note(error.cause)
    return SnapshotVerdict(
        stale=[path for paths in stale.values() for path in paths],
        drift=history.changes(committed, now),
        changes=history.changes(base, now) if base else None,
        new=[each.directory for each in built if base and (each.package.name, each.line.major) not in base.surfaces],
        platform=built[0].platform if built else HOST,
    )


def _describe(verdict: SnapshotVerdict, base: str | None, *, in_full: bool) -> Text:
    if verdict.platform != HOST:
        yield f"This check of {verdict.platform} is emulated."
    if verdict.stale:
        yield f"The build differs from {', '.join(verdict.stale)}."
        if verdict.drift.findings:
            yield from report.describe(verdict.drift, in_full=in_full)
        option = "" if verdict.platform == HOST else f"` and then the same with `--platform {verdict.platform}"
        yield f"If that is intended, run `pixi run cudev abi snapshot{option}`, then review and commit the result."
    else:
        yield "The snapshots are those of the build."
    if verdict.changes:
        yield f"Since {base}:"
        for directory in verdict.new:
            yield f"{directory} is new, so it has nothing to be compared with."
        yield from report.describe(verdict.changes, in_full=in_full)
        if breaking := verdict.changes.breaking:
            yield f"Undo each break, or accept it in {accepted.PATH} with an entry like this:"
            yield accepted.template(breaking[0])
