"""`cudev init`, on a repository that has packages and nothing of cudev's."""

import json
import shutil
import tomllib

import pytest

from cudev.adoption import registry_draft
from cudev.adoption.initialising import initialise
from cudev.adoption.survey import survey
from cudev.base.errors import UsageError
from cudev.project.registry_file import parse_registry
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace

ON_OFFER = "pip pytest cuda-cudart-dev cuda-nvrtc-dev cuda-sanitizer-api auditwheel patchelf coverage"
BASE = """\
[project]
name = "Acme_Base"
dependencies = ["kit>=1", "rare", "old; python_version<'3'"]
"""
SOURCES = {
    "libs/base/pyproject.toml": BASE,
    "libs/base/src/acme/base/__init__.py": "",
    "libs/base/tests/test_base.py": "import pytest\n@pytest.mark.gpu\ndef test_it(): pass\n",
    "libs/base/tests/helper.py": "",
    "libs/base/tests/data/pyproject.toml": '[project]\nname = "fixture"\n',
    "app/pyproject.toml": '[project]\nname = "app"\ndependencies = ["acme-base"]\n',
    "old/setup.py": "from setuptools import setup\nsetup(name='older')\n",
    "app/app/setup.py": "",
    "pyproject.toml": "[tool.ruff]\n",
}


@pytest.fixture
def team(toy):
    shutil.rmtree(toy.root)
    for name, text in SOURCES.items():
        toy.write(name, text)
    toy.tool("git", "init")
    for name in [*ON_OFFER.split(), "setuptools"]:
        toy.publish(name, "1")
    toy.publish("python", "3.12.0")
    for toolkit in ("20.1.0", "21.0.0"):
        toy.publish("cuda-version", toolkit.rpartition(".")[0])
        for name in ("cuda-compiler", "cuda-libraries-dev"):
            toy.publish(name, toolkit)
    return toy


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and ".git" not in path.parts}


def test_init_describes_what_it_finds_and_never_runs_twice(team):
    team.write(".gitignore", "/build")
    arguments = ("init", "20.1.0", "--cuda", "21.0", "--channel", team.channel.as_uri(), "--json")
    answer = json.loads(team.cudev(*arguments, cwd=team.root / "app").stdout)
    assert (answer["created"], answer["extended"]) == (
        ["ci/registry.toml", "pixi.toml", "ci/pins.lock"],
        [".gitignore"],
    )
    assert [note.split(".")[0] for note in answer["follow_ups"]] == [
        "The channels have no rare",
        "old/setup",
        "No tests were found for app, so it has no suite",
        "No tests were found for older, so it has no suite",
    ]
    registry = Repository(team.root).registry
    assert [(line.toolkit, line.status) for line in registry.lines] == [
        ("20.1.0", "maintenance"),
        ("21.0.0", "current"),
    ]
    assert [(each.root, each.depends, each.imports) for each in registry.packages] == [
        ("libs/base", (), ("acme.base",)),
        ("old", (), ()),
        ("app", ("acme-base",), ()),
    ]
    assert [(each.paths, each.python_path, each.gpu) for each in registry.suites] == [
        (("libs/base/tests",), ("libs/base/tests",), gpu) for gpu in (False, True)
    ]
    pinned = tomllib.loads(team.read("pixi.toml"))["feature"]["cudev-build"]["dependencies"]
    assert (pinned["kit"], {"rare", "old", "acme-base"} & pinned.keys()) == (">=1", set())
    assert team.read(".gitignore") == "/build\n# cudev's outputs\n/.pixi/\n/dist/\n/pixi.lock\n"
    before = contents(team.root)
    assert "already" in team.cudev(*arguments, status=2).stderr
    assert contents(team.root) == before
    # A fresh clone checks the pins, although `default` has no packages.
    shutil.rmtree(team.root / ".pixi")
    (team.root / "pixi.lock").unlink()
    assert "cu20" in Workspace(Repository(team.root)).names()
    team.replace("pixi.toml", 'kit = ">=1"', 'kit = ">=2"')
    with pytest.raises(UsageError, match="no longer satisfies"):
        Workspace(Repository(team.root)).names()


