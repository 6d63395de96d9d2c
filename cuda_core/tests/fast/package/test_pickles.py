"""Pickles name private modules, so those of a release must load wherever the classes have moved since.

To write a release's file, run this one as a script on that release and the simulated driver, with the file's path.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from cuda import core
from cuda.core import graph, typing

RELEASED = Path(__file__).with_name("first_release.pickle")


def picklable():
    device = core.Device(0)
    device.set_current()
    source = 'extern "C" __global__ void one(int x) {}'
    kernel = core.Program(source, "c++", {"no_cache": True}).compile("ptx").get_kernel("one")
    return [
        device,
        device.compute_capability,
        device.properties,
        kernel.arguments_info,
        kernel.occupancy.max_potential_block_size(0, 64)._replace(min_grid_size=1, max_block_size=2),
        core.LaunchConfig(grid=(2, 3), block=4, shmem_size=8),
        core.ObjectCode.from_ptx(b"code", name="name", symbol_mapping={"f<1>": b"_Z1f"}),
        core.ProgramOptions(arch="sm_80", std="c++17"),
        core.LinkerOptions(arch="sm_80", ptx=True),
        core.StreamOptions(priority=-1),
        core.EventOptions(timing_enabled=True),
        core.DeviceMemoryResourceOptions(max_size=1),
        core.PinnedMemoryResourceOptions(numa_id=0),
        core.ManagedMemoryResourceOptions(1, typing.ManagedMemoryLocationType.DEVICE),
        core.MemoryResource(),
        core.LegacyPinnedMemoryResource(),
        core.CUDAError("failed"),
        core.NVRTCError("log"),
        graph.GraphCompleteOptions(device_launch=True),
        graph.GraphDebugPrintOptions(verbose=True),
        graph.GraphCondition(7),
        # A class or a function is pickled by its name, as in a task for another process.
        [getattr(module, name) for module in (core, graph, core.utils) for name in public_callables(module)],
    ]


def public_callables(module):
    return [name for name in sorted(module.__all__) if callable(getattr(module, name))]


def state(item):
    return type(item), item.__reduce_ex__(4)[1:3]


@pytest.mark.usefixtures("simulator")
def test_the_pickles_of_the_first_release_load():
    *loaded, named = pickle.loads(RELEASED.read_bytes())
    *expected, public = picklable()
    for old, new in zip(loaded, expected, strict=True):
        assert type(old) is type(new)
        assert old == new or state(old) == state(new) or repr(old) == repr(new)
    assert len(named) > 25 and all(each in public for each in named)


def test_the_views_of_the_first_release_load():
    """The file has an empty view, and one of `arange(6).reshape(2, 3)[:, ::2]` that was retyped from u4 to i4."""
    empty, retyped = pickle.loads(RELEASED.with_name("first_release_views.pickle").read_bytes())
    for view in (empty, pickle.loads(pickle.dumps(empty))):
        assert (view.ptr, view.shape, view.dtype, view.device_id) == (0, (0,), None, -1)
    assert (retyped.dtype, np.from_dlpack(retyped).tolist()) == (np.int32, [[0, 2], [3, 5]])
    with pytest.raises(TypeError, match="address"):
        pickle.dumps(retyped)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps(picklable(), 4))
