from pathlib import Path
from typing import Annotated

import typer

from cudev.base.report import Report
from cudev.commands.common import Cuda, Pythons, command
from cudev.distribution import manifest, selection
from cudev.distribution.packager import Format, build_distributions
from cudev.distribution.sources import Sources
from cudev.project.platforms import HOST
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace


@command("pixi run cudev dist bindings --cuda 13 --python 3.12 --out dist")
def dist(
    repo: Repository,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[PACKAGE]...", help="Such as bindings, or bindings-13. Default: all.")
    ] = None,
    cuda: Cuda = "all",
    python: Pythons = None,
    platform: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|all", help=f"May be repeated. Default: {HOST}, but with --tag, all."),
    ] = None,
    formats: Annotated[
        list[Format] | None, typer.Option("--format", help="May be repeated. Default: wheel and sdist.")
    ] = None,
    tag: Annotated[
        str | None, typer.Option("--tag", metavar="TAG", help="Build this release, which is checked out.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the files go. Default: dist/ in the repository.")
    ] = None,
) -> Report:
    """Build wheels, sdists or conda packages, with a manifest. Nothing is uploaded."""
    sources = Sources(repo, selection.checked_out_tag(repo, tag) if tag is not None else None)
    targets = selection.select_targets(repo.registry, names or (), cuda, sources.tag, platform or ())
    platforms = selection.select_platforms(repo.registry, targets, platform or ["all" if tag else HOST])
    pythons = selection.select_pythons(repo.registry, python)
    out = (out or repo.root / "dist").absolute()
    formats = formats or [Format.WHEEL, Format.SDIST]
    paths = build_distributions(Workspace(repo), targets, pythons, out, formats, sources=sources, platforms=platforms)
    return Report({"files": paths, "manifest": out / manifest.MANIFEST}, map(str, paths))
