/* Addresses and buffers. A converter leaves in `target` what must live while C holds the pointer, even if it fails. */

static Spares spare_pins;

static void free_pin(Pin *pin) {
    PyObject_GC_UnTrack(pin);
    if (pin->is_exported) PyBuffer_Release(&pin->view);
    else Py_XDECREF(pin->view.obj);
    free_object(&spare_pins, pin, true);
}

static int traverse_pin(Pin *pin, visitproc visit, void *arg) {
    Py_VISIT(pin->view.obj);
    return 0;
}

static PyType_Spec pin_spec = {
    "cuda.bindings._runtime.Pin", sizeof(Pin), 0, FINAL_CLASS,
    (PyType_Slot[]){{Py_tp_dealloc, free_pin}, {Py_tp_traverse, traverse_pin}, {0}},
};

static Pin *pin_memory(void *owner, void *data, Py_ssize_t length, bool readonly) {
    Pin *pin = new_object(&spare_pins, PinType);
    if (!pin) return NULL;
    pin->view.obj = Py_XNewRef(owner), pin->view.buf = data, pin->view.len = length, pin->view.readonly = readonly;
    pin->is_exported = false;
    PyObject_GC_Track(pin);
    return pin;
}

static Pin *pin_buffer(PyObject *value, int flags) {
    Pin *pin = pin_memory(NULL, NULL, 0, false);
    if (!pin) return NULL;
    if (PyObject_GetBuffer(value, &pin->view, flags)) return pin->view.obj = NULL, Py_DECREF(pin), NULL;
    pin->is_exported = true;
    if (PyMemoryView_Check(value)) {
        /* Before 3.12.7, collecting a memoryview that has exports crashes. A second view holds the memory as well. */
        Py_buffer exported = pin->view;
        pin->view.obj = PyMemoryView_FromObject(value), pin->is_exported = false;
        PyBuffer_Release(&exported);
        if (!pin->view.obj) Py_CLEAR(pin);
    }
    return pin;
}

static inline bool is_adjacent(const Structs *structs) {
    return structs->count <= 1 || structs->stride == structs->ctype->size;
}

static Pin *pin_contiguous(const cb_field *field, PyObject *value) {
    if (PyBytes_CheckExact(value)) return pin_memory(value, PyBytes_AS_STRING(value), PyBytes_GET_SIZE(value), true);
    Structs *structs = (Structs *)value;
    if (is_structs(value) && is_adjacent(structs))
        return pin_memory(structs->block, structs->data, structs->count * structs->ctype->size, structs->block->readonly);
    Pin *pin = pin_buffer(value, PyBUF_ANY_CONTIGUOUS);
    if (!pin && (PyErr_ExceptionMatches(PyExc_BufferError) || PyErr_ExceptionMatches(PyExc_ValueError))) {
        OWNED error = caught();
        complain(PyExc_ValueError, field, "must be one contiguous, open buffer: %S", error);
    }
    return pin;
}

/* `target` may be NULL. */
static inline bool points_into(PyObject *target, const void *pointer) {
    Py_buffer *view = target && Py_IS_TYPE(target, PinType) ? &((Pin *)target)->view : NULL;
    return view && view->len >= 0 && (uintptr_t)pointer - (uintptr_t)view->buf <= (uintptr_t)view->len;
}

/* The whole interpreter shares the empty and one-byte `bytes`, so C must never write to them. */
static inline bool is_shared_bytes(PyObject *value) { return PyBytes_CheckExact(value) && PyBytes_GET_SIZE(value) <= 1; }

/* Writing to any other `bytes` is how programs have always received NVRTC's output. */
static inline bool is_writable(const Pin *pin) { return !pin->view.readonly || PyBytes_Check(pin->view.obj); }

/* Before NumPy 2.3, its truth values claim to be integers. */
static inline bool has_index(PyObject *value) {
    PyTypeObject *cls = Py_TYPE(value);
    return cls->tp_as_number && cls->tp_as_number->nb_index && strncmp(cls->tp_name, "numpy.bool", strlen("numpy.bool"));
}

static bool is_narrower_than_an_address(PyObject *scalar) {
    Py_buffer view;
    if (PyObject_GetBuffer(scalar, &view, PyBUF_SIMPLE) < 0) return PyErr_Clear(), false;
    bool is_narrower = (size_t)view.len < sizeof(void *);
    PyBuffer_Release(&view);
    return is_narrower;
}

