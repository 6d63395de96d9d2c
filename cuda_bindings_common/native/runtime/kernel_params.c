/* `kernelParams`: None, an address, a buffer of pointers, or a pair `(values, types)` that is packed here. */

/* A launch with more arguments than this packs them on the heap. */
enum { STACK_KERNEL_PARAMS = 64 };

/* The ctypes scalars that are converted with no ctypes object made, the most common first. */
#define SCALAR(name, form, type, sign) {"c_" #name, {.kind = form, .size = sizeof(type), .is_signed = sign}, NULL}
static struct Scalar {
    const char *name;
    cb_type type;
    PyObject *cls;
} scalars[] = {
    SCALAR(void_p, CB_ADDRESS, void *, 0), SCALAR(int, CB_INTEGER, int, 1),
    SCALAR(float, CB_FLOAT, float, 1),     SCALAR(ulonglong, CB_INTEGER, long long, 0),
    SCALAR(double, CB_FLOAT, double, 1),   SCALAR(uint, CB_INTEGER, int, 0),
    SCALAR(longlong, CB_INTEGER, long long, 1), SCALAR(bool, CB_BOOL, bool, 0),
    SCALAR(short, CB_INTEGER, short, 1),   SCALAR(ushort, CB_INTEGER, short, 0),
    SCALAR(byte, CB_INTEGER, char, 1),     SCALAR(ubyte, CB_INTEGER, char, 0),
};
/* The base of every ctypes class, once the scalars are known. */
static PyTypeObject *ctypes_data;

/* Not at import, because ctypes would double the time of `import cuda.bindings.driver`. */
COLD static int learn_scalars(void) {
    for (size_t index = 0; index < Py_ARRAY_LENGTH(scalars); index++)
        if (!imported_once(&scalars[index].cls, "ctypes", scalars[index].name)) return -1;
    PUBLISH(ctypes_data, ((PyTypeObject *)scalars[0].cls)->tp_base->tp_base);
    return 0;
}

static inline cb_type *find_scalar(PyObject *cls) {
    for (size_t index = 0; index < Py_ARRAY_LENGTH(scalars); index++)
        if (scalars[index].cls == cls) return &scalars[index].type;
    return NULL;
}

/* The common case, an int or float that fits. Anything else is left to `pack_object`. */
static inline bool pack_plain(const cb_type *scalar, PyObject *value, cb_slot *cell) {
    if (scalar->kind != CB_FLOAT)
        return (read_short_int(value, &cell->i) || read_int(value, &cell->i)) && fits(cell->i, scalar->kind == CB_BOOL ? 1 : scalar->size * 8, scalar->is_signed);
    return PyFloat_CheckExact(value) && read_float(scalar, value, cell);
}

/* A value whose type is given as None. */
static int pack_untyped(const cb_field *field, PyObject *value, cb_slot *cell, void **pointer, PyObject **target) {
    static PyObject *enum_class;
    if (!imported_once(&enum_class, "enum", "Enum")) return -1;
    if (PyObject_TypeCheck(value, (PyTypeObject *)enum_class)) {
        OWNED number = PyObject_GetAttrString(value, "_value_");
        return number ? to_integer(field, number, 32, read_int(number, &cell->i) && cell->i < 0, &cell->u) : -1;
    }
    if (!PyObject_HasAttrString(value, "getPtr"))
        return WRONG_TYPE(field, "a handle, struct, enum or ctypes object when its type is None", value);
    OWNED address = PyObject_CallMethod(value, "getPtr", NULL);
    return address ? to_address(field, address, pointer, target) : -1;
}

static int pack_typed(const cb_field *field, PyObject *value, PyObject *cls, cb_slot *cell, void **pointer, PyObject **target) {
    const cb_type *scalar = find_scalar(cls);
    if (!scalar) {
        OWNED made = PyObject_CallOneArg(cls, value);
        return made ? to_address(field, made, pointer, target) : -1;
    }
    if (scalar->kind == CB_FLOAT) return to_float(field, scalar->size, value, cell);
    if (scalar->kind == CB_BOOL) {
        OWNED number = as_python_int(field, value);
        return number ? (cell->u = PyObject_IsTrue(number), 0) : -1;
    }
    if (scalar->kind == CB_ADDRESS && value == Py_None) return cell->u = 0, 0;
    if (scalar->kind == CB_ADDRESS && PyObject_HasAttrString(value, "getPtr")) {
        OWNED address = PyObject_CallMethod(value, "getPtr", NULL);
        return address ? to_raw_address(field, address, cell) : -1;
    }
    return to_integer(field, value, scalar->size * 8, scalar->is_signed, &cell->u);
}

