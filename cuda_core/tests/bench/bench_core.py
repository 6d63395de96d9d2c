"""The cost of importing `cuda.core`, and of each operation that a program does in a loop."""

from __future__ import annotations

import contextlib
import ctypes
import threading
from types import SimpleNamespace
from typing import Any

from cutesting import environment, subjects, timing

ADDRESS = 0x7F0012345600
# No operation may take longer than this, as a share of NVIDIA's time.
WORST = 1.15
ARGUMENTS = "x, y, 0x7F0012345800, 64, 1.5, scale, count, flags"
READ = "; v.ptr, v.size, v.shape, v.dtype, v._layout.strides_in_bytes"
# Statements that are their own names, two spaces apart.
PLAIN = """
    Device()  Device(0)  Device(device)  Device.get_all_devices()  Host()
    device.set_current()  device.set_current(context)  device.sync()  device.can_access_peer(0)
    device.compute_capability  device.arch  device.device_id  device.name  device.uuid  device.context
    device.default_stream  device.memory_resource  device.properties.multiprocessor_count  device.properties.clock_rate
    hash(device)  int(device)  device == device
    context.handle  hash(context)  context == context
    stream.sync()  stream.handle  stream.__cuda_stream__()  stream.device  stream.context  stream.priority
    stream.is_nonblocking  stream.is_closed  hash(stream)  stream == other  default.sync()  default.device
    event.sync()  event.is_done  event.handle  event.device  event.context  event.is_timing_enabled
    hash(event)  event == start  end - start
    buffer.handle  buffer.size  buffer.device_id  buffer.is_device_accessible  buffer.is_host_accessible
    buffer.is_managed  buffer.memory_resource  buffer.__dlpack_device__()  hash(buffer)  buffer == x
    x.device_id  x.is_device_accessible  x.owner  managed_buffer.read_mostly
    pool.device_id  pool.handle  pool.attributes.used_mem_current
    kernel.handle  kernel.num_arguments  kernel.arguments_info  kernel.attributes.num_regs  hash(kernel)
    kernel == kernel  code.handle  code.get_kernel("kernel")
    kernel.occupancy.max_active_blocks_per_multiprocessor(128, 0)  kernel.occupancy.max_potential_block_size(0, 0)
    config.grid  config.shmem_size  hash(config)  config == config
    view.ptr  view.shape  view.strides  view.size  view.dtype  view.device_id  view._layout.is_contiguous_c
    view._layout.is_contiguous_f  view._layout.is_contiguous_any  view._layout.strides_in_bytes
    view.__dlpack_device__()
    graph.launch(stream)  graph.upload(stream)  graph.update(built)  graph.handle
"""
OPERATIONS = {
    **{each: each for line in PLAIN.splitlines() for each in line.split("  ") if each},
    "LaunchConfig": "LaunchConfig(grid=(4, 2), block=128)",
    "LaunchConfig, in three dimensions": "LaunchConfig(grid=(400, 2, 3), block=(8, 8, 4), shmem_size=1024)",
    "change a LaunchConfig": "config.grid = (4, 1, 1)",
    "launch, 8 arguments": f"launch(stream, config, kernel, {ARGUMENTS})",
    "launch on a foreign stream": f"launch(foreign, config, kernel, {ARGUMENTS})",
    "launch on the default stream": f"launch(default, config, kernel, {ARGUMENTS})",
    "launch, rarer arguments": "launch(stream, config, kernel, buffer, total, raw, True, pair, count, 1, 2)",
    "launch and wait": f"launch(stream, config, kernel, {ARGUMENTS}); stream.sync()",
    "launch while capturing": f"launch(building, config, kernel, {ARGUMENTS})",
    "host_launch": "host_launch(stream, int)",
    "Kernel.from_handle": "Kernel.from_handle(0x7F0012345600)",
    "create and close an event": "device.create_event().close()",
    "create an event with options": "device.create_event(timed)",
    "create an event with a dict": "device.create_event({'timing_enabled': True})",
    "create and close a stream": "device.create_stream().close()",
    "create a stream with options": "device.create_stream(options=blocking)",
    "wrap a foreign stream": "device.create_stream(foreign)",
    "Stream.from_handle": "Stream.from_handle(0x7F0012345600)",
    "record an event": "stream.record(event)",
    "record a new event": "stream.record()",
    "record a new timed event": "stream.record(options=timed)",
    "wait for an event": "stream.wait(event)",
    "wait for a stream": "stream.wait(other)",
    "wait for a foreign stream": "stream.wait(foreign)",
    "allocate and free": "device.allocate(256, stream=stream).close()",
    "allocate and drop": "pool.allocate(256, stream=stream)",
    "allocate on the default stream": "device.allocate(256, stream=default).close()",
    "allocate on a shared stream": "device.allocate(256, stream=shared).close(shared)",
    "allocate in a with block": "with pool.allocate(256, stream=stream): pass",
    "allocate legacy pinned memory": "legacy.allocate(256).close()",
    "allocate pinned memory": "pinned.allocate(256, stream=stream).close()",
    "allocate managed memory": "managed.allocate(256, stream=stream).close()",
    "allocate from a user's resource": "custom.allocate(256, stream=stream).close()",
    "Buffer.from_handle": "Buffer.from_handle(0x7F0012345600, 256)",
    "Buffer.from_handle with an owner": "Buffer.from_handle(0x7F0012345600, 256, owner=array)",
    "copy a buffer": "x.copy_to(y, stream=stream)",
    "copy on a shared stream": "x.copy_from(y, stream=shared)",
    "copy into a new buffer": "buffer.copy_to(stream=stream)",
    "copy with options": "x.copy_to(y, stream=stream, options=any_order)",
    "copy_batch of 8": "copy_batch(stream, sources, targets)",
    "fill a buffer": "x.fill(0, stream=stream)",
    "fill with bytes": "x.fill(b'abcd', stream=stream)",
    "fill with a NumPy scalar": "x.fill(scale, stream=stream)",
    "prefetch": "managed_buffer.prefetch(device, stream=stream)",
    "prefetch_batch of 8": "prefetch_batch(stream, managed_buffers, device)",
    "export a buffer": "buffer.__dlpack__(max_version=(1, 0))",
    "export a view": "view.__dlpack__(max_version=(1, 0))",
    "NumPy array of a pinned buffer": "from_dlpack(pinned_buffer)",
    "capture a launch": (
        f"b = spare.create_graph_builder().begin_building(); launch(b, config, kernel, {ARGUMENTS}); b.end_building()"
    ),
    "update a graph's kernel": f"explicit[node].update(config=config, kernel=kernel, args=({ARGUMENTS}))",
    "disable a graph's node": "switch.disable()",
    "add a kernel to a graph": f"definition.launch(config, kernel, {ARGUMENTS})",
    "instantiate a graph": "built.complete()",
    "view of a DLPack object": "View.from_dlpack(array, -1)",
    "view of a DLPack object, read": f"v = View.from_any_interface(array, -1){READ}",
    "view of a buffer's DLPack, read": f"v = View.from_dlpack(buffer, -1){READ}",
    "view of an array interface": "View.from_array_interface(array)",
    "view of an array interface, read": f"v = View.from_array_interface(array){READ}",
    "view of a CUDA array interface": "View.from_any_interface(described, -1)",
    "view of a CUDA array interface, read": f"v = View.from_cuda_array_interface(described, -1){READ}",
    "view that waits for its producer": "View.from_cuda_array_interface(produced, 0x7F0012345600)",
    "view of a buffer, read": f"v = View.from_buffer(buffer, (8, 8), (8, 1), dtype=array.dtype){READ}",
    "view with another dtype": "view.view(dtype=count.dtype)",
    "viewable argument": "viewing(array)",
}
# The statements' other names, each made from those before it.
OPERANDS = """
    Buffer, Device, Kernel, LaunchConfig = core.Buffer, core.Device, core.Kernel, core.LaunchConfig
    Stream, launch, View, from_dlpack = core.Stream, core.launch, utils.StridedMemoryView, numpy.from_dlpack
    Host = core.Host
    host_launch = core.host_launch
    copy_batch, any_order = utils.copy_batch, utils.CopyOptions("any")
    prefetch_batch = utils.prefetch_batch
    device = Device(0); device.set_current(); context, default = device.context, device.default_stream
    stream, other, spare, shared = (device.create_stream() for _ in range(4))
    shared.handle  # Other code may capture a stream whose address it has.
    foreign = SimpleNamespace(__cuda_stream__=lambda: (0, ADDRESS))
    blocking, timed = core.StreamOptions(nonblocking=False), core.EventOptions(timing_enabled=True)
    event = stream.record(); start, end = (stream.record(options=timed) for _ in range(2))
    x, y = (Buffer.from_handle(ADDRESS + offset, 256) for offset in (0, 256)); sources, targets = [x] * 8, [y] * 8
    pool, custom, legacy = device.memory_resource, Custom(), core.LegacyPinnedMemoryResource()
    buffer, pinned_buffer = pool.allocate(256, stream=stream), legacy.allocate(256)
    pinned = core.PinnedMemoryResource()
    managed = core.ManagedMemoryResource(); managed_buffer = managed.allocate(256, stream=stream)
    managed_buffers = [managed.allocate(256, stream=stream) for _ in range(8)]
    scale, count, total, pair = numpy.float32(2), numpy.int32(64), numpy.int64(64), numpy.complex64(1)
    flags, raw, array = ctypes.c_uint(1), ctypes.c_uint64(ADDRESS), numpy.zeros((8, 8), numpy.float32)
    code = core.ObjectCode.from_cubin(b"never read"); kernel = code.get_kernel("kernel")
    config = LaunchConfig(grid=4, block=128)
    building, built = (device.create_graph_builder().begin_building() for _ in range(2))
    graph = built.end_building().complete()
    definition = GraphDefinition(); node = definition.launch(config, kernel, *range(8))
    explicit = definition.instantiate(); switch = explicit[node]
    view = View.from_dlpack(array, -1)
    interface = {"shape": (8, 8), "typestr": "<f4", "data": (ADDRESS, False), "strides": (32, 4), "version": 3}
    described = SimpleNamespace(__cuda_array_interface__=interface)
    produced = SimpleNamespace(__cuda_array_interface__=interface | {"stream": ADDRESS + 256})
    viewing = utils.args_viewable_as_strided_memory((0,))(lambda argument: argument.view(-1))
"""


