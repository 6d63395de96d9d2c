"""A derived layout must pick the same items as NumPy's own derivation of the array."""

import pickle
import random

import numpy as np
import pytest
from cuda.core._layout import _StridedLayout as Layout
from cuda.core.utils import StridedMemoryView

from cutesting import subjects

pytestmark = pytest.mark.skipif(subjects.core_is_peer(), reason="NVIDIA's needs a driver to derive a host view")


def sliced(pick, array, layout):
    def index(extent):
        if extent and pick.random() < 0.3:
            return pick.randrange(-extent, extent)
        return slice(*(pick.choice([None, None, pick.randint(-4, 4)]) for _ in range(2)), pick.choice([1, 1, 2, -1]))

    indices = tuple(map(index, array.shape[: pick.randint(0, array.ndim)]))
    return array[(*indices, ...)], layout[indices]


def permuted(pick, array, layout):
    order = tuple(pick.sample(range(array.ndim), array.ndim))
    return array.transpose(order), layout.permuted(order)


def reshaped(pick, array, layout):
    first = pick.choice([extent for extent in range(1, 7) if array.size % extent == 0])
    shape = pick.choice([(first, -1), (-1, 1, first)])
    result = array.reshape(shape)
    if array.size and not np.shares_memory(array, result):
        with pytest.raises(ValueError, match="strides"):
            layout.reshaped(shape)
        return array, layout
    return result, layout.reshaped(shape)


def unsqueezed(pick, array, layout):
    axes = tuple(pick.sample(range(-array.ndim - 2, 0), 2))
    return np.expand_dims(array, axes), layout.unsqueezed(axes)


def squeezed(pick, array, layout):
    return array.squeeze() if array.size else array.reshape(0), layout.squeezed()


def flattened(pick, array, layout):
    flat = layout.flattened()
    assert flat.ndim == max(1, array.ndim - layout.flattened_axis_mask().bit_count())
    return array.reshape(flat.shape), flat


def broadcast(pick, array, layout):
    shape = (2, *(3 if extent == 1 else extent for extent in array.shape))
    return np.broadcast_to(array, shape), layout.broadcast_to(shape)


@pytest.mark.parametrize("seed", range(4))
def test_derivations_agree_with_numpy(seed):
    pick, whole = random.Random(seed), np.arange(120, dtype=np.int32).reshape(2, 3, 4, 5)
    for _ in range(100):
        array, view = whole, StridedMemoryView.from_dlpack(whole, -1)
        for derive in pick.choices(
            [sliced, sliced, permuted, reshaped, unsqueezed, squeezed, flattened, broadcast], k=4
        ):
            array, layout = derive(pick, array, view._layout)
            view = view.view(layout)
            assert np.array_equal(np.from_dlpack(view), array)
            # Each item is its own offset.
            offsets = sorted(array.ravel())
            assert layout.offset_bounds == ((offsets[0], offsets[-1]) if offsets else (0, -1))
            assert (layout.is_contiguous_c, layout.is_contiguous_f) == (array.flags["C"], array.flags["F"])
            assert layout.is_unique == (len(set(offsets)) == len(offsets))
            assert layout.is_contiguous_any == array.transpose(layout.stride_order).flags["C"]
            assert layout.to_dense().is_dense and layout.to_dense().required_size_in_bytes() == array.nbytes
            assert pickle.loads(pickle.dumps(layout)) == layout


@pytest.mark.parametrize("dtype", ["u1", "i2", "c8"])
def test_repacking_agrees_with_numpy(dtype):
    array = np.arange(24, dtype=np.float32).reshape(3, 8)
    view = StridedMemoryView.from_dlpack(array, -1)
    part = view._layout[1:, 2:6]
    assert part.max_compatible_itemsize() == 8
    repacked = view.view(part.repacked(np.dtype(dtype).itemsize), dtype)
    assert np.array_equal(np.from_dlpack(repacked), array[1:, 2:6].view(dtype))


def test_dense_layouts():
    assert Layout.dense((5, 3, 7), 1, "F").strides == (1, 5, 15)
    assert Layout.dense((5, 3, 7), 1, (2, 0, 1)).strides == (3, 1, 15)
    assert Layout.dense((5, 4), 4).repacked(16, keep_dim=False) == Layout.dense((5,), 16)
    assert Layout((2, 3), (8, 4), 4, divide_strides=True).strides == (2, 1)


@pytest.mark.parametrize(
    "wrong",
    [
        lambda layout: layout[4],
        lambda layout: layout[0, 0, 0],
        lambda layout: layout.permuted((0, 0)),
        lambda layout: layout.reshaped((-1, -1)),
        lambda layout: layout.reshaped((5,)),
        lambda layout: layout.broadcast_to((6,)),
        lambda layout: layout.unsqueezed(3),
        lambda layout: layout.repacked(3),
        lambda layout: layout.repacked(16),
        lambda layout: layout.repacked(8, data_ptr=4),
        lambda layout: layout.repacked(2, axis=0),
        lambda layout: layout.to_dense("X"),
        lambda layout: Layout((2,), (-1,), 4).required_size_in_bytes(),
        lambda layout: Layout((2**40, 2**40), None, 4),
        lambda layout: Layout((3,), (2**62,), 4),
    ],
)
def test_an_impossible_layout_is_refused(wrong):
    with pytest.raises(ValueError):
        wrong(Layout.dense((4, 6), 4))
