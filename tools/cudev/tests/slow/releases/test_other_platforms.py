"""Real wheels for each other platform. What runs them is an emulator."""

import json
from pathlib import Path

import pytest
from checkouts import Checkout

from cudev.ci.matrix_file import load_matrix
from cudev.project import platforms, tags
from cudev.project.repository import Repository
from cudev.workspace import emulators

REPOSITORY = Repository.find(Path(__file__).parent)
LEAST_PASSES = 400


@pytest.fixture(params=REPOSITORY.registry.cross_platforms)
def platform(request):
    if missing := emulators.missing_programs(platforms.named(request.param)):
        pytest.skip(f"{missing[0]} is not installed")
    return request.param


def test_a_rehearsed_wheel_is_what_another_clone_builds_and_a_release_needs_it(clone, rehearse, platform, tmp_path):
    line = REPOSITORY.registry.lines_on(platform)[0]
    scheme = tags.scheme(REPOSITORY.registry.target(f"bindings-{line.name}"))
    tag = f"{scheme.prefix}{scheme.series}99rc1"
    # The oldest, as the rows have a later one, and the tools know less of it.
    python = REPOSITORY.registry.pythons_on(platform)[0]
    rehearsed = rehearse(tag, python, "--platform", platform)
    (wheel,) = rehearsed.glob(f"*-{platforms.named(platform).wheel_tag}.whl")
    refusal = clone.cudev("release", "check", tag, "--dist", rehearsed, "--python", python, status=1).stderr
    assert f"for Python {python} is missing" in refusal and f"{platform} is missing" not in refusal

    other = Checkout(tmp_path / "somewhere" / "else")
    clone.git("clone", "--quiet", ".", other.root)
    other.git("tag", tag)
    other.cudev("dist", "bindings", "--tag", tag, "--python", python, "--platform", platform, "--format", "wheel")
    assert wheel.read_bytes() == (other.root / "dist" / wheel.name).read_bytes()


def test_a_rows_bundle_needs_only_python(clone, platform):
    rows = [row for row in load_matrix(REPOSITORY).rows["pull-request"] if row.platform == platform]
    # Each line has tests of its own, so the platforms take different ones.
    row = rows[-1 - REPOSITORY.registry.cross_platforms.index(platform) % len(rows)]
    suites = json.loads(clone.cudev("row", row.label, "--json").stdout)["suites"]
    assert all(suite["emulated"] and suite["passed"] for suite in suites)
    assert sum(suite["passed"] for suite in suites) >= LEAST_PASSES
