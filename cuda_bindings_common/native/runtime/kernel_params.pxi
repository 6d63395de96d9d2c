# `kernelParams`: None, an address, a buffer of pointers, or a pair `(values, types)` that is packed here.

cdef enum:
    # A launch with more arguments than this packs them on the heap.
    STACK_KERNEL_PARAMS = 64
    SCALAR_TYPES = 12

ctypedef struct Scalar:
    PyObject *ctype
    uint8_t kind, size, is_signed

# The ctypes scalars that are converted with no ctypes object made, the most common first.
cdef Scalar scalars[SCALAR_TYPES]
cdef int scalars_known = 0
cdef object ctypes_data = None


cdef int learn_scalars() except -1:
    global ctypes_data
    import ctypes  # Only here, because it would double the time of `import cuda.bindings.driver`.

    cdef int index
    for index, name in enumerate("void_p int float ulong double uint long bool short ushort byte ubyte".split()):
        ctype = getattr(ctypes, f"c_{name}")
        scalars[index].ctype = retain(ctype)
        scalars[index].kind = {"P": CB_ADDRESS, "f": CB_FLOAT, "d": CB_FLOAT, "?": CB_BOOL}.get(ctype._type_, CB_INTEGER)
        scalars[index].size = ctypes.sizeof(ctype)
        scalars[index].is_signed = ctype._type_.islower()
    ctypes_data = ctypes.Structure.__base__
    publish(&scalars_known, 1)
    return 0


cdef inline Scalar *find_scalar(PyObject *ctype) noexcept:
    cdef int index
    for index in range(SCALAR_TYPES):
        if scalars[index].ctype == ctype:
            return &scalars[index]
    return NULL


cdef inline bint pack_plain(Scalar *scalar, value, cb_slot *cell) noexcept:
    """The common case, an int or float that fits. Anything else is left to `pack_object`."""
    cdef int overflow = 0
    cdef double number
    if scalar.kind == CB_FLOAT:
        if not PyFloat_CheckExact(value):
            return False
        number = PyFloat_AS_DOUBLE(value)
        if scalar.size == 8:
            cell.d = number
            return True
        cell.f = <float>number
        return not isinf(cell.f)
    if not small_int(value, &cell.i):
        if not PyLong_Check(value):
            return False
        cell.i = PyLong_AsLongLongAndOverflow(value, &overflow)
    return not overflow and fits(cell.i, 1 if scalar.kind == CB_BOOL else scalar.size * 8, scalar.is_signed)


cdef pack_object(cb_field *param, Py_ssize_t index, value, ctype, cb_slot *cell, void **pointer):
    cdef bytes name = b"%s[%d]" % (param.name, index)
    cdef cb_field field = param[0]
    field.name = name
    cdef Scalar *scalar = find_scalar(<PyObject *>ctype)
    if ctype is not None and not (isinstance(ctype, type) and issubclass(ctype, ctypes_data)):
        raise TypeError(f"{label(&field)} has the type {ctype!r}. Give a ctypes type, or None.")
    if isinstance(value, ctypes_data):
        if ctype is not None and not isinstance(value, ctype):
            wrong_type(&field, f"a {ctype.__name__} or a plain number", value)
        return to_address(&field, value, pointer)
    if ctype is None:
        if isinstance(value, enum.Enum):
            store_enum_argument(&field, value.value, cell)
        elif hasattr(value, "getPtr"):
            to_address(&field, value.getPtr(), pointer)
        else:
            wrong_type(&field, "a handle, struct, enum or ctypes object when its type is None", value)
    elif not scalar:
        return to_address(&field, ctype(value), pointer)
    elif scalar.kind == CB_FLOAT:
        store_float(&field, scalar.size, cell, value)
    elif scalar.kind == CB_ADDRESS and hasattr(value, "getPtr"):
        any_to_integer(&field, value.getPtr(), 64, False, &cell.u)
    elif scalar.kind == CB_ADDRESS and value is None:
        cell.u = 0
    elif scalar.kind == CB_BOOL:
        cell.u = as_python_int(&field, value) != 0
    else:
        any_to_integer(&field, value, scalar.size * 8, scalar.is_signed, &cell.u)
    return None


cdef int store_enum_argument(cb_field *field, value, cb_slot *cell) except -1:
    return any_to_integer(field, value, 32, value < 0, &cell.u)


cdef to_kernel_params(cb_field *field, value, void **out, cb_slot *stack):
    """`stack` has room for 2 * STACK_KERNEL_PARAMS slots, or is NULL when the result must outlive the call."""
    cdef PyObject *values
    cdef PyObject *types
    if not isinstance(value, tuple):
        return to_address(field, value, out)
    if PyTuple_GET_SIZE(value) != 2:
        raise TypeError(f"{label(field)} must be a pair (values, types), not a tuple of {len(value)}")
    values, types = PyTuple_GET_ITEM(value, 0), PyTuple_GET_ITEM(value, 1)
    if not (isinstance(<object>values, tuple) and isinstance(<object>types, tuple)):
        value = (as_tuple(field, <object>values), as_tuple(field, <object>types))
        return value, to_kernel_params(field, value, out, stack)
    cdef Py_ssize_t index, count = PyTuple_GET_SIZE(<object>values)
    if count != PyTuple_GET_SIZE(<object>types):
        raise TypeError(f"{label(field)} has {count} values but {len(<object>types)} types. Give one type for each.")
    if not observe(&scalars_known):
        learn_scalars()

    cdef list held = None
    cdef Record block
    if not stack or count > STACK_KERNEL_PARAMS:
        block = zeroed_block(2 * count * sizeof(cb_slot), 8)
        held = [block, value]
        stack = <cb_slot *>block.data
    cdef cb_slot *cells = stack + count
    cdef PyObject *item
    cdef PyObject *ctype
    cdef Scalar *scalar
    for index in range(count):
        item, ctype = PyTuple_GET_ITEM(<object>values, index), PyTuple_GET_ITEM(<object>types, index)
        stack[index].p = &cells[index]
        if ctype != <PyObject *>None:
            scalar = find_scalar(ctype)
            if scalar and pack_plain(scalar, <object>item, &cells[index]):
                continue
        elif isinstance(<object>item, Handle):
            stack[index].p = (<Handle>item).place
            continue
        elif isinstance(<object>item, Record):
            stack[index].p = (<Record>item).data
            continue
        target = pack_object(field, index, <object>item, <object>ctype, &cells[index], &stack[index].p)
        if target is not None:
            if held is None:
                held = []
            held.append(target)
    out[0] = stack if count else NULL
    return held
