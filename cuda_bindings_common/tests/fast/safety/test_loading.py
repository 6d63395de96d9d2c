"""Libraries and symbols are looked for when a call needs them, and never at import."""

import subprocess
import textwrap
from pathlib import Path

import pytest

from cutesting import child, environment
from cutesting.echo import stand_ins


def test_importing_loads_no_cuda_library():
    code = """
        from pathlib import Path
        from cuda.bindings import cufile, driver, nvfatbin, nvjitlink, nvml, nvrtc, nvvm, runtime

        driver.CUDA_MEMCPY3D(), runtime.cudaError_t.cudaSuccess, nvrtc.nvrtcProgram()
        print(*{Path(line.split()[-1]).name for line in open("/proc/self/maps")})
    """
    mapped = child.run(code).split()
    assert any(name.startswith("libc.so") or name.startswith("libc-") for name in mapped)
    assert [name for name in mapped if name.startswith(("libcu", "libnv"))] == []


def test_without_a_driver_only_driver_calls_fail_and_alike_each_time():
    code = """
        import ctypes
        from cuda.bindings import driver, nvrtc
        from cuda.pathfinder import DynamicLibNotFoundError

        try:
            ctypes.CDLL("libcuda.so.1")
            print("installed")
        except OSError:
            for call in (lambda: driver.cuInit(0), lambda: driver.cuInit(0), driver.cuCtxGetCurrent):
                try:
                    call()
                except DynamicLibNotFoundError as error:
                    print(repr(str(error)))
            print(nvrtc.nvrtcVersion()[0].name)
    """
    *errors, last = child.run(code).splitlines()
    if last == "installed":
        pytest.skip("this machine has a driver library")
    assert errors == errors[:1] * 3
    assert "libcuda" in errors[0]
    assert last == "NVRTC_SUCCESS"


def test_a_missing_symbol_fails_only_its_own_call_and_alike_each_time():
    code = """
        import sys
        from cutesting.echo.library import Echo
        from cuda.bindings import driver

        echo = Echo(sys.argv[1])
        for _ in range(2):
            try:
                driver.cuMemAlloc(16)
            except RuntimeError as error:
                print(repr(str(error)))
            print(driver.cuInit(0)[0].name)
    """
    lines = child.fork(code, stand_ins.build("driver", only={"cuInit"})).splitlines()
    assert lines == [lines[0], "CUDA_SUCCESS"] * 2
    assert "cuMemAlloc" in lines[0]


def _other_major():
    return 13 if environment.major() == 12 else 12


def _library(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{path.name}", "-Wl,-Bsymbolic", "-o", path, "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    return path


_WHERE = """
    import ctypes, sys
    from cuda.bindings import _loader

    others = [ctypes.CDLL(path, ctypes.RTLD_GLOBAL) for path in sys.argv[2:]]
    for name in sys.argv[1].split():
        try:
            print(_loader._path(ctypes.CDLL(name, handle=_loader.open_library(name)[0])))
        except RuntimeError as error:
            print(type(error).__name__, error)
"""


def test_another_majors_library_is_never_taken_for_ours(tmp_path):
    """A framework may have loaded any of them, from wheels or from a toolkit. Two have one soname in every major."""
    other = _other_major()
    versioned = ["cudart", "nvrtc", "nvJitLink", "nvfatbin"]
    paths = [_library(tmp_path / f"toolkit/lib64/lib{name}.so.{other}", "") for name in versioned]
    paths += [_library(tmp_path / "toolkit/nvvm/lib64/libnvvm.so.4", "")]
    paths += [_library(tmp_path / "nvidia" / ("cufile" if other == 12 else f"cu{other}") / "lib/libcufile.so.0", "")]
    found = child.fork(_WHERE, " ".join([*versioned, "nvvm", "cufile"]), *paths).splitlines()
    assert [Path(each).resolve().name.partition(".")[0] for each in found] == [p.name.partition(".")[0] for p in paths]
    assert [each for each in found if str(tmp_path) in each] == []
    assert all(f".so.{environment.major()}" in each for each in found[:4])


def test_with_only_another_majors_library_the_error_names_ours(tmp_path):
    other = _library(tmp_path / f"libnvrtc.so.{_other_major()}", "")
    nowhere = "from cuda.bindings import _loader; _loader._candidates = lambda soname: []\n"
    said = child.fork(nowhere + textwrap.dedent(_WHERE), "nvrtc", other)
    assert said.startswith(f"DynamicLibNotFoundError These bindings need libnvrtc.so.{environment.major()}, but only")
    assert str(other) in said


@pytest.mark.parametrize(("private", "seen_by_others"), [("", 2), ("1", 0)])
def test_a_private_cudart_keeps_its_last_error_to_itself(tmp_path, private, seen_by_others):
    source = """
        static __thread int last;
        int cudaFree(void *pointer) { return last = 2; }
        int cudaPeekAtLastError(void) { return last; }
    """
    code = """
        import ctypes, os, sys
        from cuda.bindings import runtime

        first = ctypes.CDLL(sys.argv[1])
        runtime.cudaFree(0)
        later = ctypes.CDLL(os.path.basename(sys.argv[1]))
        print(int(runtime.cudaPeekAtLastError()[0]), first.cudaPeekAtLastError(), later.cudaPeekAtLastError())
    """
    cudart = _library(tmp_path / f"libcudart.so.{environment.major()}", source)
    said = child.fork(code, cudart, env={"CUDA_PYTHON_PRIVATE_CUDART": private})
    assert said == f"2 {seen_by_others} {seen_by_others}"


def test_the_real_cudart_works_as_a_private_copy():
    code = "from cuda.bindings import runtime; print(runtime.cudaGetErrorName(2)[1].decode())"
    assert child.fork(code, env={"CUDA_PYTHON_PRIVATE_CUDART": "1"}) == "cudaErrorMemoryAllocation"
