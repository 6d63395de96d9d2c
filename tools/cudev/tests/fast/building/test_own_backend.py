"""A package with a pyproject.toml, whose back end lies in its own tree, and a live build in a user's environment."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from cudev.abi.surface import snapshots
from cudev.base.errors import FailedError, UsageError
from cudev.base.wheels import Wheel
from cudev.build import builder, freshness
from cudev.build.configuration import Configuration
from cudev.project import backends, tags
from cudev.project.flavours import Flavour
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace

PYPROJECT = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
name = "Gadget-Kit"
version = "1.5"
"""
# Like setuptools, it leaves files beside its sources.
BACKEND = """\
import os, pathlib, tomllib, zipfile, widget
def build_wheel(out):
    stem = "gadget_kit-" + tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]["version"]
    pathlib.Path("litter").mkdir()
    with zipfile.ZipFile(f"{out}/{stem}-py3-none-any.whl", "w") as wheel:
        for path in pathlib.Path("src").rglob("*.py"):
            wheel.write(path, path.relative_to("src"))
        wheel.writestr(f"{stem}.data/purelib/made.py", f"{widget.VALUE}, {os.environ['CUDEV_CUDA_MAJOR']}")
        wheel.writestr(f"{stem}.dist-info/METADATA", "Name: Gadget-Kit")
    return f"{stem}-py3-none-any.whl"
"""


@pytest.fixture
def toy(toy):
    toy.write("ci/registry.toml", toy.read("ci/registry.toml") + '[packages.gadget]\nroot = "kit"\ndepends = ["toy"]\n')
    toy.write("kit/pyproject.toml", PYPROJECT)
    toy.write("kit/backend.py", BACKEND)
    toy.write("kit/src/gadget/__init__.py", "")
    return toy


def prepare(toy, cuda="20", **flavour):
    repository = Repository(toy.root)
    return Configuration.prepare(Workspace(repository), *repository.registry.select_lines(cuda), Flavour(**flavour))


def build(toy, cuda="20"):
    configuration = prepare(toy, cuda)
    return builder.build(configuration, configuration.repository.registry.packages)[-1]


def test_it_is_built_for_each_line_and_again_only_when_its_inputs_change(toy):
    toy.commit()
    first, other, again = (build(toy, cuda) for cuda in ("20", "21", "20"))
    site = Path(first.site)
    assert (first.version, first.steps, other.steps, again.steps) == ("1.5", 1, 1, 0)
    assert [Path(each.site, "made.py").read_text() for each in (first, other)] == ["1, 20", "1, 21"]
    assert not subprocess.check_output(["git", "status", "--porcelain", "--ignored", "kit"], cwd=toy.root)
    package = Repository(toy.root).registry.package("gadget")
    assert (package.distribution, freshness.modules(prepare(toy), package)) == ("Gadget-Kit", ("gadget", "made"))

    for idle in ("tests/test_new.py", "api/cu20/python.toml", "ignored.pid", "src/.gadget.swp"):
        toy.write(f"kit/{idle}", "")
        assert build(toy).steps == 0, idle
    toy.write("kit/src/gadget/deep/part.py", "")
    assert "part.py is new" in freshness.why_stale(prepare(toy), package)
    assert build(toy).steps == 1 and (site / "gadget/deep/part.py").exists()
    shutil.rmtree(toy.root / "kit/src/gadget/deep")
    assert build(toy).steps == 1 and not (site / "gadget/deep").exists()
    toy.write("toy/widget.py", "VALUE = 2\n")
    assert build(toy).steps == 1 and (site / "made.py").read_text() == "2, 20"
    (site / "made.py").write_text("")
    assert build(toy).steps == 1 and (site / "made.py").read_text() == "2, 20"

    toy.write("kit/src/widget.py", "another")
    with pytest.raises(UsageError, match=r"gadget and toy both install widget\.py"):
        build(toy)
    toy.write("kit/backend.py", "raise KeyError('broken')")
    with pytest.raises(FailedError, match="KeyError: 'broken'"):
        build(toy)
    assert not (site / "gadget").exists()


def test_examples_are_inputs_if_the_back_end_reads_them(toy):
    toy.write("kit/examples/first.txt", "1")
    toy.replace(
        "kit/backend.py", "{widget.VALUE}", "{[p.read_text() for p in sorted(pathlib.Path('examples').iterdir())]}"
    )
    made = Path(build(toy).site, "made.py")
    toy.write("kit/examples/first.txt", "2")
    assert build(toy).steps == 1 and made.read_text() == "['2'], 20"
    toy.write("kit/examples/second.txt", "3")
    assert build(toy).steps == 1 and made.read_text() == "['2', '3'], 20"


