/* Integers and floats. A number that does not fit its C type raises. */

static INLINE uint64_t read_integer(const void *place, uint32_t size, bool is_signed) {
    if (size == 4) return is_signed ? (uint64_t)*(int32_t *)place : *(uint32_t *)place;
    if (size == 8) return *(uint64_t *)place;
    if (size == 2) return is_signed ? (uint64_t)*(int16_t *)place : *(uint16_t *)place;
    return is_signed ? (uint64_t)*(int8_t *)place : *(uint8_t *)place;
}

static INLINE void write_integer(void *place, uint32_t size, uint64_t number) {
    if (size == 4) *(uint32_t *)place = (uint32_t)number;
    else if (size == 8) *(uint64_t *)place = number;
    else if (size == 2) *(uint16_t *)place = (uint16_t)number;
    else *(uint8_t *)place = (uint8_t)number;
}

static inline uint64_t read_typed(const cb_type *ctype, const void *place) {
    return read_integer(place, ctype->size, ctype->is_signed);
}

/* CPython's own objects for these, without the call. */
static PyObject *small_ints[256];

COLD static int find_small_ints(void) {
    for (int number = 0; number < (int)Py_ARRAY_LENGTH(small_ints); number++)
        if (!(small_ints[number] = PyLong_FromLong(number))) return -1;
    return 0;
}

static INLINE PyObject *new_integer(uint64_t number, bool is_signed) {
    if (number < Py_ARRAY_LENGTH(small_ints)) return Py_NewRef(small_ints[number]);
    return is_signed || (int64_t)number >= 0 ? PyLong_FromLongLong((int64_t)number) : PyLong_FromUnsignedLongLong(number);
}

static inline PyObject *load_integer(const cb_type *ctype, const void *place) {
    return new_integer(read_typed(ctype, place), ctype->is_signed);
}

static INLINE bool fits(int64_t number, int bits, bool is_signed) {
    if (is_signed) return (uint64_t)((number >> (bits - 1)) + 1) <= 1;
    return number >= 0 && number >> (bits - 1) <= 1;
}

/* Whether the int has at most two digits, as any address has. A CPython whose layout is unknown here has none. */
static INLINE bool read_digits(PyObject *value, int64_t *number) {
#if PY_VERSION_HEX < 0x030C0000
    const digit *digits = ((PyLongObject *)value)->ob_digit;
    Py_ssize_t count = Py_ABS(Py_SIZE(value));
    bool is_negative = Py_SIZE(value) < 0;
#elif PY_VERSION_HEX < 0x030F0000
    const digit *digits = ((PyLongObject *)value)->long_value.ob_digit;
    uintptr_t tag = ((PyLongObject *)value)->long_value.lv_tag, count = tag >> _PyLong_NON_SIZE_BITS;
    bool is_negative = (tag & _PyLong_SIGN_MASK) == 2;
#else
    const digit *digits = NULL;
    int count = 3, is_negative = false;
#endif
    if (count == 1) *number = digits[0];
    else if (count == 2) *number = digits[0] | (int64_t)digits[1] << PyLong_SHIFT;
    else return *number = 0, !count;
    if (is_negative) *number = -*number;
    return true;
}

static INLINE bool read_short_int(PyObject *value, int64_t *number) {
    return (PyLong_CheckExact(value) || PyLong_Check(value)) && read_digits(value, number);
}

/* Whether `value` is an int of 64 signed bits or fewer. Never raises. */
static NOINLINE bool read_int(PyObject *value, int64_t *number) {
    if (!PyLong_Check(value)) return false;
    if (read_digits(value, number)) return true;
    int overflow;
    *number = PyLong_AsLongLongAndOverflow(value, &overflow);
    return !overflow;
}

/* Clients' own wrappers offer `__int__`. So do floats, which must be whole: truncating would hide a mistake. */
static NOINLINE PyObject *as_python_int(const cb_field *field, PyObject *value) {
    PyNumberMethods *methods = Py_TYPE(value)->tp_as_number;
    if (methods && methods->nb_index) return PyNumber_Index(value);
    if (methods && methods->nb_int) {
        OWNED number = PyNumber_Long(value);
        if (!number) return NULL;
        bool is_exact = !methods->nb_float || field->flags & CB_TRUNCATED;
        int is_whole = is_exact ? 1 : PyObject_RichCompareBool(number, value, Py_EQ);
        if (is_whole) return is_whole < 0 ? NULL : Py_NewRef(number);
    }
    bool has_class = field->type && (field->type->kind == CB_HANDLE || field->type->kind == CB_ENUM);
    (void)(has_class ? WRONG_CLASS(field, field->type, " or an integer", value) : WRONG_TYPE(field, "an integer", value));
    return NULL;
}

COLD static int out_of_range(const cb_field *field, PyObject *value, int bits, bool is_signed) {
    unsigned long long most = UINT64_MAX >> (64 - bits + is_signed);
    OWNED length = PyObject_CallMethod(value, "bit_length", NULL);
    if (!length) return -1;
    OWNED shown = PyLong_AsLong(length) <= 128 ? PyObject_Str(value) : PyUnicode_FromFormat("a %S-bit number", length);
    if (!shown) return -1;
    return REFUSE(PyExc_OverflowError, field, "must lie between %lld and %llu, not %U", is_signed ? ~most : 0, most, shown);
}

