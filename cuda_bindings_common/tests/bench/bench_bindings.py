"""The cost of importing `cuda.bindings`, of every call and of every kind of member."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from cutesting import environment, timing

CASES = "cases.json"
# NVIDIA's has cudart linked in, so ours gets the real one too. With no real driver, most of its functions fail at once.
ON_REAL_LIBRARY = "runtime"

IMPORT = """
from cuda.bindings import driver, nvrtc, runtime
driver.CUresult.CUDA_SUCCESS, runtime.cudaError_t.cudaSuccess, driver.CUDA_MEMCPY3D()
"""


def prepare(directory: Path) -> None:
    import sweep_cases

    from cutesting import headers
    from cutesting.echo import stand_ins
    from cutesting.idle import libraries

    cases = {}
    for name in headers.library_names():
        module = headers.planned(name, environment.REPOSITORY / f"cuda_bindings_{environment.major()}")
        path = directory / stand_ins.soname(module.library.shared_library)
        if name == ON_REAL_LIBRARY:
            path.unlink(missing_ok=True)
        else:
            libraries.build(module, path)
        cases[name] = [*sweep_cases.functions(module)]
        cases[f"{name} members"] = [*sweep_cases.members(module)]
    (directory / CASES).write_text(json.dumps(cases))


def swept() -> Iterator[timing.Case]:
    import numpy
    from cuda.bindings import driver

    directory, room = Path(os.environ["LD_LIBRARY_PATH"]), ctypes.create_string_buffer(1 << 16)
    shared = {"driver": driver, "ctypes": ctypes, "numpy": numpy, "room": ctypes.addressof(room), "_room": room}
    # Once they are loaded, every search for a library finds these.
    for library in directory.glob("lib*.so.*"):
        ctypes.CDLL(str(library))
    for group, cases in json.loads((directory / CASES).read_text()).items():
        with contextlib.suppress(ImportError):
            module = importlib.import_module(f"cuda.bindings.{group.split()[0]}")
            for kind, name, setup, statement in cases:
                names = {"m": module, **shared}
                yield timing.Case(group, kind, name, statement, names, setup, group == ON_REAL_LIBRARY)


def measure() -> dict[str, timing.Reading]:
    from cuda.bindings import driver

    values = (0x7F0012345600, 5, 1.5, 1 << 20) * 4
    types = (ctypes.c_void_p, ctypes.c_int, ctypes.c_float, ctypes.c_size_t) * 4
    names = {
        "driver": driver,
        "kernel": driver.CUfunction(1),
        "stream": driver.CUstream(1),
        "arguments": (values, types),
        "copy": driver.CUDA_MEMCPY3D(),
    }
    launch = "driver.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, stream, arguments, 0)"
    return {
        "import three modules": timing.in_new_process(IMPORT, 0.2),
        "cuCtxGetCurrent()": timing.per_call("driver.cuCtxGetCurrent()", names, 1.0),
        "cuMemAlloc(256)": timing.per_call("driver.cuMemAlloc(256)", names, 1.0),
        "cuLaunchKernel, 16 arguments": timing.per_call(launch, names, 0.8),
        "CUDA_MEMCPY3D()": timing.per_call("driver.CUDA_MEMCPY3D()", names, 0.5),
        "set and get a member": timing.per_call("copy.Height = 5; copy.Height", names, 1.2),
        **timing.sweep(swept()),
    }


if __name__ == "__main__":
    timing.main("cuda.bindings", measure, prepare)