@pytest.mark.parametrize("solvable", [True, False])
def test_other_pythons_get_the_requirements_if_they_can(team, solvable):
    team.write("app/pyproject.toml", '[project]\nname = "app"\nrequires-python = ">=3.11,<3.13"\n')
    team.publish("python", "3.11.0")
    team.publish("rare", "1", depends=[] if solvable else ["python 3.12.*"])
    adopted = initialise(team.root, ["20.1.0"], [team.channel.as_uri()])
    assert ("dev-py311" in Workspace(Repository(team.root)).names()) == solvable
    assert ("rare" in team.read("pixi.toml").partition("cudev-test")[2]) == solvable
    assert any("every Python" in note for note in adopted.follow_ups) != solvable


def test_poetrys_requirements_are_read_and_dynamic_ones_are_known_to_be_missing(tmp_path):
    texts = {
        "a": '[tool.poetry.dependencies]\npython = "^3.11"\nsix = "^1"\nb = {path = "../b"}\nc = {optional = true}\n'
        '[tool.poetry.group.test.dependencies]\nmock = "*"\n[build-system]\n',
        "b": '[project]\nname = "b"\ndynamic = ["dependencies"]\n',
    }
    for name, text in texts.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "pyproject.toml").write_text(text)
    a, b = survey(tmp_path, [f"{name}/pyproject.toml" for name in texts])
    assert [each.name for each in (*a.to_run, *a.to_test)] == ["six", "b", "mock"]
    assert (a.hides_requirements, b.hides_requirements) == (False, True)


@pytest.mark.parametrize(
    ("tags", "pattern"),
    [([], "v*"), (["1.2.0"], "*"), (["My_Kit-v1.0.0", "other-v2.0.0", "v3.0.0"], "My_Kit-v*"), (["x-1.0.0"], "v*")],
)
def test_a_version_from_git_gets_a_tag_pattern(tmp_path, tags, pattern):
    (tmp_path / "pyproject.toml").write_text('[build-system]\nrequires = ["hatch-vcs"]\n[project]\nname = "my-kit"\n')
    packages = registry_draft.by_package(survey(tmp_path, ["pyproject.toml"]), [20])
    assert parse_registry(registry_draft.draft(packages, {20: "20.1.0"}, [], tags)).packages[0].tag == pattern


def test_an_existing_manifest_is_added_to_or_left_as_it_was(team):
    own = f'# Ours.\n[workspace]\nchannels = ["{team.channel.as_uri()}"]\nplatforms = ["linux-64"]\n'
    own += '\n[tasks]\ntest-20 = "make"\n'
    team.write("pixi.toml", own)
    before = contents(team.root)
    with pytest.raises(UsageError, match="cannot be solved") as raised:
        initialise(team.root, ["20.9.9"], [])
    assert "the toolkit or the requirement" in raised.value.remedy
    assert contents(team.root) == before
    assert initialise(team.root, ["20.1.0"], []).extended == ["pixi.toml"]
    assert team.read("pixi.toml").startswith(own)
    assert "cu20" in tomllib.loads(team.read("pixi.toml"))["environments"]


@pytest.mark.parametrize("versions", [[], ["20"], ["20.1.0", "20.2.0"], ["latest"]])
def test_toolkits_must_be_named_once_each(tmp_path, versions):
    with pytest.raises(UsageError, match="toolkit"):
        initialise(tmp_path, versions, [])


def test_a_directory_for_each_major_is_one_package(tmp_path):
    names = ["cu20/pyproject.toml", "cu21/pyproject.toml", "cu21/tests/test_a.py", "cu20/tests/test_a.py"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text('[project]\nname = "twin"\n')
    projects = survey(tmp_path, names)
    text = registry_draft.draft(registry_draft.by_package(projects, [20, 21]), {20: "20.1.0", 21: "21.0.0"}, [])
    registry = parse_registry(text)
    assert [line.root for line in registry.lines] == ["cu20", "cu21"]
    assert (registry.packages[0].root, registry.suites[0].paths) == ("cu{major}", ("cu{major}/tests",))
    with pytest.raises(UsageError, match="not one directory for each CUDA major"):
        registry_draft.by_package(projects, [20, 22])
