# DLPack's table of C functions, through which a compiled consumer takes and returns views without calling Python.

cdef int allocate_tensor(Tensor *prototype, Versioned **out, void *context, SetError set_error) noexcept with gil:
    """Only the prototype's device, type and shape count."""
    cdef Tensor tensor = prototype[0]
    cdef LayoutBase layout
    cdef uintptr_t address
    try:
        tensor.strides, tensor.byte_offset = NULL, 0
        layout = layout_of(&tensor)
        keeper, address = view_class._new_memory(tensor.device_type, tensor.device_id, layout.volume * layout.itemsize)
        tensor.data, tensor.strides = <void *>address, layout.steps
        out[0] = new_tensor(keeper, &tensor, False)
        return 0
    except Exception as error:
        kind, message = type(error).__name__.encode(), str(error).encode()
        set_error(context, kind, message)
        return -1


cdef int export_tensor(object view, Versioned **out) except -1:
    cdef Tensor tensor
    lend_tensor(view, &tensor)
    out[0] = new_tensor(view, &tensor, (<ViewBase>view).readonly)
    return 0


cdef int adopt_tensor(Versioned *managed, void **out) except -1:
    cdef ViewBase view = new_instance(view_class, ())
    take_versioned(view, managed)
    view.place((managed.tensor.device_type, managed.tensor.device_id))
    Py_INCREF(view)
    out[0] = <void *>view
    return 0


cdef int lend_tensor(object view, Tensor *out) except -1:
    if not isinstance(view, ViewBase):
        raise TypeError(f"this table takes a StridedMemoryView, not {type(view).__name__}")
    return (<ViewBase>view).describe(out)


cdef int current_stream(int32_t device_type, int32_t device_id, void **out) except -1:
    """We have no current stream but the default one. Consumers know the legacy one as NULL."""
    cdef void *stream = stream_handle(DEFAULT_STREAM).value
    out[0] = NULL if device_type == CPU or <uintptr_t>stream == 1 else stream
    return 0


cdef ExchangeTable exchange_table = ExchangeTable(
    1, 3, NULL, allocate_tensor, export_tensor, adopt_tensor, lend_tensor, current_stream
)
EXCHANGE_TABLE = PyCapsule_New(&exchange_table, "dlpack_exchange_api", NULL)
