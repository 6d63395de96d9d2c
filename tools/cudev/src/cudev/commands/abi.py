import re
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cudev.abi.diff import check as checking
from cudev.abi.diff import history, report
from cudev.abi.diff.rules import Rule
from cudev.abi.diff.sides import Reader
from cudev.abi.roundtrip import trip
from cudev.abi.surface import snapshot_file, snapshots
from cudev.abi.surface.inspection import DEFAULT_SECONDS
from cudev.abi.surface.model import Scope
from cudev.base import files
from cudev.base.errors import UsageError
from cudev.base.report import Report
from cudev.commands.common import Cuda, PlatformName, ToolkitDir, command
from cudev.project.platforms import HOST
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace

abi = typer.Typer(name="abi", help="Check builds against C, and versions against each other.", no_args_is_help=True)

_HEADERS = "The headers, or the toolkit, that {} was built with. May be repeated."
All = Annotated[bool, typer.Option("--all", help="List every change.")]
Python = Annotated[str | None, typer.Option("--python", metavar="PYTHON", help="The Python that imports the package.")]
With = Annotated[
    list[Path] | None, typer.Option("--with", metavar="WHEEL|DIR", help="A dependency of the package. May be repeated.")
]
Packages = Annotated[
    list[str] | None, typer.Option("--package", metavar="NAME", help="Only the modules in NAME. May be repeated.")
]
Excluded = Annotated[
    list[str] | None, typer.Option("--exclude", metavar="NAME", help="Not the modules in NAME. May be repeated.")
]
Private = Annotated[bool, typer.Option("--private", help="Include modules whose names start with an underscore.")]
Timeout = Annotated[float, typer.Option("--timeout", metavar="SECONDS", min=0.1, help="The limit for importing.")]


@command("pixi run cudev abi roundtrip", abi)
def roundtrip(
    repo: Repository,
    cuda: Cuda = "all",
    baseline: Annotated[
        Path | None, typer.Option("--baseline", metavar="WHEEL|DIR", help="An earlier release of that line's bindings.")
    ] = None,
    platform: PlatformName = HOST,
) -> Report:
    """Check the builds across majors, against the C compiler, against the real libraries and across releases."""
    lines = repo.registry.select_lines(cuda, platform)
    return trip.run(Workspace(repo), lines, baseline, platform).report()


@command("pixi run cudev abi diff old.whl new.whl", abi)
def diff(
    context: typer.Context,
    old: Annotated[str, typer.Argument(help="A wheel, an installed tree, a snapshot or a git ref.")],
    new: Annotated[str, typer.Argument(help="The version to check, in any of those forms.")],
    cuda: Annotated[str, typer.Option("--cuda", metavar="N|X.Y|all", help="The line to take from a git ref.")] = "all",
    python: Python = None,
    extras: With = None,
    packages: Packages = None,
    excluded: Excluded = None,
    private: Private = False,
    timeout: Timeout = DEFAULT_SECONDS,
    old_headers: Annotated[list[Path] | None, typer.Option(metavar="DIR", help=_HEADERS.format("OLD"))] = None,
    new_headers: Annotated[list[Path] | None, typer.Option(metavar="DIR", help=_HEADERS.format("NEW"))] = None,
    in_full: All = False,
    platform: PlatformName = HOST,
) -> Report:
    """Compare two versions of a package, and exit 1 if NEW breaks OLD's users. This runs the package's code."""
    scope = Scope(tuple(packages or ()), tuple(excluded or ()))
    reader = Reader(_directory(context), _major(cuda), python, extras or (), scope, private, timeout, _series(cuda))
    changes = replace(reader, platform=platform).diff(old, new, (old_headers or (), new_headers or ()))
    return Report(changes.fields(), report.describe(changes, in_full=in_full), status=changes.exit_status)


@command("pixi run cudev abi snapshot", abi)
def snapshot(
    context: typer.Context,
    source: Annotated[str | None, typer.Argument(help="A wheel or an installed tree, in place of the build.")] = None,
    out: Annotated[Path | None, typer.Option("--out", metavar="FILE", help="Where SOURCE's snapshot goes.")] = None,
    cuda: Cuda = "all",
    directory: ToolkitDir = None,
    python: Python = None,
    extras: With = None,
    packages: Packages = None,
    excluded: Excluded = None,
    private: Private = False,
    timeout: Timeout = DEFAULT_SECONDS,
    platform: PlatformName = HOST,
) -> Report:
    """Build, then rewrite the committed snapshots for review."""
    if source is not None and out is not None and directory is None:
        scope = Scope(tuple(packages or ()), tuple(excluded or ()))
        reader = Reader(_directory(context), _major(cuda), python, extras or (), scope, private, timeout, _series(cuda))
        files.write_text(out, snapshot_file.dump(replace(reader, platform=platform).surface(source)))
        changed = [str(out)]
    elif source is not None or out or python or extras or packages or excluded or private:
        raise UsageError(
            "a snapshot of anything but the build needs both SOURCE and --out.",
            "Give both, or only --cuda or --toolkit-dir.",
        )
    else:
        changed = snapshots.update(Repository(Repository.find(context.obj).root, directory), cuda, platform)
    return Report({"changed": changed}, [f"Updated {path}" for path in changed] or ["The snapshots were up to date."])


@command("pixi run cudev abi check --base main", abi)
def check(
    repo: Repository,
    base: Annotated[
        str | None, typer.Option("--base", metavar="REF", help="Also fail on a break since this branch left REF.")
    ] = None,
    cuda: Cuda = "all",
    in_full: All = False,
    platform: PlatformName = HOST,
) -> Report:
    """Build, and fail if the result differs from the committed snapshots."""
    series = history.further_series(repo.registry.select_lines(cuda, platform)[0])
    start = None if base is None else history.branch_point(repo.root, base)
    before = None if start is None else history.of_commit(repo.root, start, series, platform)
    return checking.check(repo.root, snapshots.take_all(repo, cuda, platform), before).report(base, in_full=in_full)


@command("pixi run cudev abi explain capsule-changed", abi)
def explain(
    rule: Annotated[str | None, typer.Argument(help="A rule's id. Without one, all are listed.")] = None,
) -> Report:
    """Say what a rule reports, and why that matters."""
    rules = [Rule.named(rule)] if rule is not None else list(Rule)
    text = []
    for each in rules:
        verdict = f"{'breaking' if each.breaking else 'compatible'}; calls for a {each.bump} version bump"
        text.append(f"{each.id}: {'could not tell' if each is Rule.LAYOUT_UNKNOWN else verdict}")
        text.append(textwrap.fill(each.explanation, 100, initial_indent="  ", subsequent_indent="  "))
    keys = ("id", "breaking", "bump", "explanation")
    return Report({"rules": [{key: getattr(each, key) for key in keys} for each in rules]}, text)


def _major(cuda: str) -> int | None:
    """Not held to the registry, as an old commit may have a line that has since been retired."""
    if cuda != "all" and not re.fullmatch(r"\d+(\.\d+){0,2}", cuda):
        raise UsageError(f"'{cuda}' is not a CUDA major.", "--cuda takes a major, a major and a minor, or all.")
    return None if cuda == "all" else int(cuda.partition(".")[0])


def _series(cuda: str) -> str:
    return ".".join(cuda.split(".")[:2]) if "." in cuda else ""


def _directory(context: typer.Context) -> Path:
    """It need not be a checkout."""
    directory: Path = context.obj
    if not directory.is_dir():
        raise UsageError(f"{directory} is not a directory.", "Give -C the path of a checkout.")
    return directory.resolve()
