"""Compile a kernel and the function that it calls apart, then link them with link-time optimisation."""

import numpy as np
from cuda.core import Buffer, Device, LaunchConfig, Linker, LinkerOptions, Program, ProgramOptions, launch

CALLER = """
extern __device__ int transform(int value);

extern "C" __global__ void tabulate(int *out) { out[threadIdx.x] = transform(threadIdx.x); }
"""
CALLEE = "__device__ int transform(int value) { return value * value - 7; }"
COUNT = 256


def main() -> None:
    device = Device()
    device.set_current()
    stream = device.create_stream()
    arch = f"sm_{device.arch}"
    options = ProgramOptions(arch=arch, relocatable_device_code=True, link_time_optimization=True)
    parts = [Program(source, "c++", options).compile("ltoir") for source in (CALLER, CALLEE)]
    linked = Linker(*parts, options=LinkerOptions(arch=arch, link_time_optimization=True)).link("cubin")

    table = np.zeros(COUNT, np.int32)
    with device.allocate(table.nbytes, stream=stream) as buffer:
        launch(stream, LaunchConfig(grid=1, block=COUNT), linked.get_kernel("tabulate"), buffer)
        buffer.copy_to(Buffer.from_handle(table.ctypes.data, table.nbytes, owner=table), stream=stream)
    stream.sync()

    np.testing.assert_array_equal(table, np.arange(COUNT) ** 2 - 7)
    print(f"{len(parts)} units linked for {arch}: correct")


if __name__ == "__main__":
    main()
