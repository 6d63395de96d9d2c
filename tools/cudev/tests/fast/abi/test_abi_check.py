"""Snapshots, `abi check` and git refs, on the toy repository."""

import json
from dataclasses import replace

import pytest

from cudev.abi.diff import history
from cudev.abi.diff.check import check
from cudev.project.repository import Repository

SNAPSHOT = "toy/api/cu20/surface.toml"
ENTRY = """\
version = 1
[[accepted]]
rule = "name-removed"
symbols = ["widget.VALUE"]
cuda = 20
reason = "It never worked."
"""


def commit(toy, tag):
    toy.tool("git", "add", "ci", "toy")
    toy.tool("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", tag)
    toy.tool("git", "tag", tag)


def abi(toy, *arguments, status=0):
    return json.loads(toy.cudev("abi", *arguments, "--cuda", "20", "--json", status=status).stdout)


def change(toy, text):
    toy.write("toy/widget.py", text)
    assert abi(toy, "snapshot")["changed"] == [SNAPSHOT]


@pytest.fixture
def released(toy):
    toy.tool("git", "init", "-q")
    assert abi(toy, "check", status=1)["stale"] == [SNAPSHOT]
    change(toy, "VALUE = 1\n")
    commit(toy, "first")
    return toy


def test_the_build_is_held_to_the_snapshot(released):
    toy = released
    toy.write(SNAPSHOT, "\ufeff" + toy.read(SNAPSHOT).replace("\n", "\r\n"))
    assert abi(toy, "check")["ok"]
    toy.write("toy/widget.py", "VALUE = 1\nOTHER = 2\n")
    assert abi(toy, "check", status=1)["drift"]["compatible"][0]["symbol"] == "widget.OTHER"
    toy.write(SNAPSHOT, "<<<<<<< ours\n")
    assert "cudev abi snapshot" in toy.cudev("abi", "check", "--cuda", "20", status=1).stdout
    change(toy, "VALUE = 1\nOTHER = 2\n")
    assert abi(toy, "check", "--base", "first")["bump"] == "minor"
    assert "not a commit" in abi(toy, "check", "--base", "frist", status=2)["error"]["cause"]


def test_a_break_needs_an_entry_of_its_own_with_a_reason(released):
    toy = released
    change(toy, "")
    assert abi(toy, "check", "--base", "first", status=1)["breaking"][0]["symbol"] == "widget.VALUE"
    toy.write("ci/abi-breaks.toml", ENTRY.replace("It never worked.", " "))
    assert "'reason' is empty" in abi(toy, "check", "--base", "first", status=2)["error"]["cause"]
    toy.write("ci/abi-breaks.toml", ENTRY.replace("20", "21"))
    abi(toy, "check", "--base", "first", status=1)
    toy.write("ci/abi-breaks.toml", ENTRY)
    assert abi(toy, "check", "--base", "first")["accepted"][0]["reason"] == "It never worked."

    change(toy, "VALUE = 1\n")
    commit(toy, "restored")
    change(toy, "")
    abi(toy, "check", "--base", "restored", status=1)


def test_refs_are_compared_by_their_snapshots(released):
    toy = released
    change(toy, "VALUE = 2\n")
    commit(toy, "second")
    expected = [{"rule": "value-changed", "symbol": "widget.VALUE", "detail": "1 -> 2", "cuda": 20}]
    expected[0] |= {"concerns": ["python"], "aliases": []}
    assert abi(toy, "diff", "first", "second", status=1)["breaking"] == expected
    assert abi(toy, "diff", "first", ".", status=1)["breaking"] == expected
    assert abi(toy, "diff", "second", "toy/api/cu20")["bump"] == "patch"

    repository = Repository(toy.root)
    package, (line, other) = repository.registry.package("toy"), repository.registry.lines
    assert history.changes_between(repository, package, line, "first", "second").bump == "major"
    assert history.changes_between(repository, package, other, "first") is None

    # What the base gained after the branch left it is no break.
    toy.tool("git", "checkout", "-q", "first")
    assert abi(toy, "check", "--base", "second")["ok"]


def test_a_check_of_another_platform_says_that_it_is_emulated(tmp_path):
    own = check(tmp_path, [], None)
    for verdict, is_emulated in ((own, False), (replace(own, platform="win-64"), True)):
        report = verdict.report(None, in_full=False)
        assert report.fields["emulated"] is is_emulated
        assert ("emulated" in str([*report.text])) is is_emulated
