"""Headers are read as the target's compiler reads them. These need no C library, so a script stands in for it."""

from dataclasses import replace

import pytest

from cubindgen.errors import GeneratorError
from cubindgen.generate import generate
from cubindgen.headers.model import Number

TRIPLES = {"linux-64": "x86_64-linux-gnu", "linux-aarch64": "aarch64-conda-linux-gnu", "win-64": "x86_64-w64-mingw32"}


def aim(project, platform, triple=""):
    compiler = project.root / f"{platform}-cc"
    compiler.write_text(f"#!/bin/sh\necho {triple or TRIPLES[platform]}\n")
    compiler.chmod(0o755)
    (project.include / "stddef.h").touch()
    project.toolkit = replace(project.toolkit, compiler=str(compiler), platform=platform)


@pytest.mark.parametrize(
    ("platform", "long", "signed_char", "second_bit"),
    [("linux-64", 8, True, 1), ("linux-aarch64", 8, False, 1), ("win-64", 4, True, 32)],
)
def test_widths_signs_and_bit_fields(project, platform, long, signed_char, second_bit):
    aim(project, platform)
    api = project.parse("typedef long wide; typedef char letter; struct bits { char one : 1; int two : 1; };")
    assert api.typedefs["wide"] == Number("long", long, True)
    assert api.typedefs["letter"].signed is signed_char
    assert api.records["bits"].members[1].offset_bits == second_bit


def test_windows_calling_convention_and_line_ends_change_nothing(project):
    header = "#ifdef _WIN32\n#define API __stdcall\n#else\n#define API\n#endif\nstatus_t API start(int flags);"
    usual = project.generate(header)
    aim(project, "win-64")
    path = project.include / "tiny.h"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert generate(project.toolkit, project.common, project.root) == usual


def test_a_platform_lacks_a_header_or_a_whole_library(project):
    project.describe('extra-headers = ["more.h"]\nabsent = { linux-aarch64 = ["more.h"], win-64 = ["tiny.h"] }')
    found = {name: replace(project.toolkit, platform=name).libraries(project.common) for name in TRIPLES}
    headers = {name: [each.all_headers for each in libraries.values()] for name, libraries in found.items()}
    assert headers == {"linux-64": [("tiny.h", "more.h")], "linux-aarch64": [("tiny.h",)], "win-64": []}


@pytest.mark.parametrize(("entry", "meant"), [('win64 = ["tiny.h"]', "win-64"), ('win-64 = ["tinny.h"]', "tiny.h")])
def test_a_mistyped_absence_gets_a_suggestion(project, entry, meant):
    project.describe(f"absent.{entry}")
    with pytest.raises(GeneratorError, match=f"Did you mean `{meant}`"):
        project.toolkit.libraries(project.common)


def test_a_compiler_for_another_platform_is_refused(project):
    aim(project, "win-64", TRIPLES["linux-64"])
    with pytest.raises(GeneratorError, match="compiles for x86_64-linux-gnu, not for win-64"):
        project.parse("")


@pytest.mark.parametrize("target", ["sbsa-linux", "aarch64-linux"])
def test_arms_headers_are_found_beside_this_machines(project, target):
    for each in target, "x86_64-linux":
        (project.toolkit.root / "targets" / each / "include").mkdir(parents=True)
        (project.toolkit.root / "targets" / each / "include/cuda.h").touch()
    assert target in replace(project.toolkit, platform="linux-aarch64").header("cuda.h").parts
