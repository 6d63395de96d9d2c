"""Suites that run side by side are threads of one process, and some of them write the same file."""

from concurrent.futures import ThreadPoolExecutor

from cudev.base import files

TEXTS = [letter * 10_000 for letter in "abcd"]


def test_threads_that_write_one_file_leave_one_whole_text(tmp_path):
    path = tmp_path / "shared"

    def write(text):
        files.write_text(path, text)
        return path.read_text()

    with ThreadPoolExecutor(len(TEXTS)) as pool:
        assert set(pool.map(write, TEXTS * 20)) <= set(TEXTS)
    assert list(tmp_path.iterdir()) == [path]


def test_threads_that_point_one_link_leave_one_target(tmp_path):
    link, targets = tmp_path / "shared", [tmp_path / letter for letter in "abcd"]
    with ThreadPoolExecutor(len(targets)) as pool:
        list(pool.map(lambda target: files.point_link(link, target), targets * 20))
    assert link.readlink() in targets and list(tmp_path.iterdir()) == [link]
