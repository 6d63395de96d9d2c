"""Copies between views, batches, and the layout that clients read."""

import copy
import itertools

import numpy as np
import pytest
from cuda.bindings import driver
from cuda.core import Buffer, Host, utils
from cuda.core.utils import CopyOptions, StridedMemoryView

from cutesting import environment
from cutesting.calls import check
from cutesting.transfers import download, zeros

CUDA_13 = pytest.mark.skipif(environment.major() < 13, reason="needs CUDA 13")
SLICES = {
    "dense": lambda cube: cube[:2],
    "rows": lambda cube: cube[::2],
    "sparse": lambda cube: cube.reshape(2, 3, 8)[..., ::2],
    "reversed": lambda cube: cube[:2, ::-1, ::-1],
    "transposed": lambda cube: cube.reshape(4, 3, 4)[..., :2].T,
}


def view_of(array):
    return StridedMemoryView.from_array_interface(array)


def test_contiguity_is_numpys():
    base = np.zeros((2, 3, 4), "i2")
    for order, cuts in itertools.product(
        itertools.permutations(range(3)), itertools.product(np.s_[:, :1, ::2, ::-1, :0], repeat=3)
    ):
        array = base[cuts].transpose(order)
        layout = StridedMemoryView.from_dlpack(array, -1)._layout
        assert (layout.is_contiguous_c, layout.is_contiguous_f) == (array.flags.c_contiguous, array.flags.f_contiguous)
        in_some_order = any(array.transpose(axes).flags.c_contiguous for axes in itertools.permutations(range(3)))
        assert layout.is_contiguous_any == in_some_order
        assert array.flags.c_contiguous or layout.strides_in_bytes == array.strides


@pytest.mark.parametrize("dtype", ["M8[s]", "S3", [("a", "i4"), ("b", "f8")], [("c", "f4"), ("d", "i8")], "V12"])
def test_the_array_interface_has_the_types_that_dlpack_lacks(dtype):
    assert view_of(np.zeros(2, dtype)).dtype == np.dtype(dtype)


def test_a_copied_view_is_the_same_memory():
    view = StridedMemoryView.from_dlpack(np.zeros((2, 3)).T, -1)
    assert repr(copy.copy(view)) == repr(view)


def test_a_view_is_refused_a_layout_beyond_its_memory():
    with pytest.raises(ValueError, match="too small"):
        view_of(np.zeros(4)).view(view_of(np.zeros(5))._layout)


@pytest.mark.parametrize("source", SLICES)
@pytest.mark.parametrize("target", SLICES)
@pytest.mark.parametrize("strides", [None, (1, 2, 6)], ids=["c", "fortran"])
def test_items_go_to_the_device_and_back(stream, source, strides, target):
    start, whole, expected = SLICES[source](np.arange(48, dtype="i4").reshape(4, 3, 4)), *np.zeros((2, 4, 3, 4), "i4")
    on_device = StridedMemoryView.from_buffer(zeros(96, stream), (2, 3, 4), strides, dtype=start.dtype)
    on_device.copy_from(view_of(start), stream)
    on_device.copy_to(view_of(SLICES[target](whole)), stream)
    SLICES[target](expected)[...] = start
    assert whole.tolist() == expected.tolist()


def test_views_that_are_arranged_alike_take_one_copy(simulator, stream):
    on_device = StridedMemoryView.from_buffer(zeros(192, stream), (2, 3, 4), (1, 2, 6), dtype=np.dtype("f8"))
    simulator.reset()
    on_device.copy_from(view_of(np.zeros((2, 3, 4), order="F")), stream)
    assert len(simulator.calls("cuMemcpyAsync")) == 1


@pytest.mark.parametrize(
    ("target", "error", "words"),
    [
        (np.zeros(3), ValueError, "shapes"),
        (np.zeros(4, "i8"), TypeError, "convert"),
        (np.broadcast_to(np.zeros(1), 4), ValueError, "read-only"),
        (np.lib.stride_tricks.as_strided(np.zeros(1), (4,), (0,)), ValueError, "broadcast"),
    ],
)
def test_a_copy_that_cannot_be_right_is_refused(stream, target, error, words):
    with pytest.raises(error, match=words):
        view_of(np.zeros(4)).copy_to(view_of(target), stream)


@pytest.mark.parametrize(
    "options",
    [
        None,
        CopyOptions(dst_location_hint=Host()),
        [CopyOptions(), CopyOptions("any"), CopyOptions(overlap_mode="prefer_overlap_with_compute")],
        pytest.param(CopyOptions("during_api_call"), marks=CUDA_13),
    ],
)
def test_a_batch_copies_each_pair(stream, options):
    sources, targets = ([zeros(size, stream) for size in (1, 2, 3)] for _ in range(2))
    for source in sources:
        source.fill(source.size, stream=stream)
    stream.sync()
    utils.copy_batch(stream, sources, targets, options=options)
    assert [download(target, stream) for target in targets] == [[1], [2, 2], [3, 3, 3]]


def test_a_wrong_batch_is_refused(device, stream):
    one, other, longer = zeros(4, stream), zeros(4, stream), zeros(8, stream)
    for error, words, arguments in [
        (TypeError, "sequence", (stream, one, other)),
        (ValueError, "length", (stream, [one], [other, longer])),
        (ValueError, "size", (stream, [one], [longer])),
        (TypeError, "Buffer", (stream, [one], [3])),
        (TypeError, "(?i)legacy", (type(stream).from_handle(1), [one], [other])),
    ]:
        with pytest.raises(error, match=words):
            utils.copy_batch(*arguments)
    with pytest.raises(ValueError, match="src_access_order"):
        CopyOptions("soon")
    builder = device.create_graph_builder().begin_building()
    with pytest.raises(TypeError, match="graph"):
        utils.copy_batch(builder, [one], [other])
    builder.end_building().close()


@pytest.fixture
def managed(stream):
    pointers = [check(driver.cuMemAllocManaged(4096, 1)) for _ in range(2)]
    yield [Buffer.from_handle(pointer, 4096) for pointer in pointers]
    stream.sync()
    for pointer in pointers:
        check(driver.cuMemFree(pointer))


def test_a_prefetch_keeps_the_contents(device, stream, managed):
    managed[1].fill(5, stream=stream)
    utils.prefetch_batch(stream, managed, device)
    utils.prefetch_batch(stream, managed, [Host(), Host(0)])
    assert set(download(managed[1], stream)) == {5}
    with pytest.raises(ValueError, match="managed"):
        utils.prefetch_batch(stream, [zeros(4, stream)], device)
    with pytest.raises(TypeError, match=r"Device.*Host"):
        utils.prefetch_batch(stream, managed, 0)


def test_a_discard_loses_the_contents(simulator, device, stream, managed):
    for discard in (utils.discard_batch, lambda *both: utils.discard_prefetch_batch(*both, device)):
        managed[1].fill(5, stream=stream)
        if environment.major() < 13:
            with pytest.raises(NotImplementedError, match="CUDA 13"):
                discard(stream, managed)
        else:
            discard(stream, managed)
            assert 5 not in download(managed[1], stream)
