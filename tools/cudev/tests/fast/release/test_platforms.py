"""Wheels for other platforms in the matrix, the artifacts and a release. slow/platforms builds real ones."""

import json

import pytest
from releasable import Releasable, wheel

from cudev.base.errors import FailedError, UsageError
from cudev.ci import artifacts
from cudev.ci.changes import Change
from cudev.ci.jobs import Filter, make_jobs
from cudev.ci.matrix_file import load_matrix
from cudev.ci.plan import for_change, for_everything
from cudev.distribution import binaries, delivery, selection
from cudev.distribution.sources import Sources
from cudev.project import platforms, shipping, tags
from cudev.release import checks
from cudev.release.candidate import Candidate
from cudev.workspace import dependencies, downloads

MATRIX = """\
version = 1
runners = { linux-64.cpu = "plain", win-64.cpu = "windows", linux-aarch64.cpu = "arm" }
pull-request = [{}, { platform = "win-64" }, { platform = "linux-aarch64" }]
"""
TAGS = {"win-64": "win_amd64", "linux-aarch64": "manylinux_2_28_aarch64"}
X86 = "\x7fELF" + "\0" * 14 + ">\0"


def foreign(platform, abi="cp312", module=None, code="code"):
    suffix = platforms.named(platform).python_layout(abi[2:]).extension_suffix
    return wheel(abi=abi, platform=TAGS[platform], contents={module or f"low{suffix}": code})


@pytest.fixture
def project(tmp_path):
    """Line 21 has both platforms, and Windows lacks one Python."""
    project = Releasable(tmp_path / "a checkout")
    text = (project.root / "ci/registry.toml").read_text()
    text = text.replace('"current"\n', '"current"\nplatforms = ["linux-aarch64", "win-64"]\n')
    text += '[wheels]\ndistribution = "kit"\nextras = ["all"]\n[cross]\nwithout-pythons.win-64 = ["3.14t"]\n'
    project.write("ci/registry.toml", text + '[paths.platforms]\nwin-64 = ["wine"]\n')
    project.write("ci/matrix.toml", MATRIX)
    project.write("wine/start.py", "")
    project.release()
    add(project, foreign("win-64"), foreign("linux-aarch64"), foreign("linux-aarch64", "cp314t"))
    return project


def add(project, *wheels, into=None):
    staging = project.root.with_name("staging")
    for each in wheels:
        each.write(staging)
    targets = tags.parse_tag(project.repository.registry, "v21.0.1").targets
    delivery.deliver(staging, into or project.dist, Sources(project.repository), targets)


def problems(project, **narrowed):
    try:
        checks.require_releasable(Candidate.find(project.repository, "v21.0.1"), project.dist, **narrowed)
    except checks.NotReleasableError as error:
        return error.problems
    return []


@pytest.mark.parametrize("platform", TAGS)
def test_a_release_that_lacks_a_platform_fails(project, platform):
    assert problems(project) == []
    (project.dist / foreign(platform).file_name).unlink()
    assert problems(project) == [f"the wheel of toy-low for Python 3.12 on {platform} is missing."]


def test_a_break_on_one_platform_alone_stops_a_release(project):
    differences = "version = 1\nabsent = [{}]\n"
    project.write("low_21/api/surface.toml", 'version = 1\n[modules.low.functions]\na = "()"\nb = "()"\n')
    project.write("low_21/api/platforms/win-64.toml", differences.format(""))
    project.commit("v21.0.0")
    project.write("low_21/api/platforms/win-64.toml", differences.format('"surface.modules.low.functions.b"'))
    project.commit()
    candidate = Candidate.find(project.repository, "v21.0.1")
    with pytest.raises(checks.NotReleasableError, match=r"breaks the ABI of v21.0.0 on win-64: low\.b\."):
        checks.require_releasable(candidate)
    checks.require_releasable(candidate, platforms=["linux-64,linux-aarch64"])


def test_a_check_can_be_narrowed_to_some_platforms(project):
    for path in project.dist.glob("*aarch64.whl"):
        path.unlink()
    assert problems(project, platforms=["linux-64,win-64"]) == []
    assert "'cp312 on win-64' is not among" in problems(project, platforms=["linux-64"])[0]
    assert "no win-64 wheels" in project.cudev("release", "check", "v20.1.9", "--platform", "win-64", status=2).stderr


@pytest.mark.parametrize(
    ("made", "message"),
    [
        (foreign("win-64", "cp314t"), "'cp314t on win-64' is not among"),
        (foreign("win-64", module="low.cp311-win_amd64.pyd"), "compiled for another Python"),
        (foreign("win-64", module="low.cpython-312-x86_64-linux-gnu.so"), "not a module for win-64"),
        (foreign("win-64", code=X86), "compiled for linux-64"),
        (foreign("linux-aarch64", code=X86), "compiled for linux-64"),
        (foreign("linux-aarch64", code="MZ"), "compiled for win-64"),
        (wheel(platform="manylinux_2_28_ppc64le"), "none of this release's"),
    ],
)
def test_a_wheel_must_be_what_its_tags_say(project, made, message):
    add(project, made)
    assert message in " ".join(problems(project))


def test_a_retagged_wheel_agrees_with_itself(tmp_path):
    path = binaries.retagged(wheel(), "win_amd64").write(tmp_path)
    assert path.name.endswith("-cp312-cp312-win_amd64.whl")
    assert type(wheel()).read(path).problems() == []


@pytest.mark.parametrize(
    ("dll", "provided"),
    [("KERNEL32.dll", True), ("python312.dll", True), ("api-ms-win-crt-heap-l1-1-0.dll", True)]
    + [(name, False) for name in ("python311.dll", "libgcc_s_seh-1.dll", "libwinpthread-1.dll", "msvcp140.dll")],
)
def test_a_windows_wheel_may_need_only_what_every_machine_has(dll, provided):
    assert platforms.named("win-64").provides(dll, "3.12") is provided


