"""Whose cuda.core and cuda.bindings are under test: the build's, unless a variable names NVIDIA's."""

import importlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path

import pytest
from bindings_support import environment

_PEER_VARIABLES = {"cuda.core": "CUDEV_PEER_CORE", "cuda.bindings": "CUDEV_PEER_BINDINGS"}
_DIFFERENCES = Path(__file__).resolve().parents[2] / "known_differences.toml"


def core_is_peer() -> bool:
    return bool(os.environ.get(_PEER_VARIABLES["cuda.core"]))


def prefer_peers() -> None:
    """For this process and its children."""
    for directory in filter(None, map(os.environ.get, _PEER_VARIABLES.values())):
        sys.path.insert(0, directory)
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [directory, os.environ.get("PYTHONPATH")]))


def require_expected_imports() -> None:
    """NVIDIA's packages have the same names as ours, and a suite that ran on the wrong one would prove nothing."""
    for name, variable in _PEER_VARIABLES.items():
        expected = Path(os.environ.get(variable) or environment.site()).resolve()
        found = Path(importlib.import_module(name).__file__).parent.resolve()
        if not found.is_relative_to(expected):
            raise RuntimeError(f"{name} came from {found}, not from {expected}.")


def expect_known_differences(items: Iterable[pytest.Item]) -> None:
    """On NVIDIA's cuda.core, each listed test must fail and every other must pass."""
    if not core_is_peer():
        return
    import tomllib

    listed = {
        name: difference
        for difference in tomllib.loads(_DIFFERENCES.read_text(encoding="utf-8-sig"))["differences"]
        if difference.get("cuda", environment.major()) == environment.major()
        for name in difference["tests"]
    }
    for item in items:
        case = item.name.replace("simulated-", "").replace("[simulated]", "")
        if difference := listed.get(case) or listed.get(item.originalname):
            run = not difference.get("crashes")
            item.add_marker(pytest.mark.xfail(reason=f"NVIDIA's differs: {difference['reason']}", strict=True, run=run))
