"""Where nvJitLink is not installed, the driver links."""

import pytest
from cuda.bindings import driver
from cuda.core import CUDAError, LaunchConfig, Linker, ObjectCode, Program, launch
from cuda.core._compile import linker
from cuda.pathfinder import DynamicLibNotFoundError

from cutesting.transfers import download, zeros

CALLER = 'extern __device__ int f(); extern "C" __global__ void k(int *x) { *x = f(); }'


@pytest.fixture(autouse=True)
def without_nvjitlink(monkeypatch):
    def absent():
        raise DynamicLibNotFoundError("no nvJitLink")

    monkeypatch.setattr(linker, "nvjitlink_version", absent)
    linker._backend.cache_clear()
    with pytest.warns(RuntimeWarning, match="driver will link.*no nvJitLink"):
        assert Linker.which_backend() == "driver"
    yield
    linker._backend.cache_clear()


def part(source, target="ptx"):
    return Program(source, "c++", {"relocatable_device_code": True}).compile(target)


@pytest.mark.gpu
def test_what_it_links_computes(stream):
    code, result = Linker(part(CALLER, "cubin"), part("__device__ int f() { return 7; }", "cubin")), zeros(4, stream)
    launch(stream, LaunchConfig(grid=1, block=1), code.link("cubin").get_kernel("k"), result)
    assert download(result, stream) == [7, 0, 0, 0]


def test_the_options_reach_it(simulator):
    options = {"arch": "sm_90a", "max_register_count": 32, "lineinfo": True, "debug": False, "no_cache": True}
    program = Program(part(CALLER).code.decode(), "ptx", options)
    assert program.backend == "driver" and program.compile("cubin", cache={}).get_kernel("k").num_arguments == 1
    names = driver.CUjit_option
    expected = {names.CU_JIT_TARGET: 0x1005A, names.CU_JIT_MAX_REGISTERS: 32, names.CU_JIT_GENERATE_LINE_INFO: 1}
    expected[names.CU_JIT_CACHE_MODE] = 0
    told = [f"cuLinkCreate: option {int(name)}={value}" for name, value in expected.items()]
    assert simulator.arguments("cuLinkCreate") == told


def test_what_it_cannot_do_is_said(device):
    with pytest.raises(CUDAError, match=r"log: .*version"):
        Linker(ObjectCode.from_ptx(b"junk"))
    with pytest.raises(ValueError, match=r"ltoir.*nvJitLink"):
        Linker(part(CALLER, "ltoir"))
    for name in ("time", "link_time_optimization", "incremental", "arch"):
        with pytest.raises(ValueError, match=name):
            Linker(part(CALLER), options={name: "sm_999"})
    with pytest.warns(UserWarning, match="ftz"):
        Linker(part(CALLER, "cubin"), options={"ftz": True})
