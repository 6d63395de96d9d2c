"""The one place that starts other programs. Directory and environment are always explicit."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from cudev.base import files
from cudev.base.errors import UnavailableError

type Command = Sequence[str | Path]

_SECONDS_TO_STOP = 5


@dataclass(frozen=True)
class Completed:
    status: int
    stdout: str
    stderr: str


def capture(command: Command, *, cwd: Path, env: Mapping[str, str], stdin: str | None = None) -> Completed:
    """Run silently and return what was printed."""
    source = subprocess.DEVNULL if stdin is None else subprocess.PIPE
    with _start(command, cwd, env, stdin=source, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        stdout, stderr = child.communicate(stdin)
    return Completed(child.returncode, stdout, stderr)


def logged(command: Command, *, cwd: Path, env: Mapping[str, str], log: Path, on_line: Callable[[str], None]) -> int:
    """Run with all output written to `log`, and shown line by line to `on_line`."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with (
        log.open("w", encoding="utf-8", buffering=1) as file,
        _start(command, cwd, env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child,
    ):
        for line in child.stdout or ():
            file.write(line)
            on_line(line.rstrip())
        return child.wait()


def limited(command: Command, *, cwd: Path, env: Mapping[str, str], log: Path, seconds: float) -> int | None:
    """Run with all output written to `log`. None if it had to be killed after `seconds`."""
    with log.open("wb") as file, _start(command, cwd, env, stdout=file, stderr=subprocess.STDOUT) as child:
        try:
            return child.wait(seconds)
        except subprocess.TimeoutExpired:
            child.kill()
            return None


def attached(command: Command, *, cwd: Path, env: Mapping[str, str], to_stderr: bool = False) -> int:
    """Run on the user's streams. Standard input is open only on a terminal, for debuggers."""
    stdin = None if os.isatty(0) else subprocess.DEVNULL
    with _start(command, cwd, env, stdin=stdin, stdout=2 if to_stderr else None) as child:
        return child.wait()


def become(command: Command, *, cwd: Path, env: Mapping[str, str]) -> NoReturn:
    """Replace this process, so that streams, signals and the exit status are the command's alone."""
    arguments = [_find(command[0], cwd, env), *map(str, command[1:])]
    sys.stdout.flush()
    sys.stderr.flush()
    # Python ignores these, and an ignored signal stays ignored across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.chdir(cwd)
    try:
        os.execve(arguments[0], arguments, {**env, "PWD": str(cwd)})
    except OSError as error:
        raise UnavailableError(
            f"cannot run '{command[0]}': {error.strerror}.", "If it is a script, check its #! line."
        ) from error


def describe_status(status: int) -> str:
    return f"killed by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exit status {status}"


def _find(program: str | Path, cwd: Path, env: Mapping[str, str]) -> str:
    name = str(program)
    found = shutil.which(str(cwd / name) if os.sep in name else name, path=env.get("PATH", os.defpath))
    if found is None:
        raise UnavailableError(
            f"cannot run '{name}': no such executable.", "Check its spelling and permissions, or install it."
        )
    return found


@contextmanager
def _start(
    command: Command, cwd: Path, env: Mapping[str, str], stdin: int | None = subprocess.DEVNULL, **streams: Any
) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        [_find(command[0], cwd, env), *command[1:]],
        cwd=cwd,
        env={**env, "PWD": str(cwd)},
        stdin=stdin,
        encoding="utf-8",
        errors="replace",
        pass_fds=files.held_locks(),
        **streams,
    ) as child:
        try:
            yield child
        except BaseException:
            # SIGTERM lets ninja stop its compilers and delete their partial outputs.
            child.terminate()
            try:
                child.wait(_SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                child.kill()
            raise
