"""The suites load what they compiled in an earlier run."""

from cutesting import native


def test_a_helper_is_made_again_only_if_it_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDEV_TEST_CACHE", str(tmp_path))
    made = []

    def helper():
        return native.cached("helper", (), lambda place: made.append((place / "library").write_text("whole")))

    assert helper() == helper() and len(made) == 1
    (helper() / "library").write_text("who")
    assert (helper() / "library").read_text() == "whole"