def test_its_programs_are_on_the_path_and_stay_executable_in_a_wheel(toy, tmp_path):
    entry_points = "[console_scripts]\\nGadget = gadget:Kit.main [extra]\\n[other]\\nplugin = gadget"
    more = f"""
        wheel.writestr(f"{{stem}}.dist-info/entry_points.txt", "{entry_points}")
        wheel.writestr(f"{{stem}}.data/scripts/old", "#!python\\nimport gadget; print(gadget.__name__)")
        wheel.writestr(f"{{stem}}.data/data/share/left_out", "")"""
    toy.replace("kit/backend.py", '"Name: Gadget-Kit")', f'"Name: Gadget-Kit"){more}')
    toy.write("kit/src/gadget/__init__.py", "class Kit:\n    def main(): return 7\n")
    toy.cudev("run", "--cuda", "20", "--", "Gadget", status=7)
    assert toy.cudev("run", "--cuda", "20", "--", "old").stdout == "gadget\n"
    site = prepare(toy).site
    assert not [*site.rglob("left_out"), *site.rglob("plugin")]
    wheel = Wheel.read(next(site.parent.rglob("*.whl"))).write(tmp_path)
    executable = [each.filename for each in zipfile.ZipFile(wheel).infolist() if each.external_attr >> 16 & 0o100]
    assert executable == ["gadget_kit-1.5.data/scripts/old"]


def test_a_variable_that_its_build_script_names_is_an_input(toy, monkeypatch):
    toy.replace("kit/backend.py", "{widget.VALUE}", "{os.getenv('KIT_LEVEL')}")
    toy.write("kit/src/gadget/__init__.py", "import os; os.getenv('KIT_AT_RUN_TIME')")
    monkeypatch.setenv("KIT_LEVEL", "4")
    made = Path(build(toy).site, "made.py")
    monkeypatch.setenv("KIT_AT_RUN_TIME", "1")
    assert build(toy).steps == 0 and made.read_text() == "4, 20"
    monkeypatch.delenv("KIT_LEVEL")
    assert "KIT_LEVEL changed" in freshness.why_stale(prepare(toy), Repository(toy.root).registry.package("gadget"))
    assert build(toy).steps == 1 and made.read_text() == "None, 20"


def test_a_file_outside_its_root_must_be_shared(toy):
    toy.write("common/level", "5")
    toy.replace("kit/backend.py", "{widget.VALUE}", "{open('../common/level').read()}")
    with pytest.raises(FailedError, match=r"(?s)common/level.*add that to 'shared'"):
        build(toy)
    toy.write("ci/registry.toml", toy.read("ci/registry.toml") + 'shared = ["common"]\n')
    assert Path(build(toy).site, "made.py").read_text() == "5, 20"


def test_a_back_end_that_asks_git_finds_the_version_as_a_tag(toy):
    toy.replace("kit/pyproject.toml", 'version = "1.5"', '[tool.pdm.version]\nsource = "scm"')
    toy.write("kit/backend.py", re.sub("tomllib.loads.*", "os.popen('git describe --tags').read()[1:-1]", BACKEND))
    assert "given the line's version, 20.1.1.dev0" in toy.cudev("build", "--cuda", "20").stderr
    toy.write("ci/registry.toml", toy.read("ci/registry.toml") + 'tag = "v*"\n')
    toy.commit()
    toy.tool("git", "tag", "v1.4.0")
    assert build(toy).version == "1.4.0"


def test_a_package_may_have_the_name_of_one_of_the_shared_directories(toy):
    toy.replace("ci/registry.toml", "packages.gadget", "packages.site")
    assert Path(build(toy).site, "widget.py").exists()
    assert build(toy).steps == 0


@pytest.mark.parametrize("linked", [False, True], ids=["clone", "linked worktree"])
def test_an_ignored_file_counts_once_git_tracks_it(toy, linked):
    toy.write("kit/.gitignore", "forced.py\n")
    toy.commit()
    if linked:
        toy.tool("git", "worktree", "add", "../linked")
        toy.root = toy.root.with_name("linked")
    toy.write("kit/src/gadget/forced.py", "")
    forced = Path(build(toy).site, "gadget/forced.py")
    assert not forced.exists()
    toy.tool("git", "add", "--force", "kit/src/gadget/forced.py")
    assert build(toy).steps == 1 and forced.exists()