def jobs(project, path=None):
    registry = project.repository.registry
    plan = for_change(registry, Change([path])) if path else for_everything(registry, "")
    return make_jobs(registry, load_matrix(project.repository), plan, "pull-request", Filter(registry.all_lines))


def test_wheels_and_bundles_are_made_on_linux_and_tested_on_the_real_runner(project):
    made = jobs(project)
    assert {job["runner"] for job in (*made["wheels"], *made["bundles"])} == {"plain"}
    assert [job["targets"] for job in made["wheels"] if job["platform"] == "win-64"] == [
        "low-21+meta-21",
        "high-20+high-21",
    ]
    tests = {job["runner"]: job for job in made["tests"] if job["bundle"]}
    assert tests["windows"]["row"] == "py3.12, CTK 21.0.0 wheels, win-64"
    assert [job["bundle"] for job in made["bundles"]] == [tests[name]["bundle"] for name in ("windows", "arm")]


def test_nightly_checks_the_abi_of_each_toolkit_once_on_each_platform(project):
    project.write(
        "ci/matrix.toml", f'{MATRIX}nightly = [{{}}, {{ platform = "win-64" }}, {{ platform = "win-64", ptds = true }}]'
    )
    registry = project.repository.registry
    made = make_jobs(
        registry, load_matrix(project.repository), for_everything(registry, ""), "nightly", Filter(registry.all_lines)
    )
    assert made["abi"] == [
        {"name": "ABI / CUDA 21.0, win-64 (emulated)", "cuda": "21.0", "platform": "win-64", "wine": True}
    ]


def test_a_change_reaches_only_the_platforms_that_it_concerns(project):
    assert [job["runner"] for job in jobs(project, "wine/start.py")["tests"]] == ["windows"]
    assert jobs(project, "low_20/tests/test_it.py")["bundles"] == []
    assert len(jobs(project, "low_21/tests/test_it.py")["bundles"]) == 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('toolkit = "20.1.0"', "does not list win-64"),
        ('toolkit = "21.3.0"', "does not list win-64"),
        ('source = "conda"', "runs from a bundle"),
        ('packages = ["torch"]', "runs from a bundle"),
        ('python = "3.14t"', "3.14t"),
    ],
)
def test_a_row_that_no_bundle_can_serve_is_refused(project, keys, message):
    project.write("ci/matrix.toml", MATRIX.replace('"win-64" }', f'"win-64", {keys} }}'))
    with pytest.raises(UsageError, match=message):
        load_matrix(project.repository)


def test_an_artifact_holds_the_pythons_of_its_platform_and_no_other_wheel(project, tmp_path):
    registry = project.repository.registry
    assert artifacts.holding(project.repository, [registry.target("low-20")], "win-64") == []
    (artifact,) = artifacts.holding(project.repository, [registry.target("low-21")], "win-64")
    add(project, foreign("win-64"), wheel("toy_meta", abi="none", contents={}), into=tmp_path / "artifact")
    assert len(artifact.check(tmp_path / "artifact")) == 2
    add(project, foreign("win-64", code=X86), into=tmp_path / "artifact")
    with pytest.raises(FailedError, match="compiled for linux-64"):
        artifact.check(tmp_path / "artifact")


def test_dist_selects_what_the_platform_has(project):
    registry = project.repository.registry
    chosen = selection.select_targets(registry, (), "all", platforms=["win-64"])
    assert [target.name for target in chosen] == ["low-21", "high-21", "meta-21"]
    assert shipping.platforms_of(registry, [registry.target("high-20")]) == ["linux-64"]
    project.write("pixi.toml", "[workspace]\n")
    for words, cause in {
        "low --cuda 20 --platform win-64": "no CUDA 20 for win-64",
        "low --platform osx-arm64": "'osx-arm64'",
        "low --platform win-64 --python 3.14t": "no Python 3.14t for win-64",
        "low --platform win-64 --format conda": "for linux-64 alone",
    }.items():
        assert cause in json.loads(project.cudev("dist", *words.split(), "--json", status=2).stdout)["error"]["cause"]


def test_dependencies_follow_the_platforms_markers_and_the_extras(tmp_path, monkeypatch):
    def needing(name, *needs):
        return wheel(name, abi="none", contents={}, extra="".join(f"Requires-Dist: {need}\n" for need in needs))

    index = {
        "kit": needing("kit", "rtc; extra == 'rtc'", "file; extra == 'file' and sys_platform == 'linux'"),
        "rtc": needing("rtc", "kit", "colours; os_name == 'nt'"),
        **{name: needing(name) for name in ("file", "colours")},
    }
    monkeypatch.setattr(downloads, "download", lambda _, names, into, *__: [index[name].write(into) for name in names])
    ours = needing("ours", "kit[rtc,file]; extra == 'all'", "absent; extra == 'other'").write(tmp_path)
    for platform, expected in {"win-64": "colours", "linux-aarch64": "file"}.items():
        found = dependencies.download(
            None, ["ours[all]"], tmp_path / platform, platforms.named(platform), "3.12", [ours]
        )
        assert {path.name.partition("-")[0] for path in found} == {"ours", "kit", "rtc", expected}


def test_an_arm_wheel_may_need_no_later_glibc_than_its_tag():
    arm = platforms.named("linux-aarch64")
    binaries.require_old_glibc(wheel(platform="manylinux2014_aarch64.manylinux_2_17_aarch64"), arm)
    with pytest.raises(FailedError, match="needs a newer system than manylinux_2_28_aarch64"):
        binaries.require_old_glibc(wheel(platform="manylinux_2_34_aarch64"), arm)
