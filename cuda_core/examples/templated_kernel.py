"""Instantiate one C++ template for several types, and find each kernel by its C++ name."""

import numpy as np
from cuda.core import Buffer, Device, LaunchConfig, Program, ProgramOptions, launch

SOURCE = """
template <typename T, int Exponent>
__global__ void power(T *values, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    T result = 1;
    for (int k = 0; k < Exponent; k++) result *= values[i];
    values[i] = result;
}
"""
INSTANCES = {"power<int, 3>": (np.int32, 3), "power<float, 2>": (np.float32, 2), "power<double, 5>": (np.float64, 5)}
# Small enough that every power is exact in its type.
COUNT, BLOCK = 1000, 128


def main() -> None:
    device = Device()
    device.set_current()
    stream = device.create_stream()
    program = Program(SOURCE, "c++", ProgramOptions(arch=f"sm_{device.arch}", std="c++17"))
    code = program.compile("cubin", name_expressions=tuple(INSTANCES))
    config = LaunchConfig(grid=(COUNT + BLOCK - 1) // BLOCK, block=BLOCK)

    for name, (dtype, exponent) in INSTANCES.items():
        values = np.arange(COUNT, dtype=dtype)
        host = Buffer.from_handle(values.ctypes.data, values.nbytes, owner=values)
        with device.allocate(values.nbytes, stream=stream) as buffer:
            buffer.copy_from(host, stream=stream)
            launch(stream, config, code.get_kernel(name), buffer, np.uint32(COUNT))
            buffer.copy_to(host, stream=stream)
        stream.sync()
        np.testing.assert_array_equal(values, np.arange(COUNT, dtype=np.int64) ** exponent)
        print(f"{name}: correct")


if __name__ == "__main__":
    main()
