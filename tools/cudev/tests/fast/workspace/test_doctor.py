import json

import pytest

from cudev.doctor import driver
from cudev.doctor.diagnosis import Diagnosis, Level
from cudev.project.registry import Line


def examine(toy, status=0):
    findings = json.loads(toy.cudev("doctor", "--json", status=status).stdout)["findings"]
    assert all(finding["remedy"] for finding in findings if finding["level"] != "ok")
    return {finding["topic"]: f"{finding['level']}: {finding['detail']}" for finding in findings}


def test_it_follows_environments_and_builds_without_making_any(toy):
    assert examine(toy)["environment cu20"] == "note: not installed"
    assert not (toy.root / ".pixi/envs").exists()
    toy.cudev("build", "--cuda", "20")
    assert examine(toy)["build toy-20"] == "ok: up to date"
    for source in ("toy/widget.py", "toy/CMakeLists.txt"):
        toy.write(source, toy.read(source) + "# edited\n")
        assert examine(toy)["build toy-20"].startswith("note: out of date")
        assert "built" in toy.cudev("build", "--cuda", "20").stdout
    toy.root = toy.root.rename(toy.root.with_name("moved"))
    assert "moved" in examine(toy)["environment cu20"]


@pytest.mark.parametrize("is_lost", [True, False])
def test_a_damaged_environment_is_seen_and_repaired(toy, is_lost):
    toy.cudev("build", "--cuda", "20")
    part = toy.root / ".pixi/envs/cu20/share/kit"
    # Written in place, it is damaged in pixi's cache too.
    part.unlink() if is_lost else part.write_text("x")
    assert examine(toy, status=1)["environment cu20"] == "problem: is damaged: share/kit is missing or changed"
    toy.write("toy/compile.sh", "exit 1")
    assert "doctor --repair" in toy.cudev("build", "--cuda", "20", status=1).stderr
    toy.write(".pixi/cudev/pycache/truncated.pyc", "")
    assert json.loads(toy.cudev("doctor", "--repair", "--json").stdout)["repaired"] == ["cu20"]
    assert part.read_text() == "1" and not list(toy.root.glob(".pixi/cudev/pycache/*.pyc"))


def test_it_notices_what_would_shadow_the_build(toy, tmp_path):
    (tmp_path / "stray/widget").mkdir(parents=True)
    toy.env["CUDA_HOME"] = "/opt/other"
    toy.env["PYTHONPATH"] += f":{tmp_path / 'stray'}"
    report = examine(toy, status=1)
    assert report["CUDA_HOME"].startswith("warning: is /opt/other")
    assert report["PYTHONPATH"].startswith(f"problem: has {tmp_path / 'stray'}, whose toy")


def test_it_goes_on_after_a_problem(toy):
    toy.replace("pixi.toml", 'kit = "*"', 'kit = ">=2"')
    report = examine(toy, status=1)
    assert "no longer satisfies" in report["pins"]
    assert "shadowing" in report or "PYTHONPATH" in report
    toy.replace("ci/registry.toml", '"20.1.0"', "20.1")
    assert "where a string belongs" in "".join(examine(toy, status=1).values())


def test_it_reports_a_shallow_clone(toy, tmp_path):
    toy.tool("git", "init")
    toy.tool("git", "add", "ci", "pixi.toml")
    for _ in range(2):
        toy.tool("git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-m", "Commit")
    assert examine(toy)["git"].endswith("full history, depth 2")
    toy.tool("git", "clone", "--depth=1", toy.root.as_uri(), str(tmp_path / "shallow"))
    toy.root = tmp_path / "shallow"
    assert examine(toy)["git"].endswith("shallow, depth 1")


@pytest.mark.parametrize(
    ("version", "level"), [((21, 0), Level.OK), ((20, 2), Level.OK), ((20, 0), Level.NOTE), ((19, 9), Level.WARNING)]
)
def test_which_drivers_run_a_line(version, level):
    assert driver.support(Line(20, "root", "20.2.1", "current", "20.2.2.dev0"), version).level == level


def test_the_report_keeps_secrets(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    finding = Diagnosis("pins", Level.PROBLEM, "cannot fetch https://me:secret@mirror.invalid/x into /home/me/x")
    assert finding.for_sharing().detail == "cannot fetch https://***@mirror.invalid/x into ~/x"
