"""`long` has 32 bits on Windows. A build that gave it Linux's 64 must not pass the round trip."""

import re
import shutil
from pathlib import Path

import pytest
from abi_probes.planting import GENERATED, ROOT, compile_module, copy_of_build, edit, probe

from cutesting import environment

IS_IN_A_STRUCT = environment.major() >= 13
PLANTED = {"_nvml": "unsigned long"} | ({"runtime": "long"} if IS_IN_A_STRUCT else {})


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    directory = tmp_path_factory.mktemp("planted")
    site = copy_of_build(directory)
    for module, spelling in PLANTED.items():
        source = Path(shutil.copy(GENERATED / f"{module}.c", directory))
        edit(source, (rf"CB_LAYOUT\({spelling}\)", f"CB_LAYOUT({spelling} long)"))
        compile_module(site, module, source)
    return probe("boundary", site, root=ROOT, libraries=["runtime", "nvml"])


@pytest.mark.skipif(not IS_IN_A_STRUCT, reason="no struct of CUDA 12's runtime has a long")
def test_in_a_struct(faults):
    assert re.search(r"runtime\.cuda\w+\.reserved: ", faults["layouts"]), faults


def test_in_a_call(faults):
    assert re.search(r"nvml\.device_get_memory_affinity: ", faults["calls"]), faults
