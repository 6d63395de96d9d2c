"""Capture two steps of the Fibonacci recurrence as a graph, then launch that graph many times."""

import numpy as np
from cuda.core import Buffer, Device, LaunchConfig, Program, ProgramOptions, launch

SOURCE = 'extern "C" __global__ void add(unsigned *to, const unsigned *from) { to[threadIdx.x] += from[threadIdx.x]; }'
COUNT, LAUNCHES = 128, 15


def main() -> None:
    device = Device()
    device.set_current()
    stream = device.create_stream()
    add = Program(SOURCE, "c++", ProgramOptions(arch=f"sm_{device.arch}")).compile("cubin").get_kernel("add")
    config = LaunchConfig(grid=1, block=COUNT)

    values = np.arange(COUNT, dtype=np.uint32)
    host = Buffer.from_handle(values.ctypes.data, values.nbytes, owner=values)
    a, b = device.allocate(values.nbytes, stream=stream), device.allocate(values.nbytes, stream=stream)
    a.fill(0, stream=stream)
    b.copy_from(host, stream=stream)

    # Nothing runs while the graph is captured.
    builder = device.create_graph_builder().begin_building()
    launch(builder, config, add, a, b)
    launch(builder, config, add, b, a)
    graph = builder.end_building().complete()

    for _ in range(LAUNCHES):
        graph.launch(stream)
    b.copy_to(host, stream=stream)
    stream.sync()

    expected_a, expected_b = 0, np.arange(COUNT)
    for _ in range(LAUNCHES):
        expected_a = expected_a + expected_b
        expected_b = expected_b + expected_a
    np.testing.assert_array_equal(values, expected_b)
    print(f"{LAUNCHES} launches of one graph: correct")


if __name__ == "__main__":
    main()
