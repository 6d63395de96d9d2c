"""--platform on the toy repository, with the real pixi. Its compilers and emulators are shell scripts."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from cudev import cli
from cudev.base.errors import UsageError
from cudev.base.wheels import Wheel
from cudev.project import platforms
from cudev.project.header_version import cuda_header
from cudev.project.repository import Repository
from cudev.testing import runner, runs
from cudev.testing.runner import Runner
from cudev.workspace import dependencies, downloads, emulators, toolkits, wheel_pins

ARM, WINDOWS = platforms.CROSS.values()
REAL = Repository.find(Path(__file__).parent)
# It drops QEMU's three options and the program, which this host could not run.
QEMU = f"#!/bin/sh\nshift 7\nTOY_EMULATED=1 exec '{sys.executable}' \"$@\"\n"


def publish(toy, subdir, name, version, contents=None, build="0"):
    index = {"name": name, "version": version, "build": build, "build_number": 0, "subdir": subdir, "depends": []}
    contents = contents or {f"share/{name}": version}
    archive = toy.channel / subdir / f"{name}-{version}-{build}.tar.bz2"
    archive.parent.mkdir(exist_ok=True)
    with tarfile.open(archive, "w:bz2") as tar:
        for path, text in {**contents, "info/index.json": json.dumps(index), "info/files": "\n".join(contents)}.items():
            info = tarfile.TarInfo(path)
            info.size, info.mode = len(text.encode()), 0o755
            tar.addfile(info, io.BytesIO(text.encode()))
    listing = archive.with_name("repodata.json")
    records = json.loads(listing.read_text())["packages"] if listing.exists() else {}
    records[archive.name] = {**index, "sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
    listing.write_text(json.dumps({"packages": records}))


@pytest.fixture
def arm(toy, tmp_path):
    """Line 20 is built for Arm. Its wheels' pins are made up, so builds name the toolkit on disk."""
    for spec in ARM.tools:
        name, version = spec.replace("*", "0").split()
        publish(toy, "linux-64", name, version, {"bin/qemu-execve-aarch64": QEMU} if "qemu" in name else None)
    publish(toy, ARM.name, "libstdcxx", "1")
    publish(toy, ARM.name, "python", "3.12.1", {"bin/python": "foreign"})
    publish(toy, ARM.name, "python_abi", "3.12", build="1_cp312")
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)
    toy.replace("ci/registry.toml", 'toolkit = "20.1.0"\n', f'toolkit = "20.1.0"\nplatforms = ["{ARM.name}"]\n')
    toy.replace("ci/registry.toml", "version = 1\n", 'version = 1\npythons = ["3.12"]\n')
    toy.write("ci/registry.toml", toy.read("ci/registry.toml") + '[wheels]\ndistribution = "kit"\nextras = ["rt"]\n')
    repository = Repository(toy.root)
    pins = {"rt-1-py3-none-any.whl": "0" * 64}
    wheel_pins.save(repository, dict.fromkeys(wheel_pins.requirements(repository.registry), pins))
    (include := tmp_path / "kit/targets/sbsa-linux/include").mkdir(parents=True)
    (include / "cuda.h").write_text("#define CUDA_VERSION 20010\n")
    toy.options = ("--platform", ARM.name, "--python", "3.12", "--toolkit-dir", str(tmp_path / "kit"))
    return toy


