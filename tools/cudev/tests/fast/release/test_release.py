import json
import os
import zipfile
from dataclasses import replace

import pytest
from checkouts import write_files
from releasable import Releasable, sdist, wheel

from cudev.base import files
from cudev.distribution import delivery
from cudev.distribution.manifest import ListedFile, Manifest
from cudev.distribution.sources import Sources
from cudev.release import checks, contents, drafting
from cudev.release.candidate import Candidate

LOW = "toy_low-21.0.1-cp312-cp312-manylinux_2_28_x86_64.whl"


@pytest.fixture
def project(tmp_path):
    project = Releasable(tmp_path / "a checkout")
    project.release()
    return project


def problems(project, tag="v21.0.1", dist=None, pythons=None):
    try:
        checks.require_releasable(Candidate.find(project.repository, tag), dist, pythons)
    except checks.NotReleasableError as error:
        return "\n".join(error.problems)
    return ""


def test_a_good_release_passes_before_and_after_it_is_tagged(project):
    report = json.loads(project.cudev("release", "check", "v21.0.1", "--dist", project.dist, "--json").stdout)
    assert report["targets"] == ["low-21", "meta-21"]
    project.git("tag", "v21.0.1")
    project.write("low_21/releases/21.0.1.md", "")
    project.commit()
    assert problems(project, dist=project.dist) == ""


@pytest.mark.parametrize(
    "tag", ["21.0.1", "v21.0", "v21.0.1-rc1", "v21.0.1.dev0", "v21.0.1+x", "v21.1.0", "v19.0.0", "--all"]
)
def test_a_tag_must_be_well_formed_and_registered(project, tag):
    assert "Use one of" in problems(project, tag)


def test_the_registry_is_that_of_the_tagged_source(project):
    project.git("tag", "v21.0.1")
    registry = (project.root / "ci/registry.toml").read_text()
    project.write("ci/registry.toml", registry.replace('"21.0.0"', '"21.1.0"'))
    project.commit()
    assert problems(project) == ""
    assert "belongs to no line" in problems(project, "v21.0.2")


def test_notes_must_be_committed_and_say_something(project):
    project.write("high/releases/1.1.0rc1.md", "\ufeff \r\n")
    assert "high/releases/1.1.0rc1.md is missing from HEAD" in problems(project, "high-v1.1.0rc1")
    project.commit()
    assert "is empty" in problems(project, "high-v1.1.0rc1")
    assert problems(project, "high-v1.1.0.post1") == ""


def append(path, name):
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(name, "")


def truncate(path):
    path.write_bytes(path.read_bytes()[:60])


def renamed(dist, other):
    other.write(dist).replace(dist / LOW)


FAULTS = {
    "development version": lambda dist: wheel(version="21.0.1.dev0").write(dist),
    "local version": lambda dist: wheel(version="21.0.1+mine").write(dist),
    "another line": lambda dist: wheel(version="20.1.5").write(dist),
    "foreign package": lambda dist: wheel("numpy").write(dist),
    "has a duplicate": lambda dist: replace(wheel(), build="2").write(dist),
    "toy-low for Python 3.12 is missing": lambda dist: (dist / LOW).unlink(),
    "'cp39' is not among": lambda dist: wheel(abi="cp39").write(dist),
    "RECORD omits extra.py": lambda dist: append(dist / LOW, "extra.py"),
    "outside the package": lambda dist: append(dist / LOW, "../extra.py"),
    "not a readable zip": lambda dist: truncate(dist / LOW),
    "not a readable archive": lambda dist: truncate(dist / "toy_low-21.0.1.tar.gz"),
    "holds toy_low-20.1.5.dist-info": lambda dist: renamed(dist, wheel(version="20.1.5")),
    "WHEEL file has the tags cp314": lambda dist: renamed(dist, wheel(abi="cp314t")),
    "not built from low_21": lambda dist: wheel(summary="low_20").write(dist),
    "not a manylinux tag": lambda dist: wheel(platform="linux_x86_64").write(dist),
    "compiled for another Python": lambda dist: wheel(contents={"low.cpython-311-x.so": ""}).write(dist),
    "reports another version": lambda dist: wheel(contents={"low/_version.py": '"0.1"'}).write(dist),
    "lacks the module low": lambda dist: wheel(contents={}).write(dist),
    "does not require toy-low~=21.0.1": lambda dist: wheel("toy_meta", abi="none", summary="meta").write(dist),
    "PKG-INFO is that of toy_low 0.1": lambda dist: sdist(dist, "toy_low", "21.0.1", b"Name: toy-low\nVersion: 0.1"),
    "it lacks common": lambda dist: sdist(dist, "toy_low", "21.0.1", b""),
    "hash is not the one in manifest.json": lambda dist: wheel(contents={"low.py": ""}).write(dist),
    "manifest.json is missing": lambda dist: (dist / "manifest.json").unlink(),
    "notes.txt: this is not a wheel": lambda dist: (dist / "notes.txt").touch(),
    "conda package of toy-low for Python 3.14t and CUDA 21 is missing": lambda dist: (dist / "conda").mkdir(),
}


@pytest.mark.parametrize("message", FAULTS)
def test_each_fault_in_the_files_is_found(project, message):
    FAULTS[message](project.dist)
    assert message in problems(project, dist=project.dist)


def test_a_merged_wheel_needs_every_half(project):
    wheel("toy_high", "1.1.0", summary="high", contents={"high/cu21/a.py": ""}).write(project.dist)
    assert "builds for CUDA [21], and not [20, 21]" in problems(project, "high-v1.1.0", project.dist)


