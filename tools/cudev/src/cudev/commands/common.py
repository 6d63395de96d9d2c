"""What commands share: their options, and the way from a function that returns a report to a command."""

import contextlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from cudev.base import report
from cudev.base.errors import CudevError
from cudev.project import platforms
from cudev.project.flavours import Flavour
from cudev.project.repository import Repository
from cudev.workspace.environments import restart_on_own_pins

# These report or mend a fault in the pins, so they must start despite one.
_MENDING = ("lock", "doctor", "check", "undo", "clean")

type _Function = Callable[..., report.Report]


def _majors(context: typer.Context) -> list[str]:
    """For shell completion, which must stay silent outside a checkout."""
    try:
        repo = Repository.find(Path(context.find_root().params.get("directory") or "."))
        return [line.name for line in repo.registry.all_lines]
    except CudevError:
        return []


Cuda = Annotated[
    str,
    typer.Option(
        "--cuda", metavar="N|X.Y|all", help="A major, a further toolkit, or all majors.", autocompletion=_majors
    ),
]
OneCuda = Annotated[
    str,
    typer.Option(
        "--cuda", metavar="N|X.Y", help="A major, or a further toolkit.", show_default=False, autocompletion=_majors
    ),
]
ToolkitDir = Annotated[
    Path | None,
    typer.Option("--toolkit-dir", metavar="PATH", help="Use the CUDA toolkit in this directory. It decides --cuda."),
]
PlatformName = Annotated[
    str,
    typer.Option(
        "--platform",
        metavar="NAME",
        help=f"Cross-build for {' or '.join(platforms.CROSS)}, and run under an emulator.",
        show_default=False,
        callback=lambda name: platforms.named(name).name,
        autocompletion=lambda: list(platforms.BUILT),
    ),
]
_Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, alone, on standard output.")]
Simulated = Annotated[bool, typer.Option("--simulated", help="Use the simulated driver, which needs no GPU.")]
Pythons = Annotated[
    list[str] | None,
    typer.Option("--python", metavar="X.Y", help="A Python of the registry. May be repeated. Default: all."),
]


def _flavour(
    debug: Annotated[
        bool, typer.Option("--debug", help="Use the build with debug information and no optimisation.")
    ] = False,
    free_threaded: Annotated[bool, typer.Option("--free-threaded", help="Use the free-threaded Python.")] = False,
    python: Annotated[
        str, typer.Option("--python", metavar="X.Y", help="Use this Python of the registry.", show_default=False)
    ] = "",
    platform: PlatformName = platforms.HOST,
) -> Flavour:
    return Flavour(debug, free_threaded, python, platform)


def command(example: str, group: typer.Typer | None = None, **settings: Any) -> Callable[[_Function], typer.Typer]:
    """Make a function a command, alone or in `group`. A parameter named `repo` gets the checkout.

    One named `flavour` stands for all the options that choose a build, and brings --toolkit-dir to `repo`.
    A function that returns a report gains --json. The other kind hands the process over, and never returns.
    """

    def register(function: _Function) -> typer.Typer:
        declared = inspect.signature(function)
        axes = inspect.signature(_flavour).parameters if "flavour" in declared.parameters else {}

        def run(
            invocation: typer.Context, as_json: _Json = False, toolkit_dir: ToolkitDir = None, **arguments: Any
        ) -> None:
            report.json_wanted.set(as_json)
            with contextlib.suppress(*([CudevError] if function.__name__ in _MENDING else [])):
                restart_on_own_pins()
            if "repo" in declared.parameters:
                arguments["repo"] = Repository(Repository.find(invocation.obj).root, toolkit_dir)
            if "context" in declared.parameters:
                arguments["context"] = invocation
            if axes:
                arguments["flavour"] = _flavour(**{name: arguments.pop(name) for name in axes})
            raise typer.Exit(report.render(function(**arguments)))

        # typer makes the command's arguments from this signature.
        invocation, json_flag, toolkit_option, _ = inspect.signature(run).parameters.values()
        parsed = [each for name, each in declared.parameters.items() if name not in ("repo", "context", "flavour")]
        parsed += [*axes.values(), toolkit_option] if axes else []
        parsed += [json_flag] if declared.return_annotation is report.Report else []
        vars(run)["__signature__"] = inspect.Signature([invocation, *parsed])
        run.__name__, run.__doc__ = function.__name__, function.__doc__
        app = group or typer.Typer()
        app.command(epilog=f"Example: {example}", **settings)(run)
        return app

    return register