def test_a_platform_is_pinned_apart_installed_on_first_use_and_reported_as_emulated(arm):
    assert "cudev lock" in arm.cudev("build", *arm.options, status=2).stderr
    before = arm.read("pixi.toml"), arm.read("ci/pins.lock")
    arm.cudev("lock")
    assert (arm.read("pixi.toml"), arm.read("ci/pins.lock")) == before
    assert "python-3.12.1" in arm.read("ci/platforms.lock")
    arm.cudev("build")
    assert not (arm.root / ".pixi/cudev/platforms/.pixi/envs").exists()

    script = "import os, sys, widget; print(os.environ['TOY_EMULATED'], os.environ['CC'], widget.__file__); sys.exit(7)"
    done = arm.cudev("run", *arm.options, "--", "python", "-c", script, status=7)
    emulated, compiler, module = done.stdout.split()
    assert emulated == "1" and compiler.endswith("/aarch64-conda-linux-gnu-gcc") and f"-{ARM.name}-" in module
    assert "has no library for linux-aarch64" in done.stderr
    assert ARM.name not in str((arm.root / ".pixi/cudev/editor/site").resolve())

    (suite,) = json.loads(arm.cudev("test", *arm.options, "--json").stdout)["suites"]
    assert [suite[key] for key in ("name", "passed", "platform", "emulated")] == ["cpu", 2, ARM.name, True]
    assert arm.cudev("test", *arm.options, "--cached").stdout.endswith("2 passed, 0 failed, 0 skipped, emulated\n")
    assert "gpu-bundle" in arm.cudev("test", *arm.options, "--require-gpu", status=3).stderr

    assert "Nothing to remove" in arm.cudev("clean", "--platform", "win-64").stdout
    assert "cu21" in arm.cudev("clean", "--platform", "linux-64").stdout and Path(module).exists()


@pytest.mark.parametrize(
    ("cuda", "expected"),
    [("12", ["12.9"]), ("12.9", ["12.9"]), ("13", ["13.5"]), ("13.5.1", ["13.5"]), ("all", ["12.9", "13.5"])],
)
def test_a_major_means_the_toolkit_that_the_platform_has(cuda, expected):
    assert [line.series for line in REAL.registry.select_lines(cuda, WINDOWS.name)] == expected


def test_what_a_platform_lacks_is_refused_with_what_it_has(toy):
    with pytest.raises(UsageError, match=r"no CUDA 13\.2 for win-64\.\nGive --cuda 12\.9 or 13\.5"):
        REAL.registry.select_lines("13.2", WINDOWS.name)
    with pytest.raises(UsageError, match="this host's Python alone"):
        runs.choose(REAL.registry, "13", ["core-types"], ARM.name)
    assert "builds nothing for win-64" in toy.cudev("build", "--platform", "win-64", status=2).stderr
    assert "Did you mean 'win-64'?" in toy.cudev("build", "--platform", "Win64", status=2).stderr
    assert "linux-aarch64" in toy.cudev("build", "--platform", "linux-arm64", status=2).stderr


def test_the_slow_checks_cover_every_toolkit_of_every_platform(monkeypatch):
    asked = []
    monkeypatch.setattr(Runner, "run", lambda self, *arguments: asked.append(arguments) or ([], []))
    monkeypatch.setattr(runs, "Workspace", lambda _: None)
    monkeypatch.setattr(emulators, "require", lambda _: None)
    for slow in (False, True):
        runs.verify(REAL, "all", slow=slow, tools_only=False)
    (_, quick_checks, quick), (_, checks, emulated) = asked
    assert not quick and not any("--platform" in check.command for check in quick_checks)
    for platform in platforms.CROSS:
        suites, lines = emulated[platform]
        assert {"bindings", "core-simulated"} <= {suite.name for suite in suites} and not any(s.gpu for s in suites)
        for line in ("12", "13.5"):
            assert line in [each.name for each in lines]
            assert ("cudev", "abi", "roundtrip", "--cuda", line, "--platform", platform) in [c.command for c in checks]


def test_without_wine_the_package_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    emulators.require(ARM)
    with pytest.raises(cli.CudevError, match="install wine wine64") as raised:
        emulators.require(WINDOWS)
    assert raised.value.exit_status == 3


def test_another_host_is_refused(monkeypatch, capsys):
    monkeypatch.setattr(platforms, "machine", lambda: "aarch64")
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit) as stop:
        cli._run(["build"])
    assert stop.value.code == 3 and "runs on linux-64 alone" in capsys.readouterr().err


@pytest.mark.parametrize("platform", [platforms.NATIVE, ARM])
def test_a_toolkit_for_two_processors_gives_each_its_own_files(tmp_path, platform):
    for target in ("sbsa-linux", "x86_64-linux"):
        for name in ("include/cuda.h", "lib/libnvrtc.so.13"):
            (tmp_path / "targets" / target / name).parent.mkdir(parents=True)
            (tmp_path / "targets" / target / name).touch()
    found = cuda_header(tmp_path, platform.toolkit_targets), *toolkits.sonames(tmp_path, platform).values()
    assert [path.parents[1].name for path in found] == [platform.toolkit_targets[0]] * 2


