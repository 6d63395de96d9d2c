# Moves a value of any described type between C memory and Python.

cdef load(cb_type *ctype, void *place, Record owner):
    """With an owner, handles and records are live views of its memory. With None they are copies."""
    cdef uint8_t kind = ctype.kind
    if kind == CB_INTEGER:
        return load_integer(ctype, place)
    elif kind == CB_HANDLE:
        return load_handle(ctype, place, owner)
    elif kind == CB_ENUM:
        return load_enum(ctype, place)
    elif kind == CB_RECORD:
        return load_record(ctype, place, owner)
    elif kind == CB_FLOAT:
        return (<double *>place)[0] if ctype.size == 8 else (<float *>place)[0]
    elif kind == CB_BOOL:
        return (<uint8_t *>place)[0] != 0
    elif kind == CB_STRING:
        return <bytes>(<char **>place)[0] if (<char **>place)[0] else None
    elif kind == CB_BYTES:
        return PyBytes_FromStringAndSize(<char *>place, ctype.size)
    elif kind == CB_TEXT:
        return PyBytes_FromStringAndSize(<char *>place, strnlen(<char *>place, ctype.size))
    elif kind == CB_ARRAY:
        return load_items(ctype.element, <char *>place, ctype.length, owner)
    return (<uintptr_t *>place)[0]


cdef list load_items(cb_type *element, char *place, Py_ssize_t count, Record owner):
    cdef Py_ssize_t index
    return [load(element, place + index * element.size, owner) for index in range(count)]


cdef inline int store_scalar(cb_field *field, cb_type *ctype, void *place, value) except -1:
    cdef uint64_t truth = 0
    if ctype.kind == CB_INTEGER or ctype.kind == CB_ENUM:
        return store_integer(field, ctype, place, value)
    if ctype.kind == CB_HANDLE:
        return store_handle(field, ctype, place, value)
    if ctype.kind == CB_FLOAT:
        return store_float(field, ctype.size, place, value)
    any_to_integer(field, value, 1, False, &truth)
    write_integer(place, ctype.size, truth)
    return 0


cdef int store(cb_field *field, cb_type *ctype, char *place, value, Record owner) except -1:
    """Write `value` into `owner`'s memory, wholly or, if it raises, not at all."""
    cdef uint8_t kind = ctype.kind
    cdef void *pointer = NULL
    cdef tuple items
    if kind <= CB_HANDLE:
        return store_scalar(field, ctype, place, value)
    if kind == CB_RECORD:
        return copy_memory(owner, place, as_record(field, ctype, value), ctype.size)
    if kind == CB_BYTES or kind == CB_TEXT:
        return store_chars(field, ctype, place, value)
    if kind == CB_ARRAY:
        items = as_tuple(field, value)
        if len(items) != ctype.length:
            raise LengthError(f"{label(field)} takes exactly {ctype.length} items, not {len(items)}")
        return copy_memory(owner, place, pack_items(field, ctype.element, items), ctype.size)

    if kind == CB_ADDRESS:
        target = to_address(field, value, &pointer)
    elif kind == CB_STRING:
        target = None if value is None and field.flags & CB_NULLABLE else to_string(field, value, &pointer)
    elif kind == CB_KERNEL_PARAMS:
        target = to_kernel_params(field, value, &pointer, NULL)
    else:
        items = () if value is None else as_tuple(field, value)
        target = pack_items(field, ctype.element, items) if items else None
        pointer = (<Record>target).data if items else NULL
    with cython.critical_section(owner):
        # `s.pointer += offset` passes a bare address, which must not free what it points into.
        if target is not None or not (pointer == (<void **>place)[0] or points_into(kept_at(owner, place), pointer)):
            keep(owner, place, target)
        (<void **>place)[0] = pointer
    return 0


cdef tuple as_tuple(cb_field *field, value):
    if isinstance(value, (str, bytes, bytearray)) or not hasattr(value, "__len__"):
        wrong_type(field, "a list or tuple", value)
    return tuple(value)


cdef Record pack_items(cb_field *field, cb_type *element, tuple items):
    """A C array of the items, which keeps alive whatever they point at."""
    cdef Record block = zeroed_block(len(items) * element.size, element.alignment)
    cdef Py_ssize_t index
    for index in range(len(items)):
        store(field, element, block.data + index * element.size, items[index], block)
    return block
