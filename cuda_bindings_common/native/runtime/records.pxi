# Structs and unions: their memory, and what they keep alive.

cdef class Record:
    """A C struct or union. A nested member is a live view that keeps its parent alive."""

    cdef char *data
    # NULL for an array that only the runtime sees.
    cdef cb_type *ctype
    cdef void *allocation
    cdef Py_ssize_t size
    # The record that owns a view's memory; None in that owner.
    cdef Record parent
    # In an owner: for each pointer in the memory, by its address, the object that it points into.
    cdef dict kept
    # In an array that was assigned to a pointer member: that member, and the sibling that tells C its length.
    cdef cb_field *member
    cdef cb_field *counter

    def __init__(self, *args, **keywords):
        pass

    def __dealloc__(self):
        PyMem_Free(self.allocation)

    def getPtr(self):
        """The address of the struct."""
        return <uintptr_t>self.data

    def __repr__(self):
        return show_members(self)


cdef object (*new_empty_record)(TypeObject *, PyObject *, PyObject *)
new_empty_record = (<TypeObject *>Record).tp_new
cdef tuple no_arguments = ()


cdef inline Record blank_record(TypeObject *cls, cb_type *ctype):
    cdef Record record = <Record>new_empty_record(cls, <PyObject *>no_arguments, NULL)
    record.ctype = ctype
    return record


cdef int allocate(Record record, Py_ssize_t size, uintptr_t alignment) except -1:
    cdef uintptr_t slack = alignment - 1 if alignment > 16 else 0
    record.allocation = PyMem_Calloc(1, size + slack)
    if not record.allocation:
        raise MemoryError()
    record.data = <char *>((<uintptr_t>record.allocation + slack) & ~slack)
    record.size = size
    return 0


cdef Record zeroed_record(cb_type *ctype):
    cdef Record record = blank_record(<TypeObject *>ctype.cls, ctype)
    allocate(record, ctype.size, ctype.alignment)
    return record


cdef Record zeroed_block(Py_ssize_t size, uintptr_t alignment):
    cdef Record block = blank_record(<TypeObject *>Record, NULL)
    allocate(block, size, alignment)
    return block


def Record_arguments(_ptr=0):
    return _ptr


cdef new_record(TypeObject *cls, PyObject *args, PyObject *keywords):
    cdef cb_type *ctype = description(cls)
    cdef Record record = blank_record(cls, ctype)
    if keywords or PyTuple_GET_SIZE(<object>args):
        address = Record_arguments(*<tuple>args, **(<dict>keywords if keywords else {}))
        construct_argument(ctype, "_ptr", &address_type, &record.data, address)
    if not record.data:
        allocate(record, ctype.size, ctype.alignment)
        if ctype.initial:
            memcpy(record.data, ctype.initial, ctype.size)
    return record


(<TypeObject *>Record).tp_new = new_record
(<TypeObject *>Record).tp_init = skip_init


cdef inline Record owner_of(Record record):
    return record if record.parent is None else record.parent


cdef inline bint is_record(value, cb_type *ctype) noexcept:
    return isinstance(value, Record) and (<Record>value).ctype and (<Record>value).ctype.family == ctype.family


cdef Record as_record(cb_field *field, cb_type *ctype, value):
    if not is_record(value, ctype):
        wrong_type(field, f"a {short_name(ctype)}", value)
    return <Record>value


cdef Record load_record(cb_type *ctype, void *place, Record owner):
    cdef Record record
    if owner is None:
        record = zeroed_record(ctype)
        memcpy(record.data, place, ctype.size)
    else:
        record = blank_record(<TypeObject *>ctype.cls, ctype)
        record.data = <char *>place
        record.parent = owner
    return record


cdef int keep(Record owner, void *place, target) except -1:
    """Keep `target` alive for the pointer at `place`, and let go of what that pointed into before."""
    with cython.critical_section(owner):
        if target is not None:
            if owner.kept is None:
                owner.kept = {}
            owner.kept[<uintptr_t>place] = target
        elif owner.kept is not None:
            owner.kept.pop(<uintptr_t>place, None)
    return 0


cdef kept_at(Record owner, void *place):
    return None if owner.kept is None else owner.kept.get(<uintptr_t>place)


cdef dict kept_within(Record owner, char *start, uintptr_t size):
    """What the pointers in a range keep alive, by their offsets."""
    cdef dict found = {}
    cdef uintptr_t offset
    if owner.kept is not None:
        for place, target in owner.kept.copy().items():
            offset = <uintptr_t>place - <uintptr_t>start
            if offset < size:
                found[offset] = target
    return found


cdef int copy_memory(Record owner, char *place, Record source, uintptr_t size) except -1:
    """Copy the bytes, and with them the duty to keep their pointers' targets alive."""
    cdef Record source_owner = owner_of(source)
    memmove(place, source.data, size)
    if owner.kept is not None or source_owner.kept is not None:
        targets = dict.fromkeys(kept_within(owner, place, size))
        targets.update(kept_within(source_owner, source.data, size))
        for offset, target in targets.items():
            keep(owner, place + <uintptr_t>offset, target)
    return 0
