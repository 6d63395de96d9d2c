"""This line is built with a later nvml.h than its toolkit's, and can still be built without."""

import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import pytest
from cuda.bindings import nvml

from cubindgen import open_report
from cubindgen.generate import bind
from cubindgen.plan.model import Kind
from cubindgen.rules.overrides import Overrides
from cutesting import environment, headers
from cutesting.platforms import needs_build_tools

ROOT = Path(__file__).parents[1]


@needs_build_tools
def test_the_toolkits_own_header_binds_whole_and_the_later_one_loses_none_of_its_names():
    library, roots = headers.library("nvml"), (environment.COMMON, ROOT)
    api = dataclasses.replace(headers.toolkit(), newer=None).parse(library)
    plain = bind(library, api, Overrides(library, roots), roots, None)
    assert api.constants["NVML_API_VERSION"] == 12
    assert open_report.entries(plain) == []

    names = [*plain.classes, *plain.constants, *(call.name for call in plain.calls)]
    assert [name for name in names if not hasattr(nvml, name)] == []
    for name, shape in plain.classes.items():
        parts = dict(shape.enumerators) if shape.kind is Kind.ENUM else [member.name for member in shape.members]
        assert [part for part in parts if not hasattr(getattr(nvml, name), part)] == [], name


@needs_build_tools
def test_pip_and_cudev_take_the_same_header():
    tomllib = pytest.importorskip("tomllib")
    project, registry = (
        tomllib.loads(path.read_text(encoding="utf-8-sig"))
        for path in (ROOT / "pyproject.toml", environment.REPOSITORY / "ci/registry.toml")
    )
    (line,) = (each for each in registry["lines"] if each["root"] == ROOT.name)
    assert project["tool"]["scikit-build"]["build"]["requires"] == line["newer-headers"]


@needs_build_tools
@pytest.mark.parametrize("installed", [True, False])
def test_pips_build_takes_that_wheels_header_alone_or_warns(tmp_path, installed):
    site, include = tmp_path / "José's site", tmp_path / "José's site/nvidia/cu13/include"
    include.mkdir(parents=True)
    (include / "nvml.h").touch()
    (include / "cuda.h").touch()
    if installed:
        (info := site / "some_headers-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: some-headers\nVersion: 1\n")
        (info / "RECORD").write_text("nvidia/cu13/include/nvml.h,,\n")
    command = ["cmake", f"-DPython_EXECUTABLE={sys.executable}", "-DNEWER_HEADERS_WHEEL=some-headers", "-P"]
    # The encoding is that of a pipe on Windows.
    env = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": str(site), "CUDA_PYTHON_NEWER_HEADERS": ""}
    script = environment.COMMON / "cmake/newer_headers.cmake"
    done = subprocess.run([*command, script], cwd=tmp_path, env=env, capture_output=True, text=True, check=True)
    assert [path.name for path in tmp_path.glob("newer-headers/*")] == ["nvml.h"] * installed
    assert ("is not installed" in done.stderr) != installed
