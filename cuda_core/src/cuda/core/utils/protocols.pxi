# Views of other libraries' arrays.

@cython.final
@cython.internal
@cython.freelist(8)
cdef class Imported:
    """A capsule's tensor, which goes back to its producer when this is dropped."""

    cdef void *managed
    cdef Deleter deleter
    cdef Tensor *tensor

    def __dealloc__(self):
        if self.deleter != NULL:
            self.deleter(self.managed)


# By an array interface's typestr.
cdef dict interface_dtypes = {}


cdef object protocol(object obj, str name):
    if (found := getattr(obj, name, None)) is None:
        raise BufferError(f"{type(obj).__name__} has no {name}")
    return found


cdef object consumer_stream(object stream_ptr):
    if stream_ptr is None:
        raise BufferError("stream=None is ambiguous with view(). Pass the consumer's stream, or -1 not to wait.")
    # Both protocols forbid 0, and call the legacy stream 1.
    return int(stream_ptr) or 1


cdef ViewBase read_dlpack(object cls, object obj, object ask_device, object stream_ptr):
    cdef ViewBase view = new_instance(cls, ())
    stream = consumer_stream(stream_ptr)
    view.place(ask_device())
    # A host library, such as NumPy, refuses any stream, even for managed memory.
    if view.device_type != CUDA and (view.device_type != CUDA_MANAGED or hasattr(obj, "__array_interface__")):
        stream = None
    try:
        capsule = obj.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = obj.__dlpack__(stream=stream)

    cdef Versioned *versioned
    cdef Unversioned *old
    if PyCapsule_IsValid(capsule, "dltensor_versioned"):
        versioned = <Versioned *>PyCapsule_GetPointer(capsule, "dltensor_versioned")
        PyCapsule_SetName(capsule, "used_dltensor_versioned")
        take_versioned(view, versioned)
    elif PyCapsule_IsValid(capsule, "dltensor"):
        old = <Unversioned *>PyCapsule_GetPointer(capsule, "dltensor")
        PyCapsule_SetName(capsule, "used_dltensor")
        take(view, old, old.deleter, &old.tensor)
    else:
        raise BufferError(f"__dlpack__ must return an unused DLPack capsule, not {capsule!r}")
    view.exporting_obj = obj
    return view


cdef int take(ViewBase view, void *managed, Deleter deleter, Tensor *tensor) except -1:
    cdef Imported imported = Imported.__new__(Imported)
    imported.managed, imported.deleter, imported.tensor = managed, deleter, tensor
    view.keeper = imported
    if tensor != NULL:
        view.ptr, view.dlpack_type = <uintptr_t>tensor.data + tensor.byte_offset, tensor.dtype
    return 0


cdef int take_versioned(ViewBase view, Versioned *managed) except -1:
    """Of another major version, only the deleter may be used."""
    take(view, managed, managed.deleter, &managed.tensor if managed.major == 1 else NULL)
    if managed.major != 1:
        raise BufferError(f"DLPack {managed.major}.{managed.minor} is not supported, only version 1")
    view.readonly = (managed.flags & READ_ONLY) != 0
    return 0


cdef ViewBase read_interface(object cls, object obj, dict interface):
    """The part that NumPy's array interface and CUDA's have in common."""
    if <int>interface.get("version", 0) < 3:
        raise BufferError("only version 3 or later of an array interface is supported")
    if interface.get("mask") is not None:
        raise BufferError("a mask is not supported")
    data, typestr, shape = interface.get("data"), interface.get("typestr"), interface.get("shape")
    if not isinstance(data, (tuple, list)) or typestr is None or shape is None:
        raise BufferError("an array interface needs a shape, a typestr, and as its data (address, read-only)")
    dtype = interface_dtypes.get(typestr)
    if dtype is None:
        dtype = interface_dtype(typestr, interface.get("descr"))
        if dtype.kind != "V":
            interface_dtypes[typestr] = dtype
    cdef ViewBase view = new_instance(cls, ())
    view.layout = new_instance(layout_class, (shape, interface.get("strides"), dtype.itemsize, True))
    view.exporting_obj = view.keeper = obj
    pointer, view.readonly = data
    view.ptr, view.numpy_type = 0 if pointer is None else PyNumber_Index(pointer), dtype
    return view


cdef inline dict as_dict(object interface):
    return interface if type(interface) is dict else dict(interface)


cdef ViewBase read_cuda_interface(object cls, object obj, dict interface, object stream_ptr):
    cdef ViewBase view = read_interface(cls, obj, interface)
    cdef cu.CUpointer_attribute attribute = cu.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
    cdef int ordinal = -1
    cdef void *answer = &ordinal
    stream = consumer_stream(stream_ptr)
    if view.ptr:
        device_count()
        with nogil:
            check(cu.cuPointerGetAttributes(1, &attribute, &answer, view.ptr))
    else:
        # An empty array has no address to ask about.
        ordinal = current_device()
    view.device_type = CUDA
    view.device_id = view.ordinal = max(ordinal, -1)
    producer = interface.get("stream")
    if producer is not None and stream != -1 and stream != producer:
        wait_for_stream(new_stream(stream, NULL, None), new_stream(int(producer), NULL, None))
    return view
