"""Further toolkits on the toy repository: from wheels, with the real pip on an index on disk, and from a directory."""

import ensurepip
import json
import os
import zipfile
from pathlib import Path

import pytest

from cudev.base.errors import UsageError
from cudev.base.wheels import Wheel
from cudev.lines import life
from cudev.project.repository import Repository
from cudev.workspace import wheel_locking
from cudev.workspace.environments import Workspace
from cudev.workspace.lockfile import Lockfile

WHEELS = '[wheels]\ndistribution = "kit"\nextras = ["rt", "link"]\nheader-extras = ["arm"]\n'
REGISTRY = f"""\
version = 1

[[lines]]
major = 20
root = "toy"
toolkit = "20.1.0"
status = "current"

{WHEELS}
[packages.toy]
root = "{{root}}"
tag = "v{{major}}.*"
imports = ["widget"]
upkeep = "toy/upkeep.py"
"""
MATRIX = 'version = 1\n[runners.linux-64]\ncpu = "x"\n\n[[nightly]]\nptds = true\n'
# The API follows the headers. A registered toolkit does not build while its header is open.
CMAKE = 'file(WRITE ${CMAKE_BINARY_DIR}/strict "${TOOLKIT_VERSION}")\n'
COMPILER = """\
header="$CUDEV_CUDA_ROOT/include/cuda.h"
package="$(dirname "$CUDEV_SITE")/toy"
if grep -qs open "$header"; then
  mkdir -p "$package/generated"
  echo '{"open": [{"library": "one", "name": "f.p"}, {"library": "two", "name": "g"}]}' \\
    > "$package/generated/open_declarations.json"
  [ ! -s "$package/strict" ] || { echo 'cubindgen: error: settle f.p and g'; exit 1; }
fi
echo "def new_in_$(grep -os '[0-9][0-9]*' "$header")(): ..." > "$1"
"""
UPKEEP = 'import widget\nif not hasattr(widget, "new_in_20050"):\n    print("toy/table.py: it is behind.")\n'


