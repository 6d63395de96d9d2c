"""The order, the table and the exit status of `abi roundtrip`. The toy repository has probes of its own."""

import json

import pytest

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
    # Building one line disturbs what the other is built from.
    toy.replace(
        "toy/CMakeLists.txt",
        "add_custom_target(toy ALL",
        "add_custom_target(toy ALL COMMAND touch ${CMAKE_SOURCE_DIR}/widget.py",
    )
    rows = trip(status=1)
    assert "the way back ran" in rows["majors", 21]["faults"][0]
    assert rows["calls", 20]["faults"] == ["planted"] and ("calls", 21) not in rows

    toy.write("toy/widget.py", 'VALUE = ("boundary", "21")\n')
    assert "killed by signal 6" in trip("--cuda", "21", status=1)["layouts", 21]["faults"][0]
