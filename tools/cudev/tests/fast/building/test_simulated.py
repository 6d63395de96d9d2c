"""`run --simulated` on the toy repository. cuda_core/tests/fast/simulator runs programs on the real simulator."""

import os
import sys

import pytest

BUILDER = """\
import os, pathlib, toy_support
library = pathlib.Path(os.environ["CUDEV_TEST_CACHE"], "a driver", "libcuda.so.1")
library.parent.mkdir(parents=True, exist_ok=True)
library.touch()
print(library)
"""
SHOW_PATH = ("--", "sh", "-c", 'echo "$LD_LIBRARY_PATH"')


@pytest.fixture
def simulating(toy):
    keys = 'simulator = "support/build_driver.py"\npython-path = ["support"]\n'
    toy.replace("ci/registry.toml", 'when = "request"\n', f'when = "request"\n{keys}')
    toy.write("support/toy_support.py", "")
    toy.write("support/build_driver.py", BUILDER)
    toy.env["LD_LIBRARY_PATH"] = "/the/callers"
    return toy


def test_the_driver_comes_before_the_callers_libraries_and_is_announced(simulating):
    done = simulating.cudev("run", "--cuda", "20", "--simulated", *SHOW_PATH)
    driver, callers = done.stdout.strip().split(os.pathsep)
    assert (os.listdir(driver), callers) == (["libcuda.so.1"], "/the/callers")
    assert "simulated" in done.stderr

    plain = simulating.cudev("run", "--cuda", "20", *SHOW_PATH)
    assert plain.stdout == "/the/callers\n"
    assert "simulated" not in plain.stderr


def test_a_run_within_a_simulated_one_is_not_simulated_in_silence(simulating):
    inner = [sys.executable, "-m", "cudev", "run", "--cuda", "21", *SHOW_PATH]
    assert simulating.cudev("run", "--cuda", "20", "--simulated", "--", *inner).stdout == "/the/callers\n"


def test_the_shell_takes_it_too(simulating):
    simulating.env["SHELL"] = "env"
    assert "a driver:/the/callers" in simulating.cudev("shell", "--cuda", "20", "--simulated").stdout


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ("exit('no compiler')", "no compiler"),
        (r"exit('a.c:1: error: no header' + '\n  a frame' * 12)", "no header"),
        ("", "no library's path"),
    ],
)
def test_a_driver_that_cannot_be_built_starts_nothing(simulating, program, reason):
    simulating.write("support/build_driver.py", program)
    done = simulating.cudev("run", "--cuda", "20", "--simulated", *SHOW_PATH, status=1)
    assert reason in done.stderr
    assert not done.stdout


def test_a_repository_without_one_says_so_before_it_builds(toy):
    assert "no simulated driver" in toy.cudev("run", "--cuda", "20", "--simulated", *SHOW_PATH, status=2).stderr
    assert not (toy.root / "build").exists()
