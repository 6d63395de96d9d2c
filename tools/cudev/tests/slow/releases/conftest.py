"""Releases of the real packages, from a clone of HEAD in which the tests may commit notes and make tags."""

from pathlib import Path

import pytest
from checkouts import Checkout

from cudev.base import git
from cudev.project.repository import Repository
from cudev.release.candidate import Candidate


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    real = Checkout(Repository.find(Path(__file__).parent).root)
    if not (real.root / ".git").exists() or git.is_shallow(real.root):
        pytest.skip("a release needs a clone with its history")
    clone = Checkout(tmp_path_factory.mktemp("release") / "clone")
    real.git("clone", "--quiet", "--no-tags", ".", clone.root)
    return clone


@pytest.fixture
def rehearse(clone, tmp_path):
    def rehearse(tag, python, *options):
        clone.write(Candidate.find(clone.repository, tag).notes_path, "A rehearsal.\n")
        clone.commit()
        clone.cudev("release", "rehearse", tag, "--python", python, "--out", tmp_path / "out", *options)
        assert tag not in clone.git("tag").split()
        return tmp_path / "out"

    return rehearse
