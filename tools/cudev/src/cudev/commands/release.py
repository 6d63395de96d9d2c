from pathlib import Path
from typing import Annotated

import typer

from cudev.base import console
from cudev.commands.common import Json, Pythons, open_workspace, repository
from cudev.distribution.packager import Format
from cudev.distribution.selection import select_pythons
from cudev.release import checks, drafting, rehearsal
from cudev.release.candidate import Candidate

release = typer.Typer(no_args_is_help=True, epilog="Example: pixi run cudev release check v13.2.1")
app = typer.Typer()
app.add_typer(release, name="release", help="Check, rehearse or draft the release of one line, or of core.")

TagName = Annotated[str, typer.Argument(metavar="TAG", help="Until the tag exists, HEAD stands in for it.")]


@release.command(epilog="Example: pixi run cudev release check v13.2.1 --dist dist")
def check(
    context: typer.Context,
    tag: TagName,
    dist: Annotated[Path | None, typer.Option(metavar="DIR", help="Check these files too.")] = None,
    python: Pythons = None,
    as_json: Json = False,
) -> None:
    """Check a tag, its notes, its ABI and its files. Every problem is reported at once."""
    candidate = Candidate.find(repository(context), tag)
    checks.require_releasable(candidate, dist, python)
    baseline = checks.baseline(candidate)
    if as_json:
        _print_json(candidate, baseline=baseline and baseline[0], problems=[])
        return
    abi = f"Its ABI was held to {baseline[0]}." if baseline else "There is no earlier release to hold its ABI to."
    console.say(f"{tag} may be released from {candidate.commit[:12]}. {abi}{'' if dist else ' No files were checked.'}")


@release.command(epilog="Example: pixi run cudev release rehearse v13.2.1rc1 --python 3.12")
def rehearse(
    context: typer.Context,
    tag: TagName,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the files here, if all goes well.")] = None,
    python: Pythons = None,
    conda: Annotated[bool, typer.Option("--conda", help="Build and test the conda packages too.")] = False,
    as_json: Json = False,
) -> None:
    """In a temporary clone: tag, build, check, rebuild from the sdist, install, and compile a kernel."""
    repo = repository(context)
    candidate = Candidate.find(repo, tag)
    pythons = select_pythons(candidate.registry, python)
    formats = [Format.WHEEL, Format.SDIST, *([Format.CONDA] if conda else [])]
    names = rehearsal.rehearse(open_workspace(repo), candidate, pythons, formats, out and out.absolute())
    if as_json:
        _print_json(candidate, pythons=pythons, files=names)
    else:
        console.say("\n".join([*names, f"The rehearsal of {tag} passed for Python {', '.join(pythons)}."]))


@release.command(epilog="Example: pixi run cudev release draft v13.2.1 --dist dist")
def draft(
    context: typer.Context,
    tag: Annotated[str, typer.Argument(metavar="TAG", help="A tag that has been pushed.")],
    dist: Annotated[Path, typer.Option(metavar="DIR", help="The release's files.")],
    as_json: Json = False,
) -> None:
    """Check the release, then attach its files to a draft on GitHub with gh."""
    candidate = Candidate.find(repository(context), tag)
    url = drafting.draft(candidate, dist)
    if as_json:
        _print_json(candidate, url=url)
    else:
        console.say(url)


def _print_json(candidate: Candidate, **fields: object) -> None:
    targets = [target.name for target in candidate.tag.targets]
    console.print_json({"tag": candidate.name, "commit": candidate.commit, "targets": targets, **fields})