def can_run(code: str) -> bool:
    return "managed" not in code or environment.major() >= 13


def unless_lacking() -> contextlib.suppress:
    """The control of a bundle may be an older release, which runs what it can. Any other failure ends the run."""
    return contextlib.suppress(*[Exception] * subjects.core_is_peer())


def operands() -> dict[str, Any]:
    import numpy
    from cuda import core
    from cuda.core import graph, utils

    class Custom(core.MemoryResource):
        is_device_accessible, is_host_accessible, device_id = True, False, 0

        def allocate(self, size: int, *, stream: Any) -> core.Buffer:
            return core.Buffer.from_handle(ADDRESS, size, mr=self)

        def deallocate(self, ptr: Any, size: int, *, stream: Any) -> None:
            pass

    # The real driver has threads, and locks are cheaper in a process that has none.
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    names = {"core": core, "utils": utils, "numpy": numpy, "ctypes": ctypes, "Custom": Custom, "ADDRESS": ADDRESS}
    names |= {"SimpleNamespace": SimpleNamespace, "GraphDefinition": getattr(graph, "GraphDefinition", None)}
    for line in filter(can_run, OPERANDS.splitlines()):
        with unless_lacking():
            exec(line.strip(), names)
    return names


def measure() -> dict[str, timing.Reading]:
    names, readings = operands(), {"import cuda.core": timing.in_new_process("import cuda.core", 0.25)}
    for name, statement in OPERATIONS.items():
        if can_run(statement):
            with unless_lacking():
                readings[name] = timing.per_call(statement, names, WORST)
    return readings


if __name__ == "__main__":
    timing.main("cuda.core", measure)
