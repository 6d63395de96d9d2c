# What cuda.bindings._direct cannot do in Python.

from libc.errno cimport errno


cdef class Exporter:
    """Offers the buffer that a subclass's `_buffer()` returns. Python classes can do so themselves only from 3.12."""

    def __getbuffer__(self, Py_buffer *view, int flags):
        PyObject_GetBuffer(self._buffer(), view, flags)


def last_errno():
    """This thread's `errno`, which taking the GIL back after a call preserves."""
    return errno


def int_enum(str name, str module_name, dict members):
    """An `enum.IntEnum`, made as fast as the tables' own."""
    if max(members.values()) >= 1 << 63:
        return enum.IntEnum(name, members, module=module_name)
    cdef list names = [each.encode() for each in (name, *members)]
    cdef bytearray storage = bytearray(len(members) * sizeof(cb_enumerator))
    cdef cb_enumerator *enumerators = <cb_enumerator *><char *>storage
    cdef cb_type ctype
    for index, value in enumerate(members.values()):
        enumerators[index].name, enumerators[index].value = <bytes>names[index + 1], value
    memset(&ctype, 0, sizeof(ctype))
    ctype.name, ctype.length, ctype.enumerators = <bytes>names[0], len(members), enumerators
    cls = make_enum(&ctype, module_name)
    Py_XDECREF(ctype.by_value)
    return cls
