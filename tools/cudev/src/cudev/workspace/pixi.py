"""Calls to the pixi program."""

import json
import os
import re
import shutil
from pathlib import Path

from cudev.base import process
from cudev.base.errors import CudevError, UnavailableError, UsageError

MANIFEST = "pixi.toml"
LOCK = "pixi.lock"
# In [workspace]: a solve takes no package that is newer than this.
CUTOFF = "exclude-newer"
TOOLKIT = "cuda-toolkit"
# conda-forge gives these the toolkit's own version, and together they fix that of every component of a build.
TOOLKIT_PARTS = ("cuda-compiler", "cuda-libraries-dev")
OLDEST = (0, 69)

# `pixi run --frozen` exports its flags, which would contradict the ones given here.
_INHERITED_FLAGS = ("PIXI_FROZEN", "PIXI_LOCKED", "PIXI_NO_INSTALL", "PIXI_ENVIRONMENT_NAME", "PIXI_IN_SHELL")
_NETWORK_SIGNS = ("error sending request", "failed to fetch", "failed to download", "dns error", "timed out")


def line_of(name: str) -> int | None:
    """The CUDA major that a task, a feature, an environment or an extra is named for."""
    named = re.fullmatch(r"cu(\d+)t?(?:-.*)?|(?:test-|minimal-sysctk)(\d+)", name, re.IGNORECASE)
    return int(named[1] or named[2]) if named else None


def executable() -> str:
    found = shutil.which(os.environ.get("PIXI_EXE", "pixi")) or shutil.which("pixi")
    if found is None:
        raise UnavailableError("pixi is not on PATH.", "Install it as https://pixi.sh describes, then run this again.")
    return found


def variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _INHERITED_FLAGS}


def call(directory: Path, *arguments: str, env: dict[str, str] | None = None) -> process.Completed:
    """Run pixi on the workspace in `directory`, whichever one is active."""
    command = [executable(), *arguments, "--manifest-path", str(directory / MANIFEST), "--color", "never"]
    return process.capture(command, cwd=directory, env=variables() if env is None else env)


def run(directory: Path, *arguments: str, env: dict[str, str] | None = None) -> str:
    result = call(directory, *arguments, env=env)
    if result.status != 0:
        raise failure(arguments[0], result)
    return result.stdout


def failure(subcommand: str, result: process.Completed) -> CudevError:
    cause = f"pixi {subcommand} failed ({process.describe_status(result.status)}):\n{result.stderr.strip()}"
    if subcommand in ("install", "reinstall") or any(sign in result.stderr.lower() for sign in _NETWORK_SIGNS):
        return UnavailableError(cause, "Check the network and the free disk space, then run this again.")
    return UsageError(cause, f"Correct {MANIFEST}, or update pixi if it is older than {OLDEST[0]}.{OLDEST[1]}.")


def channels(directory: Path) -> dict[str, str]:
    """Each channel's name, and its address on this machine."""

    def listed(*flags: str) -> dict[str, list[str]]:
        by_environment: dict[str, list[str]] = {}
        entries: list[str] = []
        for line in run(directory, "workspace", "channel", "list", *flags).splitlines():
            if line.startswith("- "):
                entries.append(line[2:].strip().rstrip("/"))
            else:
                entries = by_environment.setdefault(line, [])
        return by_environment

    urls = listed("--urls")
    return {name: url for heading, names in listed().items() for name, url in zip(names, urls[heading], strict=True)}


def lock_is_current(directory: Path, environment: str = "default") -> bool:
    """Whether the lock satisfies the manifest. Unlike `pixi lock --check`, this never solves.

    `environment` is any that exists for this host.
    """
    result = call(directory, "list", "--locked", "--no-install", "--environment", environment)
    # pixi says this after it has checked the lock. `cudev init` leaves `default` empty.
    if "No packages found" in result.stderr:
        return True
    if result.status != 0 and "not up-to-date" not in result.stderr:
        raise failure("list", result)
    return result.status == 0


def activation(directory: Path, environment: str) -> dict[str, str]:
    """The variables that activation sets. PATH holds only the directories that it adds."""
    # Activation scripts append to the caller's CFLAGS and the like, which must not end up in a cache.
    bare = {name: os.environ[name] for name in ("HOME", "PIXI_HOME", "PIXI_CACHE_DIR") if name in os.environ}
    bare["PATH"] = os.defpath
    output = run(directory, "shell-hook", "--as-is", "--json", "--environment", environment, env=bare)
    variables: dict[str, str] = json.loads(output)["environment_variables"]
    variables["PATH"] = variables["PATH"].removesuffix(os.pathsep + os.defpath)
    return variables
