"""An extension that was compiled against an earlier release's .pxd files, run on this build."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bindings_support import environment, extensions, memory, stand_ins

from abi_probes.results import Mismatch, Result, expect
from abi_probes.subjects import Subject

_CALLS = """
def allocate(size_t size):
    cdef cydriver.CUdeviceptr pointer = 0
    cdef cydriver.CUresult status
    with nogil:
        status = cydriver.cuMemAlloc(&pointer, size)
    return <int>status, pointer

def nvrtc_major():
    cdef int major = 0, minor = 0
    with nogil:
        cynvrtc.nvrtcVersion(&major, &minor)
    return major
"""


def check(baseline: Path, subjects: Sequence[Subject], result: Result) -> None:
    """Cython checks the signature of each function that an extension uses, so this one uses them all."""
    used = {f"cy{subject.library.name}": _shared_functions(baseline, subject) for subject in subjects}
    lines = [f"from cuda.bindings cimport {module}" for module, functions in used.items() if functions]
    uses = [f"    keep = <void *>{module}.{name}" for module, functions in used.items() for name in functions]
    source = environment.cache() / "baseline_client.pyx"
    source.write_text("\n".join([*lines, "def use_all():", "    cdef void *keep", *uses, _CALLS]))
    result.counts["functions"] += len(uses)
    with result.checking("the baseline's client"):
        driver = stand_ins.load("driver")
        try:
            client = extensions.load(source, baseline)
        except subprocess.CalledProcessError as error:
            raise Mismatch(f"it does not compile against the .pxd files in {baseline}") from error
        driver.script("cuMemAlloc", write={"dptr": memory.u64(2**40)})
        expect("what cuMemAlloc returns", client.allocate(2**33), (0, 2**40))
        expect("the size that C gets", driver.last["bytesize"], 2**33)
        expect("NVRTC's major", client.nvrtc_major(), environment.major())


def _shared_functions(baseline: Path, subject: Subject) -> list[str]:
    """What both the baseline and this line's headers declare: a baseline may come from later headers."""
    path = baseline / "cuda" / "bindings" / f"cy{subject.library.name}.pxd"
    declared = re.findall(r"^cdef [^(\n]*\b(\w+)\(", path.read_text() if path.exists() else "", re.MULTILINE)
    return [name for name in dict.fromkeys(declared) if name in subject.twins.api.functions]
