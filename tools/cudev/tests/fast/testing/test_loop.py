"""Running less: the suites that hold a test, --lf, --cached and --watch."""

import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from _pytest.mark.expression import Expression

from cudev.base.report import Report
from cudev.project.repository import Repository
from cudev.testing import runs
from cudev.testing.index import matcher
from cudev.testing.inputs import Reads, Tree
from cudev.testing.runner import Runner
from cudev.testing.watch import watch
from cudev.workspace.environments import Workspace


def run(toy, *arguments, status=0):
    """What each suite that started or was cached came to."""
    rows = json.loads(toy.cudev("test", "--cuda", "20", "--json", *arguments, status=status).stdout)["suites"]
    return {
        row["name"]: "cached" if row["cached"] else (row["passed"], row["failed"], row["skipped"])
        for row in rows
        if row["junit"]
    }


def test_only_the_suites_that_hold_a_test_start(toy):
    assert run(toy, "toy/tests/test_toy.py::test_built") == {"cpu": (1, 0, 0)}
    run(toy)
    assert run(toy, "-k", "KERNEL") == {"gpu": (0, 0, 1)}
    # A mark that comes from another file moves the test to the other suite.
    hook = "def pytest_collection_modifyitems(items):\n    for item in items:\n        item.add_marker('gpu')\n"
    toy.write("toy/tests/conftest.py", hook)
    assert run(toy, "-k", "built") == {"cpu": (0, 0, 0), "gpu": (1, 0, 0)}


def test_a_path_in_no_chosen_suite_is_told_where_it_runs(toy):
    toy.write("toy_21/own_tests/test_own.py", "")
    toy.write("elsewhere/test_lost.py", "")
    said = toy.cudev("test", "--cuda", "20", "toy_21/own_tests", "elsewhere", status=2).stderr
    assert "Run `cudev test --cuda 21 --suite cpu`" in said and "Give it a suite" in said


def test_a_name_from_outside_the_checkout_is_found(toy, tmp_path):
    names = tmp_path / "names"
    names.write_text("first")
    marked = f"@pytest.mark.parametrize('name', open({str(names)!r}).read().split())"
    toy.write("toy/tests/test_toy.py", f"import pytest\n{marked}\ndef test_named(name):\n    pass\n")
    assert run(toy, "-k", "first") == {"cpu": (1, 0, 0)}
    names.write_text("second")
    assert run(toy, "-k", "second") == {"cpu": (1, 0, 0)}


@pytest.mark.parametrize(
    "expression", ["a", "not a and b", "a or b and not c[1-x]", "not (a or b)", "not(a)and(b)", ""]
)
def test_expressions_mean_what_they_do_to_pytest(expression):
    for values in itertools.product([False, True], repeat=3):
        holds = dict(zip(["a", "b", "c[1-x]"], values, strict=True)).__getitem__
        assert matcher(expression)(holds) == (not expression or Expression.compile(expression).evaluate(holds))


@pytest.mark.parametrize("expression", ["a b", "a and", "a(b)", "a(x=1)", "()", "a, b", "'a'"])
def test_other_expressions_are_left_to_pytest(expression):
    with pytest.raises(SyntaxError):
        matcher(expression)


def test_lf_runs_the_failed_tests_and_nothing_else(toy):
    suites = ("--suite", "cpu", "--suite", "extra")
    assert run(toy, *suites, status=1) == {"cpu": (2, 0, 0), "extra": (1, 1, 0)}
    assert run(toy, *suites, "--", "--last-failed", status=1) == {"extra": (0, 1, 0)}
    toy.replace("toy/tests/test_toy.py", "test_mode", "test_renamed")
    assert run(toy, *suites, "--lf") == {}


def test_lf_repeats_a_suite_that_crashed(toy):
    toy.write("toy/tests/test_toy.py", "import os, widget\ndef test_crash():\n    widget.VALUE == 2 or os._exit(70)\n")
    assert run(toy, "--suite", "cpu", status=1) == {}
    toy.write("toy/widget.py", "VALUE = 2\n")
    assert run(toy, "--lf") == {"cpu": (1, 0, 0)}
    assert run(toy, "--lf") == {}


