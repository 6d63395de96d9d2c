"""Work that tests under an emulator leave to the machine's own Python, which has the compilers and libclang."""

import ctypes
import functools
import importlib
import io
import os
import pickle
import subprocess
import sys
import sysconfig
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any, ParamSpec, TypeVar

from cutesting import prebuilt

_P = ParamSpec("_P")
_R = TypeVar("_R")
_PYTHON_VARIABLE = "CUDEV_HOST_PYTHON"
# Only a hang lasts this long.
_PATIENCE_SECONDS = 600
_SOURCE = Path(__file__).resolve().parents[1]


@functools.cache
def is_emulated() -> bool:
    """The host's own Python gets the same variables."""
    return bool(os.environ.get(_PYTHON_VARIABLE)) and sysconfig.get_platform() != "linux-x86_64"


def on_host(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """For a function of an importable package. Arguments, result and exception are pickled, and each `Path` in them
    is translated, so a path must not travel as text."""

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        result: _R
        if prebuilt.VARIABLE in os.environ:
            result = prebuilt.answer(function, args, kwargs)
        elif is_emulated():
            result = _ask_host(function.__module__, function.__name__, args, kwargs)
        else:
            result = function(*args, **kwargs)
        return result

    return call


def local_path(text: str) -> Path:
    """A path of the host's, as this process opens it."""
    if sys.platform == "win32" and is_emulated() and text.startswith("/"):
        return Path(_wine("wine_get_dos_file_name", ctypes.c_wchar_p)(os.fsencode(text)))
    return Path(text)


def host_path(path: PurePath) -> str:
    if sys.platform != "win32":
        return os.path.abspath(path)
    # Wine translates only what exists, or is about to in a directory that does.
    whole = Path(os.path.abspath(path))
    known = next(each for each in (whole, *whole.parents) if each.exists())
    start = os.fsdecode(_wine("wine_get_unix_file_name", ctypes.c_char_p)(str(known)))
    return "/".join([os.path.normpath(start).replace("\\", "/").rstrip("/"), *whole.relative_to(known).parts])


def _wine(name: str, result: Any) -> Any:
    function = ctypes.CDLL("kernel32")[name]
    function.restype = result
    return function


class _Pickler(pickle.Pickler):
    def persistent_id(self, obj: object) -> str | None:
        return host_path(obj) if isinstance(obj, PurePath) else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, pid: str) -> Path:
        return _remembered_path(pid)


_remembered_path = functools.cache(local_path)


def _write(path: Path, value: object) -> None:
    """Whole or not at all, because the reader waits for the file."""
    _Pickler(data := io.BytesIO(), protocol=5).dump(value)
    path.with_suffix(".partial").write_bytes(data.getvalue())
    path.with_suffix(".partial").replace(path)


def _read(path: Path) -> Any:
    return _Unpickler(io.BytesIO(path.read_bytes())).load()


def _ask_host(module: str, name: str, args: object, kwargs: object) -> Any:
    package = Path(str(sys.modules[module.partition(".")[0]].__file__)).parents[1]
    search = ":".join(map(host_path, (_SOURCE, _SOURCE.parents[1] / "cubindgen/src", package)))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name_of_scratch:
        scratch = Path(name_of_scratch)
        _write(scratch / "request", (module, name, args, kwargs))
        script = 'cd "$1" && PYTHONPATH="$2" "$3" -P -m cutesting.host >log 2>&1; : >done'
        (scratch / "ask.sh").write_bytes(script.encode())
        place = host_path(scratch)
        _run_shell([f"{place}/ask.sh", place, search, os.environ[_PYTHON_VARIABLE]], scratch / "done")
        print((scratch / "log").read_text("utf-8", "replace"), end="", file=sys.stderr)
        if not (scratch / "answer").exists():
            raise RuntimeError(f"the host's Python gave no answer for {module}.{name}. Its output is above.")
        result, error = _read(scratch / "answer")
    if error:
        raise error
    return result


def _run_shell(arguments: list[str], done: Path) -> None:
    if sys.platform != "win32":
        subprocess.run(["/bin/sh", *arguments], stdin=subprocess.DEVNULL, check=True, timeout=_PATIENCE_SECONDS)
        return
    import _winapi

    # Wine starts a Linux program, but gives no handle to wait on.
    shell = str(local_path("/bin/sh"))
    command = subprocess.list2cmdline([shell, *arguments])
    _winapi.CreateProcess(shell, command, None, None, False, 0, dict(os.environ), None, subprocess.STARTUPINFO())
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not done.exists():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the host did not finish {command}")
        time.sleep(0.02)


def _answer() -> None:
    module, name, args, kwargs = _read(Path("request"))
    try:
        answer: tuple[object, Exception | None] = getattr(importlib.import_module(module), name)(*args, **kwargs), None
    except Exception as error:
        traceback.print_exc()
        answer = None, error
    _write(Path("answer").absolute(), answer)


if __name__ == "__main__":
    _answer()
