"""Each check of the round trip can fail: a copy of the build gets a fault, and the check must name it."""

import re
import shutil
from pathlib import Path

import pytest
from abi_probes.planting import GENERATED, ROOT, SUFFIX, compile_module, copy_of_build, edit, probe

from cutesting import environment, headers
from cutesting.echo import stand_ins


def test_a_module_and_a_directory_of_another_major(tmp_path):
    site, other = copy_of_build(tmp_path), tmp_path / "other"
    major, minor = headers.toolkit().version()
    request = {"toolkit": f"{major}.{minor}.0", "imports": ["cuda.bindings.nvrtc"], "foreign": [other]}
    assert probe("majors", site, **request) == {"majors": ""}

    other.mkdir()
    (other / "cuda.h").write_text(f"#define CUDA_VERSION {major - 1}000\n")
    stamp = environment.COMMON / "cmake" / "headers_stamp.c"
    compile_module(site, "nvrtc", GENERATED / "nvrtc.c", stamp, ahead=[other])
    module, directory = probe("majors", site, path=[other], **request)["majors"].splitlines()
    assert module.startswith(f"{Path('cuda/bindings/nvrtc')}{SUFFIX}: its headers' version is {major - 1}000")
    assert directory.startswith(f"{other}: it belongs to another line")


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    """One run, on a build with every fault at once."""
    directory = tmp_path_factory.mktemp("planted")
    site = copy_of_build(directory)
    source = Path(shutil.copy(GENERATED / "driver.c", directory))
    short = re.search(r'"cuMemsetD16\(\)", .name = "us", .type = (&types\[\d+])', source.read_text())[1]
    edit(
        source,
        (r"CUDA_MEMCPY2D_st, srcPitch\)", "CUDA_MEMCPY2D_st, dstPitch /**/)"),
        (r"CUDA_MEMCPY2D_st, dstPitch\)", "CUDA_MEMCPY2D_st, srcPitch)"),
        (r'("CUDA_MEMCPY3D_st", .name = "Depth", .type = )&types\[\d+]', rf"\1{short}"),
        (r'("cuMemsetD32\(\)", .name = "ui", .type = )&types\[\d+]', rf"\1{short}"),
        (r"(\.name = \"compression\w*\", [^\n]*)\.offset = ", r"\1.offset = 1 + "),
        (r'\{"CUDA_ERROR_NOT_READY", \w+', '{"CUDA_ERROR_NOT_READY", 599'),
        (r"CB_LAYOUT\(struct CUtensorMap_st\)", ".size = sizeof(CUtensorMap), .alignment = 8"),
        (r"CB_LAYOUT\(struct CUuuid_st\)", ".size = 32, .alignment = 1"),
        (r'\{"cuMemAlloc_v2", "cuMemAlloc_v2"', '{"cuMemAlloc", "cuMemAlloc"'),
        (r'"cuStreamQuery_ptsz"', '"cuStreamQuery"'),
    )
    compile_module(site, "driver", source)
    edit(
        site / "cuda/bindings/nvjitlink.py",
        (r"\Z", "import enum; InputType = enum.IntEnum('InputType', {**InputType.__members__, 'PTX': 22})"),
        (r"\Z", "\n_add = add_file; add_file = lambda handle, input_type, name: _add(handle, 1, name)"),
    )

    edit(site / "cuda/bindings/nvml.py", (r"(class Memory\(.*\n(?:.*\n)*? +free = \S+\()8, 'u8'", r"\g<1>8, 'u4'"))

    driver = directory / "driver"
    (driver / "cuda-compat").mkdir(parents=True)
    lacking = stand_ins.build("driver", only=headers.api("driver").functions.keys() - {"cuCtxGetDevice"})
    shutil.copy(lacking, driver / "cuda-compat" if environment.target_platform() == "linux-64" else driver)

    baseline = directory / "baseline"
    shutil.copytree(site, baseline, ignore=shutil.ignore_patterns(f"*{SUFFIX}"))
    edit(baseline / "cuda/bindings/cydriver.pxd", (r"cuInit\(unsigned int", "cuInit(unsigned long long"))
    libraries = ["driver", "nvrtc", "nvjitlink", "nvml"]
    return probe("boundary", site, root=ROOT, libraries=libraries, driver=driver, baseline=baseline)


PLANTED = {
    "swapped member": ("layouts", r"CUDA_MEMCPY2D_st\.srcPitch: .*\n.*CUDA_MEMCPY2D_st\.dstPitch: "),
    "narrow member": ("layouts", r"CUDA_MEMCPY3D_st\.Depth: what Python reads for 64 bits"),
    "nested member": ("layouts", r"CUmemAllocationProp_st\.allocFlags\.compressionType: "),
    "enum value": ("layouts", r"CUresult: CUDA_ERROR_NOT_READY is 599, but should be 600"),
    "alignment": ("layouts", r"CUtensorMap_st: an address modulo the alignment"),
    "size": ("layouts", r"CUuuid_st: the size is 32, but should be 16"),
    "direct enum value": ("layouts", r"NVJITLINK_INPUT_PTX is 22, but should be 2"),
    "direct member": ("layouts", r"nvml\.Memory\.free: the width is"),
    "narrow argument": ("calls", r"driver\.cuMemsetD32: .*\bui\b"),
    "lost argument": ("calls", r"nvjitlink\.add_file: what C gets for input_type"),
    "symbol version": ("symbols", r"driver\.cuMemAlloc: the symbol is cuMemAlloc, but should be cuMemAlloc_v2"),
    "stream variant": ("symbols", r"cuStreamQuery with the per-thread .* should be cuStreamQuery_ptsz"),
    "missing export": ("symbols", r"cuCtxGetDevice\w*: (libcuda|nvcuda)\S* does not export it"),
    "changed signature": ("baseline", r"cuInit has wrong signature"),
}


@pytest.mark.parametrize("fault", PLANTED)
def test_the_check_names_the_fault(faults, fault):
    check, pattern = PLANTED[fault]
    assert re.search(pattern, faults[check]), faults[check]


def test_nothing_else_is_blamed(faults):
    assert set(re.findall(r"bindings\.(\S+?):", faults["calls"])) == {
        "driver.cuMemAlloc",
        "driver.cuMemsetD32",
        "nvjitlink.add_file",
    }
