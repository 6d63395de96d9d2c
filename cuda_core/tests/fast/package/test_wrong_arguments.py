from pathlib import Path

from cutesting import child
from cutesting.simulator import processes


def test_no_wrong_argument_ends_the_process(simulator, tmp_path):
    code = "import os, runpy, sys; os.chdir(sys.argv[2]); runpy.run_path(sys.argv[1])"
    script = Path(__file__).with_name("wrong_arguments.py")
    assert int(child.run(code, script, tmp_path, env=processes.variables(simulator))) > 10_000