def test_cached_skips_what_passed_on_the_same_inputs(toy):
    toy.replace("toy/tests/test_toy.py", 'pytest.skip("no GPU here")', "pass")
    run(toy)
    toy.write("README.md", "Prose.\n")
    assert run(toy, "--cached") == {"cpu": "cached", "gpu": (1, 0, 0)}
    toy.write("toy/widget.py", "VALUE = 2\n")
    assert run(toy, "--cached", "--suite", "cpu") == {"cpu": (2, 0, 0)}
    assert run(toy, "--suite", "cpu") == {"cpu": (2, 0, 0)}


def test_a_pass_is_not_kept_if_an_input_was_touched_meanwhile(toy):
    toy.write("toy/tests/test_toy.py", "import os\ndef test_touch():\n    os.utime('toy/tests/test_toy.py')\n")
    run(toy, "--suite", "cpu")
    assert run(toy, "--cached", "--suite", "cpu") == {"cpu": (1, 0, 0)}


@pytest.mark.parametrize(
    ("name", "readers"),
    [
        ("cuda_bindings_common/native/new.h", "bindings core cudev"),
        ("cuda_bindings_common/tests/fast/notes.md", "bindings cudev"),
        ("cuda_core/src/new.py", "core cudev"),
        ("tools/cutesting/src/new.py", "bindings core cudev"),
        ("unowned.ini", "bindings core cudev"),
        ("README.md", "cudev"),
    ],
)
def test_who_reads_a_file(name, readers):
    registry = Repository.find(Path(__file__).parent).registry
    suites = map(registry.suite, ("bindings", "core", "cudev"))
    assert [suite.name for suite in suites if Reads(registry, suite, registry.lines[0])(name)] == readers.split()


def test_watch_reruns_what_a_saved_file_affects(toy):
    toy.write("toy/tests/test_value.py", "import widget\ndef test_value():\n    assert widget.VALUE == 2\n")
    toy.commit()
    child = toy.start("test", "--cuda", "20", "--suite", "cpu", "--watch")

    def totals():
        return next(line for line in child.stdout if line.endswith(" skipped\n") or "No test" in line).strip()

    try:
        assert totals() == "2 passed, 1 failed, 0 skipped"
        toy.write("toy/widget.py", "broken(\n")
        assert any("does not import" in line for line in child.stderr)
        toy.write("toy/widget.py", "VALUE = 2\n")
        assert totals() == "3 passed, 0 failed, 0 skipped"
        toy.write("toy/tests/test_new.py", "def test_new():\n    pass\n")
        assert totals() == "1 passed, 0 failed, 0 skipped"
        toy.write("README.md", "Prose.\n")
        assert totals() == "No test is affected."
    finally:
        child.send_signal(signal.SIGINT)
        child.communicate()
    assert child.returncode == 130


def test_watch_repeats_a_run_that_may_have_read_an_undone_edit(tmp_path, capsys):
    source, given = tmp_path / "source.py", []
    source.write_text("kept")

    def run(repository, saved):
        given.append(saved)
        if len(given) == 3:
            raise KeyboardInterrupt
        source.write_text("discarded")
        source.write_text("kept")
        os.utime(source, (len(given), len(given)))
        return Report()

    def save_another(text):
        """Only once the loop has come to wait, which it must although every run rewrites a file."""
        if text.startswith("Watching"):
            (tmp_path / "other.py").touch()
        print(text)

    with mock.patch("cudev.base.console.note", save_another), pytest.raises(KeyboardInterrupt):
        watch(Repository(tmp_path), run)
    assert given == [None, {"source.py"}, {"source.py", "other.py"}]
    assert "warning: source.py was written during this run too" in capsys.readouterr().out


def test_a_package_outside_depends_is_an_input_once_it_is_imported(toy):
    toy.write("ci/registry.toml", toy.read("ci/registry.toml") + '[packages.other]\nroot = "other"\n')
    toy.write("other/CMakeLists.txt", toy.read("toy/CMakeLists.txt").replace("widget", "gizmo"))
    toy.write("other/compile.sh", 'cp gizmo.py "$1"')
    toy.write("other/gizmo.py", "VALUE = 1\n")
    toy.write("toy/tests/test_toy.py", "import gizmo\ndef test_value():\n    assert gizmo.VALUE == 1\n")
    toy.cudev("build", "--cuda", "20")
    toy.write("other/gizmo.py", "VALUE = 1  # Edited.\n")
    assert "imported an old build of other" in toy.cudev("test", "--cuda", "20", "--suite", "cpu", status=1).stdout
    assert run(toy, "--suite", "cpu", "--cached") == {"cpu": (1, 0, 0)}
    assert run(toy, "--suite", "cpu", "--cached") == {"cpu": "cached"}
    toy.write("other/gizmo.py", "VALUE = 2\n")
    assert run(toy, "--suite", "cpu", "--cached", status=1) == {"cpu": (0, 1, 0)}
    toy.write("other/gizmo.py", "VALUE = 1\n")
    run(toy, "--suite", "cpu")
    runner = Runner(Workspace(Repository(toy.root)), saved=["other/gizmo.py"])
    assert runs.run_suites(runner, "20", ["cpu"]).fields["suites"][0].passed == 1


