# Addresses, buffers and strings. Each converter returns what must stay alive while C holds the pointer.

@cython.final
@cython.no_gc
cdef class Pin:
    """Holds a buffer, so that its memory is neither freed nor moved."""

    cdef Py_buffer view
    cdef object source

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef Pin pin(cb_field *field, value):
    cdef Pin pinned = Pin.__new__(Pin)
    pinned.source = value
    try:
        PyObject_GetBuffer(value, &pinned.view, PyBUF_ANY_CONTIGUOUS)
    except (BufferError, ValueError) as error:
        raise ValueError(f"{label(field)} must be one contiguous, open buffer: {error}") from None
    return pinned


cdef inline bint points_into(target, void *pointer) noexcept:
    if type(target) is not Pin:
        return False
    return <uintptr_t>pointer - <uintptr_t>(<Pin>target).view.buf <= <uintptr_t>(<Pin>target).view.len


cdef inline bint is_shared_bytes(value) noexcept:
    """The whole interpreter shares the empty and one-byte `bytes`, so C must never write to them."""
    return type(value) is bytes and PyBytes_GET_SIZE(value) <= 1


cdef to_address(cb_field *field, value, void **out):
    cdef Pin pinned
    if value is None:
        out[0] = NULL
    elif PyLong_Check(value) or isinstance(value, Handle):
        to_integer(field, value, 64, False, <uint64_t *>out)
    elif isinstance(value, Record):
        out[0] = (<Record>value).data
        return value
    elif PyObject_CheckBuffer(value):
        if field.flags & CB_WRITTEN and is_shared_bytes(value):
            value = bytearray(value)
        pinned = pin(field, value)
        # Writing to any other `bytes` is how programs have always received NVRTC's output.
        if field.flags & CB_WRITTEN and pinned.view.readonly and not isinstance(value, bytes):
            wrong_type(field, "a writable buffer", value)
        out[0] = pinned.view.buf
        return pinned
    elif hasattr(type(value), "__int__") and not isinstance(value, float):
        any_to_integer(field, value, 64, False, <uint64_t *>out)
    else:
        wrong_type(field, "an address, a buffer or None", value)
    return None


cdef bytes to_string(cb_field *field, value, void **out):
    if not isinstance(value, (bytes, bytearray)):
        wrong_type(field, "bytes (encode a str first)" if isinstance(value, str) else "bytes", value)
    cdef bytes text = bytes(value)
    out[0] = PyBytes_AS_STRING(text)
    return text


cdef int store_chars(cb_field *field, cb_type *ctype, char *place, value) except -1:
    if isinstance(value, (list, tuple)):
        value = bytes([item + 256 if -128 <= item < 0 else item for item in value])
    elif not PyObject_CheckBuffer(value):
        wrong_type(field, "bytes", value)
    cdef Pin pinned = pin(field, value)
    cdef Py_ssize_t length = pinned.view.len
    if length > ctype.size or (length < ctype.size and ctype.kind == CB_BYTES):
        bound = "exactly" if ctype.kind == CB_BYTES else "at most"
        raise LengthError(f"{label(field)} takes {bound} {ctype.size} bytes, not {length}")
    memmove(place, pinned.view.buf, length)
    memset(place + length, 0, ctype.size - length)
    return 0