/* NumPy's scalars offer their own storage as a buffer, but stand for their value as Python's numbers do. An array is a
 * sequence, even with no dimensions. Where C is told a buffer's length, a float or a narrow integer is data. */
static inline bool is_buffer(const cb_field *field, PyObject *value) {
    if (!PyObject_CheckBuffer(value)) return false;
    PyNumberMethods *methods = Py_TYPE(value)->tp_as_number;
    if (!methods || !methods->nb_float || PySequence_Check(value)) return true;
    return field->role == CB_BUFFER && (!has_index(value) || is_narrower_than_an_address(value));
}

static NOINLINE int object_to_address(const cb_field *field, PyObject *value, void **out, PyObject **target) {
    Pin *pin;
    if (is_buffer(field, value)) {
        OWNED copy = NULL;
        if (field->flags & CB_WRITTEN && is_shared_bytes(value) && !(copy = PyByteArray_FromObject(value))) return -1;
        pin = pin_contiguous(field, copy ? copy : value);
    } else if (is_record(value)) {
        Record *record = (Record *)value;
        pin = pin_memory(value, record->data, record->is_whole ? (Py_ssize_t)record->ctype->size : UNKNOWN_LENGTH, false);
    } else {
        PyNumberMethods *methods = Py_TYPE(value)->tp_as_number;
        bool is_float = PyFloat_Check(value) || PyObject_CheckBuffer(value);
        if (has_index(value) || (methods && methods->nb_int && !is_float)) return to_raw_address(field, value, out);
        return WRONG_TYPE(field, "an address, a buffer or None", value);
    }
    if (!(*target = (PyObject *)pin)) return -1;
    if (field->flags & CB_WRITTEN && !is_writable(pin)) return WRONG_TYPE(field, "a writable buffer", value);
    *out = pin->view.buf;
    return 0;
}

/* Any `target` is a pin. */
static inline int to_address(const cb_field *field, PyObject *value, void **out, PyObject **target) {
    if (value == Py_None) return *out = NULL, 0;
    return PyLong_Check(value) ? to_raw_address(field, value, out) : object_to_address(field, value, out, target);
}

/* A list of C's chars, which may be signed. */
COLD static PyObject *bytes_from_list(const cb_field *field, PyObject *list) {
    OWNED items = PySequence_Tuple(list);
    OWNED chars = items ? PyByteArray_FromStringAndSize(NULL, PyTuple_GET_SIZE(items)) : NULL;
    for (Py_ssize_t index = 0; chars && index < PyTuple_GET_SIZE(items); index++) {
        OWNED item = PyNumber_Index(PyTuple_GET_ITEM(items, index));
        int64_t number;
        if (!item) return NULL;
        if (!read_int(item, &number) || number < -128 || number > 255)
            return complain(PyExc_ValueError, field, "takes numbers from -128 to 255"), NULL;
        PyByteArray_AS_STRING(chars)[index] = (char)number;
    }
    return Py_XNewRef(chars);
}

/* Returns how many bytes `value` had. */
static NOINLINE Py_ssize_t store_chars(const cb_field *field, const cb_type *ctype, char *place, PyObject *value) {
    OWNED chars = PyList_Check(value) || PyTuple_Check(value) ? bytes_from_list(field, value) : Py_NewRef(value);
    if (!chars) return -1;
    if (!PyObject_CheckBuffer(chars)) return WRONG_TYPE(field, "bytes", value);
    OWNED pin = (PyObject *)pin_contiguous(field, chars);
    if (!pin) return -1;
    Py_buffer *view = &((Pin *)pin)->view;
    bool is_exact = ctype->kind == CB_BYTES;
    if (view->len > ctype->size || (view->len < ctype->size && is_exact))
        return REFUSE(LengthError, field, "takes %s %u bytes, not %zd", is_exact ? "exactly" : "at most", ctype->size, view->len);
    memmove(place, view->buf, view->len);
    memset(place + view->len, 0, ctype->size - view->len);
    return view->len;
}

static PyObject *as_tuple(const cb_field *field, PyObject *value) {
    if (PyList_CheckExact(value)) return PyList_AsTuple(value);
    bool is_text = PyUnicode_Check(value) || PyBytes_Check(value) || PyByteArray_Check(value);
    if (PyTuple_Check(value) || (!is_text && PyObject_HasAttrString(value, "__len__"))) return PySequence_Tuple(value);
    return (void)WRONG_TYPE(field, "a list or tuple", value), NULL;
}
