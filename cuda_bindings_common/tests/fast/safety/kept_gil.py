"""Prints whether each named function of a real library takes a lock once that is set up, and then compiling."""

import contextlib
import ctypes
import sys

from cuda.bindings import nvfatbin, nvjitlink, nvrtc, nvvm
from cuda.bindings._loader import FunctionNotFoundError

from cutesting import calls


def main():
    counter, *names = sys.argv[1:]
    locks = ctypes.c_int.in_dll(ctypes.CDLL(counter), "locks")
    with calls.program(b"__global__ void k() {}") as program:
        calls.compile_program(program, b"-arch=sm_80")
        ptx = calls.output(program, "PTX")
        link = nvjitlink.create(2, ["-arch=sm_80", "-no-cache"])
        nvjitlink.add_data(link, nvjitlink.InputType.PTX, ptx, len(ptx), "k.ptx")
        nvjitlink.complete(link)
        handles = {nvrtc: program, nvjitlink: link, nvvm: nvvm.create_program(), nvfatbin: None}
        for library, _, name in (each.partition(".") for each in names):
            module = sys.modules[f"cuda.bindings.{library}"]
            argument = [1] if "string" in name.lower() else [handles[module]] * name.lower().endswith("size")
            for _ in range(2):
                locks.value = 0
                # Some outputs do not exist, which is an answer too, and an older library lacks some functions.
                with contextlib.suppress(nvjitlink.nvJitLinkError, nvvm.nvvmError, FunctionNotFoundError):
                    getattr(module, name)(*argument)
            print(f"{library}.{name}", locks.value)
            locks.value = -1
    locks.value = 0
    calls.cubin(b"__global__ void k() {}", 8, 0)
    print("compiling", locks.value)
