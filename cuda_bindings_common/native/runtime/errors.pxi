# Messages name the function or struct, the field, and what to pass instead.

class LengthError(ValueError, RuntimeError):
    """A list or buffer is shorter than the call needs. Programs written for NVIDIA's bindings catch RuntimeError."""


cdef str label(cb_field *field):
    return f"{field.owner.decode()}: {field.name.decode()}"


cdef str short_name(cb_type *ctype):
    return ctype.name.decode().rpartition(".")[2]


cdef int wrong_type(cb_field *field, str expected, value) except -1:
    raise TypeError(f"{label(field)} must be {expected}, not {type(value).__name__}")


cdef int out_of_range(cb_field *field, value, int bits, bint is_signed) except -1:
    limit = (<object>1) << (bits - is_signed)
    shown = value if value.bit_length() <= 128 else f"a {value.bit_length()}-bit number"
    raise OverflowError(f"{label(field)} must lie between {-limit if is_signed else 0} and {limit - 1}, not {shown}")


cdef int too_short(cb_field *field, has, needs, str unit) except -1:
    raise LengthError(f"{label(field)} holds {has} {unit}, but {needs} are needed. Pass a larger one, or ask for less.")
