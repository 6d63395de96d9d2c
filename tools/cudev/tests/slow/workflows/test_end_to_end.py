"""This repository's workflows, cudev, environments and lines, on packages that are small enough to build in seconds."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from player import Run

from cudev.project.repository import Repository

REAL = Repository.find(Path(__file__).parent)
OLD, NEW = REAL.registry.lines[0], REAL.registry.lines[-1]
LINE = '[[lines]]\nmajor = {0.major}\nroot = "b{0.major}"\ntoolkit = "{0.toolkit}"\nstatus = "current"\n'
REGISTRY = f"""\
version = 1
pythons = ["3.12"]
{LINE.format(OLD)}{LINE.format(NEW)}
[packages]
meta = {{ distribution = "toy-meta", root = "meta", metapackage = true, depends = ["core"], tag = "v{{major}}.*" }}
[packages.bindings]
distribution = "toy-bindings"
root = "{{root}}"
tag = "v{{major}}.*"
imports = ["bindings"]
interface = []
[packages.core]
distribution = "toy-core"
root = "core"
depends = ["bindings"]
tag = "core-v*"
dev-version = "1.0.1.dev0"
[suites]
core = {{ package = "core", paths = ["core/tests"] }}
[checks]
lint = {{ command = ["true"] }}
"""
MATRIX = 'version = 1\nrunners.linux-64.cpu = "any"\ninstall.tools = ["pytest"]\npull-request = [{}]\nnightly = [{}]\n'
PYPROJECT = """\
[build-system]
requires = ["scikit-build-core"]
build-backend = "scikit_build_core.build"
[project]
name = "toy-{name}"
dependencies = {dependencies}
[tool.scikit-build]
wheel = {{ packages = [], cmake = {cmake} }}
"""
# cudev stages a source build, and the back end installs a wheel.
CMAKE = """\
cmake_minimum_required(VERSION 3.25)
project({name} C)
file(STRINGS "${{CUDA_ROOT}}$ENV{{CUDA_PATH}}/targets/x86_64-linux/include/cuda.h" line REGEX "define CUDA_VERSION")
string(REGEX REPLACE ".* ([0-9]+)...$" "\\\\1" major "${{line}}")
add_library(value MODULE value.c)
if(STAGE_DIR)
  set_target_properties(value PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${{STAGE_DIR}}/{name}/cu${{major}}")
endif()
install(TARGETS value DESTINATION {name}/cu${{major}})
"""
TESTS = """\
import ctypes, os
def test_the_halves_agree():
    site, half = os.environ["CUDEV_SITE"], "cu" + os.environ["CUDEV_CUDA_MAJOR"]
    bindings, core = (ctypes.CDLL(f"{site}/{name}/{half}/libvalue.so").value() for name in ("bindings", "core"))
    assert bindings >= core
"""


def git(root, *arguments):
    command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.org", *arguments]
    return subprocess.check_output(command, cwd=root, text=True).strip()


def commit(root, contents):
    for name, text in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message=Change")
    return git(root, "rev-parse", "HEAD")


def source(value):
    return f"int value(void) {{ return {value}; }}\n"


@pytest.fixture
def checkout(tmp_path):
    if OLD == NEW:
        pytest.skip("reuse needs a second line")
    root = tmp_path / "checkout"
    for name in (".github", "tools/cudev/bin", "tools/cudev/src"):
        shutil.copytree(REAL.root / name, root / name)
    contents = {name: (REAL.root / name).read_text() for name in (".gitignore", "ci/pins.lock", "pixi.toml")}
    contents["pixi.toml"] = contents["pixi.toml"].replace('"cudev docs"', '"echo the manual"')
    # The small packages have no API snapshot.
    workflow = (root / ".github/workflows/ci.yml").read_text()
    contents[".github/workflows/ci.yml"] = workflow.replace("pixi run cudev abi check", "echo")
    contents |= {"ci/registry.toml": REGISTRY, "ci/matrix.toml": MATRIX, "core/tests/test_core.py": TESTS}
    contents["meta/pyproject.toml"] = PYPROJECT.format(name="meta", dependencies=["toy-bindings"], cmake="false")
    for home, name in ((f"b{OLD.major}", "bindings"), (f"b{NEW.major}", "bindings"), ("core", "core")):
        contents[f"{home}/pyproject.toml"] = PYPROJECT.format(name=name, dependencies=[], cmake="true")
        contents |= {f"{home}/CMakeLists.txt": CMAKE.format(name=name), f"{home}/value.c": source(1)}
    git(root, "init", "--quiet", "--initial-branch=main")
    git(root, "update-ref", "refs/remotes/origin/main", commit(root, contents))
    yield root
    shutil.rmtree(root)


def wheels(run):
    return {path.name: path.read_bytes() for path in (run.store / run.number).glob("*/*.whl")}


def test_a_push_then_a_change_to_one_line_then_a_nightly_on_the_older_wheels(checkout, tmp_path):
    store, main = tmp_path / "store", git(checkout, "rev-parse", "HEAD")
    push = Run(checkout, store, "1", {"event_name": "push", "ref_type": "branch"})
    results = push.play("ci.yml")
    assert results == dict.fromkeys(results, "success") | {"bundles": "skipped"}
    assert len(wheels(push)) == 5

    # The new value fails core's test, so a row that passed would not have run on the new wheel.
    git(checkout, "switch", "--quiet", "--create", "topic")
    commit(checkout, {f"b{OLD.major}/value.c": source(0)})
    broken = Run(checkout, store, "2", {"event_name": "pull_request", "base_ref": "main"})
    results = broken.play("ci.yml")
    assert {job for job in results if results[job] == "failure"} == {"tests", "smoke", "gate"}
    row = f"py3.12, CTK {OLD.toolkit}"
    assert f"pixi run cudev row '{row}'" in broken.logs[f"bindings{OLD.major}+core{OLD.major}+meta{OLD.major} / {row}"]

    commit(checkout, {f"b{OLD.major}/value.c": source(2)})
    change = Run(checkout, store, "3", broken.github)
    assert change.play("ci.yml") == dict.fromkeys(results, "success") | {"docs": "skipped", "bundles": "skipped"}
    plan = json.loads((checkout / "plan.json").read_text())
    assert (plan["build"], plan["baseline"]) == ([f"bindings-{OLD.major}", f"meta-{OLD.major}"], "1")
    assert [title for title, log in change.logs.items() if "Building the wheel" in log] == [
        f"build bindings-{OLD.major}+meta-{OLD.major} / linux-64"
    ]
    assert not any(f"CUDA {NEW.major}" in log for log in change.logs.values())
    (rebuilt,) = [name for name, data in wheels(change).items() if wheels(push)[name] != data]
    assert rebuilt.startswith(f"toy_bindings-{OLD.major}.")

    commit(checkout, {"core/tests/test_core.py": "def test_of_a_later_commit():\n    assert False\n"})
    nightly = Run(checkout, store, "4", {"event_name": "workflow_dispatch"}, {"commit": main, "cuda": str(NEW.major)})
    results = nightly.play("nightly.yml", only=("plan", "wheels", "bundles", "tests"))
    assert results == {"plan": "success", "wheels": "skipped", "bundles": "skipped", "tests": "success"}
    assert [title.rpartition(" ")[2] for title in nightly.logs] == ["plan", NEW.toolkit]
