"""Each test here runs one script on NVIDIA's packages and on ours, and compares what it prints."""

import json
from pathlib import Path

import pytest

from cutesting import child, environment
from cutesting.simulator import controls, processes


@pytest.fixture(scope="session")
def on_both():
    def run(script):
        code = "import runpy, sys; from cutesting import subjects; subjects.require_expected_imports()\n"
        code += "runpy.run_path(sys.argv[1])"
        theirs = processes.variables(controls.load())
        ours = {**theirs, "PYTHONPATH": str(environment.site()), "CUDEV_PEER_CORE": None, "CUDEV_PEER_BINDINGS": None}
        return [json.loads(child.run(code, Path(__file__).with_name(script), env=side)) for side in (theirs, ours)]

    return run
