"""`cudev gpu-bundle`, on a machine like the one it is for: pytest, numpy and another `cuda` package, and no tools."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

MAJOR = os.environ.get("CUDEV_CUDA_MAJOR", "")
ROOT = Path(__file__).resolve().parents[3]


def make_bundle(directory, *options):
    python = "{}.{}".format(*sys.version_info)
    command = ["cudev", "gpu-bundle", "--cuda", MAJOR, "--python", python, "--out", directory, "--json", *options]
    return json.loads(subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    made = tmp_path_factory.mktemp("made") / "bundle"
    assert make_bundle(made)["size"] < 64 << 20
    return made.rename(made.with_name("carried away"))


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    directory = tmp_path_factory.mktemp("bare")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", directory], check=True)
    pip = [sys.executable, "-m", "pip", "--python", directory / "bin/python", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, "pytest", "numpy", f"cuda-bindings=={MAJOR}.*", "cuda-core"], env=without_build(), check=True)
    return directory / "bin/python"


def without_build():
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(python, directory, cwd, *arguments, toolkit=True):
    env = {"PATH": str(python.parent), "CUDA_VISIBLE_DEVICES": "", "TMPDIR": str(cwd)}
    env |= {"CUDA_HOME": os.environ["CUDEV_CUDA_ROOT"]} if toolkit else {}
    done = subprocess.run(
        [python, directory / "run.py", "--json", *arguments], cwd=cwd, env=env, stdout=subprocess.PIPE
    )
    return done.returncode, json.loads(done.stdout)


def test_it_passes_on_the_simulator_and_says_that_it_was_simulated(python, bundle, tmp_path):
    before = sorted(bundle.rglob("*"))
    status, summary = run(python, bundle, tmp_path, "--simulated")
    assert status == 0
    [row] = summary["suites"]
    assert (row["name"], row["failed"]) == ("core-simulated", 0)
    assert row["passed"] > 200
    report = ElementTree.parse(tmp_path / "gpu-report.xml")
    properties = {each.get("name"): each.get("value") for each in report.iter("property")}
    assert (properties["gpu"], properties["driver"]) == ("Simulated GPU 0, Simulated GPU 1", "simulated")
    assert sorted(bundle.rglob("*")) == before


def test_without_a_gpu_it_could_not_check(python, bundle, tmp_path):
    status, summary = run(python, bundle, tmp_path)
    assert (status, summary["suites"]) == (3, [])
    assert summary["error"]["cause"].startswith("no GPU")


def test_every_gpu_suite_starts_there_and_none_passes_on_the_simulator(python, bundle, tmp_path):
    manifest = json.loads((bundle / "bundle.json").read_text())
    disguise = {"simulated": True, "kind": "simulated"}
    disguised = [suite | disguise for suite in manifest["suites"] if suite["kind"] == "gpu"]
    copy = tmp_path / "copy"
    subprocess.run(["cp", "-R", bundle, copy], check=True)
    (copy / "bundle.json").write_text(json.dumps(manifest | {"suites": disguised}))
    status, summary = run(python, copy, tmp_path, "--simulated")
    assert status == 3
    assert {row["name"] for row in summary["suites"]} >= {"bindings-gpu", "core-gpu"}
    assert all(row["skipped"] and not row["passed"] and not row["failed"] for row in summary["suites"])


def test_with_the_toolkit_it_needs_none_on_the_machine(python, tmp_path):
    make_bundle(tmp_path / "large bundle", "--with-toolkit")
    status, summary = run(python, tmp_path / "large bundle", tmp_path, "--simulated", "--", "-k", "lto", toolkit=False)
    assert (status, summary["suites"][0]["passed"]) == (0, 1)
    assert Path(summary["machine"]["nvrtc_path"]).parent == tmp_path / "large bundle/toolkit"
