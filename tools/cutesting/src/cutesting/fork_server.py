"""Forks a child for each line of JSON on standard input, and answers with its exit status. `child` starts it."""

import gc
import importlib
import json
import os
import signal
import sys
from types import ModuleType
from typing import Any


def serve() -> None:
    """The program's arguments are the modules to import first. A child returns from here, and exits as usual."""
    for name in sys.argv[1:]:
        importlib.import_module(name)
    # A search for garbage would make each child copy every page.
    gc.freeze()
    for line in sys.stdin:
        if not (pid := os.fork()):
            return _run(json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)


def _run(request: dict[str, Any]) -> None:
    for stream, path in enumerate((os.devnull, *request["outputs"])):
        os.dup2(descriptor := os.open(path, os.O_RDWR | os.O_CREAT), stream)
        os.close(descriptor)
    os.chdir(request["directory"])
    os.environ.clear()
    os.environ.update(request["variables"])
    sys.argv[1:] = request["arguments"]
    signal.alarm(request["seconds"])
    # The server's own is frozen, so what a cycle through it holds would never be released.
    sys.modules["__main__"] = ModuleType("__main__")
    exec(request["code"], vars(sys.modules["__main__"]))
