"""Compile a kernel for this GPU, and compute y = a * x + y with it."""

import numpy as np
from cuda.core import Buffer, Device, LaunchConfig, Program, ProgramOptions, launch

SOURCE = """
extern "C" __global__ void saxpy(float a, const float *x, float *y, size_t n) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
"""
COUNT, BLOCK = 100_003, 256


def main() -> None:
    device = Device()
    device.set_current()
    stream = device.create_stream()
    saxpy = Program(SOURCE, "c++", ProgramOptions(arch=f"sm_{device.arch}")).compile("cubin").get_kernel("saxpy")

    a = np.float32(2.5)
    x, y = np.random.default_rng(0).random((2, COUNT), dtype=np.float32)
    expected = a * x + y
    host_x, host_y = (Buffer.from_handle(array.ctypes.data, array.nbytes, owner=array) for array in (x, y))

    with device.allocate(x.nbytes, stream=stream) as device_x, device.allocate(y.nbytes, stream=stream) as device_y:
        device_x.copy_from(host_x, stream=stream)
        device_y.copy_from(host_y, stream=stream)
        config = LaunchConfig(grid=(COUNT + BLOCK - 1) // BLOCK, block=BLOCK)
        launch(stream, config, saxpy, a, device_x, device_y, np.uint64(COUNT))
        device_y.copy_to(host_y, stream=stream)
    stream.sync()

    np.testing.assert_allclose(y, expected, rtol=1e-6)
    print(f"saxpy of {COUNT} elements on {device.name}: correct")


if __name__ == "__main__":
    main()
