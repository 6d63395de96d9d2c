import io
import json
import resource
import subprocess
import sys
import tarfile
import zipfile

import pytest

from cudev.base import archives, files, report
from cudev.base.errors import FailedError
from cudev.base.wheels import Wheel
from cudev.bundle import bundle_machine
from cudev.ci import gate
from cudev.testing.report import of_run
from cudev.testing.results import Result


@pytest.fixture(autouse=True)
def as_text():
    """An earlier test may have run a command with --json in this process."""
    report.json_wanted.set(False)


def inflating_wheel(directory, mebibytes):
    path = directory / "big-1.0-py3-none-any.whl"
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("zeros", "w") as file,
    ):
        for _ in range(mebibytes):
            file.write(bytes(1 << 20))
    return path


def test_archives_past_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv(archives.LIMIT_VARIABLE, "2")
    assert len(Wheel.read(inflating_wheel(tmp_path, 2)).files["zeros"]) == 2 << 20
    with pytest.raises(FailedError, match="limit of 2 MiB"):
        Wheel.read(inflating_wheel(tmp_path, 3))
    with tarfile.open(tmp_path / "big.tar.gz", "w:gz") as archive:
        (member := tarfile.TarInfo("zeros")).size = 3 << 20
        archive.addfile(member, io.BytesIO(bytes(member.size)))
    with pytest.raises(archives.ArchiveError, match="limit of 2 MiB"), archives.open_tar(tmp_path / "big.tar.gz"):
        pass


def test_a_wheel_is_checked_in_less_memory_than_it_unpacks_to(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

    code = "import sys; from cudev.base.wheels import Path, Wheel; print(Wheel.read(Path(sys.argv[1])).problems())"
    output = subprocess.check_output([sys.executable, "-c", code, inflating_wheel(tmp_path, 150)], preexec_fn=cap)
    assert b"lacks METADATA" in output


@pytest.mark.parametrize("text", ['{"a": NaN}', '{"a": ' + "[" * 50_000])
def test_odd_json_in_a_stamp_reads_as_damaged(tmp_path, text):
    (tmp_path / "stamp").write_text(text)
    assert files.read_stamp(tmp_path / "stamp") == {}


@pytest.mark.parametrize(
    "reason", ["no\n::error::x", "no\r::add-mask::x", "##[error]x", "long " * 60 + "::error::x " * 60]
)
def test_a_skip_reason_cannot_command_the_workflow(capsys, reason):
    report.render(of_run([Result("gpu", gpu=True, skipped=1, skip_reasons={reason: 1})], require_gpu=True))
    output = "".join(capsys.readouterr())
    assert "1 skipped" in output and "##[" not in output
    assert not any(line.lstrip().startswith("::") for line in output.splitlines())


def test_the_gate_shows_a_name_that_is_no_text(capsys):
    report.show(gate.report(gate.judge(json.dumps({"plan": {"result": "\ud800"}}))).text)
    assert "\\ud800" in capsys.readouterr().out


def test_json_in_a_log_cannot_command_the_workflow(capsys):
    report.print_json({"reason": "a ##[error]x"})
    output = capsys.readouterr().out
    assert "##[" not in output and json.loads(output)["reason"] == "a ##[error]x"


@pytest.mark.parametrize(
    ("method", "name", "cause"),
    [(zipfile.ZIP_BZIP2, "a.py", "another method"), (zipfile.ZIP_DEFLATED, "big-1.0.dist-info/METADATA", "MiB in big")],
)
def test_what_a_wheel_would_hold_in_memory_is_refused(tmp_path, method, name, cause):
    with zipfile.ZipFile(path := tmp_path / "big-1.0-py3-none-any.whl", "w", method) as archive:
        archive.writestr(name, b"\n" * (17 << 20 if method == zipfile.ZIP_DEFLATED else 1))
    with pytest.raises(FailedError, match=cause):
        Wheel.read(path)


@pytest.mark.parametrize("kind", [tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME])
def test_a_huge_header_is_refused_before_it_is_read(tmp_path, kind):
    header = tarfile.TarInfo("x")
    header.type, header.size = kind, 1 << 30
    (tmp_path / "big.tar").write_bytes(header.tobuf(tarfile.USTAR_FORMAT))
    with pytest.raises(archives.ArchiveError, match="in one header"), archives.open_tar(tmp_path / "big.tar"):
        pass


def test_a_bundle_refuses_a_wheel_past_the_limit(tmp_path):
    for name in ("vendor", "wheels"):
        (tmp_path / name).mkdir()
    inflating_wheel(tmp_path / "wheels", 513)
    with pytest.raises(bundle_machine.StopError, match="limit of 512 MiB"):
        bundle_machine.unpack(tmp_path, {}, tmp_path, preload=False)
    assert not any((tmp_path / "site").iterdir())
