# The converters that the hand-written functions of cuda.bindings._irregular share.

cdef cb_field describe_argument(bytes function, bytes name, uint8_t flags) noexcept:
    cdef cb_field field
    field.owner, field.name, field.type, field.flags = function, name, &address_type, flags
    return field


def checked_integer(str function, str name, value, int bits, bint signed):
    """`value` as an int that fits the C type."""
    cdef bytes owner = f"{function}()".encode(), encoded = name.encode()
    cdef cb_field field = describe_argument(owner, encoded, 0)
    cdef uint64_t number = 0
    any_to_integer(&field, value, bits, signed, &number)
    return <object><int64_t>number if signed else <object>number


def pinned_address(str function, str name, value, bint written=False):
    """The address that `value` stands for, and an object to hold for as long as C may use that."""
    cdef bytes owner = f"{function}()".encode(), encoded = name.encode()
    cdef cb_field field = describe_argument(owner, encoded, CB_WRITTEN if written else 0)
    cdef void *address = NULL
    target = to_address(&field, value, &address)
    return <uintptr_t>address, target


def buffer_length(Record record not None, address):
    """The length of the buffer at `address` that was assigned to one of the record's members, if any was."""
    for target in list((owner_of(record).kept or {}).values()):
        if type(target) is Pin and <uintptr_t>(<Pin>target).view.buf == address:
            return (<Pin>target).view.len
    return None


def is_pointer_handle(value):
    return isinstance(value, Handle) and (<Handle>value).ctype.is_pointer != 0
