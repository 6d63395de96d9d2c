"""Lines that share a root or live on a branch, a manual made from source, and rows with settings of their own."""

import pytest

from cudev.abi.surface import snapshots
from cudev.base.errors import UsageError
from cudev.ci import rows
from cudev.ci.changes import Change
from cudev.ci.jobs import Filter, make_jobs
from cudev.ci.matrix_file import load_matrix
from cudev.ci.plan import for_change, for_everything, for_tag

REGISTRY = "ci/registry.toml"
MATRIX = """\
version = 1
runners.linux-64.cpu = ["self-hosted", "linux"]
[[pull-request]]
toolkit = "80.2.0"
[[pull-request]]
toolkit = "80.2.0"
env = { MODE = "a b" }
packages = ["cupy-cuda{major}x>=14"]
runner = ["big", "{count}-gpu"]
gpu = "l4"
driver = "latest"
[[pull-request]]
toolkit = "7.5.0"
[[pull-request]]
toolkit = "8.0.1"
"""


def test_lines_share_a_root_only_if_both_say_so(project):
    project.replace(REGISTRY, 'root = "lines/eight",', 'root = "lines/eighty", shared-root = true,')
    with pytest.raises(UsageError, match="set shared-root = true on each"):
        _ = project.repository.registry
    project.replace(REGISTRY, 'root = "lines/eighty", toolkit', 'root = "lines/eighty", shared-root = true, toolkit')
    registry = project.repository.registry
    assert for_change(registry, Change(["lines/eighty/python/a.py"])).smoke == [8, 80]
    assert [snapshots.directory(registry.package("bindings"), line) for line in registry.lines] == [
        "legacy/python/api",
        "lines/eighty/python/api/cu8",
        "lines/eighty/python/api/cu80",
    ]


@pytest.mark.parametrize("root", ["toy", "."])
def test_retiring_a_line_leaves_a_shared_root(toy, root):
    for own in ("toy", "toy_21"):
        toy.replace(REGISTRY, f'root = "{own}"\ntoolkit', f'root = "{root}"\nshared-root = true\ntoolkit')
    toy.write("toy/pyproject.toml", '[project]\nname = "toy"\n')
    toy.write("toy/api/cu21/widget.toml", "")
    toy.commit()
    toy.cudev("line", "retire", "21")
    assert "major = 21" not in toy.read(REGISTRY)
    assert toy.read("toy/widget.py") == "VALUE = 1\n"
    assert not (toy.root / "toy/api/cu21").exists()


def test_a_line_on_a_branch_is_left_out_and_named_when_asked_for(project):
    project.replace(REGISTRY, 'root = "legacy",', 'branch = "release/7.5.x", root = "legacy",')
    project.write("ci/matrix.toml", MATRIX)
    registry = project.repository.registry
    assert for_everything(registry, "").smoke == [8, 80]
    assert {row.line.major for row in load_matrix(project.repository).rows["pull-request"]} == {8, 80}
    for ask in (lambda: registry.select_lines("7"), lambda: for_tag(registry, "v7.5.1")):
        with pytest.raises(UsageError, match=r"CUDA 7 lives on the branch release/7\.5\.x"):
            ask()
    assert [line.major for line in project.repository.lines_at(project.commit())] == [8, 80]


@pytest.mark.parametrize(
    ("path", "docs"), [("libs/core/a.py", True), ("libs/core/tests/test_a.py", False), ("legacy/python/a.py", False)]
)
def test_the_manual_follows_a_packages_source(project, path, docs):
    project.replace(REGISTRY, 'root = "libs/core"', 'root = "libs/core"\nin-manual = true')
    assert for_change(project.repository.registry, Change([path])).docs == docs


def test_a_row_has_its_own_variables_packages_and_runner(project):
    project.write("ci/matrix.toml", MATRIX)
    suite = '[suites.core]\npackage = "core"\npaths = ["t"]\nunset = ["MODE"]\n'
    project.write(REGISTRY, project.read(REGISTRY) + suite)
    registry, matrix = project.repository.registry, load_matrix(project.repository)
    plain, own, *_ = make_jobs(registry, matrix, for_everything(registry, ""), "pull-request", Filter(registry.lines))[
        "tests"
    ]
    assert (plain["runner"], own["runner"]) == (("self-hosted", "linux"), ("big", "1-gpu"))
    assert (own["env"], own["packages"]) == ({"MODE": "a b"}, ("cupy-cuda80x>=14",))
    assert own["row"].endswith("with cupy-cuda80x>=14, MODE=a b, on big+1-gpu")
    [run] = rows.suites(registry, matrix.rows["pull-request"][1], [registry.target("core-80")])
    assert run.env == {"MODE": "a b"}


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('MODE = "a b"', "MODE = 1", "in quotes"),
        ("MODE", "PATH", "not a variable that a row can set"),
        ('"a b"', '"a\\nb"', "line break"),
        ("cupy-cuda{major}x>=14", "--index-url=x", "not a requirement"),
        ('["big", "{count}-gpu"]', "[]", "no label"),
        ('["big", "{count}-gpu"]', "3", "wrong type"),
    ],
)
def test_a_rows_mistakes_are_named(project, old, new, complaint):
    project.write("ci/matrix.toml", MATRIX.replace(old, new))
    with pytest.raises(UsageError, match=complaint):
        load_matrix(project.repository)
