"""The committed snapshot is what reviewers read, so it must be what was built."""

import os

import pytest
from bindings_support import environment


@pytest.mark.skipif("CUDEV_FROM_WHEELS" in os.environ, reason="a wheel does not hold the generator's output")
def test_the_committed_snapshot_is_that_of_this_build():
    built = environment.site().parent / "bindings" / "generated" / "api"
    committed = environment.COMMON.parent / f"cuda_bindings_{environment.major()}" / "api"
    assert list(built.iterdir())
    stale = [path.name for path in built.iterdir() if text_of(committed / path.name) != text_of(path)]
    assert not stale, f"the API changed. Review and commit the result of: cp {built}/* {committed}"


def text_of(path):
    return path.read_text(encoding="utf-8-sig") if path.exists() else None
