"""No option is dropped in silence, a debugger finds the source, and an exit during a compilation is clean."""

import dataclasses
import re
import warnings
from pathlib import Path

import pytest
from cuda.bindings import nvjitlink, nvrtc
from cuda.core import CUDAError, Linker, LinkerOptions, Program, ProgramOptions

from cutesting import child, environment

KERNEL = 'extern "C" __global__ void k(int *x) { *x = 1; }'
IR = """
target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
"""  # noqa: E501
FIELDS = [field for field in dataclasses.fields(ProgramOptions) if field.name not in ("name", "arch", "extra_sources")]


def ptx(code=KERNEL, **options):
    return Program(code, "c++", {"arch": "sm_80", **options}).compile("ptx").code.decode()


def test_each_option_reaches_the_linker_or_warns():
    code, silent = ptx(), []
    for field in FIELDS:
        options = ProgramOptions(arch="sm_80", **{field.name: True if field.type.startswith("bool") else "2"})
        if options._for_linker().as_bytes() == [b"-arch=sm_80"]:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                Program(code, "ptx", options).compile("cubin")
            silent += [field.name] * (not any(field.name in str(warning.message) for warning in caught))
    assert not silent


def test_each_option_reaches_nvvm_or_warns_or_is_refused():
    for field in FIELDS:
        options = ProgramOptions(arch="sm_80", **{field.name: True if field.type.startswith("bool") else "2"})
        try:
            has_effect = field.name == "use_libdevice" or options.as_bytes("nvvm") != [b"-arch=compute_80"]
        except (CUDAError, RuntimeError) as error:
            assert field.name in str(error)
            continue
        if not has_effect:
            with pytest.warns(UserWarning, match=field.name):
                Program(IR, "nvvm", options).compile("ptx")


@pytest.mark.parametrize("option", [{"use_libdevice": True}, {"device_code_optimize": False}], ids=str)
def test_an_option_that_nvrtc_lacks_warns(option):
    with pytest.warns(UserWarning, match=next(iter(option))):
        ptx(**option)


def test_name_expressions_for_ptx_warn():
    with pytest.warns(UserWarning, match="name_expressions"):
        Program(ptx(), "ptx", {"arch": "sm_80"}).compile("cubin", ["k"])


def test_the_linkers_numba_debug_is_deprecated():
    with pytest.warns(DeprecationWarning, match="numba_debug"):
        assert LinkerOptions(arch="sm_80", numba_debug=True).as_bytes() == [b"-arch=sm_80"]


def test_bundled_headers_are_used_or_name_their_version():
    code = "#include <cuda/std/cstdint>\n" + KERNEL
    if nvrtc.nvrtcVersion()[1:] >= (13, 3):
        assert ".entry k" in ptx(code, use_bundled_headers=True)
    else:
        with pytest.raises(RuntimeError, match=r"NVRTC >= 13\.3"):
            ptx(code, use_bundled_headers=True)


def parts(target, **options):
    sources = ("__device__ int f(); __global__ void k(int *x) { *x = f(); }", "__device__ int f() { return 1; }")
    options = {"arch": "sm_80", "relocatable_device_code": True, **options}
    return [Program(source, "c++", options).compile(target) for source in sources]


def test_an_incremental_link_is_finished_by_a_later_one():
    (caller, callee), options = parts("cubin"), {"arch": "sm_80", "incremental": True}
    if nvjitlink.version() >= (13, 2):
        partial = Linker(caller, options=options).link("cubin")
        assert b"_Z1kPi" in Linker(partial, callee, options={"arch": "sm_80"}).link("cubin").code
    else:
        with pytest.raises(RuntimeError, match=r"nvJitLink 13\.2"):
            Linker(caller, options=options)


def test_linked_ltoir_links_again():
    options = {"arch": "sm_80", "link_time_optimization": True}
    linker = Linker(*parts("ltoir"), options=options)
    if hasattr(nvjitlink, "get_linked_ltoir") and nvjitlink.version() >= (13, 3):
        assert b"_Z1kPi" in Linker(linker.link("ltoir"), options=options).link("cubin").code
    else:
        with pytest.raises(RuntimeError, match=r"13\.3"):
            linker.link("ltoir")


@pytest.mark.parametrize(
    "options", [{"lineinfo": True}, {"debug": True}, {"lineinfo": True, "name": "my k.cu"}], ids=str
)
def test_a_debugger_finds_the_source(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "beside.h").write_text("")
    code = f'#include "beside.h"\n{KERNEL}'
    [path] = re.findall(r'\.file\s+1 "(.*?)"', ptx(code, **options))
    assert Path(path).read_text() == code and Path(path).name == options.get("name", "default_program.cu")


def test_a_name_that_is_a_file_is_kept(tmp_path):
    (path := tmp_path / "k.cu").write_text(KERNEL)
    assert f'"{path}"'.replace("\\", "\\\\") in ptx(lineinfo=True, name=str(path))


def test_a_source_that_cannot_be_stored_still_compiles(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv(environment.CACHE_VARIABLE, str(tmp_path / "file"))
    with pytest.warns(UserWarning, match="debugger"):
        assert ".loc" in ptx(lineinfo=True)


def test_the_exit_waits_for_a_daemon_threads_compilation(tmp_path):
    """Without the wait it crashes only now and then. NVRTC writes its times at the end of a compilation."""
    code = """
        import sys, threading, time
        from cuda.core import Program

        Program("", "c++", {"arch": "sm_80"}).compile("ptx")
        source = "".join(f"__global__ void k{n}(float *x) {{ *x = sinf(*x); }}" for n in range(15))
        program, begun = Program(source, "c++", {"arch": "sm_80", "time": sys.argv[1]}), threading.Event()
        # From now on this thread runs only when the other has entered the compiler.
        sys.setswitchinterval(100)
        threading.Thread(target=lambda: (begun.set(), program.compile("cubin")), daemon=True).start()
        begun.wait()
        time.sleep(0.05)
    """
    child.run(code, tmp_path / "times.csv")
    assert "ptx translation" in (tmp_path / "times.csv").read_text().lower()


def test_any_collection_or_path_is_spelled_item_by_item():
    options = ProgramOptions(arch="sm_80", include_path={b"b", Path("a")}, diag_suppress=range(1, 3))
    expected = [b"--include-path=a", b"--include-path=b", b"--diag-suppress=1", b"--diag-suppress=2"]
    assert options.as_bytes("nvrtc")[1:] == expected


@pytest.mark.parametrize(
    ("option", "error"),
    [
        ({"split_compile": 2**64}, OverflowError),
        ({"split_compile": "-99999999999"}, OverflowError),
        ({"ftz": "false"}, TypeError),
        ({"include_path": iter("a")}, TypeError),
        ({"time": object()}, TypeError),
    ],
)
def test_a_value_that_would_abort_or_mislead_is_refused(option, error):
    with pytest.raises(error, match=next(iter(option))):
        ptx(**option)
