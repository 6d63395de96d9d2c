"""Sum each half of an array on a stream of its own. Events order the streams and time the work."""

import numpy as np
from cuda.core import Buffer, Device, EventOptions, LaunchConfig, Program, ProgramOptions, launch

SOURCE = """
extern "C" __global__ void add_up(const unsigned *values, unsigned begin, unsigned end, unsigned long long *total) {
    extern __shared__ unsigned long long sums[];
    unsigned long long sum = 0;
    for (unsigned i = begin + blockIdx.x * blockDim.x + threadIdx.x; i < end; i += gridDim.x * blockDim.x)
        sum += values[i];
    sums[threadIdx.x] = sum;
    for (unsigned step = blockDim.x / 2; step; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
    }
    if (threadIdx.x == 0) atomicAdd(total, sums[0]);
}
"""
COUNT, BLOCK = 1_000_001, 256


def main() -> None:
    device = Device()
    device.set_current()
    first, second = device.create_stream(), device.create_stream()
    add_up = Program(SOURCE, "c++", ProgramOptions(arch=f"sm_{device.arch}")).compile("cubin").get_kernel("add_up")
    config = LaunchConfig(grid=64, block=BLOCK, shmem_size=8 * BLOCK)
    timed = EventOptions(timing_enabled=True)

    values = np.random.default_rng(0).integers(2**32, size=COUNT, dtype=np.uint32)
    total = np.zeros(1, np.uint64)
    device_values = device.allocate(values.nbytes, stream=first)
    device_total = device.allocate(total.nbytes, stream=first)
    device_values.copy_from(Buffer.from_handle(values.ctypes.data, values.nbytes, owner=values), stream=first)
    device_total.fill(0, stream=first)

    # The second stream may start once the data is there, and the first may read the total once the second is done.
    uploaded = first.record(options=timed)
    second.wait(uploaded)
    launch(first, config, add_up, device_values, np.uint32(0), np.uint32(COUNT // 2), device_total)
    launch(second, config, add_up, device_values, np.uint32(COUNT // 2), np.uint32(COUNT), device_total)
    first.wait(second.record())
    summed = first.record(options=timed)
    device_total.copy_to(Buffer.from_handle(total.ctypes.data, total.nbytes, owner=total), stream=first)
    first.sync()
    milliseconds = summed - uploaded

    np.testing.assert_array_equal(total, [values.sum(dtype=np.uint64)])
    print(f"sum of {COUNT} elements in {milliseconds:.3f} ms: correct")


if __name__ == "__main__":
    main()
