"""Runs Python code in a fresh process, for whatever the bindings decide only once."""

import atexit
import functools
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Mapping
from pathlib import Path

from cutesting import environment

# Only a hang lasts this long.
_PATIENCE_SECONDS = 300
_PYTHON = (sys.executable, "-X", "faulthandler", "-c")
# The loader and the interpreter read these before any program runs.
_READ_AT_START = ("LD_", "PYTHON")


def search_path(*entries: Path | str | None) -> str:
    return os.pathsep.join(str(entry) for entry in entries if entry)


def run(code: str, *arguments: object, env: Mapping[str, str | None] | None = None, path: Path | None = None) -> str:
    """The child's standard output. A variable given as None is unset. `path` has more modules to import."""
    done = subprocess.run(
        [*_PYTHON, textwrap.dedent(code), *map(str, arguments)],
        env=_variables(env, path),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=_PATIENCE_SECONDS,
        check=False,
    )
    return _output(done.returncode, done.stdout, done.stderr)


def fork(
    code: str,
    *arguments: object,
    env: Mapping[str, str | None] | None = None,
    path: Path | None = None,
    numpy: bool = False,
) -> str:
    """Like `run`, in a copy of a process that has imported cuda.pathfinder, perhaps `numpy`, and nothing of ours.

    Those imports take most of a short program's time. A test of what gets imported needs `run`.
    """
    if not hasattr(os, "fork"):
        return run(code, *arguments, env=env, path=path)
    variables = _variables(env, path)
    at_start = frozenset(item for item in variables.items() if item[0].startswith(_READ_AT_START))
    server = _server(at_start, "cuda.pathfinder", *("numpy.random", "numpy.testing") * numpy)
    assert server.stdin and server.stdout
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        request = {
            "code": textwrap.dedent(code),
            "arguments": [*map(str, arguments)],
            "variables": variables,
            "directory": os.getcwd(),
            "outputs": [*map(str, outputs)],
            "seconds": _PATIENCE_SECONDS,
        }
        print(json.dumps(request), file=server.stdin, flush=True)
        status = server.stdout.readline()
        assert status, f"the fork server ended with status {server.wait()}"
        return _output(int(status), *(output.read_text() for output in outputs))


@functools.cache
def _server(variables: frozenset[tuple[str, str]], *imported: str) -> "subprocess.Popen[str]":
    others = {name: value for name, value in os.environ.items() if not name.startswith(_READ_AT_START)}
    command = [*_PYTHON, "from cutesting.fork_server import serve; serve()", *imported]
    server = subprocess.Popen(
        command, env=others | dict(variables), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    atexit.register(server.communicate)
    return server


def _variables(env: Mapping[str, str | None] | None, path: Path | None) -> dict[str, str]:
    variables = {**os.environ, **(env or {})}
    variables["PYTHONPATH"] = search_path(variables.get("PYTHONPATH"), environment.SOURCE, path)
    return {name: value for name, value in variables.items() if value is not None}


def _output(status: int, stdout: str, stderr: str) -> str:
    if status != 0:
        raise AssertionError(f"the child process ended with status {status}:\n{stdout}{stderr}")
    return stdout.strip()
