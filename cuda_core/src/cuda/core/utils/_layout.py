"""Layouts that are derived from others. What a view reads of its layout is in the compiled base class."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from cuda.core.utils._native import LayoutBase

# An axis's extent and stride.
_Axis = tuple[int, int]
_Index = int | slice


class Layout(LayoutBase):
    """How an array's items are arranged. Strides count items, and None means C order.

    `slice_offset` is the number of items from the start of the memory to the one whose indices are all 0.
    """

    __slots__ = ()

    @classmethod
    def dense(cls, shape: Sequence[int], itemsize: int, stride_order: str | Sequence[int] = "C") -> Layout:
        """One without gaps. `stride_order` is `C`, `F`, or the axes from the slowest to the fastest."""
        axes = range(len(shape))
        if not isinstance(stride_order, str):
            order = _permutation(stride_order, len(shape))
        elif stride_order in ("C", "F"):
            order = [*axes] if stride_order == "C" else [*reversed(axes)]
        else:
            raise ValueError(f"stride_order must be 'C', 'F' or a permutation of the axes, not {stride_order!r}")
        strides, step = [0] * len(shape), int(all(shape))
        for axis in reversed(order):
            strides[axis], step = step, step * shape[axis]
        return cls(shape, strides, itemsize)

    @classmethod
    def dense_like(cls, other: Layout, stride_order: str | Sequence[int] = "K") -> Layout:
        """As `dense`, with the shape and the itemsize of `other`. `K` keeps its order of the axes too."""
        return cls.dense(other.shape, other.itemsize, other.stride_order if stride_order == "K" else stride_order)

    def to_dense(self, stride_order: str | Sequence[int] = "K") -> Layout:
        """`dense_like` of this layout."""
        return self.dense_like(self, stride_order)

    @property
    def stride_order(self) -> tuple[int, ...]:
        """The axes, from the longest stride to the shortest."""
        keys = [(-abs(stride), -extent) for extent, stride in self._axes()]
        return tuple(range(self.ndim) if self.strides is None else sorted(range(self.ndim), key=keys.__getitem__))

    @property
    def is_unique(self) -> bool:
        """Whether no two items share a place. It may be False for strides that interleave and yet never meet."""
        reach = 0
        for stride, extent in sorted((abs(stride), extent) for extent, stride in self._axes() if extent > 1):
            if stride <= reach:
                return not self.volume
            reach += stride * (extent - 1)
        return True

    @property
    def is_dense(self) -> bool:
        """Whether the items fill the memory from its start, without gaps."""
        return self.is_contiguous_any and not self.slice_offset

    @property
    def offset_bounds(self) -> tuple[int, int]:
        """`min_offset` and `max_offset`."""
        return self.min_offset, self.max_offset

    @property
    def slice_offset_in_bytes(self) -> int:
        """`slice_offset` times the itemsize."""
        return self.slice_offset * self.itemsize

    def required_size_in_bytes(self) -> int:
        """The size of the least memory that holds all the items."""
        if self.min_offset < 0:
            raise ValueError(f"the strides {self.strides} reach before the start of the memory. Use to_dense().")
        return (self.max_offset + 1) * self.itemsize

    def permuted(self, axis_order: Sequence[int]) -> Layout:
        """With the axes in that order."""
        axes = self._axes()
        return self._with([axes[axis] for axis in _permutation(axis_order, self.ndim)])

    def reshaped(self, shape: Sequence[int]) -> Layout:
        """The same items, in C order, under another shape. One extent may be -1. Raises if that would take a copy."""
        extents = _resolved(shape, self.volume)
        if not self.volume:
            return self._with((extent, 0) for extent in extents)
        runs, axes = self.squeezed().flattened()._axes(), []
        left, step = runs.pop()
        for extent in reversed(extents):
            if left == 1 and extent > 1:
                left, step = runs.pop()
            if left % extent:
                raise ValueError(f"the strides {self.strides} cannot be split or merged into the shape {tuple(shape)}")
            axes.append((extent, step))
            left, step = left // extent, step * extent
        return self._with(reversed(axes))

    def flattened_axis_mask(self) -> int:
        """Bit N is set if axis N can be merged into the one before it."""
        axes = self._axes()
        return sum(1 << axis for axis in range(1, self.ndim) if axes[axis - 1][1] == math.prod(axes[axis]))

    def flattened(self, start_axis: int = 0, end_axis: int = -1, mask: int | None = None) -> Layout:
        """Merges the neighbours that one stride can step through, among those of the range, or else of `mask`."""
        if not self.ndim:
            return self._with([(1, 1)])
        if mask is None:
            mask = sum(1 << axis for axis in range(_axis(start_axis, self.ndim) + 1, _axis(end_axis, self.ndim) + 1))
        mask &= self.flattened_axis_mask()
        merged: list[_Axis] = []
        for axis, (extent, stride) in enumerate(self._axes()):
            merged.append((extent * merged.pop()[0] if mask >> axis & 1 else extent, stride))
        return self._with(merged)

    def squeezed(self) -> Layout:
        """Without the axes of one item. An empty layout gets the shape `(0,)`."""
        return self._with([axis for axis in self._axes() if axis[0] != 1] if self.volume else [(0, 0)])

    def unsqueezed(self, axis: int | Sequence[int]) -> Layout:
        """With a new axis of one item at each of these places of the result."""
        given = axis if isinstance(axis, Sequence) else [axis]
        axes = self._axes()
        for place in sorted(_distinct(given, self.ndim + len(given))):
            after_all = axes[-1][1] if axes else 1
            axes.insert(place, (1, math.prod(axes[place]) if place < len(axes) else after_all))
        return self._with(axes)

    def broadcast_to(self, shape: Sequence[int]) -> Layout:
        """Repeats the items along new leading axes, and along those of one item, by a stride of 0."""
        axes = [(1, 0)] * (len(shape) - self.ndim) + self._axes()
        if len(axes) != len(shape) or any(old not in (1, new) for (old, _), new in zip(axes, shape, strict=True)):
            raise ValueError(f"the shape {self.shape} cannot be broadcast to {tuple(shape)}")
        return self._with((new, stride if old == new else 0) for (old, stride), new in zip(axes, shape, strict=True))

    def repacked(self, itemsize: int, data_ptr: int = 0, axis: int = -1, keep_dim: bool = True) -> Layout:
        """The same bytes as items of another size, split or joined along `axis`, whose stride must be 1.

        Joined items must be aligned at `data_ptr`. Without `keep_dim`, an axis that becomes one item is dropped.
        """
        old, axes = self.itemsize, self._axes()
        if itemsize == old:
            return self
        if itemsize <= 0 or max(old, itemsize) % min(old, itemsize):
            raise ValueError(f"one of the itemsizes {old} and {itemsize} must be a multiple of the other")
        axis = _axis(axis, self.ndim)
        if axes[axis][1] != 1 or not axes[axis][0]:
            raise ValueError(f"axis {axis} must have items and the stride 1, but the layout is {self}")
        if itemsize > old and self._alignment(data_ptr, axis) % itemsize:
            raise ValueError(
                f"the bytes of axis {axis}, the other strides, the offset and data_ptr must be divisible by {itemsize}"
            )
        packed = axes[axis][0] * old // itemsize
        axes = [(extent, stride * old // itemsize) for extent, stride in axes]
        axes[axis : axis + 1] = [(packed, 1)] if keep_dim or packed != 1 else []
        return self._with(axes, self.slice_offset_in_bytes // itemsize, itemsize)

    def max_compatible_itemsize(self, max_itemsize: int = 16, data_ptr: int = 0, axis: int = -1) -> int:
        """The largest divisor of `max_itemsize` that `repacked` can join the items to; or else their own size."""
        if max_itemsize < self.itemsize:
            raise ValueError(f"max_itemsize, {max_itemsize}, is less than the itemsize, {self.itemsize}")
        axis = _axis(axis, self.ndim)
        extent, stride = self._axes()[axis]
        largest = math.gcd(max_itemsize, self._alignment(data_ptr, axis))
        return largest if extent and stride == 1 and largest % self.itemsize == 0 else self.itemsize

    def sliced(self, slices: _Index | tuple[_Index, ...]) -> Layout:
        """As NumPy's indexing of the leading axes by integers and slices. `layout[slices]` is the same."""
        given = slices if isinstance(slices, tuple) else (slices,)
        if len(given) > self.ndim:
            raise ValueError(f"{len(given)} indices are too many for the shape {self.shape}")
        axes, kept, offset = self._axes(), [], self.slice_offset
        for index, (extent, stride) in zip(given, axes, strict=False):
            if isinstance(index, slice):
                chosen = range(extent)[index]
                kept.append((len(chosen), stride * chosen.step))
                offset += stride * chosen.start if chosen else 0
            elif -extent <= operator.index(index) < extent:
                offset += stride * (index % extent)
            else:
                raise ValueError(f"the index {index} is out of range for an axis of {extent} items")
        kept += axes[len(given) :]
        return self._with(kept if all(extent for extent, _ in kept) else [(extent, 0) for extent, _ in kept], offset)

    __getitem__ = sliced

    def __repr__(self) -> str:
        offset = f", slice_offset={self.slice_offset}" if self.slice_offset else ""
        return f"Layout(shape={self.shape}, strides={self.strides}, itemsize={self.itemsize}{offset})"

    def __eq__(self, other: object) -> bool:
        return self.__reduce__() == other.__reduce__() if isinstance(other, Layout) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return Layout, (self.shape, self.strides, self.itemsize, False, self.slice_offset)

    def _axes(self) -> list[_Axis]:
        return list(zip(self.shape, self.explicit_strides(), strict=True))

    def _with(self, axes: Iterable[_Axis], offset: int | None = None, itemsize: int | None = None) -> Layout:
        shape, strides = [*zip(*axes, strict=True)] or ((), ())
        return Layout(shape, strides, itemsize or self.itemsize, False, self.slice_offset if offset is None else offset)

    def _alignment(self, data_ptr: int, axis: int) -> int:
        """The most bytes that divide the start and the length of every run of items along `axis`."""
        steps = [extent if place == axis else stride for place, (extent, stride) in enumerate(self._axes())]
        return math.gcd(data_ptr, self.itemsize * math.gcd(self.slice_offset, *steps))


def _axis(axis: int, ndim: int) -> int:
    if not -ndim <= operator.index(axis) < ndim:
        raise ValueError(f"axis {axis} is out of range for {ndim} dimensions")
    return axis % ndim


def _distinct(axes: Sequence[int], ndim: int) -> list[int]:
    places = [_axis(axis, ndim) for axis in axes]
    if len(set(places)) != len(places):
        raise ValueError(f"{tuple(axes)} names an axis twice")
    return places


def _permutation(axes: Sequence[int], ndim: int) -> list[int]:
    if len(axes) != ndim:
        raise ValueError(f"{tuple(axes)} is no permutation of {ndim} axes")
    return _distinct(axes, ndim)


def _resolved(shape: Sequence[int], volume: int) -> list[int]:
    """The shape, with the extent that its -1 stands for."""
    extents = [*map(operator.index, shape)]
    if extents.count(-1) == 1 and (known := -math.prod(extents)) > 0:
        extents[extents.index(-1)] = volume // known
    if min(extents, default=0) < 0 or math.prod(extents) != volume:
        raise ValueError(f"{volume} items cannot take the shape {tuple(shape)}, in which at most one extent may be -1")
    return extents