def test_a_package_that_another_requires_gets_a_snapshot(toy):
    record = 'wheel.writestr(f"{stem}.dist-info/RECORD", "gadget/__init__.py,,")'
    toy.replace("kit/backend.py", '"Name: Gadget-Kit")', f'"Name: Gadget-Kit"); {record}')
    toy.replace("kit/backend.py", 'purelib/made.py"', 'purelib/_made.py"')
    metadata = 'file(WRITE ${STAGE_DIR}/widget-1.dist-info/METADATA "Name: widget\\nRequires-Dist: gadget-kit\\n")\n'
    toy.write("toy/CMakeLists.txt", toy.read("toy/CMakeLists.txt") + metadata)
    assert [each.package.name for each in snapshots.take(prepare(toy))] == ["toy", "gadget"]


def test_a_package_for_every_line_takes_its_version_from_its_own_tags(toy):
    toy.write("ci/registry.toml", toy.read("ci/registry.toml") + 'per-line = false\ntag = "kit-v*"\n')
    toy.replace("kit/pyproject.toml", 'version = "1.5"', 'dynamic = ["version"]')
    target = Repository(toy.root).registry.target("gadget")
    toy.commit()
    assert tags.exact_version(toy.root, target) == "0.0.1.dev0"
    toy.tool("git", "tag", "kit-v0.3.0")
    toy.commit()
    assert build(toy).version == "0.3.1.dev0"


@pytest.mark.parametrize(
    ("written", "has_own"),
    [
        ({"CMakeLists.txt": "install(TARGETS gadget)"}, True),
        ({"CMakeLists.txt": "file(COPY a DESTINATION ${STAGE_DIR})"}, False),
        ({"CMakeLists.txt": "include(../common/all.cmake)", "../common/stage.cmake": "${STAGE_DIR}"}, False),
        ({"pyproject.toml": None, "setup.py": ""}, True),
        ({"pyproject.toml": None}, False),
    ],
)
def test_which_packages_have_their_own_back_end(project, written, has_own):
    for name, text in ({"pyproject.toml": PYPROJECT} | written).items():
        if text is not None:
            project.write(f"libs/core/{name}", text)
    registry = project.repository.registry
    assert backends.has_own(project.root, registry.package("core"), registry.lines[0]) == has_own


def test_another_python_and_a_link_into_the_users_environment(toy, tmp_path):
    with pytest.raises(UsageError, match=r"Python 3\.9 is not in"):
        prepare(toy, python="3.9")
    python = "{}.{}".format(*sys.version_info)
    toy.write("ci/registry.toml", f'pythons = ["{python}"]\n' + toy.read("ci/registry.toml"))
    toy.write("pixi.toml", toy.read("pixi.toml") + f"dev-py{python.replace('.', '')} = []\n")
    toy.cudev("lock")
    venv = tmp_path / "my venv é"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    packages = next(venv.glob("lib/python*/site-packages"))
    (packages / "widget.py").write_text("VALUE = 'published'")
    before = sorted(packages.iterdir())

    def value():
        command = [venv / "bin/python", "-IB", "-c", "import widget; print(widget.VALUE, end='')"]
        return subprocess.check_output(command, text=True)

    def finding(status):
        findings = json.loads(toy.cudev("doctor", "--json", status=status).stdout)["findings"]
        return next(f"{each['level']}: {each['detail']}" for each in findings if each["topic"] == "link")

    assert "not a virtual environment" in toy.cudev("link", "--cuda", "20", str(tmp_path), status=2).stderr
    toy.cudev("build", "--cuda", "20")
    toy.cudev("link", "--cuda", "20", str(venv))
    assert value() == "1"
    # A bare pytest learns the line from this name.
    assert (toy.root / ".pixi/cudev/editor/env").resolve().name == "cu20"
    toy.write("toy/widget.py", "VALUE = 2\n")
    toy.publish("kit", "2")
    toy.cudev("lock", "--update")
    toy.cudev("build", "--cuda", "20", "--python", python)
    assert value() == "2"
    (packages / "toy-9.0.dist-info").mkdir()
    assert re.fullmatch(r"warning: .* pip has since installed another copy there, toy-9\.0", finding(0))
    (packages / "zz.pth").write_text(f"import sys; sys.path.insert(0, {str(packages)!a})\n")
    assert re.match("problem: .* widget comes from", finding(1))
    (packages / "zz.pth").unlink()
    (packages / "toy-9.0.dist-info").rmdir()
    toy.cudev("link", "--undo", str(venv))
    assert (value(), sorted(packages.iterdir())) == ("published", before)
