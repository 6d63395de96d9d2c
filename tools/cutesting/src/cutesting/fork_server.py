"""Forks a child for each line of JSON on standard input, and answers with its exit status. `child` starts it."""

import importlib
import json
import os
import signal
import sys

# They take most of a short program's time. None is under test, so each child still imports ours for the first time.
_IMPORTED = ("numpy.random", "numpy.testing", "cuda.pathfinder")


def serve() -> str:
    """Returns only in a child, with the code that it is to run as its main program."""
    for name in _IMPORTED:
        importlib.import_module(name)
    for line in sys.stdin:
        if pid := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
            continue
        request = json.loads(line)
        for stream, path in enumerate((os.devnull, *request["outputs"])):
            os.dup2(descriptor := os.open(path, os.O_RDWR | os.O_CREAT), stream)
            os.close(descriptor)
        os.chdir(request["directory"])
        os.environ.clear()
        os.environ.update(request["variables"])
        sys.argv[1:] = request["arguments"]
        signal.alarm(request["seconds"])
        return str(request["code"])
    sys.exit()
