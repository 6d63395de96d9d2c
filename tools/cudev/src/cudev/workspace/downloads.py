"""Downloading wheels with pip, which knows the user's index, proxy and certificates."""

from collections.abc import Iterable
from pathlib import Path

from cudev.base import files, process
from cudev.base.errors import FailedError, UnavailableError, UsageError
from cudev.project import platforms
from cudev.project.platforms import NATIVE, Platform
from cudev.workspace.environments import Environment
from cudev.workspace.wheel_pins import WHEEL_PINS_PATH, Pins

_NETWORK_SIGNS = ("Retrying", "connection", "Connection", "timed out", "HTTP error")


class NotOnIndexError(UsageError):
    """The index answered, and has no such wheel."""


def download(
    environment: Environment, requirements: Iterable[str], into: Path, platform: Platform = NATIVE, python: str = ""
) -> None:
    """Without their dependencies. Each requirement may be followed by pip's `--hash`."""
    listed = list(requirements)
    files.write_text(into / "requirements.txt", "\n".join(listed))
    command = [str(environment.python), "-P", "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--no-input"]
    command += ["--retries=2", "--progress-bar=off", "--dest=.", "--requirement=requirements.txt"]
    command += platform.pip_options(python)
    result = process.capture(command, cwd=into, env=environment.variables())
    if result.status == 0:
        return
    errors = [line.removeprefix("ERROR: ") for line in result.stderr.splitlines() if line.startswith("ERROR")]
    if "DO NOT MATCH THE HASHES" in result.stderr or any(line.endswith("is invalid.") for line in errors):
        names = [name for line in listed if (name := line.partition(" ")[0]) in result.stderr]
        raise _damaged(", ".join(names) or "a wheel")
    reason = errors[-1] if errors else result.last_words
    if any(sign in result.stderr for sign in _NETWORK_SIGNS):
        raise UnavailableError(
            f"pip cannot reach its index: {reason}", "Check the network and pip's configuration, then try again."
        )
    if "No matching distribution" in reason:
        raise NotOnIndexError(
            f"pip's index lacks a wheel: {errors[0]}", "Check the version, and which index pip is configured to use."
        )
    raise UnavailableError(f"pip could not download: {reason}", "Check pip's configuration and the free disk space.")


def download_pinned(environment: Environment, pins: Pins, into: Path, python: str = "") -> list[Path]:
    """Each file has been held to its pin."""
    for platform in dict.fromkeys(map(platforms.of_wheel, pins)):
        wanted = (name for name in pins if platforms.of_wheel(name) == platform)
        lines = ("{}=={} --hash=sha256:{}".format(*name.split("-")[:2], pins[name]) for name in wanted)
        try:
            download(environment, lines, into, platform or NATIVE, python)
        except NotOnIndexError as error:
            raise UnavailableError(
                error.cause, "Check the network, and which index pip is configured to use."
            ) from None
    for name, digest in pins.items():
        if not (into / name).is_file() or files.sha256(into / name) != digest:
            raise _damaged(name)
    return [into / name for name in pins]


def _damaged(what: str) -> FailedError:
    return FailedError(
        f"the download of {what} is damaged, or is not the file that {WHEEL_PINS_PATH} pins. Nothing was installed.",
        "Try again with PIP_NO_CACHE_DIR=1. If it fails again, the index serves another file.",
    )
