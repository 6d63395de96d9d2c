from pathlib import Path
from typing import Annotated

import typer

from cudev.base.report import Report, Text
from cudev.commands.common import Pythons, command
from cudev.distribution.packager import Format
from cudev.distribution.selection import select_pythons
from cudev.project.platforms import HOST
from cudev.project.repository import Repository
from cudev.release import checks, drafting, rehearsal
from cudev.release.candidate import Candidate
from cudev.workspace.environments import Workspace

release = typer.Typer(
    name="release",
    help="Check, rehearse or draft the release of one line, or of core.",
    epilog="Example: pixi run cudev release check v13.2.1",
    no_args_is_help=True,
)

TagName = Annotated[str, typer.Argument(metavar="TAG", help="Until the tag exists, HEAD stands in for it.")]
Platforms = Annotated[
    list[str] | None,
    typer.Option("--platform", metavar="NAME", help="May be repeated. Default: all that the release has."),
]


@command("pixi run cudev release check v13.2.1 --dist dist", release)
def check(
    repo: Repository,
    tag: TagName,
    dist: Annotated[Path | None, typer.Option(metavar="DIR", help="Check these files too.")] = None,
    python: Pythons = None,
    platform: Platforms = None,
) -> Report:
    """Check a tag, its notes, its ABI and its files. Every problem is reported at once."""
    candidate = Candidate.find(repo, tag)
    checks.require_releasable(candidate, dist, python, platform)
    baseline = checks.baseline(candidate)
    abi = f"Its ABI was held to {baseline[0]}." if baseline else "There is no earlier release to hold its ABI to."
    text = f"{tag} may be released from {candidate.commit[:12]}. {abi}{'' if dist else ' No files were checked.'}"
    return _report(candidate, [text], baseline=baseline and baseline[0], problems=[])


@command("pixi run cudev release rehearse v13.2.1rc1 --python 3.12", release)
def rehearse(
    repo: Repository,
    tag: TagName,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the files here, if all goes well.")] = None,
    python: Pythons = None,
    platform: Platforms = None,
    conda: Annotated[bool, typer.Option("--conda", help="Build and test the conda packages too.")] = False,
) -> Report:
    """In a temporary clone: tag, build, check, rebuild from the sdist, install, and compile a kernel."""
    candidate = Candidate.find(repo, tag)
    pythons = select_pythons(candidate.registry, python)
    formats = [Format.WHEEL, Format.SDIST, *([Format.CONDA] if conda else [])]
    platforms = checks.platforms_of(candidate, platform)
    names = rehearsal.rehearse(Workspace(repo), candidate, pythons, formats, out and out.absolute(), platforms)
    where = ", ".join(each if each == HOST else f"{each} (emulated)" for each in platforms)
    text = [*names, f"The rehearsal of {tag} passed for Python {', '.join(pythons)}, on {where}."]
    return _report(candidate, text, pythons=pythons, platforms=platforms, files=names)


@command("pixi run cudev release draft v13.2.1 --dist dist", release)
def draft(
    repo: Repository,
    tag: Annotated[str, typer.Argument(metavar="TAG", help="A tag that has been pushed.")],
    dist: Annotated[Path, typer.Option(metavar="DIR", help="The release's files.")],
) -> Report:
    """Check the release, then attach its files to a draft on GitHub with gh."""
    candidate = Candidate.find(repo, tag)
    url = drafting.draft(candidate, dist)
    return _report(candidate, [url], url=url)


def _report(candidate: Candidate, text: Text, **fields: object) -> Report:
    targets = [target.name for target in candidate.tag.targets]
    return Report({"tag": candidate.name, "commit": candidate.commit, "targets": targets, **fields}, text)
