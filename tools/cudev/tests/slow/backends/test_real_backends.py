"""Three kinds of package beside the real bindings, in a clone of HEAD, with three lines of the registry for each."""

import json
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

import cudev
from cudev.project.repository import Repository

CHECKOUT = Repository.find(Path(__file__).parent)
OLD, NEW = (str(line.major) for line in (CHECKOUT.registry.lines[0], CHECKOUT.registry.lines[-1]))
PUBLISHED = "markupsafe-3.0.2"
REGISTRY = f"""
[packages.pure]
root = "team/pure"
depends = []

[packages.probe]
root = "team/probe"
depends = ["bindings"]

[packages.published]
root = "team/{PUBLISHED}"
depends = []
"""
FILES = {
    "pure/pyproject.toml": """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "team-pure"
version = "0.4"
""",
    "pure/src/team_pure/__init__.py": "def answer():\n    return 41\n",
    "probe/pyproject.toml": """\
[build-system]
requires = ["setuptools", "setuptools-scm", "cython", "cuda-bindings"]
build-backend = "setuptools.build_meta"
[project]
name = "team-probe"
version = "2.0"
dependencies = ["cuda-bindings"]
""",
    "probe/setup.py": """\
from Cython.Build import cythonize
from setuptools import setup
setup(ext_modules=cythonize("probe.pyx"), packages=["probe_data"])
""",
    "probe/probe_data/__init__.py": "",
    "probe/probe_data/table.txt": "Only setuptools-scm packs this.\n",
    "probe/probe.pyx": """\
from cuda.bindings cimport cynvrtc
cdef extern from "cuda.h":
    int CUDA_VERSION
def majors():
    cdef int major, minor
    cynvrtc.nvrtcVersion(&major, &minor)
    return CUDA_VERSION // 1000, major
""",
}
SHOW = "import probe, team_pure, markupsafe._speedups as s; print(*probe.majors(), team_pure.answer(), s.__file__)"


class Clone:
    def __init__(self, root):
        self.root = root

    def run(self, *command):
        env = os.environ | {"PYTHONPATH": str(Path(cudev.__file__).parents[1])}
        result = subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def cudev(self, *arguments):
        return self.run(sys.executable, "-m", "cudev", *arguments)

    def build(self, cuda, *options):
        return json.loads(self.cudev("build", "--cuda", cuda, *options, "pure", "probe", "published", "--json"))[
            "builds"
        ]

    def built(self, cuda):
        return {each["package"] for each in self.build(cuda) if each["steps"]}

    def show(self, cuda, version=""):
        """As `cudev run` would, without building cuda.core for each."""
        site = self.build(cuda, *["--python", version] * bool(version))[0]["site"]
        environment = f"dev-py{version.replace('.', '')}" if version else f"cu{cuda}"
        python = self.root / ".pixi/envs" / environment / "bin/python"
        variables = [f"PYTHONPATH={site}", f"CONDA_PREFIX={self.root}/.pixi/envs/cu{cuda}"]
        return self.run("env", *variables, python, "-c", SHOW).split(maxsplit=3)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    clone = Clone(tmp_path_factory.mktemp("backends"))
    clone.run("git", "clone", "--quiet", CHECKOUT.root, ".")
    download = ["-m", "pip", "download", "--no-deps", "--no-binary=:all:", "--no-build-isolation", "--dest=build"]
    clone.cudev("build", "--cuda", NEW, "bindings")
    clone.run(clone.root / f".pixi/envs/cu{NEW}/bin/python", *download, PUBLISHED.replace("-", "=="))
    with tarfile.open(clone.root / f"build/{PUBLISHED}.tar.gz") as archive:
        archive.extractall(clone.root / "team", filter="data")
    for name, text in FILES.items():
        (clone.root / "team" / name).parent.mkdir(parents=True, exist_ok=True)
        (clone.root / "team" / name).write_text(text)
    with (clone.root / "ci/registry.toml").open("a") as registry:
        registry.write(REGISTRY)
    return clone


def test_across_the_majors_nothing_is_stale_and_the_source_gets_no_output(clone):
    sources = sorted((clone.root / "team").rglob("*"))
    for cuda in (OLD, NEW, OLD):
        *values, origin = clone.show(cuda)
        assert values == [cuda, cuda, "41"] and f"/build/cu{cuda}/" in origin
    assert clone.built(OLD) == clone.built(NEW) == set()
    (clone.root / "team/pure/src/team_pure/__init__.py").write_text("def answer():\n    return 42\n")
    assert clone.built(OLD) == {"pure"}
    assert clone.show(NEW)[2] == "42"
    assert sorted((clone.root / "team").rglob("*")) == sources


def test_dist(clone):
    made = json.loads(clone.cudev("dist", "pure", "probe", "published", "--python", "3.12", "--json"))["files"]
    compiled = "only-cp312-cp312-manylinux_2_28_x86_64.whl"
    wheels = {f"{stem}-{cuda}{compiled}" for stem in ("team_probe-2.0", PUBLISHED) for cuda in (OLD, NEW)}
    sdists = {f"{stem}.tar.gz" for stem in ("team_pure-0.4", "team_probe-2.0", PUBLISHED)}
    assert {Path(name).name for name in made} == {*wheels, *sdists, "team_pure-0.4-py2.py3-none-any.whl"}
    with zipfile.ZipFile(clone.root / f"dist/team_probe-2.0-{NEW}{compiled}") as wheel:
        assert "probe_data/table.txt" in wheel.namelist()
        assert b".pixi" not in wheel.read("probe.cpython-312-x86_64-linux-gnu.so")


def test_abi(clone):
    clone.cudev("abi", "snapshot", "--cuda", NEW)
    assert "majors" in "".join(path.read_text() for path in clone.root.glob(f"team/probe/api/cu{NEW}/*.toml"))
    assert clone.built(NEW) == set()
    clone.cudev("abi", "check", "--cuda", NEW)


def test_check(clone):
    clone.cudev("check")


def test_a_link_into_an_empty_environment(clone, tmp_path):
    clone.run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    clone.cudev("link", "--cuda", NEW, tmp_path)
    shown = clone.run(tmp_path / "bin/python", "-I", "-c", "import cuda.core, numpy; print(cuda.core.__file__)")
    assert shown.startswith(str(clone.root))
    version = "from cuda.bindings import nvrtc; print(nvrtc.nvrtcVersion()[1])"
    assert clone.run("env", "-i", tmp_path / "bin/python", "-c", version).strip() == NEW


def test_the_oldest_python(clone):
    oldest = CHECKOUT.registry.pythons[0]
    *values, origin = clone.show(NEW, oldest)
    assert values[:2] == [NEW, NEW] and f"cpython-{oldest.replace('.', '')}-" in origin
    clone.cudev("test", "--cuda", NEW, "--python", oldest, "--suite", "bindings", "--", "-k", "nvrtc")
