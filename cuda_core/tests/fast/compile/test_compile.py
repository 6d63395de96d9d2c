"""Programs on the real NVRTC, libNVVM and nvJitLink. Nothing here has a driver."""

import dataclasses
import io
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from cuda import pathfinder
from cuda.bindings import nvjitlink, nvrtc, nvvm
from cuda.core import ObjectCode, Program, ProgramOptions
from cuda.core._utils.cuda_utils import CUDAError, NVRTCError

ELF = b"\x7fELF"
KERNEL = 'extern "C" __global__ void scale(float *x, float a) { x[threadIdx.x] *= a; }'
TEMPLATE = "template <class T> __global__ void fill(T *x) { *x = 1; }"
IR_HEAD = """
target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
"""
IR_KERNEL = """
declare float @CALLEE(float)
define void @apply(float* %x) {
  %before = load float, float* %x
  %after = call float @CALLEE(float %before)
  store float %after, float* %x
  ret void
}
!nvvm.annotations = !{!1}
!1 = !{void (float*)* @apply, !"kernel", i32 1}
"""
IR_TRIPLE = "define float @triple(float %x) {\n %y = fmul float %x, 3.0\n ret float %y\n}"


def program(code=KERNEL, code_type="c++", **options):
    return Program(code, code_type, ProgramOptions(**{"arch": "sm_80", **options}))


def ptx(code=KERNEL, code_type="c++", **options):
    return program(code, code_type, **options).compile("ptx").code.decode()


def test_cxx_compiles_to_each_target():
    compiled = program(name="scale.cu")
    assert compiled.backend == "NVRTC" and int(compiled.handle)
    text, cubin, lto = (compiled.compile(target) for target in ("ptx", "cubin", "ltoir"))
    assert b".entry scale" in text.code and b".target sm_80" in text.code
    assert cubin.code.startswith(ELF)
    assert lto.code and not lto.code.startswith(ELF)
    assert [(code.name, code.code_type) for code in (text, cubin, lto)] == [
        ("scale.cu", "ptx"),
        ("scale.cu", "cubin"),
        ("scale.cu", "ltoir"),
    ]


def test_name_expressions_instantiate_templates_in_each_compilation():
    compiled = program(TEMPLATE)
    first, second = compiled.compile("ptx", ["fill<int>"]), compiled.compile("ptx", ("fill<float>",))
    assert first.symbol_mapping == {"fill<int>": b"_Z4fillIiEvPT_"}
    assert second.symbol_mapping == {"fill<float>": b"_Z4fillIfEvPT_"}
    assert b"_Z4fillIfEvPT_" in second.code and b"_Z4fillIiEvPT_" not in second.code


def test_a_compile_error_has_the_log():
    with pytest.raises(NVRTCError, match=r'(?s)NVRTC_ERROR_COMPILATION.*broken\.cu\(1\).*"missing" is undefined'):
        program("__global__ void k() { missing(); }", name="broken.cu").compile("cubin")


def test_warnings_go_to_logs_and_can_be_suppressed_or_made_errors():
    unused, logs, quiet = "__global__ void k() { int idle; }", io.StringIO(), io.StringIO()
    program(unused).compile("ptx", logs=logs)
    program(unused, diag_suppress=[177, 550]).compile("ptx", logs=quiet)
    assert '"idle"' in logs.getvalue() and not quiet.getvalue()
    with pytest.raises(NVRTCError, match="idle"):
        ptx(unused, diag_error=177)


@pytest.mark.parametrize("macros", ["N=77", ("N", "77"), [("N", "M"), "M=77"], (("N", "M"), ("M", "77"))])
def test_macros_in_each_form(macros):
    assert ", 77;" in ptx("__global__ void k(int *x) { *x = N; }", define_macro=macros)


def test_headers_come_from_a_path_with_a_space(tmp_path):
    directory = tmp_path / "my headers é"
    directory.mkdir()
    (directory / "n.h").write_text("#define N 78\n")
    assert ", 78;" in ptx('#include "n.h"\n__global__ void k(int *x) { *x = N; }', include_path=directory)


def test_a_byte_order_mark_and_crlf_change_nothing():
    assert ptx("\ufeff" + KERNEL.replace("{", "{\r\n")) == ptx()


