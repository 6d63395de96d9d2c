import ast
import subprocess
import sys
import sysconfig
from pathlib import Path

import tomllib

from cubindgen.emit import declarations, tables, twins

NATIVE = Path(__file__).parents[3] / "cuda_bindings_common" / "native"
HEADER = """
    #define LIMIT 3
    typedef struct s_st *handle;
    typedef void (*callback)(handle h, void *data);
    typedef struct box_st { int in; unsigned low:3; union { float f; char name[4]; } as; handle pair[2]; } box;
    status_t open(handle *h, const box *from, callback done);
    box make(box seed);
    void reset(void);
    static inline int twice(int n) { return 2 * n; }
"""


def compile_c(project, source, *flags):
    includes = [f"-I{each}" for each in (NATIVE, project.include, sysconfig.get_path("include"))]
    return subprocess.run(["cc", *flags, "-Werror", *includes, source], capture_output=True, text=True)


def test_the_tables_compile(project, tmp_path):
    source = tmp_path / "tiny.c"
    source.write_text(tables.emit(project.plan(HEADER)))
    result = compile_c(project, source, "-fsyntax-only")
    assert result.returncode == 0, result.stderr


def test_a_cython_client_can_import_every_twin(project, tmp_path):
    header = """
        #include <sys/types.h>
        ssize_t sizes(size_t a, off_t *b);
        union either { int a; };
        enum side { LEFT };
        typedef struct { int x; } plain;
        const char *numbers(const unsigned long long a, long long b, signed char c, _Bool d, const float e, short f);
        status_t tags(union either a, const enum side b, const struct box_st *c, plain *d, const handle e);
        status_t calls(int (*each)(void *, const char *), void (*none)(void));
    """
    module = project.plan(HEADER + header)
    (tmp_path / "cytiny.pxd").write_text(declarations.emit(module))
    uses = "".join(f"print(<size_t>cytiny.{call.name})\n" for call in module.twins)
    (tmp_path / "client.pyx").write_text(f"cimport cytiny\n{uses}")
    subprocess.run([sys.executable, "-m", "cython", "-3", "client.pyx"], cwd=tmp_path, check=True)
    (tmp_path / "cytiny.c").write_text(twins.emit(module))
    for name in ("cytiny", "client"):
        result = compile_c(project, tmp_path / f"{name}.c", "-shared", "-fPIC", "-o", tmp_path / f"{name}.so")
        assert result.returncode == 0, result.stderr
    # The client compares each signature with its capsule's name.
    subprocess.run([sys.executable, "-c", "import client"], cwd=tmp_path, check=True)


def test_the_stub_is_python_with_each_signature(project):
    text = project.generate(HEADER)["tiny.pyi"]
    ast.parse(text)
    assert "def open(from_: box_st | None, done: callback | int | None) -> tuple[status_t, handle]: ..." in text
    assert "def twice(n: SupportsIndex) -> int: ..." in text


def test_the_snapshot_is_sorted_and_has_its_provenance(project):
    content = tomllib.loads(project.generate(HEADER)["api/tiny.toml"])
    assert list(content["functions"]["c"]) == ["make", "open", "reset", "twice"]
    assert content["structs"]["box_st"]["members"][1] == [4, "unsigned int low : 3", 0]
    assert content["provenance"]["toolkit"] == "13.2"
    changed = tomllib.loads(project.generate(HEADER + "/* edited */")["api/tiny.toml"])
    assert changed["provenance"]["headers"]["tiny.h"] != content["provenance"]["headers"]["tiny.h"]
