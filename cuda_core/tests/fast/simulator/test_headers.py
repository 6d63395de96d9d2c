"""Which of a toolkit's headers the simulated driver is compiled against."""

import pytest

from cutesting import environment


@pytest.mark.parametrize(("platform", "target"), [("linux-64", "x86_64-linux"), ("linux-aarch64", "sbsa-linux")])
def test_it_takes_those_of_its_platform(tmp_path, monkeypatch, platform, target):
    for name in ("aarch64-linux", "sbsa-linux", "x86_64-linux"):
        (tmp_path / "targets" / name / "include").mkdir(parents=True)
        (tmp_path / "targets" / name / "include/cuda.h").touch()
    monkeypatch.setenv("CUDEV_PLATFORM", platform)
    monkeypatch.setenv("CUDEV_CUDA_ROOT", str(tmp_path))
    assert environment.cuda_header() == tmp_path / "targets" / target / "include/cuda.h"