@pytest.mark.parametrize(
    ("options", "mark"),
    [
        ({"lineinfo": True}, ".loc\t"),
        ({"ftz": True}, "mul.ftz"),
        ({"debug": True}, "sm_80, debug"),
        ({"arch": "compute_90"}, "sm_90"),
    ],
)
def test_options_reach_the_compiler(options, mark):
    assert mark in ptx(**options) and mark not in ptx()


@pytest.mark.skipif("CUDEV_ON_FLOOR" in os.environ, reason="an older NVRTC lacks the newest flags")
def test_nvrtc_knows_the_flag_of_every_option(tmp_path):
    values = {
        "ptxas_options": "-O2",
        "max_register_count": 32,
        "std": "c++17",
        "optimization_info": "inline",
        "split_compile": 2,
        "ofast_compile": "min",
        "frandom_seed": "7",
        "diag_error": 177,
        "diag_warn": 177,
        "diag_suppress": 177,
        "define_macro": "A",
        "undefine_macro": "A",
    }
    # Left out: those for NVVM IR, those that need other options or files, and one that only some NVRTC builds have.
    others = {"name", "arch", "extra_sources", "use_libdevice", "pre_include", "use_pch", "pch", "numba_debug"}
    others.add("use_bundled_headers")
    # NVRTC would go on tracing, into the working directory, for the rest of the process.
    others.add("fdevice_time_trace")
    if nvrtc.nvrtcVersion()[1:] < (12, 9):
        others |= {"no_cache", "frandom_seed"}
    unknown = []
    for field in dataclasses.fields(ProgramOptions):
        if field.name in others:
            continue
        value = values.get(field.name, True if field.type.startswith("bool") else str(tmp_path / field.name))
        assert len(ProgramOptions(arch="sm_80", **{field.name: value}).as_bytes("nvrtc")) == 2
        try:
            # NVRTC reads all its options before it meets the source's error.
            ptx("#error reached", **{field.name: value})
        except NVRTCError as error:
            if "unrecognized option" in str(error):
                unknown.append(field.name)
    assert not unknown
    # The same check does see a flag that NVRTC lacks.
    options = ProgramOptions(arch="sm_80")
    options.as_bytes = lambda backend: [b"--absent"]
    with pytest.raises(NVRTCError, match="unrecognized option"):
        Program("#error reached", "c++", options).compile("ptx")


def test_a_precompiled_header_is_created(tmp_path):
    (tmp_path / "n.h").write_text("constexpr int n = 5;\n")
    compiled = program(f'#include "n.h"\n{KERNEL}', include_path=str(tmp_path), create_pch=str(tmp_path / "n.pch"))
    assert compiled.pch_status is None
    compiled.compile("ptx")
    assert compiled.pch_status == "created" and (tmp_path / "n.pch").stat().st_size


def test_an_empty_result_is_explained():
    with pytest.warns(RuntimeWarning, match="real arch"):
        assert program(arch="compute_80").compile("cubin").code == b""


def test_ptx_compiles_to_a_cubin():
    compiled = program(ptx(), "ptx", name="p")
    cubin = compiled.compile("cubin")
    assert (compiled.backend, cubin.name, cubin.code[:4]) == ("nvJitLink", "p", ELF)
    with pytest.raises(nvjitlink.nvJitLinkError, match="nonsense"):
        program(ptx().replace("ret;", "nonsense;"), "ptx").compile("cubin")


@pytest.mark.parametrize("convert", [str, str.encode, lambda text: bytearray(text.encode())])
def test_nvvm_ir_compiles_with_extra_sources(convert):
    code, extra = IR_HEAD + IR_KERNEL.replace("CALLEE", "triple"), [("triple", convert(IR_HEAD + IR_TRIPLE))]
    compiled = program(convert(code), "nvvm", extra_sources=extra)
    assert compiled.backend == "NVVM"
    assert b"0f40400000" in compiled.compile("ptx").code
    assert b".entry" not in compiled.compile("ltoir").code


def test_libdevice_defines_the_math_functions_or_is_named_as_missing():
    """conda packages libdevice apart from libNVVM, so a toolkit may have one without the other."""
    code = IR_HEAD + IR_KERNEL.replace("CALLEE", "__nv_sqrtf")
    assert ".extern" in ptx(code, "nvvm")
    try:
        pathfinder.find_bitcode_lib("device")
    except pathfinder.BitcodeLibNotFoundError:
        with pytest.raises(pathfinder.BitcodeLibNotFoundError, match="libdevice"):
            ptx(code, "nvvm", use_libdevice=True)
    else:
        assert ".extern" not in ptx(code, "nvvm", use_libdevice=True)


