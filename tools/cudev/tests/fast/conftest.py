"""A toy repository that the real pixi, CMake, ninja and pytest work on, with a package channel on disk."""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import cudev
from cudev.project.repository import Repository
from cudev.workspace.lockfile import Lockfile

REGISTRY = """\
version = 1
[[lines]]
major = 20
root = "toy"
toolkit = "20.1.0"
status = "current"
[[lines]]
major = 21
root = "toy_21"
toolkit = "21.0.0"
status = "current"
[packages.toy]
root = "toy"
imports = ["widget"]
[suites.cpu]
package = "toy"
paths = ["toy/tests", "{root}/own_tests"]
markers = "not gpu"
unset = ["TOY_MODE"]
[suites.gpu]
like = "cpu"
markers = "gpu"
gpu = true
[suites.extra]
like = "cpu"
env = { TOY_MODE = "1" }
when = "request"
"""
MANIFEST = """\
[workspace]
name = "toy"
channels = ["{channel}"]
platforms = ["linux-64"]
[dependencies]
snake = "*"
kit = "*"
[environments]
cu20 = []
cu21 = []
"""
CMAKE = """\
cmake_minimum_required(VERSION 3.26)
project(toy NONE)
add_custom_command(OUTPUT ${STAGE_DIR}/widget.py DEPENDS widget.py compile.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
                   COMMAND sh compile.sh ${STAGE_DIR}/widget.py VERBATIM)
add_custom_target(toy ALL DEPENDS ${STAGE_DIR}/widget.py)
"""
# While the file `hold` exists, the "compiler" stops half way through its output.
COMPILER = """\
echo $$ > compiler.pid
echo 'half(' > "$1"
if [ -e hold ]; then echo > held; while [ -e hold ]; do sleep 0.02; done; fi
cp widget.py "$1"
"""
# The toy's own bytecode must go where cudev looks for it. Only that of the libraries comes from a warm cache.
PYTHON = """\
#!/bin/sh
libraries="$PYTHONPYCACHEPREFIX"'{prefix}'
[ -e "$libraries" ] || {{ mkdir -p "${{libraries%/*}}" '{warm}' && ln -sT '{warm}' "$libraries" 2>/dev/null; }}
{variables} exec '{executable}' "$@"
"""
TESTS = """\
import os, pytest, widget
def test_built():
    assert widget.__file__.startswith(os.environ["CUDEV_SITE"])
def test_mode():
    assert "TOY_MODE" not in os.environ
@pytest.mark.gpu
def test_kernel():
    pytest.skip("no GPU here")
"""


