import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from cudev.base.errors import UsageError
from cudev.base.report import Report, json_wanted
from cudev.commands.ci_options import Base
from cudev.commands.common import Cuda, command
from cudev.commands.suite_options import Jobs
from cudev.project.flavours import Flavour
from cudev.project.repository import Repository
from cudev.testing import runs, sanitizer
from cudev.testing.coverage import Coverage
from cudev.testing.runner import Runner
from cudev.testing.selection import Selection
from cudev.testing.watch import watch
from cudev.workspace.environments import Workspace


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Part a value from its letter, or the `j` in `-knvjitlink` would be taken for -j."""
        end = args.index("--") if "--" in args else len(args)
        parted = [part for word in args[:end] for part in re.split(r"(?<=^-[kmpcoW])=?(?=.)", word, maxsplit=1)]
        return super().parse_args(ctx, [*parted, *args[end:]])


# pixi drops the `--` in `pixi run test-13 -- -k name`, so unknown options are pytest's too.
@command(
    "pixi run cudev test --cuda 13 -- -k nvrtc -x", cls=_Command, context_settings={"ignore_unknown_options": True}
)
def test(
    repo: Repository,
    flavour: Flavour,
    pytest_arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[-- PYTEST ARGS]", help="Paths and options for pytest.")
    ] = None,
    cuda: Cuda = "all",
    names: Annotated[
        list[str] | None, typer.Option("--suite", metavar="NAME", help="Run this suite only. May be repeated.")
    ] = None,
    require_gpu: Annotated[bool, typer.Option("--require-gpu", help="Exit 3 if the GPU tests did not run.")] = False,
    sanitize: Annotated[bool, typer.Option("--sanitize", help="Run the GPU suites under compute-sanitizer.")] = False,
    tool: Annotated[
        sanitizer.Tool | None, typer.Option("--sanitizer-tool", help="Implies --sanitize. Default: memcheck.")
    ] = None,
    measure: Annotated[bool, typer.Option("--coverage", help="Report which lines of Python ran.")] = False,
    changed: Annotated[
        bool, typer.Option("--changed", help="Test what CI would for this branch, uncommitted edits included.")
    ] = False,
    base: Base = "",
    jobs: Jobs = None,
    last_failed: Annotated[bool, typer.Option("--lf", help="Run the tests that failed, and nothing else.")] = False,
    cached: Annotated[
        bool, typer.Option("--cached", help="Skip a suite whose inputs are unchanged since it passed.")
    ] = False,
    watching: Annotated[bool, typer.Option("--watch", help="Run again what a saved file affects.")] = False,
) -> Report:
    """Build, then run the suites."""
    # A pixi task starts in the workspace's root, and leaves the directory where it was typed in INIT_CWD.
    directories = [Path(os.environ.get("INIT_CWD", ".")), Path.cwd(), repo.root]
    selection = Selection.parse([*(pytest_arguments or ()), *["--lf"] * last_failed], directories)
    tool = tool or (sanitizer.Tool.MEMCHECK if sanitize else None)
    if cached and measure:
        raise UsageError("--coverage cannot measure a suite that --cached skips.", "Pass one of them.")
    if watching and json_wanted.get():
        raise UsageError("--watch never ends, so it has no one JSON object to print.", "Pass one of them.")

    def run(checkout: Repository, saved: Collection[str] | None) -> Report:
        workspace = Workspace(checkout)
        coverage = Coverage(workspace) if measure else None
        runner = Runner(workspace, selection, flavour, coverage, tool, jobs=jobs, cached=cached, saved=saved)
        only = None
        if changed or base:
            # Imported late, because one test should not wait for the planner.
            from cudev.ci.smoke import changed_targets

            only = changed_targets(checkout, base)
        return runs.run_suites(runner, cuda, names or (), only=only, require_gpu=require_gpu)

    if watching:
        # A mistake in the command is one that no saved file can mend.
        runs.choose(repo.registry, cuda, names or (), flavour.platform)
        watch(repo, run)
    return run(repo, None)
