# Both ways between NumPy's dtypes and DLPack's types. As a key, one of those is packed into a number.
cdef dict numpy_types = {}, dlpack_types = {}
# The types of the dtypes seen so far, whose instances need no conversion.
cdef set dtype_classes = set()


cdef class ViewBase:
    """A new one is empty."""

    cdef readonly uintptr_t ptr
    """The address of the item whose indices are all 0."""
    cdef readonly int device_id
    """The device's ordinal, or -1 for ordinary host memory."""
    cdef readonly bint readonly
    """Whether the memory must not be written."""
    cdef readonly object exporting_obj
    """The object that the view was made from."""
    cdef int device_type, ordinal
    # Keeps the memory valid. If it is Imported, `layout` is read from it on first use.
    cdef object keeper
    cdef LayoutBase layout
    # Either may be unknown as yet, which is None or no lanes. Not every type has both.
    cdef object numpy_type
    cdef DataType dlpack_type
    # The bytes that another view of this memory may cover, from the layout's offset 0. Unless set, the layout's own.
    cdef bint is_bounded
    cdef int64_t low, high
    cdef object __weakref__

    def __cinit__(self):
        self.device_type, self.device_id = CPU, -1

    @classmethod
    def from_any_interface(cls, obj, stream_ptr=None):
        """Through DLPack if `obj` has it, and otherwise through the CUDA array interface."""
        if (ask_device := getattr(obj, "__dlpack_device__", None)) is not None and hasattr(obj, "__dlpack__"):
            return read_dlpack(cls, obj, ask_device, stream_ptr)
        interface = getattr(obj, "__cuda_array_interface__", None)
        if interface is None:
            raise NoProtocolError(f"{type(obj).__name__} does not support any data exchange protocol")
        return read_cuda_interface(cls, obj, as_dict(interface), stream_ptr)

    @classmethod
    def from_dlpack(cls, obj, stream_ptr=None):
        """A view of an object with `__dlpack__`."""
        return read_dlpack(cls, obj, protocol(obj, "__dlpack_device__"), stream_ptr)

    @classmethod
    def from_array_interface(cls, obj):
        """A view of host memory, from NumPy's `__array_interface__`."""
        return read_interface(cls, obj, as_dict(protocol(obj, "__array_interface__")))

    @classmethod
    def from_cuda_array_interface(cls, obj, stream_ptr=None):
        """A view of an object with version 3 of `__cuda_array_interface__`."""
        return read_cuda_interface(cls, obj, as_dict(protocol(obj, "__cuda_array_interface__")), stream_ptr)

    @classmethod
    def from_buffer(cls, buffer, shape, strides=None, *, itemsize=None, dtype=None, is_readonly=False):
        """A buffer's bytes as an array. `strides` count items."""
        if not isinstance(buffer, buffer_class):
            raise TypeError(f"buffer must be a Buffer, not {type(buffer).__name__}")
        cdef ViewBase view = new_instance(cls, ())
        if dtype is not None:
            view.numpy_type = known_dtype(dtype)
        elif itemsize is None:
            raise ValueError("Either itemsize or dtype must be specified")
        size = view.numpy_type.itemsize if itemsize is None else itemsize
        view.layout = new_instance(layout_class, (shape, strides, size))
        view.exporting_obj, view.keeper, view.readonly = buffer, held_by(<Resource>buffer), is_readonly
        view.ptr, view.is_bounded, view.high = (<Resource>buffer)._identity, True, (<Resource>buffer)._detail
        view.place(buffer.__dlpack_device__())
        return view.fitted()

    def view(self, layout=None, dtype=None):
        """The same memory with a layout that is derived from its `_layout`, or a dtype of the layout's itemsize."""
        if layout is None and dtype is None:
            return self
        cdef ViewBase view = new_instance(type(self), ())
        view.copy_fields(self)
        if layout is not None:
            if not isinstance(layout, LayoutBase):
                raise TypeError(f"layout must be the _layout of a view, not {type(layout).__name__}")
            view.ptr -= view.layout.slice_offset * view.layout.itemsize
            view.layout = layout
            view.ptr += view.layout.slice_offset * view.layout.itemsize
        if dtype is not None:
            view.numpy_type, view.dlpack_type = known_dtype(dtype), DataType(0, 0, 0)
        return view.fitted()

    def _become(self, ViewBase other not None):
        # A consumer of DLPack counts on this view to keep its memory.
        if self.keeper is not None:
            raise TypeError("a view cannot be changed. Make a new one.")
        self.copy_fields(other)

    @cython.final
    cdef int copy_fields(self, ViewBase other) except -1:
        self.layout = other.arrangement()
        self.ptr, self.readonly = other.ptr, other.readonly
        self.numpy_type, self.dlpack_type = other.numpy_type, other.dlpack_type
        self.exporting_obj, self.keeper = other.exporting_obj, other.keeper
        self.device_type, self.ordinal, self.device_id = other.device_type, other.ordinal, other.device_id
        self.is_bounded = True
        self.low = other.low if other.is_bounded else self.layout.min_offset * self.layout.itemsize
        self.high = other.high if other.is_bounded else (self.layout.max_offset + 1) * self.layout.itemsize
        return 0

    @cython.final
    cdef int place(self, object device) except -1:
        self.device_type, self.ordinal = device
        if self.device_type not in (CPU, CUDA, CUDA_HOST, CUDA_MANAGED):
            raise BufferError(f"DLPack's device type {self.device_type} is not supported")
        self.device_id = -1 if self.device_type == CPU else self.ordinal
        return 0

    @cython.final
    cdef inline LayoutBase arrangement(self):
        with cython.critical_section(self):
            if self.layout is None:
                self.read_layout()
            return self.layout

    @cython.final
    cdef int read_layout(self) except -1:
        if self.keeper is None:
            self.layout = new_instance(layout_class, ((0,), None, 1))
        else:
            self.layout = layout_of((<Imported>self.keeper).tensor)
        return 0

    @cython.final
    cdef ViewBase fitted(self):
        cdef LayoutBase layout = self.layout
        cdef Py_ssize_t itemsize = size_of(self.dlpack_type) if self.numpy_type is None else self.numpy_type.itemsize
        cdef int64_t end = (layout.max_offset + 1) * layout.itemsize
        if itemsize != layout.itemsize and (itemsize or self.numpy_type is not None):
            raise ValueError(
                f"The dtype's itemsize ({itemsize}) does not match the layout's itemsize ({layout.itemsize})."
            )
        if layout.volume and layout.min_offset * layout.itemsize < self.low:
            raise ValueError(f"The strides {layout.strides} reach before the start of the memory.")
        if layout.volume and end > self.high:
            raise ValueError(
                f"Buffer size is too small for the layout. Expected at least {end} bytes, got {self.high} bytes."
            )
        return self

    @cython.final
    cdef int describe(self, Tensor *tensor) except -1:
        """The shape and the strides last as long as the view."""
        cdef LayoutBase layout = self.arrangement()
        if not self.dlpack_type.lanes:
            if (known := dlpack_types.get(self.numpy_type)) is None:
                known = dlpack_types[self.numpy_type] = to_dlpack_type(self.numpy_type)
            self.dlpack_type = DataType(known[0], known[1], known[2])
        tensor[0] = Tensor(
            <void *>self.ptr, self.device_type, self.ordinal, layout.ndim, self.dlpack_type, layout.extents,
            layout.steps, 0
        )
        return 0

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        cdef Tensor tensor
        self.describe(&tensor)
        cdef bint versioned = accept_request(&tensor, max_version, dl_device, copy)
        if self.readonly and not versioned:
            raise BufferError("a read-only view can only be exported to a consumer of DLPack 1.0 or later")
        return new_capsule(self, &tensor, self.readonly, versioned)

    def __dlpack_device__(self):
        return self.device_type, self.ordinal

    @property
    def _layout(self):
        return self.arrangement()

    @property
    def shape(self):
        """The number of items along each axis."""
        return self.arrangement().shape

    @property
    def strides(self):
        """In items, not bytes. None means C order."""
        return self.arrangement().strides

    @property
    def size(self):
        """The number of items."""
        return self.arrangement().volume

    @property
    def dtype(self):
        """The items' NumPy dtype, or None if only their size is known. bfloat16 needs ml_dtypes."""
        with cython.critical_section(self):
            if self.numpy_type is None and self.dlpack_type.lanes:
                self.numpy_type = numpy_type_of(self.dlpack_type)
            return self.numpy_type

    @property
    def is_device_accessible(self):
        """Whether a kernel can use the memory."""
        return self.device_type != CPU


cdef object numpy_type_of(DataType dtype):
    packed = <object>(dtype.code | dtype.bits << 8 | <unsigned int>dtype.lanes << 16)
    if (known := numpy_types.get(packed)) is None:
        known = numpy_types[packed] = from_dlpack_type((dtype.code, dtype.bits, dtype.lanes))
    return known


cdef object known_dtype(object description):
    if type(description) in dtype_classes:
        return description
    dtype = as_dtype(description)
    dtype_classes.add(type(dtype))
    return dtype
