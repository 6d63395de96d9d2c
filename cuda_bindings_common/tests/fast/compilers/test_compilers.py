"""nvJitLink, NVVM and nvFatbin, end to end on the real libraries."""

import ctypes
import pickle

import pytest
from cuda.bindings import nvfatbin, nvjitlink, nvrtc, nvvm, utils

from cutesting import environment
from cutesting.calls import compile_program

CALLER = b'extern __device__ int twice(int); extern "C" __global__ void entry(int *p) { *p = twice(*p); }'
CALLEE = b"__device__ int twice(int x) { return 2 * x; }"
IR = """
target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
define void @store_answer(i32* %out) {{
  store i32 42, i32* %out
  ret void
}}
!nvvm.annotations = !{{!0}}
!0 = !{{void (i32*)* @store_answer, !"kernel", i32 1}}
!nvvmir.version = !{{!1}}
!1 = !{{i32 {}, i32 {}, i32 {}, i32 {}}}
"""  # noqa: E501
FATBIN_MAGIC = (0xBA55ED50).to_bytes(4, "little")


def compiled(source, output, *extra):
    _, program = nvrtc.nvrtcCreateProgram(source, b"k.cu", 0, [], [])
    assert compile_program(program, b"--gpu-architecture=compute_80", b"-rdc=true", *extra) == 0
    code = bytearray(getattr(nvrtc, f"nvrtcGet{output}Size")(program)[1])
    assert getattr(nvrtc, f"nvrtcGet{output}")(program, code) == (0,)
    nvrtc.nvrtcDestroyProgram(program)
    return bytes(code)


def fetched(get_size, get, handle):
    output = bytearray(get_size(handle))
    get(handle, output)
    return bytes(output)


@pytest.fixture
def linker():
    handles = []

    def create(*options):
        options = ["-arch=sm_80", "-no-cache", *options]
        handles.append(nvjitlink.create(len(options), options))
        return handles[-1]

    yield create
    for handle in handles:
        nvjitlink.destroy(handle)


@pytest.fixture
def program():
    handle = nvvm.create_program()
    yield handle
    nvvm.destroy_program(handle)


def test_nvrtc_to_nvjitlink_to_nvfatbin(linker, tmp_path):
    caller, handle = compiled(CALLER, "PTX"), linker()
    # Text reaches C as UTF-8, which Windows does not take for a path.
    callee = tmp_path / ("twice e.ptx" if environment.is_windows() else "twice é.ptx")
    callee.write_bytes(compiled(CALLEE, "PTX").rstrip(b"\0"))
    nvjitlink.add_data(handle, nvjitlink.InputType.PTX, caller, len(caller), "caller")
    nvjitlink.add_file(handle, nvjitlink.InputType.PTX, str(callee))
    nvjitlink.complete(handle)
    cubin = fetched(nvjitlink.get_linked_cubin_size, nvjitlink.get_linked_cubin, handle)
    assert cubin.startswith(b"\x7fELF") and b"entry" in cubin

    fatbin = nvfatbin.create(["-compress=false"], 1)
    nvfatbin.add_cubin(fatbin, cubin, len(cubin), "80", "linked")
    nvfatbin.add_ptx(fatbin, caller, len(caller), "80", "caller", "")
    image = fetched(nvfatbin.size, nvfatbin.get, fatbin)
    with pytest.raises(ValueError, match="are needed"):
        nvfatbin.get(fatbin, bytearray(len(image) - 1))
    nvfatbin.destroy(fatbin)
    assert image.startswith(FATBIN_MAGIC) and cubin in image


def test_link_time_optimisation_inlines_across_modules(linker):
    handle = linker("-lto", "-ptx")
    for source in (CALLER, CALLEE):
        code = compiled(source, "LTOIR", b"-dlto")
        nvjitlink.add_data(handle, nvjitlink.InputType.LTOIR, code, len(code), "module")
    nvjitlink.complete(handle)
    ptx = fetched(nvjitlink.get_linked_ptx_size, nvjitlink.get_linked_ptx, handle).decode()
    assert ".entry entry" in ptx and "call" not in ptx
    major, minor = nvjitlink.version()
    assert utils.get_minimal_required_cuda_ver_from_ptx_ver(utils.get_ptx_ver(ptx)) == 1000 * major + 10 * minor


def test_a_failed_link_raises_and_leaves_a_log(linker, capfd):
    caller, handle = compiled(CALLER, "PTX"), linker()
    nvjitlink.add_data(handle, nvjitlink.InputType.PTX, caller, len(caller), "caller")
    with pytest.raises(nvjitlink.nvJitLinkError, match=r"^ERROR_\w+ \(\d+\)$"):
        nvjitlink.complete(handle)
    log = fetched(nvjitlink.get_error_log_size, nvjitlink.get_error_log, handle).decode()
    # Before 12.9, nvJitLink logs only that it failed, and prints the cause.
    assert "twice" in log or ("ERROR" in log and "twice" in capfd.readouterr().err)


def test_nvvm_ir_to_ptx(program):
    source = IR.format(*nvvm.ir_version()).encode()
    nvvm.add_module_to_program(program, source, len(source), "answer.ll")
    nvvm.verify_program(program, 0, [])
    nvvm.compile_program(program, 1, ("-arch=compute_80",))
    ptx = fetched(nvvm.get_compiled_result_size, nvvm.get_compiled_result, program)
    assert b".entry store_answer" in ptx and b"42" in ptx


def test_bad_ir_raises_and_leaves_a_log(program):
    nvvm.add_module_to_program(program, b"nonsense", 8, "bad.ll")
    with pytest.raises(nvvm.nvvmError) as caught:
        nvvm.compile_program(program, 0, [])
    assert caught.value.status == nvvm.Result.ERROR_COMPILATION
    assert nvvm.get_error_string(caught.value.status) == "NVVM_ERROR_COMPILATION"
    assert b"bad.ll" in fetched(nvvm.get_program_log_size, nvvm.get_program_log, program)


def test_options_may_be_the_address_of_an_array():
    options = (ctypes.c_char_p * 2)(b"-arch=sm_80", b"-no-cache")
    nvjitlink.destroy(nvjitlink.create(num_options=2, options=ctypes.addressof(options)))


def test_an_error_carries_its_status_and_pickles():
    with pytest.raises(nvfatbin.nvFatbinError) as caught:
        nvfatbin.create(["-nonsense"], 1)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), copy.status, str(copy)) == (nvfatbin.nvFatbinError, 8, "ERROR_UNRECOGNIZED_OPTION (8)")
    assert nvfatbin.nvFatbinError(4321).status == 4321


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda p: nvvm.add_module_to_program(p, b"x", 2, "m"), ValueError, "buffer holds 1 bytes, but 2"),
        (lambda p: nvvm.add_module_to_program(p, "x", 1, "m"), ValueError, "buffer must be a buffer"),
        (lambda p: nvvm.add_module_to_program(p, b"x", 1, b"m"), TypeError, "name must be a str"),
        (lambda p: nvvm.add_module_to_program(p, b"x", 1, "a\0b"), ValueError, "zero character"),
        (lambda p: nvvm.compile_program(p, 2, ["-g"]), ValueError, "options holds 1 items, but 2"),
        (lambda p: nvvm.compile_program(p, 1, "-g"), TypeError, "sequence of str"),
        (lambda p: nvvm.compile_program(p, 2**31, []), OverflowError, "num_options"),
        (lambda p: nvvm.get_program_log(p, b"  "), TypeError, "writable"),
    ],
)
def test_bad_arguments_never_reach_the_library(program, call, error, message):
    with pytest.raises(error, match=message):
        call(program)
