import shlex

import typer

from cudev.base import actions, console
from cudev.commands.common import Json, repository
from cudev.workspace.environments import Workspace

app = typer.Typer()


@app.command("compiler-cache", epilog="Example: pixi run cudev compiler-cache")
def compiler_cache(context: typer.Context, as_json: Json = False) -> None:
    """Install ccache, and print the variables that make new builds use it, for `eval`. A CI job gets them set."""
    repo = repository(context)
    launcher = str(Workspace(repo).environment("ccache").prefix / "bin" / "ccache")
    variables = {
        "CMAKE_C_COMPILER_LAUNCHER": launcher,
        "CMAKE_CXX_COMPILER_LAUNCHER": launcher,
        "CCACHE_DIR": str(repo.build_dir / "ccache"),
        # By default ccache knows a compiler by its file's time, which an install may or may not change.
        "CCACHE_COMPILERCHECK": "content",
        "CCACHE_MAXSIZE": "500M",
    }
    actions.set_variables(variables)
    if as_json:
        console.print_json({"variables": variables})
    else:
        console.say("\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items()))
