"""The guards of gpu-bundle and of its run script. cuda_core/tests/wheel makes and runs a real bundle."""

import json
import os
import subprocess
import sys
import time

import pytest

from cudev.base.errors import UsageError
from cudev.base.files import sha256
from cudev.bundle import bundle_benchmarks, bundle_suites, contents, run, writer
from cudev.bundle.bundle_machine import FORMAT, MANIFEST, StopError, control_variables
from cudev.project import platforms

ENDINGS = """
import ctypes, os, pytest
def test_pass(): pass
def test_fail(): assert False, "\\x1b"
def test_skip(): pytest.skip("no GPU")
def test_crash(): os.abort()
def test_exit(): os._exit(0)
def test_hang_with_the_gil(): ctypes.PyDLL(None).sleep(100)
def test_poison():
    os.environ["POISONED"] = "1"
    raise RuntimeError("CUDA_ERROR_ILLEGAL_ADDRESS")
def test_last(): assert "POISONED" not in os.environ
"""


@pytest.fixture
def bundle(tmp_path):
    contents.copy_scripts(tmp_path)
    (tmp_path / "a.whl").write_text("whole")
    listed = {name: sha256(tmp_path / name) for name in os.listdir(tmp_path)}
    (tmp_path / MANIFEST).write_text(json.dumps({"version": FORMAT, "python": "2.7", "files": listed}))
    return tmp_path


def test_only_a_bundle_is_replaced(bundle):
    writer.refuse_foreign_files(bundle)
    (bundle / "gpu-report.xml").write_text("")
    with pytest.raises(UsageError, match=r"gpu-report\.xml"):
        writer.refuse_foreign_files(bundle)


def test_the_command_leaves_another_directory_alone(toy):
    toy.replace("ci/registry.toml", "version = 1\n", 'version = 1\npythons = ["3.12"]\n')
    assert "no part of a bundle" in toy.cudev("gpu-bundle", "--cuda", "20", "--out", "toy", status=2).stderr
    assert "one CUDA major" in toy.cudev("gpu-bundle", "--cuda", "all", status=2).stderr


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.whl", "whole", "for Python 2.7"),
        ("a.whl", "who", "a.whl is damaged"),
        ("a.whl", None, "cannot be read"),
        (MANIFEST, "[", "cannot be read"),
        (MANIFEST, '{"version": 99}', "format 99"),
    ],
)
def test_a_bundle_that_cannot_work_says_why(bundle, name, text, cause):
    (bundle / name).unlink()
    if text is not None:
        (bundle / name).write_text(text)
    done = subprocess.run([sys.executable, bundle / "run.py", "--json"], capture_output=True, text=True)
    assert done.returncode == 2
    assert cause in json.loads(done.stdout)["error"]["cause"]


def test_a_bundle_for_another_platform_says_so(bundle):
    described = contents.describe_platform(platforms.named("win-64"))
    changed = {"python": "{}.{}".format(*sys.version_info), "platform": described}
    (bundle / MANIFEST).write_text(json.dumps(json.loads((bundle / MANIFEST).read_text()) | changed))
    done = subprocess.run([sys.executable, bundle / "run.py"], capture_output=True, text=True)
    assert (done.returncode, "for win-64, and this is linux-x86_64" in done.stderr) == (2, True)


def test_an_emulated_run_is_titled_so():
    machine = {"gpu": "A", "driver": "simulated", "platform": "win-64", "emulator": "wine"}
    assert run.title(machine) == "A, driver simulated; win-64, emulated by wine"


def run_suite(directory, text, *, seconds=300, test_seconds=300, unset=()):
    (directory / "test_it.py").write_text(text)
    suite = {"files": ["test_it.py"], "markers": "", "env": {}, "unset": unset}
    env = {"PYTHONPYCACHEPREFIX": sys.pycache_prefix or "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    env |= dict.fromkeys(unset, "set")
    return bundle_suites.SuiteRunner(directory, directory, time.monotonic() + seconds, test_seconds).run(
        suite, env, "toy"
    )


def test_a_crash_or_a_hang_costs_one_test(tmp_path, capfd):
    found = {
        name.partition("::test_")[2]: verdict
        for name, verdict in bundle_suites.verdicts(run_suite(tmp_path, ENDINGS, test_seconds=3)).items()
    }
    failed = dict.fromkeys(["fail", "crash", "exit", "hang_with_the_gil", "poison"], "failed")
    assert found == {"pass": "passed", "skip": "skipped", **failed, "last": "passed"}


@pytest.mark.parametrize("text", ["import os; os.abort()", "import absent"])
def test_a_file_that_cannot_be_collected_fails(tmp_path, capfd, text):
    assert bundle_suites.count(run_suite(tmp_path, text)) == {"passed": 0, "failed": 1, "skipped": 0}


def test_what_there_was_no_time_for_is_no_pass(tmp_path, capfd):
    suite = run_suite(tmp_path, "def test_it(): pass", seconds=0)
    assert [each.text for each in suite.iter("skipped")] == [bundle_suites.OUT_OF_TIME]


def test_the_control_shows_whose_fault_a_failure_is(tmp_path, capfd):
    ours = run_suite(tmp_path, "def test_a(): assert 0\ndef test_b(): assert 0")
    control = run_suite(tmp_path, "def test_a(): pass\ndef test_b(): assert 0")
    assert run.blame([ours], [control]) == {"ours_alone": ["test_it::test_a"], "both": ["test_it::test_b"]}


def test_the_control_knows_that_it_is_one(tmp_path, capfd):
    text = "import os\ndef test_it(): assert 'CUDEV_PEER_CORE' in os.environ and 'OTHER' not in os.environ"
    suite = run_suite(tmp_path, text, unset=["CUDEV_PEER_CORE", "OTHER"])
    assert bundle_suites.count(suite) == {"passed": 1, "failed": 0, "skipped": 0}


def test_a_control_that_does_not_import_says_why(tmp_path):
    (tmp_path / "cuda.py").write_text("raise ImportError('its bindings are too old')")
    env = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert control_variables(env, tmp_path, required=False) is None
    with pytest.raises(StopError, match="ImportError: its bindings are too old"):
        control_variables(env, tmp_path, required=True)


def test_benchmarks_give_the_mean_and_the_worst(tmp_path):
    def call(command, env, output):
        output.write(json.dumps({name: {"value": float(env[name])} for name in "ab"}).encode())
        return 0

    sides = {"ours": {"CUDEV_SITE": "", "a": "1", "b": "8"}, "control": {"CUDEV_SITE": "", "a": "8", "b": "4"}}
    result = bundle_benchmarks.run(tmp_path, {"name": "toy", "script": "", "python_path": []}, sides, call)
    assert bundle_benchmarks.describe(result) == "benchmark toy: 2 readings; mean 0.50x of the control, worst 2.00x (b)"
