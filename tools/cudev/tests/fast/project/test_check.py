"""Each kind of drift, made in a copy of this repository. Nothing here names a major, so it outlives the lines."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cudev.cli import make_app
from cudev.consistency import checking, copies, environments, imports, overrides, packages, provenance
from cudev.project.repository import Repository

ROOT = Path(__file__).resolve().parents[5]
LINES = Repository(ROOT).registry.lines
LINE = LINES[-1]
M, TOOLKIT, SERIES = LINE.major, LINE.toolkit, LINE.series
PYPROJECT, REGISTRY, CUDEV = f"{LINE.root}/pyproject.toml", "ci/registry.toml", "tools/cudev/src/cudev"
several_lines = pytest.mark.skipif(len(LINES) < 2, reason="one line has no twin")


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    copy = tmp_path_factory.mktemp("check") / "copy"
    shutil.copytree(
        ROOT, copy, ignore=lambda at, _: [".git", ".pixi", "build", "dist", "pixi.lock"] * (at == str(ROOT))
    )
    for command in ("init -q", "add -A", "-c user.name=a -c user.email=a@b commit -qm Start"):
        subprocess.run(["git", *command.split()], cwd=copy, check=True)
    return copy


@pytest.fixture
def copy(pristine):
    yield pristine
    subprocess.run(["git", "checkout", "-q", "."], cwd=pristine, check=True)


def edit(root, name, old, new):
    text = (root / name).read_text()
    assert old in text
    (root / name).write_text(text.replace(old, new) if old else text + new)


@pytest.mark.parametrize(
    ("comparison", "file", "old", "new", "other_value"),
    [
        (environments.manifest, "pixi.toml", f'cuda-toolkit = "=={TOOLKIT}', f'cuda-toolkit = "=={M}.77.0', TOOLKIT),
        (environments.manifest, "pixi.toml", f'"{SERIES}.*"', f'"{M}.77.*"', TOOLKIT),
        (environments.manifest, "pixi.toml", f'--cuda {M}"', '--cuda 77"', f"CUDA {M}"),
        (environments.manifest, "pixi.toml", "", "cu77 = []\n", str(M)),
        (environments.pinned_toolkits, "ci/pins.lock", f"/cuda-toolkit-{TOOLKIT}-", "/cuda-toolkit-77.0-", TOOLKIT),
        (packages.pyprojects, PYPROJECT, '"cuda-bindings"', '"cuda-77"', "cuda-bindings"),
        (packages.pyprojects, PYPROJECT, 'python = ">=3.', 'python = ">=3.77', ">=3."),
        (packages.pyprojects, PYPROJECT, "libclang>=", "libclang>=77,>=", "ci/pins.lock"),
        (packages.pyprojects, PYPROJECT, 'dynamic = ["version"]', 'version = "77"', f"v{M}.*"),
        (packages.pyprojects, f"{LINE.root}/CMakeLists.txt", f"MAJOR {M}", "MAJOR 77", str(M)),
        (packages.floors, "cuda_core/pyproject.toml", f">={SERIES}.", f">={SERIES}.77", LINE.dev_version),
        (packages.floors, "cuda_core/pyproject.toml", f"<{M + 1}", "<77", str(M)),
        (packages.floors, "cuda_core/pyproject.toml", f"cu{M} =", "cu77 =", "no such line"),
        (packages.recipes, "recipes/bindings/recipe.yaml", "pathfinder >=", "pathfinder >=77", "pyproject.toml"),
        (packages.recipes, "recipes/bindings/recipe.yaml", "name: cuda-bindings", "name: x77", "cuda-bindings"),
        (provenance.toolkits, f"{LINE.root}/api/nvrtc.toml", f'"{TOOLKIT}"', f'"{M}.77.0"', TOOLKIT),
        (imports.directions, f"{CUDEV}/base/files.py", "", "from cudev.build77 import builder\n", "above it"),
        (
            imports.directions,
            "tools/cubindgen/src/cubindgen/headers/model.py",
            "",
            "import cudev.base77\n",
            "without cudev",
        ),
        (
            imports.directions,
            "cuda_bindings_common/src/cuda/bindings/__init__.pxd",
            "",
            "import cubindgen.a77\n",
            "without",
        ),
        pytest.param(copies.marked_blocks, PYPROJECT, "Apache-2.0", "Apache-77", "Apache-2.0", marks=several_lines),
    ],
)
def test_drift_names_the_file_and_both_values(copy, comparison, file, old, new, other_value):
    edit(copy, file, old, new)
    found = [str(drift) for drift in comparison(Repository(copy))]
    assert any(file in text and "77" in text and other_value in text for text in found), found


@pytest.mark.parametrize("name", ["nvml.toml", "surface.toml"])
def test_a_deleted_snapshot_file_is_named(copy, name):
    (copy / LINE.root / "api" / name).unlink()
    assert [drift.file for drift in provenance.toolkits(Repository(copy))] == [f"{LINE.root}/api/{name}"]


def test_domain_packages_may_not_import_each_other(copy):
    edit(copy, f"{CUDEV}/workspace/pins.py", "", "from .. import build\n")
    (drift,) = imports.directions(Repository(copy))
    assert "workspace -> build" in drift.message or "build -> workspace" in drift.message


def test_every_problem_is_reported_at_once(copy):
    assert checking.find_drift(Repository(copy), headers=False) == []
    edit(copy, REGISTRY, 'pythons = ["', 'pythons = ["3.9", "')
    edit(copy, "ci/matrix.toml", "", '\n[[nightly]]\ntoolkit = "77.0.0"\n')
    edit(copy, f"{LINE.root}/CMakeLists.txt", "", "# copy-" + "begin: unfinished\n")
    result = CliRunner().invoke(make_app(["check"]), ["-C", str(copy), "check", "--json"])
    named = {problem["file"] for problem in json.loads(result.stdout)["problems"]}
    assert result.exit_code == 1
    assert named >= {"pixi.toml", PYPROJECT, "ci/matrix.toml", f"{LINE.root}/CMakeLists.txt"}


@several_lines
def test_a_change_to_one_root_points_at_its_twin(copy):
    edit(copy, f"{LINE.root}/api/nvrtc.toml", "", "# Generated, so it has no twin.\n")
    for line in LINES:
        edit(copy, f"{line.root}/CMakeLists.txt", "", "# In every root.\n")
    edit(copy, f"{LINE.root}/README.md", "", "In one.\n")
    hints = list(copies.untouched_twins(Repository(copy), "HEAD"))
    assert {hint.file for hint in hints} == {f"{LINE.root}/README.md"}
    assert f"{LINES[0].root}/README.md" in hints[0].message


@several_lines
def test_a_common_override_must_serve_some_line_and_a_lines_own_must_serve_it(copy, monkeypatch):
    (copy / overrides.DORMANT_PATH).unlink(missing_ok=True)
    everywhere, own = ("common/overrides/x.toml", "nowhere"), (f"{LINE.root}/overrides/x.toml", "own")
    only_here = {("common/overrides/x.toml", "elsewhere"), own}
    monkeypatch.setattr(
        overrides, "unused_on", lambda _, line: {everywhere, *(only_here if line.root == LINE.root else ())}
    )
    assert [drift.file for drift in overrides.unused(Repository(copy))] == [everywhere[0], own[0]]

    overrides.record_dormant(Repository(copy))
    assert list(overrides.unused(Repository(copy))) == []
    monkeypatch.setattr(overrides, "unused_on", lambda _, line: set())
    assert {drift.file for drift in overrides.unused(Repository(copy))} == {overrides.DORMANT_PATH}
    overrides.record_dormant(Repository(copy))
    assert not (copy / overrides.DORMANT_PATH).exists()
