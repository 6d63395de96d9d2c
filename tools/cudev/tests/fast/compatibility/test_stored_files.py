"""What users stored with the released commit still opens whole, and its Python names still exist."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

import pytest
from checkouts import write_files
from promises import shape

from cubindgen.libraries import load_libraries
from cubindgen.rules import overrides
from cudev.bundle import bundle_machine, writer
from cudev.project.repository import Repository

REPOSITORY = Repository.find(Path(__file__).parent)
# The rules of `abi diff` that a Python program can notice.
PYTHON_RULES = {
    "module-removed",
    "name-removed",
    "kind-changed",
    "enum-member-removed",
    "member-removed",
    "parameters-changed",
    "exception-base-removed",
}


@pytest.fixture
def cudev(stored, source):
    def cudev(directory, *arguments):
        command = [sys.executable, "-m", "cudev", *arguments, "--json"]
        env = {**os.environ, "PYTHONPATH": source}
        done = subprocess.run(command, cwd=stored / directory, env=env, capture_output=True, text=True)
        answer = json.loads(done.stdout)
        assert "error" not in answer, done.stderr
        return answer

    subprocess.run(["git", "clone", "--quiet", "toy.gitbundle", "toy"], cwd=stored, check=True)
    return cudev


def leaves(value):
    """Every word and number in a document, or in the model that was read from one."""
    if isinstance(value, str | int):
        return {value}
    if isinstance(value, dict):
        return leaves(list(value.values()))
    if isinstance(value, list | tuple):
        return set().union(*map(leaves, value))
    names = getattr(value, "__struct_fields__", None) or getattr(value, "__dataclass_fields__", ())
    return leaves([getattr(value, name) for name in names])


def test_the_registry(stored):
    written = tomllib.loads((stored / "checkout/ci/registry.toml").read_text())
    registry = Repository(stored / "checkout").registry
    del written["version"]
    assert leaves(written) - leaves(registry) == set()
    assert [suite.name for suite in registry.suites] == list(written["suites"])
    assert registry.suite("core-agreement").simulator == written["suites"]["core-simulated"]["simulator"]


def test_overrides(stored):
    """cubindgen's own tests show that a translated rule generates the same code."""
    libraries = load_libraries(REPOSITORY.root / "cuda_bindings_common")
    paths = sorted(stored.glob("checkout/*/overrides/*.toml"))
    assert len(paths) == 16
    for path in paths:
        tables = [table for table in tomllib.loads(path.read_text()).values() if isinstance(table, list)]
        written = [[rule.get("match"), rule["reason"]] for table in tables for rule in table if isinstance(rule, dict)]
        assert leaves(written) - leaves(overrides.read(path, libraries[path.stem].convention)) == set(), path


@pytest.mark.parametrize("flags", [(), ("--nightly",)])
def test_the_matrix(cudev, as_released, flags):
    as_released(" ".join(["matrix", *flags]), cudev("checkout", "matrix", *flags))


def test_the_pins(cudev, stored):
    cudev("checkout", "lock", "--restore")
    pins, lock = ((stored / "checkout" / name).read_text() for name in ("ci/pins.lock", "pixi.lock"))
    packages = r"[^/]+\.(?:conda|tar\.bz2)$|sha256: \w+"
    assert re.findall(packages, lock, re.MULTILINE) == re.findall(packages, pins, re.MULTILINE) != []


def test_a_plan(cudev, as_released):
    as_released("jobs of the plan", cudev("toy", "matrix", "--plan", "../plan.json"))


def test_a_directory_store_is_still_a_baseline(cudev, stored, as_released):
    plan = cudev("toy", "plan", "--base", "origin/main", "--store", "../store")
    assert plan["baseline"] == "1"
    # The release reused `high` too, wrongly: `low` declares no interface.
    assert plan["reuse"] == ["low-21", "meta-21"]
    as_released("artifacts find", cudev("toy", "artifacts", "find", "origin/main", "--store", "../store"))
    fetched = cudev("toy", "artifacts", "fetch", "high-20", "--run", "1", "--store", "../store", "--out", "../wheels")
    as_released("artifacts fetch", [Path(name).name for name in fetched["files"]])
    subprocess.run(["git", "switch", "--quiet", "main"], cwd=stored / "toy", check=True)
    [wheels] = (stored / "wheels").iterdir()
    again = cudev("toy", "artifacts", "store", "high-20", "--from", wheels, "--store", "../store", "--run", "2")
    as_released("artifacts store", shape(again))


def test_the_manifest_of_a_release(cudev, stored, as_released):
    subprocess.run(["git", "switch", "--quiet", "main"], cwd=stored / "toy", check=True)
    as_released("release check", cudev("toy", "release", "check", "v21.0.1", "--dist", "../dist"))


def test_a_bundle_is_still_read_and_replaced(stored):
    """The archive has its manifest alone, so its files are made up."""
    manifest = json.loads((stored / "bundle" / bundle_machine.MANIFEST).read_text())
    write_files(stored / "bundle", dict.fromkeys(manifest["files"], ""))
    writer.refuse_foreign_files(stored / "bundle")
    manifest["files"] = dict.fromkeys(manifest["files"], hashlib.sha256().hexdigest())
    (stored / "bundle" / bundle_machine.MANIFEST).write_text(json.dumps(manifest))
    assert bundle_machine.read_manifest(stored / "bundle") == manifest


def test_snapshots(cudev, as_released):
    changes = cudev("checkout", "abi", "diff", "cuda_bindings_12/api", "cuda_bindings_13/api")
    counts = Counter(change["rule"] for change in changes["breaking"] + changes["compatible"])
    as_released("changes from CUDA 12 to 13", dict(counts))


@pytest.mark.parametrize("major", [line.major for line in REPOSITORY.registry.lines if line.major in (12, 13)])
@pytest.mark.parametrize("snapshot", ["cuda_bindings_{}/api", "cuda_core/api/cu{}"])
def test_python_names_and_their_parameters(cudev, snapshot, major):
    """`abi check` holds the build to today's snapshots. A break may be accepted, as when a toolkit withdraws a name."""
    directory = snapshot.format(major)
    changes = cudev("checkout", "abi", "diff", directory, REPOSITORY.root / directory)
    entries = tomllib.loads((REPOSITORY.root / "ci/abi-breaks.toml").read_text("utf-8-sig")).get("accepted", [])
    accepted = {(entry["rule"], symbol) for entry in entries if entry["cuda"] == major for symbol in entry["symbols"]}
    breaks = {(change["rule"], change["symbol"]) for change in changes["breaking"] if change["rule"] in PYTHON_RULES}
    assert breaks - accepted == set()
