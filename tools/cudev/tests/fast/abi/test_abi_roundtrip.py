"""The order, the table and the exit status of `abi roundtrip`. The toy repository has probes of its own."""

import json
from unittest import mock

import pytest

from cudev.abi.roundtrip import floors
from cudev.base import files
from cudev.build.configuration import Configuration
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace

PROBES = """\
import json, os, sys, widget
name, request, answer = sys.argv[1:]
major = os.environ["CUDEV_CUDA_MAJOR"]
with open(os.path.join(os.path.dirname(__file__), "steps"), "a") as steps:
    steps.write(f"{name} {major},")
checks = ["majors"] if name == "majors" else ["layouts", "calls", "symbols", "baseline"]
if (name, major) == widget.VALUE:
    os.abort()
faults = {check: ["planted"] * ((check, major) == widget.VALUE) for check in checks}
with open(answer, "w") as file:
    json.dump({check: {"counts": {"things": 1}, "faults": faults[check], "notes": []} for check in checks}, file)
"""
CLIENT = '[packages.client]\nroot = "client"\ndepends = ["toy"]\nimports = ["space.client"]\n'
SUITE = '[suites.roundtrip]\npackage = "toy"\npaths = ["probes"]\npython-path = ["probes"]\nwhen = "request"\n'


@pytest.fixture
def trip(toy):
    toy.write("probes/abi_probes.py", PROBES)
    toy.write("ci/registry.toml", toy.read("ci/registry.toml") + SUITE)
    toy.write("pixi.toml", toy.read("pixi.toml") + "cu20-driver = []\ncu21-driver = []\n")
    toy.cudev("lock")
    # No index, so that the published baseline cannot be fetched.
    toy.env["PIP_NO_INDEX"] = "1"

    def run(*arguments, status):
        answer = json.loads(toy.cudev("abi", "roundtrip", "--json", *arguments, status=status).stdout)
        return {(row["check"], row["cuda"]): row for row in answer["checks"] if row["status"] != "passed"}

    return run


def test_a_missing_baseline_is_no_pass_and_stops_no_other_check(toy, trip):
    rows = trip(status=3)
    assert {key: row["status"] for key, row in rows.items()} == {
        ("baseline", major): "unavailable" for major in (20, 21)
    }
    assert toy.read("probes/steps").startswith("majors 21,majors 20,majors 21,boundary")
    toy.write("earlier/api.pxd", "")
    assert trip("--cuda", "20", "--baseline", "earlier", status=0) == {}


def test_a_rebuild_on_the_way_back_a_fault_and_a_crash_all_fail(toy, trip):
    toy.write("toy/widget.py", 'VALUE = ("calls", "20")\n')
    # Building one line disturbs what the other has built.
    disturb = 'case "$1" in */cu20/*) for built in ../build/cu21/*/site/widget.py; do echo >> "$built"; done;; esac\n'
    toy.write("toy/compile.sh", toy.read("toy/compile.sh") + disturb)
    rows = trip(status=1)
    assert "the way back ran" in rows["majors", 21]["faults"][0]
    assert rows["calls", 20]["faults"] == ["planted"] and ("calls", 21) not in rows

    toy.write("toy/widget.py", 'VALUE = ("boundary", "21")\n')
    assert "killed by signal 6" in trip("--cuda", "21", status=1)["layouts", 21]["faults"][0]


def test_a_package_that_needs_more_than_its_floor_is_named(toy):
    toy.write("ci/registry.toml", toy.read("ci/registry.toml") + CLIENT)
    toy.write("client/CMakeLists.txt", "# Leaves its files in STAGE_DIR.\n")
    toy.write("client/pyproject.toml", '[project.optional-dependencies]\ncu20 = ["toy[all]>=20.0.1,<21"]\n')
    repository = Repository(toy.root)
    old, new = (Configuration.prepare(Workspace(repository), line) for line in repository.registry.lines)
    for tree, text in ((old.site, "RECENT = 1"), (toy.root / "oldest", "")):
        files.write_text(tree / "space/base.py", text)
    files.write_text(old.site / "space/client/__init__.py", "from space.base import RECENT")

    with mock.patch("cudev.workspace.peers.fetch", return_value=toy.root / "oldest") as fetch:
        (row,) = floors.check(old)
        assert fetch.call_args.args[2] == "toy==20.0.1"
        assert "client does not import on toy==20.0.1: ImportError: cannot import name 'RECENT'" in row.faults[0]
        toy.write("oldest/space/base.py", "RECENT = 1")
        assert [row.status for row in floors.check(old)] == ["passed"]
    assert "declares no oldest toy" in next(floors.check(new)).faults[0]