def test_a_source_that_is_named_like_a_test_affects_every_test(toy):
    toy.write("toy/test_support.py", "")
    runner = Runner(Workspace(Repository(toy.root)), saved=["toy/test_support.py"])
    assert runs.run_suites(runner, "20", ["cpu"]).fields["suites"][0].passed == 2


def test_lf_finds_a_failure_although_pytest_keeps_no_cache(toy):
    toy.write("pytest.ini", "[pytest]\nmarkers = gpu\naddopts = -p no:cacheprovider\n")
    run(toy, "--suite", "extra", status=1)
    assert run(toy, "--suite", "extra", "--lf", status=1) == {"extra": (1, 1, 0)}


def test_a_commit_and_a_mode_are_inputs(toy):
    toy.write("ci/registry.toml", toy.read("ci/registry.toml") + '[suites.tool]\npaths = ["checks"]\n')
    toy.write("checks/test_tool.py", "def test_tool():\n    pass\n")
    toy.commit()
    run(toy, "--suite", "tool")
    assert run(toy, "--suite", "tool", "--cached") == {"tool": "cached"}
    toy.commit()
    assert run(toy, "--suite", "tool", "--cached") == {"tool": (1, 0, 0)}
    before = Tree(Repository(toy.root)).read(["toy"])
    (toy.root / "toy/compile.sh").chmod(0o755)
    assert Tree(Repository(toy.root)).read(["toy"]).differences(before) == {"toy/compile.sh"}


def test_an_edit_with_the_same_size_and_time_is_not_hidden_by_bytecode(tmp_path):
    source, prefix = tmp_path / "helper.py", tmp_path / "bytecode"
    for value in "12":
        source.write_text(f"print({value})")
        os.utime(source, (1e9, 1e9))
        Tree(Repository(tmp_path)).read([source.name]).forget_old_bytecode(str(prefix))
        command = [sys.executable, "-S", "-c", f"import sys; sys.pycache_prefix = {str(prefix)!r}; import helper"]
        assert subprocess.check_output(command, cwd=tmp_path, env={}, text=True) == f"{value}\n"
        assert list(prefix.rglob("helper.*.pyc"))


def test_pytests_pythonpath_does_not_hide_the_build(toy):
    toy.write("pytest.ini", toy.read("pytest.ini") + "pythonpath = toy helpers\n")
    toy.write("helpers/helper.py", "")
    toy.write("toy/tests/conftest.py", "import helper, widget\n")
    toy.cudev("test", "--cuda", "20", "--suite", "cpu")


def test_a_directory_with_the_name_of_the_package_does_not_hide_the_build(toy):
    toy.replace("ci/registry.toml", '"toy/tests"', '"widget/tests"')
    toy.write("widget/tests/test_value.py", "import widget\ndef test_value():\n    assert widget.VALUE == 1\n")
    done = toy.cudev("test", "--cuda", "20", "--suite", "cpu", "widget/tests", "toy/tests/test_toy.py")
    assert "1 passed, 0 failed" in done.stdout
    assert "test_toy.py was not run" in done.stderr


def test_a_rebuilt_module_with_the_same_size_and_time_is_not_hidden_by_bytecode(toy):
    toy.write("toy/compile.sh", 'cp widget.py "$1" && touch --date=2020-01-01 "$1"')
    toy.write("toy/tests/test_toy.py", "import widget\ndef test_value():\n    assert widget.VALUE == 2\n")
    assert run(toy, "--suite", "cpu", status=1) == {"cpu": (0, 1, 0)}
    toy.write("toy/widget.py", "VALUE = 2\n")
    assert run(toy, "--suite", "cpu") == {"cpu": (1, 0, 0)}
