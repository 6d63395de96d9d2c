import json
from pathlib import Path

import pytest

from cudev.base.errors import UsageError
from cudev.project.repository import Repository
from cudev.testing import runs
from cudev.testing.report import verdict
from cudev.testing.results import Result
from cudev.testing.runner import Runner
from cudev.testing.selection import Selection


def counts(result):
    rows = json.loads(result.stdout)["suites"]
    return {row["name"]: (row["passed"], row["failed"], row["skipped"]) for row in rows}


def test_gpu_skips_have_their_own_row(toy):
    toy.env["TOY_MODE"] = "1"
    output = toy.cudev("test", "--cuda", "20").stdout
    assert "1 skipped: no GPU here" in output
    assert output.splitlines()[-1] == "2 passed, 0 failed, 1 skipped"
    required = toy.cudev("test", "--cuda", "20", "--require-gpu", "--json", status=3)
    assert counts(required) == {"cpu": (2, 0, 0), "gpu": (0, 0, 1)}


def test_a_requested_suite_gets_its_variables(toy):
    assert counts(toy.cudev("test", "--cuda", "20", "--suite", "extra", "--json", status=1)) == {"extra": (1, 1, 0)}


def test_arguments_narrow_the_suites(toy):
    one = toy.cudev("test", "--cuda", "20", "--json", "--", "test_toy.py::test_built", cwd=toy.root / "toy/tests")
    assert counts(one) == {"cpu": (1, 0, 0), "gpu": (0, 0, 0)}
    assert "no test was selected" in toy.cudev("test", "--cuda", "20", "-k", "absent", status=2).stderr


def test_a_crash_is_a_failure(toy):
    toy.write("toy/tests/test_toy.py", "import os\ndef test_crash():\n    os._exit(70)\n")
    assert counts(toy.cudev("smoke", "--cuda", "20", "--json", status=1)) == {"cpu": (0, 1, 0)}


def test_a_broken_import_is_one_message(toy):
    toy.write("toy/widget.py", "raise ImportError('undefined symbol')\n")
    result = toy.cudev("test", "--cuda", "20", status=1)
    assert "does not import: ImportError: undefined symbol" in result.stderr
    assert result.stdout == ""


def test_verify_goes_on_after_a_failed_check(toy):
    checks = '[checks.bad]\ncommand = ["false"]\n[checks.later]\ncommand = ["true"]\nslow = true\n'
    toy.write("ci/registry.toml", toy.read("ci/registry.toml") + checks)
    result = toy.cudev("verify", "--cuda", "20", "--json", status=1)
    assert [(row["name"], row["failed"]) for row in json.loads(result.stdout)["checks"]] == [("bad", 1)]
    assert counts(result)["cpu"] == (2, 0, 0)


def test_selection_tells_paths_from_values(tmp_path):
    for name in ("a/tests", "b/tests"):
        (tmp_path / name).mkdir(parents=True)
    selection = Selection.parse(["-k", "b", "a", "-m", "x or y", "-x"], [tmp_path])
    assert selection.options == ("-k", "b", "-x")
    assert [t.path for t in selection.within([tmp_path / "a/tests", tmp_path / "b/tests"])] == [tmp_path / "a/tests"]
    assert selection.marker_arguments("not gpu") == ["-m", "(not gpu) and (x or y)"]


@pytest.mark.parametrize("arguments", [["-k"], ["absent.py::test"], ["--junitxml=a.xml"]])
def test_bad_arguments_stop_before_building(tmp_path, arguments):
    with pytest.raises(UsageError):
        Selection.parse(arguments, [tmp_path])


@pytest.mark.parametrize(
    ("results", "status"),
    [
        ([Result("gpu", gpu=True, passed=1, skipped=1)], 0),
        ([Result("gpu", 20, gpu=True, passed=1), Result("gpu", 21, gpu=True, skipped=1)], 3),
        ([Result("cpu", passed=1)], 3),
        ([Result("cpu", failed=1), Result("gpu", gpu=True, skipped=1)], 1),
    ],
)
def test_require_gpu(results, status):
    error = verdict(results, require_gpu=True)
    assert (error.exit_status if error else 0) == status


@pytest.mark.parametrize(("slow", "more"), [(False, set()), (True, {"core", "roundtrip"})])
def test_verify_repeats_some_suites_and_checks_on_each_further_toolkit(monkeypatch, slow, more):
    repository, asked = Repository.find(Path(__file__).parent), []
    monkeypatch.setattr(Runner, "run", lambda self, *arguments: asked.extend(arguments) or ([], []))
    monkeypatch.setattr(runs, "Workspace", lambda _: None)
    runs.verify(repository, "all", slow=slow, tools_only=False)
    (_, (suites, [toolkit]), *_), checks, _ = asked
    assert toolkit == repository.registry.toolkits[0]
    assert {suite.name for suite in suites} & {"bindings", "core", "roundtrip", "cudev"} == {"bindings", *more}
    assert ("cudev", "abi", "check", "--cuda", toolkit.name) in [check.command for check in checks]
