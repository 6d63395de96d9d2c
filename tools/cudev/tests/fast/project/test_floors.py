import subprocess
import sys

import pytest

from cudev.base.errors import UsageError
from cudev.project import floors
from cudev.project.registry import Line, Package
from cudev.project.repository import Repository


def project(*requirements):
    return {"dependencies": ["numpy"], "optional-dependencies": {"cu20": ["low>=20.1"], "cu21": list(requirements)}}


@pytest.mark.parametrize(
    ("requirements", "floor"),
    [
        (["low[all]>=21.2.0,<22"], "21.2.0"),
        (["low~=21.2.0"], "21.2.0"),
        (["low <22, >= 21.2"], "21.2"),
        (["LOW==21.2.*"], "21.2"),
        (["low>=21.1", "low>=21.3,<22"], "21.3"),
        (["low>=21.2.0rc1; python_version >= '3'", "low>=21.9; python_version < '3'"], "21.2.0rc1"),
        (["low-level>=21.2"], None),
        (["low>21.2"], None),
        (["low>=21.2,!=21.2"], None),
        (["low>=20.9"], None),
        (["low"], None),
    ],
)
def test_the_floor_of_a_requirement(requirements, floor):
    assert floors.oldest(project(*requirements), "low", 21) == floor


def test_cmake_is_told_the_same(tmp_path):
    pyproject = tmp_path / "pyproject.toml"
    pyproject.write_text('[project.optional-dependencies]\r\ncu20 = ["low>=20.1"]\ncu21 = ["low~=21.2.0"]', "utf-8-sig")

    def ask(major):
        return subprocess.run(
            [sys.executable, floors.__file__, pyproject, "low", major], capture_output=True, text=True
        )

    assert ask("21").stdout == "FLOORS = {20: '20.1', 21: '21.2.0'}\n"
    assert ask("22").returncode == 1 and "no minimum version of the bindings for CUDA 22" in ask("22").stderr


@pytest.mark.parametrize("extra", ['["low=>21.2"]', "[21]", "21"])
def test_a_malformed_extra_is_refused_without_a_traceback(tmp_path, extra):
    pyproject = tmp_path / "pyproject.toml"
    pyproject.write_text(f"[project.optional-dependencies]\ncu21 = {extra}")
    told = subprocess.run([sys.executable, floors.__file__, pyproject, "low", "21"], capture_output=True, text=True)
    assert told.returncode == 1 and told.stderr.startswith(f"error: {pyproject} cannot be read")
    with pytest.raises(UsageError, match=r"pyproject\.toml"):
        Repository(tmp_path).floor(Package("high", "."), Package("low", "low", "low"), Line(21, "a", "21.2.0", ""))
