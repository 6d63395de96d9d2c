"""The simulated driver, which a suite of the registry knows how to build."""

from pathlib import Path

from cudev.base import process
from cudev.base.errors import FailedError, UsageError
from cudev.build.configuration import Configuration
from cudev.project.registry import REGISTRY_PATH, Registry, Suite
from cudev.workspace.environments import search_path, without_directory

# The library's path, for programs that use its controls.
VARIABLE = "CUDEV_SIMULATOR"


def find(registry: Registry) -> Suite:
    for suite in registry.suites:
        if suite.simulator:
            return suite
    raise UsageError(
        f"this repository has no simulated driver: no suite in {REGISTRY_PATH} sets 'simulator'.",
        "Leave out --simulated, or set it to a Python program that builds such a driver and prints its path.",
    )


def build(built: Configuration, suite: Suite) -> Path:
    root, env = built.repository.root, built.variables()
    env["PYTHONPATH"] = search_path(env["PYTHONPATH"], *built.paths(suite.python_path))
    command: process.Command = [*without_directory(built.environment.python), *built.paths([suite.simulator])]
    done = process.capture(command, cwd=root, env=env)
    library = root / done.stdout.strip().rpartition("\n")[2]
    if done.status != 0 or not library.is_file():
        # A compiler's complaint says more than the traceback that follows it.
        lines = done.stderr.splitlines()
        complaints = [line for line in lines if " error: " in line][:10]
        reason = (complaints or lines[-10:]) if done.status else [f"{suite.simulator} printed no library's path."]
        raise FailedError(
            "\n".join(["the simulated driver could not be built:", *reason]),
            f"Mend it, or correct 'simulator' of the suite {suite.name} in {REGISTRY_PATH}.",
        )
    return library