def test_bad_ir_raises_with_the_log():
    with pytest.raises(nvvm.nvvmError, match="expected top-level entity"):
        ptx("nonsense", "nvvm")


def test_flags_for_nvvm():
    options = ProgramOptions(arch="sm_80", ftz=True, device_code_optimize=False, lineinfo=False)
    assert options.as_bytes("nvvm", "ltoir") == [b"-arch=compute_80", b"-opt=0", b"-ftz=1", b"-gen-lto"]
    with pytest.raises(CUDAError, match="not supported by NVVM backend: lineinfo, std"):
        ProgramOptions(arch="sm_80", lineinfo=True, std="c++17").as_bytes("nvvm")


def test_a_cache_is_asked_first_and_keyed_by_all_inputs():
    cache = {}
    first = program().compile("ptx", cache=cache)
    assert list(cache.values()) == [first.code]
    cache = dict.fromkeys(cache, b"from the cache")
    assert program().compile("ptx", cache=cache).code == b"from the cache"
    program().compile("cubin", cache=cache)
    program(ftz=True).compile("ptx", cache=cache)
    program(TEMPLATE).compile("ptx", cache=cache)
    assert len(cache) == 4


def test_a_name_with_a_folder_is_cached_unless_a_header_may_lie_there():
    cache = {}
    program(name="src/a.cu").compile("ptx", cache=cache)
    cache = dict.fromkeys(cache, b"from the cache")
    assert program(name="src/a.cu").compile("ptx", cache=cache).code == b"from the cache"
    with pytest.raises(ValueError, match="directory"):
        program('#include "a.h"', name="src/a.cu").compile("ptx", cache=cache)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: program(code_type="fortran"), RuntimeError, "Unsupported code_type"),
        (lambda: program(b"bytes"), TypeError, "str"),
        (lambda: program("a\0b"), ValueError, "NUL"),
        (lambda: Program(KERNEL, "c++", 5), TypeError, "ProgramOptions"),
        (lambda: Program(KERNEL, "c++", {"arc": "sm_80"}), TypeError, "arc"),
        (lambda: program().compile("fatbin"), ValueError, "Unsupported target_type"),
        (lambda: program().compile("ptx", "fill<int>"), TypeError, "list"),
        (lambda: program().compile("ptx", ["absent"]), NVRTCError, "absent"),
        (lambda: ptx(arch="sm_1"), NVRTCError, "gpu-architecture"),
        (lambda: ptx(define_macro=("A", 1)), RuntimeError, "define_macro"),
        (lambda: program(extra_sources=[("a", "b")]), ValueError, "extra_sources"),
        (lambda: program(extra_sources=[("a", "")]), ValueError, "empty"),
        (lambda: program(extra_sources=["a"]), TypeError, "2-tuple"),
        (lambda: program().compile("ptx", ["k"], cache={}), ValueError, "name_expressions"),
        (lambda: program(include_path=".").compile("ptx", cache={}), ValueError, "include_path"),
        (lambda: ObjectCode(), RuntimeError, "directly"),
        (lambda: ObjectCode.from_cubin(5), TypeError, "bytes"),
        (lambda: ObjectCode.from_ltoir(b"x").get_kernel("k"), RuntimeError, "Link it"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_closed_program_raises_and_its_code_lives_on():
    compiled = program()
    cubin = compiled.compile("cubin")
    compiled.close()
    compiled.close()
    with pytest.raises(RuntimeError, match="closed"):
        compiled.compile("cubin")
    assert cubin.code.startswith(ELF)


def test_object_code_pickles():
    code = program(TEMPLATE).compile("cubin", ["fill<int>"])
    again = pickle.loads(pickle.dumps(code))
    assert (again.code, again.name, again.code_type, again.symbol_mapping) == (
        code.code,
        code.name,
        "cubin",
        code.symbol_mapping,
    )


def test_threads_may_share_a_program():
    compiled, names = program(TEMPLATE), [f"fill<{kind}>" for kind in ("int", "char", "long", "float")]
    with ThreadPoolExecutor(4) as pool:
        codes = list(pool.map(lambda name: compiled.compile("ptx", [name]), names))
    assert all(code.symbol_mapping[name] in code.code for name, code in zip(names, codes, strict=True))