static NOINLINE int any_to_integer(const cb_field *field, PyObject *value, int bits, bool is_signed, uint64_t *out) {
    int64_t number;
    if (is_handle(value)) {
        number = (int64_t)read_typed(((Handle *)value)->ctype, ((Handle *)value)->place);
        if (number >= 0 && fits(number, bits, is_signed)) return *out = (uint64_t)number, 0;
    }
    OWNED integer = as_python_int(field, value);
    if (!integer) return -1;
    if (read_int(integer, &number)) {
        if (fits(number, bits, is_signed)) return *out = (uint64_t)number, 0;
    } else if (bits == 64 && !is_signed) {
        uint64_t large = PyLong_AsUnsignedLongLong(integer);
        if (!PyErr_Occurred()) return *out = large, 0;
        PyErr_Clear();
    }
    return out_of_range(field, integer, bits, is_signed);
}

static int to_integer(const cb_field *field, PyObject *value, int bits, bool is_signed, uint64_t *out) {
    int64_t number;
    if (read_short_int(value, &number) && fits(number, bits, is_signed)) return *out = (uint64_t)number, 0;
    return any_to_integer(field, value, bits, is_signed, out);
}

static inline int to_raw_address(const cb_field *field, PyObject *value, void *out) {
    return to_integer(field, value, 64, false, out);
}

static int to_float(const cb_field *field, uint32_t size, PyObject *value, cb_slot *out) {
    PyNumberMethods *methods = Py_TYPE(value)->tp_as_number;
    if (!methods || !methods->nb_float) return WRONG_TYPE(field, "a number", value);
    double number = PyFloat_AsDouble(value);
    if (number == -1 && PyErr_Occurred()) return -1;
    if (size == 8) return out->d = number, 0;
    if (isinf((float)number) && !isinf(number))
        return REFUSE(PyExc_OverflowError, field, "must fit a 32-bit float, and %S does not", value);
    return out->f = (float)number, 0;
}

static NOINLINE int other_to_scalar(const cb_field *field, const cb_type *ctype, PyObject *value, cb_slot *out) {
    if (ctype->kind == CB_FLOAT) return to_float(field, ctype->size, value, out);
    if (ctype->kind == CB_HANDLE && value == Py_None) return out->u = 0, 0;
    if (ctype->kind != CB_BOOL) return any_to_integer(field, value, ctype->size * 8, ctype->is_signed, &out->u);
    if (to_integer(field, value, field->flags & CB_ANY_TRUTH ? ctype->size * 8 : 1, false, &out->u)) return -1;
    return out->u = out->u != 0, 0;
}

/* Whether the type is a float that holds `value`, which is a Python float. Never raises. */
static INLINE bool read_float(const cb_type *ctype, PyObject *value, cb_slot *out) {
    if (ctype->kind != CB_FLOAT) return false;
    if (ctype->size == 8) return out->d = PyFloat_AS_DOUBLE(value), true;
    union { float number; uint32_t bits; } narrow = {(float)PyFloat_AS_DOUBLE(value)};
    return out->u = narrow.bits, !isinf(narrow.number);
}

/* A number, an enum or a handle. */
static INLINE int to_scalar(const cb_field *field, const cb_type *ctype, PyObject *value, cb_slot *out) {
    if ((PyObject *)Py_TYPE(value) == ctype->cls && ctype->kind == CB_HANDLE)
        return out->u = read_typed(ctype, ((Handle *)value)->place), 0;
    if (ctype->kind >= CB_INTEGER && read_short_int(value, &out->i) && fits(out->i, ctype->size * 8, ctype->is_signed)) return 0;
    return PyFloat_CheckExact(value) && read_float(ctype, value, out) ? 0 : other_to_scalar(field, ctype, value, out);
}

static NOINLINE int store_scalar(const cb_field *field, const cb_type *ctype, void *place, PyObject *value) {
    cb_slot slot;
    if (to_scalar(field, ctype, value, &slot)) return -1;
    write_integer(place, ctype->size, slot.u);
    return 0;
}

static NOINLINE PyObject *load_bits(const cb_field *field, const char *place) {
    uint64_t window = 0;
    memcpy(&window, place, (field->bit_offset + field->bit_width + 7) / 8);
    window <<= 64 - field->bit_offset - field->bit_width;
    int rest = 64 - field->bit_width;
    bool is_signed = field->type->is_signed;
    return new_integer(is_signed ? (uint64_t)((int64_t)window >> rest) : window >> rest, is_signed);
}

static NOINLINE int store_bits(const cb_field *field, char *place, PyObject *value) {
    uint64_t number, window = 0, mask = UINT64_MAX >> (64 - field->bit_width) << field->bit_offset;
    size_t size = (field->bit_offset + field->bit_width + 7) / 8;
    if (to_integer(field, value, field->bit_width, field->type->is_signed, &number)) return -1;
    memcpy(&window, place, size);
    window = (window & ~mask) | (number << field->bit_offset & mask);
    memcpy(place, &window, size);
    return 0;
}

/* The type for one of numpy's codes, such as "u4". A `b` is a truth value of any width. */
COLD static cb_type number_type(const char *code) {
    uint8_t kind = code[0] == 'f' ? CB_FLOAT : code[0] == 'b' ? CB_BOOL : CB_INTEGER;
    return (cb_type){.kind = kind, .is_signed = code[0] == 'i', .size = (uint32_t)(code[1] - '0')};
}

/* Sums and products of lengths stop at the largest value, which no buffer has. */
static inline uint64_t plus(uint64_t a, uint64_t b) { return cb_add_overflows(a, b, &a) ? UINT64_MAX : a; }
static inline uint64_t times(uint64_t a, uint64_t b) { return cb_multiply_overflows(a, b, &a) ? UINT64_MAX : a; }