class Toy:
    def __init__(self, directory: Path) -> None:
        self.root = directory / "checkout"
        self.channel = directory / "channel"
        self.env = {name: value for name, value in os.environ.items() if name != "INIT_CWD"}
        self.env["PYTHONPATH"] = str(Path(cudev.__file__).parents[1])
        self.records = {}

    def publish(self, name, version, contents=None, depends=()):
        """Add a conda package to the channel."""
        index = {"name": name, "version": version, "build": "0", "build_number": 0, "subdir": "linux-64"}
        index["depends"] = list(depends)
        contents = contents or {f"share/{name}": version}
        members = {**contents, "info/index.json": json.dumps(index), "info/files": "\n".join(contents)}
        archive = self.channel / "linux-64" / f"{name}-{version}-0.tar.bz2"
        for subdir in ("linux-64", "noarch"):
            (self.channel / subdir).mkdir(parents=True, exist_ok=True)
        with tarfile.open(archive, "w:bz2") as tar:
            for path, text in members.items():
                info = tarfile.TarInfo(path)
                info.size, info.mode = len(text.encode()), 0o755
                tar.addfile(info, io.BytesIO(text.encode()))
        self.records[archive.name] = {**index, "sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
        (self.channel / "linux-64/repodata.json").write_text(json.dumps({"packages": self.records}))
        (self.channel / "noarch/repodata.json").write_text('{"packages": {}}')

    def publish_python(self, version, variables=""):
        """The toy environment's Python is this one."""
        warm = f"{sys.pycache_prefix or self.channel.parent / 'bytecode'}{sys.prefix}"
        script = PYTHON.format(prefix=sys.prefix, warm=warm, variables=variables, executable=sys.executable)
        self.publish("snake", version, {"bin/python": script})

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def read(self, name):
        return (self.root / name).read_text()

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def tool(self, *command):
        subprocess.run(command, cwd=self.root, env=self.env, check=True, capture_output=True)

    def commit(self):
        """Commit everything, in a new repository if there is none, and return the hash."""
        if not (self.root / ".git").exists():
            self.write(".gitignore", ".pixi\nbuild\npixi.lock\n*.pid\n")
            self.tool("git", "init", "--initial-branch=main")
        self.tool("git", "add", "--all")
        self.tool("git", "-c", "user.name=T", "-c", "user.email=t@example.org", "commit", "--allow-empty", "-m", "Edit")
        return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=self.root, text=True).strip()

    def start(self, *arguments, cwd=None):
        return subprocess.Popen(
            [sys.executable, "-m", "cudev", *arguments],
            cwd=cwd or self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def cudev(self, *arguments, status=0, cwd=None):
        child = self.start(*arguments, cwd=cwd)
        stdout, stderr = child.communicate()
        assert child.returncode == status, stdout + stderr
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.setenv("PIXI_CACHE_DIR", str(tmp_path / "cache"))
    toy = Toy(tmp_path)
    toy.publish_python("1")
    toy.publish("kit", "1")
    toy.write("pixi.toml", MANIFEST.format(channel=toy.channel.as_uri()))
    toy.write("ci/registry.toml", REGISTRY)
    toy.write("pytest.ini", "[pytest]\nmarkers = gpu\n")
    toy.write("toy/CMakeLists.txt", CMAKE)
    toy.write("toy/compile.sh", COMPILER)
    toy.write("toy/widget.py", "VALUE = 1\n")
    toy.write("toy/tests/test_toy.py", TESTS)
    Lockfile(Repository(toy.root)).record(update=False)
    return toy


# Another project's layout: three lines, and nothing of this workspace but a registry.
PROJECT = """\
version = 1
pythons = ["3.12", "3.14t"]
lines = [
    { major = 7, root = "legacy", toolkit = "7.5.0", status = "maintenance" },
    { major = 8, root = "lines/eight", toolkit = "8.0.1", status = "maintenance" },
    { major = 80, root = "lines/eighty", toolkit = "80.2.0", status = "current" },
]
[paths]
manual = ["manual"]
platforms = { win-64 = ["testing/windows"] }
[packages.pathfinder]
root = "libs/pathfinder"
per-line = false
tag = "pathfinder-v*"
[packages.bindings]
root = "{root}/python"
shared = ["libs/common"]
tests = ["libs/common/tests"]
interface = ["{root}/python/api"]
depends = ["pathfinder"]
tag = "v{major}.*"
[packages.core]
root = "libs/core"
depends = ["bindings"]
tag = "core-v*"
[packages.meta]
root = "meta"
metapackage = true
depends = ["core"]
tag = "v{major}.*"
"""


class OtherLayout(Toy):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self.write("ci/registry.toml", PROJECT)
        interfaces = [f"{root}/python/api" for root in ("legacy", "lines/eight", "lines/eighty")]
        others = "libs/pathfinder libs/common/tests libs/core meta manual testing/windows"
        for directory in (*interfaces, *others.split()):
            self.write(f"{directory}/.keep", "")
        self.base = self.commit()

    @property
    def repository(self):
        return Repository(self.root)

    def json(self, *arguments, status=0):
        return json.loads(self.cudev(*arguments, "--json", status=status).stdout)


@pytest.fixture
def project(tmp_path):
    return OtherLayout(tmp_path)
