"""Prints, as JSON, what the simulated driver is told by each of these programs."""

import json
import os
import tempfile

import numpy as np
from cuda import core
from cuda.bindings import driver
from cuda.core import _tensor_map as maps
from cuda.core import checkpoint, graph, texture, typing, utils

from cutesting import environment
from cutesting.simulator import controls

simulator = controls.load()
device, second = core.Device(0), core.Device(1)
device.set_current()
stream = device.create_stream()
buffer, other = (device.allocate(4096, stream=stream) for _ in range(2))
IS_CUDA_13 = environment.major() >= 13


def streams_and_events():
    device.create_stream(options=core.StreamOptions(nonblocking=False, priority=-2))
    for options in ({}, {"timing_enabled": True, "blocking_sync": True}, {"ipc_enabled": True}):
        stream.record(options=core.EventOptions(**options))


def pools():
    pool = core.DeviceMemoryResource(device, core.DeviceMemoryResourceOptions(ipc_enabled=True, max_size=1 << 22))
    pool.peer_accessible_by = [second]
    if IS_CUDA_13:
        core.ManagedMemoryResource(core.ManagedMemoryResourceOptions(preferred_location=1))
        core.ManagedMemoryResource(core.ManagedMemoryResourceOptions(0, "host_numa"))


def virtual_memory():
    peers = core.VirtualMemoryResourceOptions(peers=[1], peer_access="r", granularity="minimum", addr_align=1 << 22)
    resource = core.VirtualMemoryResource(device, peers)
    resource.modify_allocation(resource.allocate(1), 5 << 20)
    for options in ({"handle_type": "fabric", "self_access": "r"}, {"location_type": "host_numa", "numa_id": 0}):
        core.VirtualMemoryResource(device, core.VirtualMemoryResourceOptions(**options)).allocate(1)


def managed_advice():
    managed = core.ManagedBuffer.from_handle(driver.cuMemAllocManaged(4096, 1)[1], 4096)
    managed.preferred_location, managed.accessed_by = second, [device]
    managed.prefetch(second, stream=stream)
    if IS_CUDA_13:
        managed.read_mostly, managed.preferred_location = True, core.Host(0)
        managed.discard_prefetch(core.Host.numa_current(), stream=stream)
        utils.prefetch_batch(stream, [managed, managed], [device, core.Host()])
        options = utils.CopyOptions("any", second, core.Host(0), "prefer_overlap_with_compute")
        utils.copy_batch(stream, [buffer], [other], options=options)
        buffer.copy_to(other, stream=stream, options=utils.CopyOptions("during_api_call"))


def green_contexts():
    groups, _ = device.resources.sm.split(core.SMResourceOptions(count=[2, 2]))
    device.create_context(core.ContextOptions(groups)).create_stream(core.StreamOptions(priority=-1))
    if IS_CUDA_13:
        device.resources.sm.split(core.SMResourceOptions([2, None], 2, [2, 0], [True, False]))
        device.create_context(core.ContextOptions([groups[0], device.resources.workqueue]))


def arrays():
    for kind in typing.ArrayFormatType:
        device.create_opaque_array(texture.OpaqueArrayOptions((2, 3, 4), kind, 2, is_surface_load_store=True))
    device.create_mipmapped_array(texture.MipmappedArrayOptions((8, 4), np.uint8, 4, 3))


def textures():
    item, describe = {"format": "int16", "num_channels": 2}, texture.ResourceDescriptor
    device.create_texture_object(resource=describe.from_linear(buffer, **item, size_bytes=64))
    rows = describe.from_pitch2d(buffer, **item, width=3, height=5, pitch_bytes=64)
    flags = ("normalized_coords", "srgb", "disable_trilinear_optimization", "seamless_cubemap")
    for options in (
        *({flag: True} for flag in flags),
        *({"address_mode": mode} for mode in ("mirror", ("wrap", "border"))),
        {"filter_mode": "linear", "read_mode": "normalized_float", "max_anisotropy": 4, "border_color": (1, 2, 3, 4)},
        {"mipmap_filter_mode": "linear", "mipmap_level_bias": 0.5},
        {"min_mipmap_level_clamp": 1, "max_mipmap_level_clamp": 3},
    ):
        device.create_texture_object(resource=rows, options=texture.TextureObjectOptions(**options))


def tensor_maps():
    def view(shape, strides=None, dtype="f4"):
        return utils.StridedMemoryView.from_buffer(buffer, shape, strides, dtype=np.dtype(dtype))

    for dtype in ("u1", "u2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"):
        view((64,), dtype=dtype).as_tensor_map((16,))
    view((4, 16), (32, 1)).as_tensor_map(
        (2, 16),
        element_strides=(2, 1),
        swizzle=maps.TensorMapSwizzle.SWIZZLE_64B,
        l2_promotion=maps.TensorMapL2Promotion.L2_256B,
        oob_fill=maps.TensorMapOOBFill.NAN_REQUEST_ZERO_FMA,
    )
    kind, interleave = maps.TensorMapDataType.TFLOAT32, maps.TensorMapInterleave.INTERLEAVE_16B
    view((2, 4, 64)).as_tensor_map((1, 2, 4), data_type=kind, interleave=interleave)


def graphics():
    core.GraphicsResource.from_gl_buffer(3, flags="write_discard")
    core.GraphicsResource.from_gl_image(4, 0xDE1, flags=("surface_load_store", "texture_gather"))


def checkpoints():
    process = checkpoint.Process(os.getpid())
    process.lock(7)
    process.checkpoint()
    process.restore({device.uuid: second.uuid, second.uuid: device.uuid})
    process.unlock()


def definitions():
    definition = graph.GraphDefinition()
    definition.memset(buffer, b"\1\2", 4, 2, 64).update(value=7)
    definition.instantiate(graph.GraphCompleteOptions(device_launch=True))
    definition.allocate(64, peer_access=[1]).if_else(definition.create_condition(3))
    definition.while_loop(definition.create_condition()).switch(definition.create_condition(0), 3)
    definition.instantiate(graph.GraphCompleteOptions(True, stream, False, True))


def captures():
    modes = ("global", "thread_local", "relaxed")
    builder, *_ = (stream.create_graph_builder().begin_building(mode).end_building() for mode in modes)
    with tempfile.TemporaryDirectory() as folder:
        for field in vars(graph.GraphDebugPrintOptions()):
            builder.debug_dot_print(os.path.join(folder, "dot"), graph.GraphDebugPrintOptions(**{field: True}))


told = {}
for program in (
    *(streams_and_events, pools, virtual_memory, managed_advice, green_contexts, arrays, textures, tensor_maps),
    *(graphics, definitions, captures),
    # NVIDIA's has none on CUDA 12.
    *[checkpoints] * IS_CUDA_13,
):
    simulator.reset()
    program()
    # The driver has several functions for one effect. NVIDIA's also withdraws all access before it destroys a pool.
    lines = [line.partition(": ")[2] for line in simulator.arguments()]
    told[program.__name__] = sorted(line for line in lines if not line.endswith("access=0"))
print(json.dumps(told))