def test_every_problem_is_reported_at_once(project):
    (project.root / "low_21/releases/21.0.1.md").unlink()
    project.commit()
    (project.dist / LOW).unlink()
    wheel("numpy").write(project.dist)
    result = project.cudev("release", "check", "v21.0.1", "--dist", project.dist, "--json", status=1)
    found = "\n".join(json.loads(result.stdout)["error"]["problems"])
    assert all(part in found for part in ("21.0.1.md is missing", "foreign", "3.12 is missing", "were built from"))


def test_a_rehearsal_that_cannot_pass_stops_early_and_leaves_nothing(project):
    project.write("pixi.toml", "")
    assert "21.0.2.md" in project.cudev("release", "rehearse", "v21.0.2", "--out", "out", status=1).stderr
    assert "not empty" in project.cudev("release", "rehearse", "v21.0.1", "--out", project.dist, status=2).stderr
    assert project.git("tag") == "" and not (project.root / "out").exists()


# Records its calls, and answers `release view` from a file.
GH = """#!/bin/sh
cd "$(dirname "$0")"
[ "$2" = view ] && { cat release 2>/dev/null && exit; echo release not found >&2; exit 1; }
printf '%s\\n' "$@" >> called
echo address
"""


def test_only_checked_files_of_an_existing_tag_are_drafted(project, tmp_path):
    (tmp_path / "gh").write_text(GH)
    (tmp_path / "gh").chmod(0o755)

    def draft(status):
        path = f"{tmp_path}:{os.environ['PATH']}"
        return project.cudev("release", "draft", "v21.0.1", "--dist", project.dist, status=status, PATH=path)

    assert "no tag" in draft(2).stderr
    project.git("tag", "v21.0.1")
    (project.dist / "stray").touch()
    draft(1)
    assert not (tmp_path / "called").exists()
    (project.dist / "stray").unlink()
    assert draft(0).stdout == "address\n"
    arguments = set((tmp_path / "called").read_text().splitlines())
    assert {"--draft", "--verify-tag", "--notes=Faster.", *map(str, project.dist.glob("toy*"))} <= arguments

    (tmp_path / "called").unlink()
    assets = [{"name": "toy_low-21.0.1-1-py3-none-any.whl"}, {"name": "added by hand.pdf"}]
    (tmp_path / "release").write_text(json.dumps({"isDraft": True, "url": "first", "assets": assets}))
    assert draft(0).stdout == "first\n"
    calls = (tmp_path / "called").read_text()
    assert "create" not in calls.split() and "--clobber" in calls and ".pdf" not in calls
    assert calls.endswith(f"delete-asset\nv21.0.1\n{assets[0]['name']}\n--yes\n")
    (tmp_path / "release").write_text(json.dumps({"isDraft": False}))
    assert "published already" in draft(1).stderr


def test_a_drafts_manifest_names_files_as_they_are_downloaded(tmp_path):
    listed = {
        "a.whl": ListedFile("1"),
        "conda/linux-64/a.conda": ListedFile("2"),
        "conda/noarch/repodata.json": ListedFile("3"),
    }
    write_files(tmp_path, dict.fromkeys(listed, ""))
    Manifest(1, "commit", False, files=listed).write(tmp_path)
    flat = drafting._flat_manifest(tmp_path, contents.release_files(tmp_path))
    assert flat.files == {"a.whl": ListedFile("1"), "a.conda": ListedFile("2")}


@pytest.mark.parametrize(
    ("earlier", "names", "tag", "message"),
    [
        ("v21.0.0", "ab", "v21.0.1", ""),
        ("v21.0.0", "abc", "v21.0.1", ""),
        ("v21.0.0", "a", "v21.0.1", "low-21 breaks the ABI of v21.0.0: low.b."),
        ("v21.0.0", "a", "v21.0.1b1", "breaks"),
        ("v21.0.1rc1", "a", "v21.0.1", ""),
        ("v20.1.0", "a", "v21.0.1", ""),
        ("v21.0.0", "abc", "v21.0.0.post1", "calls for a new patch version"),
        ("high-v1.0.0", "abc", "high-v1.0.1", "calls for a new minor version"),
        ("high-v1.0.0", "abc", "high-v1.1.0", ""),
        ("high-v1.0.0", "a", "high-v1.1.0", "raise the major"),
        ("high-v1.0.0", "a", "high-v2.0.0rc1", ""),
    ],
)
def test_the_abi_must_allow_the_bump(project, earlier, names, tag, message):
    def snapshot(functions):
        text = "version = 1\n[modules.low.functions]\n" + "".join(f'{name} = "()"\n' for name in functions)
        for directory in ("low_20/api", "low_21/api", "high/api/cu20", "high/api/cu21"):
            project.write(f"{directory}/surface.toml", text)

    snapshot("ab")
    project.commit(earlier)
    snapshot(names)
    project.write(Candidate.find(project.repository, tag).notes_path, "Notes.")
    project.commit()
    found = problems(project, tag)
    assert message in found if message else found == ""


def test_conda_packages_belong_to_a_release_when_all_are_there(project, tmp_path):
    names = ["linux-64/toy-low-21.0.1-py312_cuda21_0", "linux-64/toy-low-21.0.1-py314t_cuda21_0"]
    for name in (*names, "noarch/toy-meta-21.0.1-cuda21_0"):
        files.write_text(tmp_path / "staging/conda" / f"{name}.conda", name)
    files.write_text(tmp_path / "staging/conda/noarch/repodata.json", "{}")
    delivery.deliver(tmp_path / "staging", project.dist, Sources(project.repository), [])
    assert problems(project, dist=project.dist) == ""
    (project.dist / "conda" / f"{names[0]}.conda").write_text("another")
    assert "its hash is not the one" in problems(project, dist=project.dist)