def write_launcher(directory, **programs):
    """`python`, and stand-ins for the programs that it starts."""
    launcher = f"python=python.exe\n{emulators._WINE_LAUNCHER.read_text()}"
    for name, text in {"wineserver": "exit 2", "python": launcher, **programs}.items():
        (directory / name).write_text(f"#!/usr/bin/env bash\n{text}\n")
        (directory / name).chmod(0o755)


def launch(directory):
    env = {"PATH": f"{directory}:{os.defpath}"}
    return subprocess.check_output([directory / "python"], cwd=directory, env=env, input="", text=True)


def test_python_starts_although_wines_server_was_leaving(tmp_path):
    write_launcher(tmp_path, wine='[ -e left ] || { touch left; exit 1; }; echo "$1"')
    assert launch(tmp_path) == "python.exe\n"


@pytest.mark.parametrize(
    ("setarch", "expected"), [('LAYOUT=$1 exec "${@:2}"', "--addr-no-randomize"), ("echo refused; exit 1", "")]
)
def test_wine_gets_fixed_addresses_where_the_system_allows_it(tmp_path, setarch, expected):
    write_launcher(tmp_path, wine='echo "$1:$LAYOUT"', setarch=setarch)
    assert launch(tmp_path) == f"python.exe:{expected}\n"


@pytest.mark.parametrize("one_file", [False, True])
def test_wine_gets_pipes_in_place_of_files_and_loses_nothing(tmp_path, one_file):
    wine = 'for n in 0 1 2; do [ -f /dev/fd/$n ] && exit 9; done; cat; echo "$PYTHONPATH $2" >&2; exit 7'
    write_launcher(tmp_path, wine=wine)
    text = "line\n" * 50_000
    (tmp_path / "in").write_text(text)
    env = {"PATH": f"{tmp_path}:{os.defpath}", "PYTHONPATH": "/a:/b c"}
    command = f"python 'x y' <in >out {'2>&1' if one_file else '2>err'}"
    assert subprocess.run(["bash", "-c", command], cwd=tmp_path, env=env).returncode == 7
    written = [(tmp_path / name).read_text() for name in (["out"] if one_file else ["out", "err"])]
    assert "".join(written) == f"{text}/a;/b c x y\n"


def test_the_test_tools_dependencies_are_those_of_the_platform(monkeypatch, tmp_path):
    needs = {"runner": ["colours; sys_platform == 'win32'", "toml; python_version < '3.11'", "docs; extra == 'docs'"]}

    def download(environment, requirements, into, platform, python):
        for name in requirements:
            lines = [f"Name: {name}", "Version: 1", *(f"Requires-Dist: {each}" for each in needs.get(name, ()))]
            texts = {"METADATA": "\n".join(lines), "WHEEL": "Wheel-Version: 1.0\nTag: py3-none-any\n"}
            members = {f"{name}-1.dist-info/{file}": text.encode() for file, text in texts.items()}
            Wheel(name, "1", "", "py3", "none", "any", members).write(into)

    monkeypatch.setattr(downloads, "download", download)
    for platform, python, expected in ((WINDOWS, "3.14t", "colours"), (ARM, "3.10", "toml")):
        (into := tmp_path / python).mkdir()
        dependencies.download(None, ["runner"], into, platform, python)
        assert {path.name.partition("-")[0] for path in into.iterdir()} == {"runner", expected}


def test_pytest_takes_the_bytecode_that_was_compiled_ahead(tmp_path):
    (tmp_path / "test_one.py").write_text("def test_it():\n    assert [1, 2] == [1, 3]\n")
    env = {**os.environ, "PYTHONPYCACHEPREFIX": "", "PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run([sys.executable, "-P", runner._COMPILE_AHEAD, tmp_path], env=env, check=True)
    (cached,) = tmp_path.glob("__pycache__/test_one.*pytest*.pyc")
    cached.write_bytes(cached.read_bytes().replace(b"test_it", b"test_me"))
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "test_one.py::test_me" in done.stdout and "At index 1 diff: 2 != 3" in done.stdout
