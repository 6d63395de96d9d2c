cdef enum:
    # More axes than this are kept on the heap.
    FEW_AXES = 4


@cython.no_gc
cdef class LayoutBase:
    cdef readonly tuple shape, strides
    cdef readonly Py_ssize_t itemsize, ndim
    cdef readonly int64_t volume, slice_offset
    # The offsets of the first item in memory and of the last; 0 and -1 without items.
    cdef readonly int64_t min_offset, max_offset
    # As in NumPy, an axis of one item may have any stride. "Any" is any order of the axes.
    cdef readonly bint is_contiguous_c, is_contiguous_f, is_contiguous_any
    cdef tuple in_bytes
    # The shape, and the strides even where those are None.
    cdef int64_t *extents
    cdef int64_t *steps
    cdef int64_t room[2 * FEW_AXES]

    def __cinit__(self, shape, strides, itemsize, bint divide_strides=False, int64_t slice_offset=0):
        self.shape, self.itemsize, self.slice_offset = integers(shape), PyNumber_Index(itemsize), slice_offset
        self.ndim = len(self.shape)
        if self.itemsize <= 0:
            raise ValueError(f"itemsize must be positive, got {itemsize}")
        self.extents = self.room
        if self.ndim > FEW_AXES:
            self.extents = <int64_t *>PyMem_Malloc(2 * self.ndim * sizeof(int64_t))
        if self.extents == NULL:
            raise MemoryError
        self.steps = self.extents + self.ndim
        if strides is not None:
            self.read_strides(integers(strides), divide_strides)
        self.measure()
        self.is_contiguous_c, self.is_contiguous_f = self.is_dense_from(self.ndim - 1, -1), self.is_dense_from(0, 1)
        self.is_contiguous_any = self.is_contiguous_c or self.is_contiguous_f or self.is_dense_in_some_order()

    def __dealloc__(self):
        if self.extents != self.room:
            PyMem_Free(self.extents)

    @cython.final
    cdef int read_strides(self, tuple strides, bint in_bytes) except -1:
        cdef Py_ssize_t axis
        if len(strides) != self.ndim:
            raise ValueError(f"the shape {self.shape} and the strides {strides} differ in length")
        for axis in range(self.ndim):
            self.steps[axis] = strides[axis]
            if in_bytes:
                if self.steps[axis] % self.itemsize:
                    raise ValueError(f"the strides {strides} must be divisible by the itemsize, {self.itemsize}")
                self.steps[axis] //= self.itemsize
        if in_bytes:
            self.strides, self.in_bytes = tuple_of(self.steps, self.ndim), strides
        else:
            self.strides = strides
        return 0

    @cython.final
    cdef int measure(self) except -1:
        cdef Py_ssize_t axis
        # Unsigned numbers may wrap around, and the doubles tell whether they did.
        cdef uint64_t volume = 1, low = self.slice_offset, high = self.slice_offset
        cdef double items = 1, span = 1 + abs(<double>self.slice_offset)
        for axis in reversed(range(self.ndim)):
            self.extents[axis] = self.shape[axis]
            if self.extents[axis] < 0:
                raise ValueError(f"the shape {self.shape} has a negative extent")
            if self.strides is None:
                self.steps[axis] = volume
            volume *= self.extents[axis]
            items *= self.extents[axis]
            span += (self.extents[axis] - 1) * abs(<double>self.steps[axis])
            if self.steps[axis] < 0:
                low += <uint64_t>self.steps[axis] * (self.extents[axis] - 1)
            else:
                high += <uint64_t>self.steps[axis] * (self.extents[axis] - 1)
        if items and not max(items, span * self.itemsize) < 9e18:
            raise ValueError(f"the shape {self.shape} with the strides {self.strides} needs too many bytes for 64 bits")
        self.volume = volume
        self.min_offset, self.max_offset = <int64_t>low if volume else 0, <int64_t>high if volume else -1
        return 0

    @cython.final
    cdef bint is_dense_from(self, Py_ssize_t axis, int direction) noexcept:
        """`direction` leads from that axis, the fastest, to the slowest."""
        cdef int64_t expected = 1
        while self.volume and 0 <= axis < self.ndim:
            if self.extents[axis] != 1 and self.steps[axis] != expected:
                return False
            expected *= self.extents[axis]
            axis += direction
        return True

    @cython.final
    cdef bint is_dense_in_some_order(self) noexcept:
        cdef Py_ssize_t axis
        cdef int64_t expected = 1
        while expected < self.volume:
            for axis in range(self.ndim):
                if self.extents[axis] > 1 and self.steps[axis] == expected:
                    expected *= self.extents[axis]
                    break
            else:
                return False
        return True

    @property
    def strides_in_bytes(self):
        cdef Py_ssize_t axis
        with cython.critical_section(self):
            if self.in_bytes is None and self.strides is not None:
                # Python's integers, because the stride of an axis of one item may be as large as it likes.
                itemsize, strides = <object>self.itemsize, PyTuple_New(self.ndim)
                for axis in range(self.ndim):
                    put(strides, axis, self.strides[axis] * itemsize)
                self.in_bytes = strides
            return self.in_bytes

    def explicit_strides(self):
        return tuple_of(self.steps, self.ndim)


cdef void put(tuple new, Py_ssize_t place, object item) noexcept:
    Py_INCREF(item)
    PyTuple_SET_ITEM(new, place, item)


cdef tuple tuple_of(int64_t *values, Py_ssize_t count):
    cdef Py_ssize_t place
    cdef tuple result = PyTuple_New(count)
    for place in range(count):
        put(result, place, values[place])
    return result


cdef tuple integers(object values):
    cdef tuple given = tuple(values)
    for value in given:
        if type(value) is not int:
            return tuple(map(index, given))
    return given


cdef LayoutBase layout_of(Tensor *tensor):
    strides = None if tensor.strides == NULL else tuple_of(tensor.strides, tensor.ndim)
    return new_instance(layout_class, (tuple_of(tensor.shape, tensor.ndim), strides, size_of(tensor.dtype)))


cdef inline Py_ssize_t size_of(DataType dtype) noexcept:
    return (dtype.bits * dtype.lanes + 7) // 8