/* Puts the argument's index into the message of an error that names the parameter. */
COLD static int name_the_argument(const cb_field *field, Py_ssize_t index) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_OverflowError)) return -1;
    OWNED error = caught();
    OWNED text = PyObject_Str(error);
    OWNED plain = PyUnicode_FromFormat("%s: %s ", field->owner, field->name);
    OWNED indexed = PyUnicode_FromFormat("%s: %s[%zd] ", field->owner, field->name, index);
    OWNED message = text && plain && indexed ? PyUnicode_Replace(text, plain, indexed, 1) : NULL;
    if (message) PyErr_SetObject((PyObject *)Py_TYPE(error), PyUnicode_Compare(message, text) ? message : error);
    return -1;
}

static NOINLINE int pack_object(const cb_field *field, PyObject *value, PyObject *cls, cb_slot *cell, void **pointer,
                                PyObject **target) {
    bool is_typed = cls != Py_None;
    if (is_typed && !(PyType_Check(cls) && PyType_IsSubtype((PyTypeObject *)cls, ctypes_data)))
        return REFUSE(PyExc_TypeError, field, "has the type %R. Give a ctypes type, or None.", cls);
    if (!PyObject_TypeCheck(value, ctypes_data))
        return is_typed ? pack_typed(field, value, cls, cell, pointer, target) : pack_untyped(field, value, cell, pointer, target);
    if (is_typed && !PyObject_TypeCheck(value, (PyTypeObject *)cls))
        return REFUSE(PyExc_TypeError, field, "must be a %s or a plain number, not %s", ((PyTypeObject *)cls)->tp_name, class_name(value));
    if (!(*target = (PyObject *)pin_contiguous(field, value))) return -1;
    *pointer = ((Pin *)*target)->view.buf;
    return 0;
}

/* Adds to `*held`, a list that is made when it is first needed. */
static int hold_also(PyObject **held, PyObject *object) {
    return *held || (*held = PyList_New(0)) ? PyList_Append(*held, object) : -1;
}

/* `stack` has room for 2 * STACK_KERNEL_PARAMS slots, or is NULL when the result must outlive the call. */
static NOINLINE int to_kernel_params(const cb_field *field, PyObject *value, void **out, cb_slot *stack, PyObject **held) {
    if (!PyTuple_Check(value)) return to_address(field, value, out, held);
    if (PyTuple_GET_SIZE(value) != 2)
        return REFUSE(PyExc_TypeError, field, "must be a pair (values, types), not a tuple of %zd", PyTuple_GET_SIZE(value));
    PyObject *values = PyTuple_GET_ITEM(value, 0), *types = PyTuple_GET_ITEM(value, 1);
    if (!PyTuple_Check(values) || !PyTuple_Check(types)) {
        OWNED fixed_values = as_tuple(field, values);
        OWNED fixed_types = fixed_values ? as_tuple(field, types) : NULL;
        if (!fixed_types || hold_also(held, fixed_values) || hold_also(held, fixed_types)) return -1;
        values = fixed_values, types = fixed_types;
    }
    Py_ssize_t count = PyTuple_GET_SIZE(values);
    if (count != PyTuple_GET_SIZE(types))
        return REFUSE(PyExc_TypeError, field, "has %zd values but %zd types. Give one type for each.", count, PyTuple_GET_SIZE(types));
    if (!OBSERVE(ctypes_data) && learn_scalars()) return -1;
    if (!stack || count > STACK_KERNEL_PARAMS) {
        OWNED block = (PyObject *)zeroed_block(2 * count * sizeof(cb_slot), 8);
        if (!block || hold_also(held, block) || hold_also(held, values)) return -1;
        stack = (cb_slot *)((Block *)block)->data;
    }
    for (Py_ssize_t index = 0; index < count; index++) {
        PyObject *item = PyTuple_GET_ITEM(values, index), *cls = PyTuple_GET_ITEM(types, index);
        cb_slot *cell = stack[index].p = &stack[count + index];
        if (cls != Py_None) {
            const cb_type *scalar = find_scalar(cls);
            if (scalar && pack_plain(scalar, item, cell)) continue;
        } else if (is_handle(item)) {
            stack[index].p = ((Handle *)item)->place;
            continue;
        } else if (is_record(item)) {
            stack[index].p = ((Record *)item)->data;
            continue;
        }
        OWNED target = NULL;
        if (pack_object(field, item, cls, cell, &stack[index].p, &target)) return name_the_argument(field, index);
        if (target && hold_also(held, target)) return -1;
    }
    *out = count ? stack : NULL;
    return 0;
}
