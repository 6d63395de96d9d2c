"""Published packages to compare with. Each set gets a directory of its own, never a build environment."""

import re
from pathlib import Path

from cudev.base import console, files, process
from cudev.base.errors import UnavailableError
from cudev.project.repository import Repository
from cudev.workspace.cross import Cross
from cudev.workspace.environments import Environment


def fetch(repository: Repository, environment: Environment, requirements: str, cross: Cross | None = None) -> Path:
    """Wheels for the environment's Python or that of `cross`, without their dependencies, separated by spaces."""
    wanted = requirements.split()
    options = cross.platform.pip_options(cross.python) if cross else []
    key = files.digest(f"{options or environment.python.resolve().name} {wanted}")[:12]
    name = f"{re.sub(r'[^\w.]+', '-', wanted[0])}-{key}"
    directory = repository.state_dir / "peers" / name
    with files.locked(repository.lock_path(f"peer-{name}"), f"another download of {wanted[0]}"):
        if not directory.is_dir():
            _install(repository, environment, wanted, options, directory)
    return directory


def _install(
    repository: Repository, environment: Environment, wanted: list[str], options: list[str], directory: Path
) -> None:
    partial = directory.with_name(f"{directory.name}.partial")
    files.remove_tree(partial)
    command = [str(environment.python), "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    command += ["--only-binary=:all:", "--retries=2", f"--target={partial}", *options, "--", *wanted]
    with console.step(f"Fetching {', '.join(wanted)}"):
        result = process.capture(command, cwd=repository.root, env=environment.variables())
        if result.status != 0:
            errors = [line for line in result.stderr.splitlines() if line.startswith("ERROR")]
            raise UnavailableError(
                f"could not fetch {', '.join(wanted)}, so nothing was compared with it. {' '.join(errors[-1:])}",
                "Check the network and pip's configuration, then try again.",
            )
    partial.rename(directory)
