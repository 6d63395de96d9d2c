"""Calls every public function, method, setter and option with one wrong argument at a time, on the simulator.

It prints the number of calls. After a crash, the last line of the file `calls` names the culprit.
"""

import contextlib
import dataclasses
import inspect
import os
import sys
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
from cuda import core
from cuda.bindings import driver
from cuda.core import checkpoint, graph, system, texture, utils

from cutesting import kernels

warnings.simplefilter("ignore")
device = core.Device(0)
device.set_current()
stream, code = device.create_stream(), kernels.load(device)
kernel, config = code.get_kernel("nothing"), core.LaunchConfig(grid=1, block=1)
managed = driver.cuMemAllocManaged(4096, 1)[1]
JOURNAL = os.open("calls", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
ARRAY = {"shape": (4, 4), "format": "uint8", "num_channels": 1, "is_surface_load_store": True}
PTX = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry nothing() { ret; }"


def buffer():
    return device.allocate(4096, stream=stream)


def closed(thing):
    thing.close()
    return thing


def destroyed():
    (node := graph.GraphDefinition().empty()).destroy()
    return node


def building():
    return device.create_graph_builder().begin_building()


def array():
    return device.create_opaque_array(ARRAY)


def resource():
    return texture.ResourceDescriptor.from_opaque_array(array())


def view():
    return utils.StridedMemoryView.from_buffer(buffer(), (4, 16), dtype=np.dtype("f4"))


def descriptor(handle_type="posix_fd" if sys.platform == "linux" else "fabric"):
    return core.VirtualMemoryResource(device, {"handle_type": handle_type}).allocate(1).ipc_descriptor


def shared():
    return core.DeviceMemoryResource(device, {"ipc_enabled": sys.platform == "linux"})


NODES = [
    lambda to: to.launch(config, kernel),
    lambda to: to.memset(buffer(), 1, 4),
    lambda to: to.memcpy(buffer(), buffer(), 4),
    lambda to: to.embed(graph.GraphDefinition()),
    lambda to: to.record(device.create_event()),
    lambda to: to.callback(int),
]


def executable(add):
    node = add(definition := graph.GraphDefinition())
    return definition.instantiate()[node]


SUBJECTS = [
    *(lambda module=module: module for module in (core, checkpoint, system, utils)),
    lambda: device,
    lambda: kernel,
    lambda: kernel.occupancy,
    lambda: kernel.attributes,
    lambda: code,
    lambda: core.LaunchConfig(grid=1, block=1),
    device.create_stream,
    device.create_event,
    device.create_graph_builder,
    lambda: device.create_context({"resources": [device.resources.sm]}),
    lambda: device.resources.sm,
    buffer,
    lambda: core.ManagedBuffer.from_handle(managed, 4096),
    lambda: core.ManagedBuffer.from_handle(managed, 4096).accessed_by,
    shared,
    lambda: shared().peer_accessible_by,
    core.PinnedMemoryResource,
    core.LegacyPinnedMemoryResource,
    lambda: core.GraphMemoryResource(device),
    lambda: core.GraphMemoryResource(device).attributes,
    lambda: core.VirtualMemoryResource(device),
    descriptor,
    lambda: descriptor("fabric"),
    lambda: core.GraphicsResource.from_gl_buffer(1),
    lambda: core.Program("", "c++"),
    lambda: core.Linker(code),
    lambda: checkpoint.Process(os.getpid()),
    array,
    resource,
    lambda: device.create_mipmapped_array({**ARRAY, "num_levels": 2}),
    lambda: device.create_texture_object(resource=resource()),
    view,
    lambda: view().as_tensor_map((2, 4)),
    utils.InMemoryProgramCache,
    lambda: utils.FileStreamProgramCache("cache"),
    building,
    lambda: building().end_building(),
    graph.GraphDefinition,
    lambda: graph.GraphDefinition().instantiate(),
    lambda: graph.GraphDefinition().empty(),
    lambda: graph.GraphDefinition().empty().succ,
    destroyed,
    *(lambda add=add: add(graph.GraphDefinition()) for add in NODES),
    *(lambda add=add: executable(add) for add in NODES),
    lambda: system.Device(0),
    lambda: system.Device(0).get_clock("sm"),
    lambda: system.Device(0).get_fan(),
    lambda: system.Device(0).temperature,
    lambda: system.Device(0).inforom,
    lambda: system.Device(0).mig,
    lambda: system.Device(0).register_events("clock"),
    lambda: system.register_events("bind"),
]

# What uses each class of options, and the fields that it needs.
USERS = {
    core.StreamOptions: (lambda options: device.create_stream(options=options), {}),
    core.EventOptions: (device.create_event, {}),
    core.ContextOptions: (device.create_context, {}),
    core.SMResourceOptions: (device.resources.sm.split, {}),
    core.WorkqueueResourceOptions: (lambda options: device.resources.workqueue.configure(options), {}),
    core.DeviceMemoryResourceOptions: (lambda options: core.DeviceMemoryResource(0, options), {}),
    core.PinnedMemoryResourceOptions: (core.PinnedMemoryResource, {}),
    core.ManagedMemoryResourceOptions: (core.ManagedMemoryResource, {}),
    core.VirtualMemoryResourceOptions: (lambda options: core.VirtualMemoryResource(0, options).allocate(1), {}),
    core.TensorMapDescriptorOptions: (lambda options: view().as_tensor_map(options=options), {"box_dim": (2, 4)}),
    core.ProgramOptions: (lambda options: options.as_bytes("nvrtc"), {}),
    core.LinkerOptions: (lambda options: core.Linker(code, options=options).link("cubin"), {}),
    texture.OpaqueArrayOptions: (device.create_opaque_array, ARRAY),
    texture.MipmappedArrayOptions: (device.create_mipmapped_array, {**ARRAY, "num_levels": 2}),
    texture.TextureObjectOptions: (
        lambda options: device.create_texture_object(resource=resource(), options=options),
        {},
    ),
    graph.GraphCompleteOptions: (lambda options: graph.GraphDefinition().instantiate(options), {}),
    utils.CopyOptions: (lambda options: buffer().copy_to(stream=stream, options=options), {}),
}

# A value that is right for a parameter, by its name. Any other gets 1.
RIGHT = {
    name: make
    for names, make in {
        "stream": lambda: stream,
        "buffer buf dst src": buffer,
        "srcs dsts": lambda: [buffer()],
        "buffers": lambda: [core.ManagedBuffer.from_handle(managed, 4096)],
        "ptr dptr handle": lambda: 0,
        "config": lambda: config,
        "kernel": lambda: kernel,
        "event event_or_stream": device.create_event,
        "location locations device_id": lambda: device,
        "device1 device2": lambda: system.Device(0),
        "fn": lambda: int,
        "child source": graph.GraphDefinition,
        "condition": lambda: graph.GraphCondition(1),
        "resource": resource,
        "array": array,
        "other tensor obj": view,
        "stream_ptr": lambda: -1,
        "shape args field_ids fds handles sizes": tuple,
        "format": lambda: "uint8",
        "pitch_bytes": lambda: 32,
        "code module": lambda: PTX,
        "code_type": lambda: "ptx",
        "target_type": lambda: "cubin",
        "key name path": lambda: "nothing",
        "options": dict,
        "mr": lambda: core.VirtualMemoryResource(device),
        "ipc_descriptor": descriptor,
    }.items()
    for name in names.split()
}
NUMBERS = [-1, 0, 2**33, 2**63, 2**64, -(2**70)]
OTHERS = [None, float("nan"), "text\0", b"bytes", object(), (), [None], (2**64, -1), {1: 2}, int]
OTHERS += [closed(buffer()), closed(device.create_stream()), closed(device.create_event()), closed(building())]
OTHERS += [destroyed(), kernel]
# `isinstance` takes these for the real thing, as it does a `weakref.proxy`.
POSERS = [mock.NonCallableMock(spec=kind) for kind in (core.Buffer, core.Context, core.Stream)]
OTHERS += [*POSERS, POSERS[:1]]


def wrong_values(name):
    if name in ("ptr", "handle", "stream_ptr"):
        return OTHERS  # Any number is a raw address, which nobody can check.
    if name in ("count", "buffer_size"):
        return [*OTHERS, -1, 0]  # It would get that many streams or events.
    return OTHERS + NUMBERS + [2**31] * ("size" not in name)


def attempt(label, function, *arguments, **named):
    os.write(JOURNAL, f"{label}\n".encode())
    with contextlib.suppress(Exception):
        try:
            function(*arguments, **named)
        except SystemError as error:
            raise SystemExit(f"{label}: {error!r}") from None


def parameters_of(function):
    with contextlib.suppress(ValueError):
        return [each for each in inspect.signature(function).parameters.values() if each.kind is not each.VAR_KEYWORD]
    return []


def call(function, parameters, wrong, value):
    positional, named = [], {}
    for each in parameters:
        if each is wrong or (each.default is each.empty and each.kind is not each.VAR_POSITIONAL):
            given = value if each is wrong else RIGHT.get(each.name, lambda: 1)()
            if each.kind is each.KEYWORD_ONLY or each.default is not each.empty:
                named[each.name] = given
            else:
                positional.append(given)
    function(*positional, **named)


def try_member(make, name):
    subject = make()
    label, member = f"{type(subject).__name__}.{name}", getattr(type(subject), name, None)
    if inspect.isdatadescriptor(member) or not callable(getattr(subject, name)):
        for value in wrong_values(name) if inspect.isdatadescriptor(member) else ():
            attempt(f"{label} = {value!r}", setattr, subject, name, value)
        return
    function = getattr(subject, name)
    if dataclasses.is_dataclass(function) or name == "HOST_COPY_FN":
        return
    parameters = parameters_of(function)
    for wrong in parameters:
        for value in wrong_values(wrong.name):
            attempt(f"{label}({wrong.name}={value!r})", call, function, parameters, wrong, value)


def use(subject, name):
    if callable(member := getattr(subject, name)):
        call(member, parameters_of(member), None, None)


tried = []
for make in SUBJECTS:
    first = make()
    names = getattr(first, "__all__", None) or [name for name in dir(first) if not name.startswith("_")]
    for name in names:
        # Each kind of node inherits the same methods.
        if (member := getattr(type(first), name, (first, name))) not in tried:
            try_member(make, name)
            tried.append(member)
        if hasattr(first, "close"):
            attempt(f"closed {type(first).__name__}.{name}", use, closed(make()), name)
for kind, (user, needed) in USERS.items():
    for field in dataclasses.fields(kind):
        for value in wrong_values(""):
            attempt(f"{kind.__name__}({field.name}={value!r})", lambda: user(kind(**{**needed, field.name: value})))  # noqa: B023
print(Path("calls").read_bytes().count(b"\n"))
