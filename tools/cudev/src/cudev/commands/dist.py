from pathlib import Path
from typing import Annotated

import typer

from cudev.base import console
from cudev.commands.common import Cuda, Json, Pythons, open_workspace, repository
from cudev.distribution import delivery, selection
from cudev.distribution.packager import Format, build_distributions
from cudev.distribution.sources import Sources

app = typer.Typer()


@app.command(epilog="Example: pixi run cudev dist bindings --cuda 13 --python 3.12 --out dist")
def dist(
    context: typer.Context,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[PACKAGE]...", help="As bindings, or bindings-13. Default: all.")
    ] = None,
    cuda: Cuda = "all",
    python: Pythons = None,
    formats: Annotated[
        list[Format] | None, typer.Option("--format", help="Repeat it for several. Default: wheel and sdist.")
    ] = None,
    tag: Annotated[
        str | None, typer.Option("--tag", metavar="TAG", help="Build this release, which is checked out.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: dist/ in the repository.")] = None,
    as_json: Json = False,
) -> None:
    """Build wheels, sdists or conda packages, with a manifest. Nothing is uploaded."""
    repo = repository(context)
    sources = Sources(repo, selection.checked_out_tag(repo, tag) if tag is not None else None)
    targets = selection.select_targets(repo.registry, names or (), cuda, sources.tag)
    pythons = selection.select_pythons(repo.registry, python)
    out = (out or repo.root / "dist").absolute()
    formats = formats or [Format.WHEEL, Format.SDIST]
    paths = build_distributions(open_workspace(repo), targets, pythons, out, formats, sources=sources)
    if as_json:
        console.print_json({"files": [str(path) for path in paths], "manifest": str(out / delivery.MANIFEST)})
    else:
        console.say("\n".join(map(str, paths)))