@pytest.fixture(scope="module")
def pip(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pip")
    with zipfile.ZipFile(next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"))) as archive:
        archive.extractall(directory)
    return directory


def publish_wheel(index, name, version, contents, platform="manylinux2014_x86_64", requires=()):
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    texts = {f"nvidia/cu20/{path}": text for path, text in contents.items()}
    texts[f"{info}/METADATA"] = metadata + "".join(f"Requires-Dist: {each}\n" for each in requires)
    texts[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nTag: py3-none-{platform}\n"
    return Wheel(name, version, "", "py3", "none", platform, {k: text.encode() for k, text in texts.items()}).write(
        index
    )


def header(series, more=""):
    major, minor = map(int, series.split("."))
    return f"#define CUDA_VERSION {1000 * major + 10 * minor}\n{more}"


@pytest.fixture
def repo(toy, pip, tmp_path):
    toy.index = tmp_path / "index"
    for series, more in (("20.5", ""), ("20.6", ""), ("20.7", "// open")):
        requires = [f"rt=={series}.7.*; extra == 'rt'", f"link>={series}.7,<21; extra == 'link'"]
        requires += [f"arm=={series}.7.*; platform_machine == 'aarch64' and extra == 'arm'"]
        publish_wheel(toy.index, "kit", f"{series}.1", {}, "any", requires)
        publish_wheel(
            toy.index, "rt", f"{series}.7", {"include/cuda.h": header(series, more), "lib/librt.so.20": series}
        )
        publish_wheel(toy.index, "link", f"{series}.7", {"lib/liblink.so.20": series})
    publish_wheel(toy.index, "arm", "20.5.7", {"include/arm.h": "", "lib/libarm.so.1": ""}, "manylinux2014_aarch64")
    toy.env = {name: value for name, value in toy.env.items() if not name.startswith("PIP_")}
    toy.env |= {"PIP_CONFIG_FILE": "/dev/null", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(toy.index)}
    toy.publish_python("2", f'PYTHONPATH="$PYTHONPATH:{pip}"')
    toy.replace("pixi.toml", "cu21 = []\n", "")
    toy.write("ci/registry.toml", REGISTRY)
    toy.write("ci/matrix.toml", MATRIX)
    toy.write("toy/CMakeLists.txt", toy.read("toy/CMakeLists.txt") + CMAKE)
    toy.write("toy/compile.sh", COMPILER)
    toy.write("toy/pyproject.toml", "")
    toy.write("toy/upkeep.py", UPKEEP)
    Lockfile(Repository(toy.root)).record(update=True)
    return toy


def register(toy, toolkit="20.5.1"):
    toy.replace("ci/registry.toml", "[wheels]", f'[[toolkits]]\ntoolkit = "{toolkit}"\n\n[wheels]')


def sources(toy):
    named = {str(path.relative_to(toy.root)): path for path in toy.root.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in named.items() if not name.startswith((".", "build/"))}


def test_wheels_are_pinned_installed_on_first_use_and_verified(repo):
    register(repo)
    assert "cudev lock" in repo.cudev("build", "--cuda", "20.5", status=2).stderr
    repo.cudev("lock")
    pins = repo.read("ci/wheels.lock")
    assert "link-20.5.7-" in pins and "20.6" not in pins and str(repo.index) not in pins
    repo.cudev("build")
    installed = repo.root / ".pixi/cudev/toolkits/cu20.5"
    assert not installed.exists()

    wheel = next(repo.index.glob("rt-20.5.7-*"))
    whole = wheel.read_bytes()
    wheel.write_bytes(whole[:100])
    assert "rt==20.5.7 is damaged" in repo.cudev("build", "--cuda", "20.5", status=1).stderr
    wheel.unlink()
    assert "index lacks a wheel" in repo.cudev("build", "--cuda", "20.5", status=3).stderr
    assert not installed.exists()

    wheel.write_bytes(whole)
    script = 'cat "$CONDA_PREFIX/lib/librt.so.20"; echo; ls "$CUDEV_CUDA_ROOT"/*/*arm* | wc -l; cat "$CUDEV_SITE"/*.py'
    shown = repo.cudev("run", "--cuda", "20.5", "--", "sh", "-c", script).stdout
    assert shown.splitlines() == ["20.5", "1", "def new_in_20050(): ..."]
    (installed / "lib/librt.so.20").write_text("")
    findings = json.loads(repo.cudev("doctor", "--json").stdout)["findings"]
    assert any("librt.so.20 is missing or was changed" in each["detail"] for each in findings)
    (built,) = json.loads(repo.cudev("build", "--cuda", "20.5", "--json").stdout)["builds"]
    assert (built["cuda"], built["toolkit"], built["version"]) == (20, "20.5", "20.5.2.dev0")
    assert "/build/cu20.5/" in built["site"] and (installed / "lib/librt.so.20").read_text() == "20.5"


def test_a_toolkit_is_added_moved_and_retired(repo):
    repo.cudev("abi", "snapshot")
    before = sources(repo)
    added = json.loads(repo.cudev("line", "add", "20.5.1", "--published", "20.5.4", "--json").stdout)
    assert added["line"]["dev_version"] == "20.5.5.dev0"
    assert [change["symbol"] for change in added["compatible"]] == ["widget.new_in_20050"]
    assert sources(repo).keys() - before.keys() == {"ci/wheels.lock", "toy/api/cu20.5/surface.toml"}
    assert repo.read("ci/matrix.toml") == MATRIX + '\n[[nightly]]\ntoolkit = "20.5.1"\n'
    assert "line bump 20.5 20.5.2" in repo.cudev("line", "add", "20.5.2", status=2).stderr
    assert "line retire 20.5" in repo.cudev("line", "bump", "20", "20.5.0", status=2).stderr

    moved = json.loads(repo.cudev("line", "bump", "20.5", "20.6.1", "--json").stdout)
    assert [change["symbol"] for change in moved["breaking"]] == ["widget.new_in_20050"]
    assert moved["follow_ups"][0] == {"file": "toy/table.py", "message": "it is behind.", "remedy": ""}
    assert not any(b"20.5" in text or "20.5" in name for name, text in sources(repo).items())
    repo.cudev("line", "retire", "20.6")
    assert sources(repo) == before


def test_a_new_toolkit_drops_the_platform_that_has_no_wheels(repo, monkeypatch):
    repo.replace("ci/registry.toml", "[wheels]", '[[toolkits]]\ntoolkit = "20.5.1"\nplatforms = ["win-64"]\n\n[wheels]')
    monkeypatch.setattr(life.CrossLockfile, "record", lambda self, update: {})
    monkeypatch.setattr(os, "environ", repo.env)
    with pytest.raises(UsageError, match=r"20\.5\.1 cannot be pinned for win-64"):
        wheel_locking.record(Workspace(Repository(repo.root)))
    assert life._pin_wheels(Repository(repo.root)).repository.registry.toolkits[0].platforms == ()
    assert "rt-20.5.7-" in repo.read("ci/wheels.lock") and "win-64" not in repo.read("ci/registry.toml")


def test_one_run_reports_the_open_declarations_and_the_tables(repo):
    before = sources(repo)
    error = json.loads(repo.cudev("line", "add", "20.7.1", "--json", status=2).stdout)["error"]
    assert [each["name"] for each in error["open"]] == ["f.p", "g"]
    assert "settle f.p and g\nto do: toy/table.py: it is behind." in error["cause"]
    assert "index lacks a wheel" in repo.cudev("line", "add", "20.9.1", status=2).stderr
    assert sources(repo) == before


def test_a_directory_decides_the_line_and_the_version(repo, tmp_path):
    target = tmp_path / "pre release"
    (include := target / "nvidia/cu20/include").mkdir(parents=True)
    (include / "cuda.h").write_text(header("20.8", "// open"))
    done = repo.cudev("build", "--toolkit-dir", "../pre release", "--json")
    assert [each["version"] for each in json.loads(done.stdout)["builds"]] == ["20.8.1.dev0"]
    assert "one.f, two.g" in done.stderr
    (include / "cuda.h").write_text(header("20.1"))
    shown = repo.cudev("run", "--toolkit-dir", str(target), "--", "sh", "-c", 'cat "$CUDEV_SITE/widget.py"')
    assert shown.stdout == "def new_in_20010(): ...\n"
    repo.cudev("abi", "snapshot", "--toolkit-dir", str(target))
    assert not (repo.root / "toy/api").exists() and (repo.root / "build/cu20-dir/api/toy/surface.toml").is_file()
