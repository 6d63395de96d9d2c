"""An extension that was compiled against an earlier release's .pxd files, run on this build."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

import tomllib

from abi_probes.results import Mismatch, Result, expect
from abi_probes.subjects import Subject
from cutesting import environment, extensions, memory, native
from cutesting.echo import stand_ins

# NVIDIA's declarations for it clash with those for NVML.
_APART = ("cufile",)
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
    used = {subject.library.name: _shared_functions(baseline, subject) for subject in subjects}
    for library, name, reason in _respelled():
        if name in used.get(library, ()):
            used[library].remove(name)
            result.notes.append(f"cy{library}.{name} has another signature than the baseline's. {reason}")
    result.counts["functions"] += sum(map(len, used.values()))
    if apart := {name: used.pop(name) for name in _APART if used.get(name)}:
        with result.checking(f"the baseline's client of {', '.join(apart)}"):
            _client(baseline, "baseline_cpp_client", apart, "")
    with result.checking("the baseline's client"):
        driver = stand_ins.load("driver")
        client = _client(baseline, "baseline_client", used, _CALLS)
        driver.script("cuMemAlloc", write={"dptr": memory.u64(2**40)})
        expect("what cuMemAlloc returns", client.allocate(2**33), (0, 2**40))
        expect("the size that C gets", driver.last["bytesize"], 2**33)
        expect("NVRTC's major", client.nvrtc_major(), environment.major())


def _respelled() -> Iterator[tuple[str, str, str]]:
    """The capsules that the compat suite knows to differ from NVIDIA's, and holds to that."""
    known = tomllib.loads((environment.COMMON / "tests/compat/known_differences.toml").read_text(encoding="utf-8-sig"))
    for entry in known["difference"]:
        if entry["kind"] == "unequal" and environment.major() in entry.get("majors", [environment.major()]):
            found = filter(None, (re.fullmatch(r"cy(\w+) capsule (\w+)", case) for case in entry["cases"]))
            yield from ((match[1], match[2], entry["reason"]) for match in found)


def _client(baseline: Path, name: str, used: dict[str, list[str]], calls: str) -> ModuleType:
    """At import, Cython checks the signature of each function that an extension uses, so this one uses them all."""
    lines = [f"from cuda.bindings cimport cy{library}" for library, functions in used.items() if functions]
    uses = [f"    keep = <void *>cy{library}.{each}" for library, functions in used.items() for each in functions]
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, f"{name}.pyx")
        source.write_text("\n".join([*lines, "def use_all():", "    cdef void *keep", *uses, calls]))
        try:
            # Some of NVIDIA's declarations need C++.
            return extensions.load(source, baseline, native.CPP_COMPILER)
        except subprocess.CalledProcessError as error:
            raise Mismatch(f"it does not compile against the .pxd files in {baseline}") from error


def _shared_functions(baseline: Path, subject: Subject) -> list[str]:
    """What both the baseline and this line's headers declare: a baseline may come from later headers."""
    path = baseline / "cuda" / "bindings" / f"cy{subject.library.name}.pxd"
    declared = re.findall(r"^cdef [^(\n]*\b(\w+)\(", path.read_text() if path.exists() else "", re.MULTILINE)
    return [name for name in dict.fromkeys(declared) if name in subject.plan.api.functions]
