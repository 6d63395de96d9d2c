"""Whether a tag may be released. Each check yields its problems, so that all are reported at once."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from packaging.version import Version

from cudev.abi.diff import history
from cudev.base import git
from cudev.base.errors import FailedError, UsageError
from cudev.distribution.selection import select_platforms, select_pythons
from cudev.project import tags
from cudev.project.platforms import HOST
from cudev.project.registry import Line, Target
from cudev.project.versioning import RELEASE
from cudev.release import contents
from cudev.release.candidate import Candidate

_SYMBOLS_SHOWN = 5


class NotReleasableError(FailedError):
    def __init__(self, name: str, problems: Sequence[str]) -> None:
        listed = "".join(f"\n  - {problem}" for problem in problems)
        super().__init__(f"{name} cannot be released:{listed}", "Correct these, then check again.")
        self.problems = problems

    def fields(self) -> dict[str, object]:
        return {**super().fields(), "problems": self.problems}


def require_releasable(
    candidate: Candidate,
    dist: Path | None = None,
    pythons: Sequence[str] | None = None,
    platforms: Sequence[str] | None = None,
) -> None:
    if dist is not None and not dist.is_dir():
        raise UsageError(f"{dist} is not a directory.", "Give --dist the directory that `cudev dist` wrote.")
    expected = select_pythons(candidate.registry, pythons)
    shipped = platforms_of(candidate, platforms)
    problems = [*_notes(candidate), *_abi(candidate, shipped)]
    problems += contents.problems(candidate, dist, expected, shipped) if dist else ()
    if problems:
        raise NotReleasableError(candidate.name, problems)


def platforms_of(candidate: Candidate, wanted: Sequence[str] | None) -> list[str]:
    """Those that it has wheels for, or the `wanted` among them."""
    try:
        targets = candidate.tag.targets
    except UsageError as error:
        raise NotReleasableError(candidate.name, [f"{error.cause} {error.remedy}"]) from error
    return select_platforms(candidate.registry, targets, wanted)


def baseline(candidate: Candidate) -> tuple[str, str] | None:
    """The tag and version of the last final release in this one's history. A prerelease promises nothing."""
    tag = candidate.tag
    prefix = tags.prefix(tag.targets[0])
    names = git.tags(candidate.repository.root, "--merged", candidate.commit, tag.targets[0].tag)
    earlier = [
        version
        for version in (name.removeprefix(prefix) for name in names)
        if (parts := RELEASE.fullmatch(version)) and Version(version) < Version(tag.version)
        # A post-release answers to the release that it repeats, whichever kind that is.
        if not parts[4] or version == tag.version.partition(".post")[0]
    ]
    version = max(earlier, key=Version, default=None)
    return (prefix + version, version) if version else None


def _notes(candidate: Candidate) -> Iterator[str]:
    text = candidate.read(candidate.notes_path)
    if not candidate.tag.post and not (text or "").strip():
        state = "is missing from" if text is None else "is empty in"
        yield f"{candidate.notes_path} {state} {candidate.where}. Write the release notes and commit them."


def _abi(candidate: Candidate, shipped: Sequence[str]) -> Iterator[str]:
    if (previous := baseline(candidate)) is None:
        return
    for target in candidate.tag.targets:
        for line in target.lines:
            places = [HOST, *(platform for platform in line.platforms if platform in shipped)]
            found = (_abi_problem(candidate, previous, target, line, platform) for platform in places)
            # Only the first, as most changes show on every platform.
            yield from islice(filter(None, found), 1)


def _abi_problem(candidate: Candidate, previous: tuple[str, str], target: Target, line: Line, platform: str) -> str:
    tag, (name, version) = candidate.tag, previous
    old = Version(version).release
    # A line's major and minor are its toolkit's, so its patch releases must be free to add.
    may_add = tag.release[:2] > old[:2] or (tag.line is not None and tag.release > old[:3])
    old_series = f"{old[0]}.{old[1]}" if tag.line else ""
    changes = history.changes_between(
        candidate.repository, target.package, line, f"refs/tags/{name}", candidate.commit, old_series, platform
    )
    if changes is None or tag.release[0] > old[0]:
        return ""
    if changes.bump == "major":
        findings, verb = changes.breaking, "breaks"
        remedy = "Undo that, or accept it in ci/abi-breaks.toml" + ("" if tag.line else ", or raise the major")
    elif changes.bump == "minor" and not may_add:
        findings, verb = [*(finding for finding, _ in changes.accepted), *changes.compatible], "extends"
        remedy = f"That calls for a new {'patch' if tag.line else 'minor'} version"
    else:
        return ""
    shown = ", ".join(finding.symbol for finding in findings[:_SYMBOLS_SHOWN])
    more = f" and {len(findings) - _SYMBOLS_SHOWN} more" if len(findings) > _SYMBOLS_SHOWN else ""
    where = "" if platform == HOST else f" on {platform}"
    return f"{target.name} {verb} the ABI of {name}{where}: {shown}{more}. {remedy}."
