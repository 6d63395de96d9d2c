import json
import os
import subprocess
import sys

import pytest

from cubindgen.__main__ import main
from cubindgen.build_facts import facts


def modified(project):
    return {path.name: path.stat().st_mtime_ns for path in project.out.rglob("*.*")}


def test_only_what_changed_is_rewritten(project):
    project.write("status_t f(int *n);")
    project.review()
    assert main(project.arguments()) == 0
    before = modified(project)
    project.write("status_t f(int *n);", '[[param]]\nmatch = ["f.n"]\nrole = "inout"\nreason = "r"')
    assert main(project.arguments()) == 0
    assert {name for name, time in modified(project).items() if before[name] != time} == {
        "tiny.c",
        "tiny.pyi",
        "tiny.toml",
    }


def test_a_lines_own_override_wins(project):
    rule = '[[param]]\nmatch = ["f.n"]\nrole = "{}"\nreason = "r"'
    project.write("status_t f(int *n);", rule.format("out"))
    (project.root / "overrides" / "tiny.toml").write_text("version = 2\n" + rule.format("inout"))
    assert main(project.arguments()) == 0
    assert "def f(n: SupportsIndex) -> tuple[status_t, int]" in (project.out / "tiny.pyi").read_text()
    assert json.loads((project.out / "unused_overrides.json").read_text()) == ["common/overrides/tiny.toml: f.n"]


def test_an_override_with_a_bom_and_crlf_reads_the_same(project):
    project.write("status_t f(char *text); status_t g(void);")
    project.overrides.write_bytes(b'\xef\xbb\xbfversion = 2\r\n[[exclude]]\r\nmatch = ["f"]\r\nreason = "Old."\r\n')
    assert main(project.arguments()) == 0
    assert '[exclusions]\nf = "Old."' in (project.out / "api" / "tiny.toml").read_text()


@pytest.mark.parametrize(
    ("damage", "major", "message"),
    [
        (lambda project: (project.include / "tiny.h").unlink(), 13, "the header tiny.h is missing"),
        (lambda project: None, 12, "are for CUDA 12, but the headers at"),
        (lambda project: project.write("#include <absent.h>"), 13, "'absent.h' file not found"),
        (lambda project: project.overrides.write_text("version = 3"), 13, "must start with `version = 2`"),
        (lambda project: project.overrides.write_text("[[param"), 13, "cannot read"),
        (lambda project: project.overrides.write_text("version = 1", "utf-16"), 13, "not UTF-8"),
        (lambda project: project.overrides.rename(project.overrides.with_stem("Tiny")), 13, "Did you mean `tiny`"),
    ],
)
def test_a_mistake_gets_one_line_and_no_output(project, capsys, damage, major, message):
    damage(project)
    assert main(project.arguments(major)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("cubindgen: error: ")
    assert message in line
    assert not project.out.exists()


@pytest.mark.parametrize(("direct", "tables"), [(False, "tiny"), (True, "_tiny")])
def test_cmake_is_told_of_every_file_that_it_builds(project, direct, tables):
    if direct:
        project.make_direct()
    told, written = facts(project.toolkit.root, project.common, "linux-64"), project.generate("status_t f(void);")
    assert set(told.pop("GENERATED_FILES")) == written.keys() - {
        "api/tiny.toml",
        "unused_overrides.json",
        "open_declarations.json",
    }
    assert told == {
        "HEADERS_MAJOR": [13],
        "CUDA_VERSION": [13020],
        "CUDA_HEADER": [str(project.include / "cuda.h")],
        "CUDA_INCLUDE_DIRS": [str(project.include)],
        "TABLE_MODULES": [tables],
        "TWIN_MODULES": ["cytiny"],
    }


def test_cmake_gets_a_path_in_utf8_whatever_the_code_page(project, tmp_path):
    project.write("status_t f(void);")
    (toolkit := tmp_path / "José 日本").symlink_to(project.toolkit.root)
    command = [sys.executable, "-m", "cubindgen.build_facts", toolkit, project.common, "win-64"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert f"set(CUDA_HEADER [==[{toolkit}/include/cuda.h]==])" in printed.decode("utf-8")
