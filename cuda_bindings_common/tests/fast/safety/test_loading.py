"""Libraries and symbols are looked for when a call needs them, and never at import."""

import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

from cutesting import child, environment, native
from cutesting.echo import stand_ins
from cutesting.platforms import not_on_windows


def test_importing_loads_no_cuda_library():
    code = """
        from cuda.bindings import driver, nvfatbin, nvjitlink, nvml, nvrtc, nvvm, runtime
        from cutesting import environment, native

        if not environment.is_windows():
            from cuda.bindings import cufile

        driver.CUDA_MEMCPY3D(), runtime.cudaError_t.cudaSuccess, nvrtc.nvrtcProgram()
        print(*{path.name.lower() for path in native.mapped_files()})
    """
    mapped = child.run(code).split()
    assert any(name.startswith(("libc.so", "libc-", "kernel32.dll")) for name in mapped)
    assert [
        name for name in mapped if name.startswith(("libcu", "libnv")) or re.fullmatch(r"(cu|nv).*\.dll", name)
    ] == []


def test_without_a_driver_only_driver_calls_fail_and_alike_each_time():
    code = """
        from cuda.bindings import driver, nvrtc
        from cuda.pathfinder import DynamicLibNotFoundError
        from cutesting import native

        try:
            native.by_name(native.DRIVER)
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
    assert native.DRIVER in errors[0] and native.SEARCH_VARIABLE in errors[0]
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
    return Path(shutil.copy(native.library_of(source, path.name), path))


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
    usual, of_nvvm = ("bin", "nvvm/bin") if environment.is_windows() else ("lib64", "nvvm/lib64")
    places = dict.fromkeys(["cudart", "nvrtc", "nvJitLink", "nvfatbin"], f"toolkit/{usual}")
    places["nvvm"] = f"toolkit/{of_nvvm}"
    if not environment.is_windows():
        places["cufile"] = "nvidia/cufile/lib" if other == 12 else f"nvidia/cu{other}/lib"
    paths = [_library(tmp_path / place / native.library_file(name, other), "") for name, place in places.items()]
    found = child.fork(_WHERE, " ".join(places), *paths).splitlines()
    assert [each for each in found if str(tmp_path) in each] == []
    for name, path in zip(places, found, strict=True):
        assert Path(path).name.startswith(native.library_file(name).replace("libnvvm.so.4", "libnvvm.so"))


@not_on_windows("its wheels have NVVM under one name")
def test_a_wheels_nvvm_is_found_without_its_version(tmp_path):
    places = {12: "nvidia/cuda_nvcc/nvvm/lib64", 13: "nvidia/cu13/lib"}
    other = _library(tmp_path / places[_other_major()] / "libnvvm.so.4", "")
    ours = _library(tmp_path / places[environment.major()] / "libnvvm.so", "")
    on_path = f"import sys; sys.path.insert(0, {str(tmp_path)!r})\n"
    assert child.fork(on_path + textwrap.dedent(_WHERE), "nvvm", other) == str(ours)


def test_with_only_another_majors_library_the_error_names_ours(tmp_path):
    other = _library(tmp_path / native.library_file("nvrtc", _other_major()), "")
    nowhere = "from cuda.bindings import _loader; _loader._candidates = lambda soname: []\n"
    said = child.fork(nowhere + textwrap.dedent(_WHERE), "nvrtc", other)
    assert said.startswith(f"DynamicLibNotFoundError These bindings need {native.library_file('nvrtc')}, but only")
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
    cudart = _library(tmp_path / native.library_file("cudart"), source)
    said = child.fork(
        code, cudart, env={"CUDA_PYTHON_PRIVATE_CUDART": private, environment.CACHE_VARIABLE: str(tmp_path)}
    )
    assert said == f"2 {seen_by_others} {seen_by_others}"


def test_the_real_cudart_works_as_a_private_copy(tmp_path):
    # On Windows, cudart 13 leaves even an error's name to the driver.
    call = "cudaGetDeviceCount()[0].name" if environment.is_windows() else "cudaGetErrorName(2)[1].decode()"
    code = f"from cuda.bindings import runtime; print(runtime.{call})"
    env = {"CUDA_PYTHON_PRIVATE_CUDART": "1", environment.CACHE_VARIABLE: str(tmp_path)}
    assert child.fork(code, env=env) == (child.fork(code) if environment.is_windows() else "cudaErrorMemoryAllocation")


@pytest.mark.skipif(not environment.is_windows(), reason="only Windows lacks cuFile")
def test_cufile_says_that_windows_lacks_it():
    with pytest.raises(ImportError, match="no cuFile on Windows"):
        from cuda.bindings import cufile  # noqa: F401
    assert not hasattr(sys.modules["cuda.bindings"], "cufile")
